import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { startServer } from "../../remote/fleet";
import { eventually } from "../../rig/rig";
import { independent } from "../graphs";
import { cli, createProject } from "../project";
import { inWords, row } from "../row";
import { megabytesOf, processorMs } from "../usage";

/** Independent tasks with a gate each, on workers that have data folders of their own. */
async function onWorkers({ tasks, seconds, workers, each }) {
  const planned = independent(tasks).map((task) => ({ ...task, agent: seconds, repairs: [] }));
  const config = { validate: "true", concurrency: undefined, gateConcurrency: undefined };
  const project = await createProject(planned, { config });
  const { rig } = project;
  const server = await startServer(path.join(rig.folder, "server"));
  rig.env.WEFT_QUEUE = server.url;
  const start = (args: string[], env = {}) => {
    const child = spawn(process.execPath, [cli(), ...args], {
      cwd: rig.root,
      env: { ...rig.env, ...env },
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    return child;
  };
  for (let number = 1; number <= workers; number += 1) {
    const env = { WEFT_HOME: path.join(rig.folder, `worker-${number}`) };
    await once(
      start(["worker", "--name", `w${number}`, "--concurrency", `${each}`], env).stdout,
      "data",
    );
  }
  return { ...project, start };
}

row("workers", async () => {
  const graph = { tasks: 16, seconds: 8, each: 1 };
  const projects = [
    await onWorkers({ ...graph, workers: 4 }),
    await onWorkers({ ...graph, workers: 1 }),
  ];
  const [four, one] = await Promise.all(projects.map(async ({ run }) => (await run()).ms));
  return [
    {
      measure: "16 agents that sleep 8 s, on four workers",
      baseline: "one worker",
      value: four / one,
      target: 0.3,
      detail: `${inWords(four)} to ${inWords(one)}: ${(one / four).toFixed(2)} times as fast`,
    },
  ];
});

row("workers-driver", async () => {
  const tasks = 40;
  const busy = await onWorkers({ tasks, seconds: 0, workers: 2, each: 2 });
  const working = busy.start(["tasks"]);
  working.stdout.resume();
  let used = 0;
  while (working.exitCode === null) {
    used = Math.max(used, processorMs(working.pid));
    await sleep(50);
  }
  expect(busy.rig.landed("main")).toHaveLength(tasks);
  const perTask = used / tasks;

  const waiting = await onWorkers({ tasks: 100, seconds: 3600, workers: 1, each: 100 });
  const driver = waiting.start(["tasks"]);
  let output = "";
  driver.stdout.on("data", (text) => {
    output += text;
  });
  for (const count of [25, 50, 75, 100]) {
    await eventually(() => expect(output.split("started on").length).toBeGreaterThan(count));
  }
  // Until the last worktree is made.
  await sleep(15_000);
  const [from, ms] = [processorMs(driver.pid), 20_000];
  await sleep(ms);
  const share = (100 * (processorMs(driver.pid) - from)) / ms;
  return [
    {
      measure: "Driver's processor time per task on a queue, git included",
      value: perTask,
      unit: " ms",
    },
    { measure: "Driver following 100 remote agents: share of a core", value: share, unit: "%" },
    {
      measure: "Driver following 100 remote agents: memory",
      value: megabytesOf(driver.pid, "VmRSS"),
      unit: " MB",
    },
  ];
});
