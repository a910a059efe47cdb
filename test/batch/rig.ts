import { chmodSync } from "node:fs";
import path from "node:path";
import { onTestFinished } from "vitest";
import { eventually, type Rig } from "../rig/rig";
import { resultBlock, type Steered, writeFiles } from "../rig/steered";

/** Writes `plans/NAME` for each name, with one task of that name, and gives their paths. */
export function writePlans(rig: Rig, ...names: string[]) {
  for (const id of names)
    rig.write({ [`plans/${id}/1.json`]: JSON.stringify({ id, content: `Build ${id}.` }) });
  return names.map((name) => `plans/${name}`);
}

/** What a test asks of the rig's one batch. The batch is stopped when the test ends. */
export function batchOf(rig: Rig) {
  const status = async () => (await rig.weft("list", "--batches", "--json")).json.batches[0];
  onTestFinished(async () => {
    const batch = await status();
    if (batch && batch.state !== "done") await rig.weft("stop", batch.id);
  });
  return {
    status,
    when: (check: (status) => unknown) =>
      eventually(async () => {
        const found = await status();
        if (!found || !check(found)) throw new Error(`Still ${JSON.stringify(found, null, 1)}`);
        return found;
      }),
  };
}

export const statesOf = ({ items }) => items.map(({ state }) => state);

/** Puts the rig's steered agent on PATH as `claude`, whose cost Weft reads. */
export function steerClaude(rig: Rig) {
  const bin = path.join(rig.folder, "bin");
  const command = rig.agentCommand.map((word) => `"${word}"`).join(" ");
  writeFiles(bin, { claude: `#!/bin/sh\nexec ${command} </dev/null\n` });
  chmodSync(path.join(bin, "claude"), 0o755);
  rig.env.PATH = `${bin}:${rig.env.PATH}`;
}

/** Ends as Claude Code does, having written a file and spent `usd`. */
export function finishAtCost(agent: Steered, usd: number) {
  agent.write({ [`${agent.task}.txt`]: "built\n" });
  const result = { type: "result", is_error: false, result: resultBlock(), total_cost_usd: usd };
  return agent.exit(0, `${JSON.stringify(result)}\n`);
}

/** A planner that makes the request's first line its one task. */
export function plansOneTask(planner: Steered) {
  const title = planner.context.request.split("\n")[0].replace(/^# /, "");
  const tasks = [{ id: "1", title, content: title, dependencies: [] }];
  return planner.finish({}, { spec: `# ${title}\n`, tasks, cases: [] });
}
