import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { expect } from "vitest";
import { writePlans } from "../batch/rig";
import { createProject } from "./project";

const AGENT = `sleep "$0"; echo built >"$WEFT_TASK.txt"
echo '<orchestrator_result>{"status":"done","summary":"Did it."}</orchestrator_result>'`;

/** The `weft drive` processes of one checkout. */
function driversIn(root: string) {
  return readdirSync("/proc").filter((pid) => {
    try {
      const isHere = readlinkSync(`/proc/${pid}/cwd`) === root;
      return isHere && readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("\0drive\0");
    } catch {
      return false;
    }
  }).length;
}

/** The whole of `weft batch`, for plans of one task whose agent sleeps. The gate takes no time. */
export async function batchOfSleepers({ items, seconds, concurrency }) {
  const agent = ["sh", "-c", AGENT, String(seconds)];
  const { rig, weft } = await createProject([], { agent, config: { validate: "true" } });
  const plans = writePlans(rig, ...Array.from({ length: items }, (_, index) => `item-${index}`));
  let mostRuns = 0;
  const counting = setInterval(() => {
    mostRuns = Math.max(mostRuns, driversIn(rig.root));
  }, 500);
  const measured = await weft(["batch", ...plans, "--concurrency", String(concurrency)]).finally(
    () => clearInterval(counting),
  );
  const built = rig.git("for-each-ref", "--no-merged=main", "refs/heads/batch-*/*");
  expect(built.split("\n")).toHaveLength(items);
  return { ...measured, mostRuns };
}
