import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { onTestFinished } from "vitest";
import { startForge } from "../rig/forge";
import { startManager } from "../rig/manager";
import { CLI, createRig, writesOwnFile } from "../rig/rig";
import { writeFiles } from "../rig/steered";

/** A rig with a fake forge, whose agent is on the PATH, so that no stored setting names a path. */
export async function storyRig() {
  const rig = await createRig({ files: { "list.txt": "0\n" }, on: { worker: writesOwnFile } });
  const forge = await startForge("github");
  onTestFinished(() => forge.close());

  const bin = path.join(rig.folder, "bin");
  mkdirSync(bin);
  const script = `#!/bin/sh\nexec ${rig.agentCommand.map((word) => `"${word}"`).join(" ")}\n`;
  writeFileSync(path.join(bin, "steered"), script, { mode: 0o755 });
  rig.env.PATH = `${bin}${path.delimiter}${rig.env.PATH}`;
  rig.configure({ providers: { steered: { command: ["steered"] } }, validate: "test ! -e red" });

  async function manager() {
    const options = { cli: CLI, cwd: rig.root, home: rig.env.WEFT_HOME, env: rig.env };
    const started = await startManager(options);
    onTestFinished(started.stop);
    return started;
  }
  return Object.assign(rig, { forge, manager });
}

export type StoryRig = Awaited<ReturnType<typeof storyRig>>;

export const DRAFT = { key: "general", draft: { text: "Half a thought" } };

/** A run with a red gate, a conflict and a blocker on its way, so that its log has much in it. */
export async function eventfulRun(rig: StoryRig, ...flags: string[]) {
  const blocker = { severity: "blocker", title: "Unsorted", detail: "No order.", file: "list.txt" };
  const cases = [{ id: "reads", title: "Reads", steps: ["Open it"], expected: "A list" }];
  rig.plan({ a: [], b: [], c: ["a", "b"] });
  rig.write({ "PRD.md": "# A list\n", "tasks/test-plan.json": JSON.stringify({ cases }) });
  Object.assign(rig.on, {
    worker: null,
    resolver: (agent) => agent.finish({ "list.txt": "a\nb\n" }),
    reviewer: (agent) =>
      agent.approve(rig.count("fixer") === 0 && { findings: [{ ...blocker, line: 1 }] }),
    fixer: (agent) => agent.finish({ "fixed.txt": `${rig.count("fixer")}\n` }),
  });
  const running = rig.start("--spec", "PRD.md", ...flags);
  const [a, b] = await Promise.all([rig.started("a"), rig.started("b")]);
  await a.finish({ "list.txt": "a\n" });
  await b.finish({ "list.txt": "b\n" });
  await (await rig.started("c")).finish({ red: "" });
  await (await rig.started("c")).finish({ red: null, "c.txt": "c\n" });
  return running.ended;
}

/** How each stored state comes about. Only a recording plays these. */
export const STORIES: Record<string, (rig: StoryRig) => Promise<unknown>> = {
  finished: eventfulRun,

  async "waiting-for-review"(rig) {
    await eventfulRun(rig, "--human-review");
    await rig.weft("review", "comment", "Say more.", "--file", "c.txt", "--line", "1");
    const { api, stop } = await rig.manager();
    const [{ id }] = await api("/api/workspaces");
    const { forge } = rig;
    await api("/api/forge-connect", { kind: "github", url: forge.apiUrl, token: forge.token });
    await api(`/api/workspaces/${id}/save-review-draft`, DRAFT);
    const { digest } = await api(`/api/workspaces/${id}/run-commands?plan=tasks`);
    await api(`/api/workspaces/${id}/approve-commands`, { digest });
    await stop();
  },

  /** The driver is killed, so the edits are in the worktree alone. */
  async interrupted(rig) {
    rig.plan({ a: [], b: ["a"], c: ["b"] });
    rig.on.worker = null;
    const running = rig.start();
    await writesOwnFile(await rig.started("a"));
    const b = await rig.started("b");
    b.write({ "half.txt": "half\n", "list.txt": "b\n" });
    running.child.kill("SIGKILL");
    await Promise.all([running.ended, b.exited]);
  },

  async claimed(rig) {
    await rig.weft("task", "create", "mine");
    await rig.weft("task", "create", "next", "--depends", "mine", "--prompt", "Build it.");
    const { stdout } = await rig.weft("task", "start", "mine", "--no-exec");
    writeFiles(stdout.trim(), { "half.txt": "half\n", "list.txt": "mine\n" });
    await rig.weft("wait");
  },
};
