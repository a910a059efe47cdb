import { z } from "zod";
import { type ItemGraph, itemGraph, jointGraph, plannedGraph } from "@/lib/view/graph-item";
import { runCard } from "@/lib/view/run-card";
import { defineOperation } from "@/server/operations/define";
import { loadPlan } from "@/server/plan/load";
import { openBatch } from "@/server/store/open-batch";
import { observe } from "@/server/store/open-run";
import { batchId } from "./batch-input";

export const batchGraph = defineOperation({
  name: "batch-graph",
  description:
    "The graphs of some of a batch's items, in brief, by their numbers. Until it has a run, only a plan has one.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({
    batch: batchId,
    items: z.array(z.int().positive()).describe("The numbers of the items."),
  }),
  async handler({ batch, items }) {
    const graphs: Record<number, ItemGraph> = {};
    const opened = await openBatch(batch);
    for (const [{ number, source }, handle] of opened.runs()) {
      if (!items.includes(number)) continue;
      const { run, observed } = observe(handle);
      const draw = source.kind === "joint" ? jointGraph : itemGraph;
      graphs[number] = draw(run, runCard(run, observed));
    }
    const { items: all, recipe } = opened.log.read();
    for (const { number, source, begun } of all) {
      if (source.kind !== "plan" || begun || graphs[number] || !items.includes(number)) continue;
      // A plan that has been broken since is reported when its turn comes.
      const loaded = await loadPlan(source.path, recipe.selection).catch(() => null);
      if (loaded) graphs[number] = plannedGraph(loaded.plan.tasks);
    }
    return { graphs };
  },
});
