import { z } from "zod";
import { type ItemGraph, itemGraph, jointGraph } from "@/lib/view/graph-item";
import { runCard } from "@/lib/view/run-card";
import { defineOperation } from "@/server/operations/define";
import { openBatch } from "@/server/store/open-batch";
import { observe } from "@/server/store/open-run";
import { batchId } from "./batch-input";

export const batchGraph = defineOperation({
  name: "batch-graph",
  description:
    "The graphs of some of a batch's items, in brief, by their numbers. An item that has no run yet has none.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({
    batch: batchId,
    items: z.array(z.int().positive()).describe("The numbers of the items."),
  }),
  async handler({ batch, items }) {
    const graphs: Record<number, ItemGraph> = {};
    for (const [{ number, source }, handle] of (await openBatch(batch)).runs()) {
      if (!items.includes(number)) continue;
      const { run, observed } = observe(handle);
      const draw = source.kind === "joint" ? jointGraph : itemGraph;
      graphs[number] = draw(run, runCard(run, observed));
    }
    return { graphs };
  },
});
