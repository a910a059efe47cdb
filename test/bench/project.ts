import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { expect, inject, onTestFinished } from "vitest";
import { startManager } from "../rig/manager";
import { CLI, createRig, type RigOptions } from "../rig/rig";
import { writeFiles } from "../rig/steered";
import type { Planned } from "./graphs";
import { megabytesOf } from "./usage";

export const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url));

/** The installed `weft` in a benchmark, and the checkout's in a test. */
export const cli = (): string => inject("cli") ?? CLI;

/** Runs Node to a successful end. Its peak memory is as of the last look, ten a second. */
export async function runNode(args: string[], { cwd, env, input = "" }) {
  const start = performance.now();
  const child = spawn(process.execPath, args, { cwd, env });
  onTestFinished(() => void child.kill());
  child.stdin.on("error", () => {}).end(input);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      output = (output + text).slice(-4000);
    });
  }
  let megabytes = 0;
  const looking = setInterval(() => {
    megabytes = Math.max(megabytes, megabytesOf(child.pid));
  }, 100);
  child.on("exit", () => clearInterval(looking));
  const [code] = await once(child, "close");
  const ms = performance.now() - start;
  expect(code, output).toBe(0);
  return { ms, megabytes, output };
}

/** Files of 1.7 kB, twenty to a folder. */
function sources(count: number) {
  const files = Array.from({ length: count }, (_, index) => [
    `src/part-${Math.floor(index / 20)}/file-${index}.js`,
    `export const value${index} = "some text";\n`.repeat(45),
  ]);
  return Object.fromEntries(files);
}

interface ProjectOptions extends Pick<RigOptions, "config"> {
  files?: number;
  /** In place of agent.sh. "steered" leaves the agents to the row, as in a test. */
  agent?: string[] | "steered";
}

/** A repository with a plan. Eight agents work at once, and nobody reviews. */
export async function createProject(tasks: Planned[], options: ProjectOptions = {}) {
  const rig = await createRig({
    tasks: Object.fromEntries(tasks.map(({ id, dependencies }) => [id, dependencies])),
  });
  // A commit of many files would start a `git gc` that runs on beside the measurement.
  rig.git("config", "gc.auto", "0");
  rig.write(sources((options.files ?? 50) - 1));
  rig.git("add", "src");
  rig.git("commit", "-qm", "Add the sources");

  const times = path.join(rig.folder, "times");
  for (const { id, agent, repairs } of tasks.filter((task) => task.agent)) {
    const attempts = [agent, ...repairs].map((time, index) => [`${id}.${index + 1}`, `${time}\n`]);
    writeFiles(times, Object.fromEntries(attempts));
  }
  const command = options.agent ?? ["sh", beside("agent.sh"), times];
  rig.configure({
    ...(command !== "steered" && { provider: "bench", providers: { bench: { command } } }),
    concurrency: 8,
    gateConcurrency: 8,
    attempts: 10,
    review: false,
    ...options.config,
  });

  const node = (args: string[], input?: string) =>
    runNode(args, { cwd: rig.root, env: rig.env, input });
  return {
    rig,
    node,
    weft: (args: string[], input?: string) => node([cli(), ...args], input),
    /** The whole of `weft tasks`, which must bring every task to main. */
    async run() {
      const result = await node([cli(), "tasks"]);
      expect(rig.landed("main")).toHaveLength(tasks.length);
      return result;
    },
    async openManager(env = {}) {
      const where = { cwd: rig.root, home: rig.env.WEFT_HOME, env: { ...rig.env, ...env } };
      const manager = await startManager({ cli: cli(), ...where });
      onTestFinished(manager.stop);
      const [{ id: workspace }] = await manager.api("/api/workspaces");
      return { manager, workspace };
    },
  };
}
