// Projects with real installs from local packages, and what a run of one took.
import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import { openRun } from "@/server/store/open-run";
import type { RunLog } from "@/server/store/run-log";
import { type Files, writeFiles } from "../rig/steered";
import { independent } from "./graphs";
import { beside, cli, createProject, runNode } from "./project";
import { type Figure, inWords, ratioOf, timed } from "./row";

const AT_ONCE = 4;
const STATES = 3;
/** The reviewer, the tester and the fixer take this part of a task's time. */
const REVIEW_SHARE = 0.25;

export interface Ecosystem {
  /** Writes the packages into `shelf`, and gives the project's files with no, one and two more. */
  stock(shelf: string, shell: (command: string, cwd: string) => Promise<unknown>): Promise<Files[]>;
  setup: string;
  /** The part of `setup` that counts as an install. */
  installer: string;
  validate: string;
  /** The test that each task adds. Its id takes the place of TASK in the name. */
  test: { name: string; text: string };
}

/** `count` files of `bytes` each, which compress about as source does. */
export function filler(count: number, bytes: number, name: (index: number) => string, comment) {
  const text = () =>
    `${comment} ${randomBytes(bytes / 8)
      .toString("hex")
      .repeat(4)}\n`;
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [name(index), text()]));
}

/** Two tasks each add a dependency, and the reviewer's one finding takes one fix pass. */
async function installingProject(ecosystem: Ecosystem, count: number, seconds: number) {
  const agentSeconds = Number(process.env.WEFT_BENCH_AGENT_SECONDS ?? seconds);
  const [first, second] = [`t${Math.floor(count / 4)}`, `t${Math.floor(count * 0.6)}`];
  const tasks = independent(count).map((task) =>
    task.id === second ? { ...task, dependencies: [first] } : task,
  );
  const { rig } = await createProject(tasks, { agent: "steered" });
  const shell = (command: string, cwd: string) =>
    promisify(execFile)("sh", ["-c", command], { cwd, env: rig.env });
  Object.assign(rig.env, {
    npm_config_update_notifier: "false",
    PIP_DISABLE_PIP_VERSION_CHECK: "1",
  });
  const shelf = path.join(rig.folder, "shelf");
  mkdirSync(shelf);
  const states = await ecosystem.stock(shelf, shell);
  rig.commit({ ...states[0], [ecosystem.test.name.replace("TASK", "base")]: ecosystem.test.text });
  const edits = path.join(rig.folder, "edits");
  for (const { id } of tasks) {
    writeFiles(path.join(edits, id), {
      [ecosystem.test.name.replace("TASK", id)]: ecosystem.test.text,
      ...{ [first]: states[1], [second]: states[2] }[id],
    });
  }
  const command = [
    "sh",
    beside("installing-agent.sh"),
    edits,
    agentSeconds,
    agentSeconds * REVIEW_SHARE,
  ];
  rig.configure({
    setup: ecosystem.setup,
    validate: ecosystem.validate,
    concurrency: AT_ONCE,
    provider: "bench",
    providers: { bench: { command: command.map(String) } },
  });

  /** One install and one gate alone, with the package manager's own cache warm. */
  async function timeParts() {
    const clone = path.join(rig.folder, "clone");
    const times = { install: 0, gate: 0 };
    for (let round = 0; round < 2; round += 1) {
      rig.git("clone", "-q", ".", clone);
      times.install = await timed(() => shell(ecosystem.setup, clone));
      times.gate = await timed(() => shell(ecosystem.validate, clone));
      rmSync(clone, { recursive: true });
    }
    return times;
  }

  /** Runs the plan in a checkout, and counts the installs in that run's transcripts. */
  async function run(program: string, cwd: string, ...args: string[]) {
    const { ms } = await runNode([program, ...args], { cwd, env: rig.env });
    const runs = path.join(cwd, ".git/weft/runs");
    const files = readdirSync(runs, { recursive: true }) as string[];
    const commands = files
      .filter((file) => file.endsWith("transcript.jsonl"))
      .flatMap(
        (file) => readFileSync(path.join(runs, file), "utf8").match(/^{"type":"command".*/gm) ?? [],
      );
    return { ms, installs: commands.filter((line) => line.includes(ecosystem.installer)).length };
  }

  return { rig, edits, agentSeconds, timeParts, run };
}

/** The longest time from a round's last landing to the start of its reviewer's program. */
function reviewersWait(log: RunLog) {
  const run = log.read();
  const events = log.eventsAfter(0);
  const waits = events.flatMap((event) => {
    if (event.type !== "attempt-placed" || run.attempts.get(event.attempt).role !== "reviewer")
      return [];
    return event.at - run.landings.findLast(({ at }) => at <= event.at).at;
  });
  expect(waits).toHaveLength(2);
  return Math.max(...waits);
}

interface Workload {
  name: string;
  tasks: number;
  seconds: number;
  /** The most that the wall time may be, over the lower bound. */
  target?: number;
  /** The command of an earlier release, to run the same plan with. */
  earlier?: { name: string; cli: string };
}

export async function installingFigures(
  ecosystem: Ecosystem,
  workload: Workload,
): Promise<Figure[]> {
  const { name, tasks, target, earlier } = workload;
  const { rig, edits, agentSeconds, timeParts, run } = await installingProject(
    ecosystem,
    tasks,
    workload.seconds,
  );
  const { install, gate } = await timeParts();
  const twin = path.join(rig.folder, "twin");
  cpSync(rig.root, twin, { recursive: true });

  const first = await run(cli(), rig.root, "tasks");
  expect(rig.landed("main").filter((id) => /^t\d/.test(id))).toHaveLength(tasks);
  const wait = reviewersWait((await openRun(rig.root)).log);
  // Gates on the base, the last task and the fix; two reviews and the fix between them.
  const agents = 1000 * agentSeconds * (tasks / AT_ONCE + 3 * REVIEW_SHARE);
  const bound = STATES * install + 3 * gate + agents;

  rig.write({ "later/1.json": JSON.stringify({ id: "later", content: "Build more." }) });
  writeFiles(path.join(edits, "later"), { "later.txt": "" });
  const second = await run(cli(), rig.root, "later", "--no-review");
  const later = second.installs - first.installs;

  const figures: Figure[] = [
    {
      measure: `${name}: installs in a run with ${STATES} states of the lock file`,
      unit: "",
      target: STATES + 1,
      value: first.installs,
      detail: `one takes ${inWords(install)}`,
    },
    { measure: `${name}: installs in a second run`, unit: "", target: 1, value: later },
    {
      measure: `${name}: ${tasks} tasks, a review and a fix`,
      baseline: "the lower bound",
      target,
      ...ratioOf([[first.ms, bound]]),
    },
    {
      measure: `${name}: from the last landing to the reviewer's start`,
      unit: " ms",
      value: wait,
      detail: `the gate takes ${inWords(gate)}`,
    },
  ];
  if (!earlier) return figures;
  const before = await run(earlier.cli, twin, "tasks");
  const { value, detail } = ratioOf([[first.ms, before.ms]]);
  const installs = `${first.installs} installs to ${before.installs}`;
  const measure = `${name}: the same run`;
  return [...figures, { measure, baseline: earlier.name, value, detail: `${detail}; ${installs}` }];
}
