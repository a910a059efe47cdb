import { expect, test } from "vitest";
import { gitIn } from "../repositories/helpers";
import { onlyInLongSuite } from "../rig/long";
import { eventually, taskIn, writesOwnFile } from "../rig/rig";
import { withUnreadableFiles } from "../rig/unreadable";
import { createFleet } from "./fleet";

/** Short, yet long enough that a loaded machine renews it in time. */
const lease = 4;

test("a killed driver takes up running and finished agents, and starts none again", async () => {
  const { rig, worker, start, resume, logged } = await createFleet({ tasks: { a: [], b: [] } });
  const one = await worker("one");
  const run = start();
  const [a, b] = await Promise.all([rig.started("a"), rig.started("b")]);
  a.print("before\n");
  await logged("a", "before");
  run.child.kill("SIGKILL");
  await run.ended;
  a.print("meanwhile\n");
  await writesOwnFile(b);
  await one.says("(task b): ended");

  const resumed = resume();
  await rig.statusWhen((status) => taskIn(status, "b").state === "done");
  await writesOwnFile(a);
  expect((await resumed.ended).code).toBe(0);
  expect(rig.landed("main")).toEqual(["b", "a"]);
  expect(rig.count("worker")).toBe(2);
  expect((await rig.weft("logs", "a")).stdout.match(/before|meanwhile/g)).toEqual([
    "before",
    "meanwhile",
  ]);
});

test("a message reaches an agent on a worker once, also when it was sent with no driver", async () => {
  const { rig, worker, start, resume } = await createFleet({ tasks: { a: [] } });
  await worker("one");
  const run = start();
  (await rig.started("a")).write({ "half.txt": "half" });
  await rig.weft("tell", "a", "First.");
  expect((await rig.started("a")).context.messages).toEqual(["First."]);
  run.child.kill("SIGKILL");
  await run.ended;
  await rig.weft("tell", "a", "Second.", "--no-start");

  const resumed = resume();
  const again = await rig.started("a");
  expect([again.context.messages, again.read("half.txt")]).toEqual([["First.", "Second."], "half"]);
  await writesOwnFile(again);
  const { code, json } = await resumed.ended;
  expect([code, rig.count("worker")]).toEqual([0, 3]);
  expect(json.messages).toMatchObject([{ attempts: ["a1"] }, { attempts: ["a1"] }]);
});

test("stop reaches the agents of a killed driver", async () => {
  const { rig, server, worker, start } = await createFleet({ tasks: { a: [] } });
  await worker("one");
  const run = start();
  const a = await rig.started("a");
  a.write({ "half.txt": "half" });
  run.child.kill("SIGKILL");
  await run.ended;

  expect((await rig.weft("stop", "--json")).json.error).toMatchObject({ code: "no-queue" });
  const withQueue = { env: { WEFT_QUEUE: server.url } };
  const leaving = await rig.spawn(["resume", "--no-queue", "--json"], withQueue).ended;
  expect(leaving.json.error).toMatchObject({ code: "run-busy" });
  const { json } = await rig.spawn(["stop", "--json"], withQueue).ended;
  await a.exited;
  expect(rig.git("show", `${json.tasks[0].attempts[0].ref}:half.txt`)).toBe("half");
});

test("a killed worker costs no attempt, and its lost gate blames nobody", async () => {
  const { rig, worker, start, saved } = await createFleet({
    lease,
    tasks: { a: [], b: [] },
    config: { attempts: 1, validate: "steered" },
  });
  const one = await worker("one");
  const run = start();
  await (await rig.started("gate")).exit(0);
  const [a, b] = await Promise.all([rig.started("a"), rig.started("b")]);
  await writesOwnFile(b);
  const gate = await rig.started("gate");
  a.write({ "sent.txt": "sent\n" });
  await saved(a.env.WEFT_RUN, "a1", "sent.txt");
  one.child.kill("SIGKILL");
  await Promise.all([a.exited, gate.exited]);
  rig.on.gate = (again) => again.exit(0);

  // The driver notices by itself, though no worker is left to.
  await rig.statusWhen((status) => taskIn(status, "a").attempts.length === 2);
  await worker("two");
  const again = await rig.started("a");
  expect(again.read("sent.txt")).toBe("sent\n");
  await again.finish();
  const { code, json } = await run.ended;
  expect(code).toBe(0);
  expect(taskIn(json, "a").attempts).toMatchObject([
    { worker: "one", error: "The worker one was lost." },
    { worker: "two", error: null },
  ]);
  expect(taskIn(json, "b").attempts).toMatchObject([{ error: null }]);
});

test("a frozen worker's late result is refused, and its agents are ended when it wakes", async () => {
  const { rig, worker, start } = await createFleet({
    lease,
    tasks: { a: [], b: [] },
    config: { attempts: 1 },
  });
  const one = await worker("one", "--concurrency", "2");
  const run = start();
  const [a, b] = await Promise.all([rig.started("a"), rig.started("b")]);
  one.child.kill("SIGSTOP");
  await a.finish({ "a.txt": "late\n" });

  await worker("two");
  const again = await Promise.all([rig.started("a"), rig.started("b")]);
  one.child.kill("SIGCONT");
  await one.says("(task a): its lease had lapsed");
  await b.exited;
  await Promise.all(again.map(writesOwnFile));
  expect((await run.ended).code).toBe(0);
  expect(rig.read("a.txt")).toBe("a\n");
  expect(rig.git("log", "--all", "--format=%h", "-Slate")).toBe("");
});

test("a restart of the server within the lease loses nothing", async () => {
  const { rig, server, worker, start } = await createFleet({ tasks: { a: [], b: ["a"] } });
  await worker("one");
  const run = start();
  const a = await rig.started("a");
  await server.kill();
  a.print("while it was down\n");
  await writesOwnFile(a);
  const down = await rig.statusWhen(({ waitingFor }) => waitingFor === "worker");
  expect(down.message).toContain("The queue cannot be reached");

  await server.start();
  await writesOwnFile(await rig.started("b"));
  expect((await run.ended).code).toBe(0);
  expect(rig.count("worker")).toBe(2);
  expect((await rig.weft("logs", "a")).stdout).toContain("while it was down");
});

test("past the lease a worker that is cut off ends its agent, and a stop does not hang", async () => {
  onlyInLongSuite();
  const { rig, server, worker, start, resume } = await createFleet({
    lease,
    tasks: { a: [] },
    config: { attempts: 1 },
  });
  await worker("one");
  const run = start();
  const a = await rig.started("a");
  await server.kill();
  await rig.weft("stop");
  expect((await run.ended).json.message).toContain("agents may still be at work");
  await a.exited;

  await server.start();
  const resumed = resume();
  await writesOwnFile(await rig.started("a"));
  expect((await resumed.ended).code).toBe(0);
});

test("a driver that is started without the URL says so, and a resume with it goes on", async () => {
  onlyInLongSuite();
  const { rig, worker, start, resume } = await createFleet({ tasks: { a: [] } });
  await worker("one");
  const run = start();
  await (await rig.started("a")).finish({}, { status: "needs_help", message: "Which?" });
  expect((await run.ended).code).toBe(3);

  await rig.weft("answer", "a", "That one.");
  await eventually(async () => expect((await rig.status()).message).toContain("Set WEFT_QUEUE"));
  const resumed = resume();
  const again = await rig.started("a");
  expect(again.prompt).toContain("That one.");
  await writesOwnFile(again);
  expect((await resumed.ended).code).toBe(0);
});

test("evidence that cannot be read costs neither the edits nor the attempt", async () => {
  const { rig, worker, start } = await createFleet({ tasks: { a: [] } });
  await worker("one");
  const run = start();
  const a = await rig.started("a");
  await withUnreadableFiles(a.env.WEFT_EVIDENCE, async () => {
    await writesOwnFile(a);
    expect((await run.ended).code).toBe(0);
  });
  expect([rig.read("a.txt"), rig.count("worker")]).toEqual(["a\n", 1]);
  expect((await rig.weft("logs", "a")).stdout).toContain("Not all of its evidence was kept");
});

test("on a worker too a fault fails only its job, and an agent's git stays in its worktree", async () => {
  onlyInLongSuite();
  const { rig, worker, start } = await createFleet({
    tasks: { odd: [], misplaced: { dir: "README.md" }, good: [] },
    config: { attempts: 1 },
  });
  rig.on.worker = (agent) => {
    if (agent.task === "odd") return agent.finish({ "kept.txt": "kept", "a/.Git/config": "" });
    agent.write({ "good.txt": "" });
    gitIn(rig, agent.cwd, "add", "-A");
    gitIn(rig, agent.cwd, "commit", "-qm", "Mine");
    expect(gitIn(rig, agent.cwd, "rev-parse", "--git-common-dir")).toBe(".git");
    return agent.finish();
  };
  await worker("one");
  const { code, json } = await start().ended;

  const [odd, misplaced] = json.tasks.map(({ attempts }) => attempts[0]);
  expect(code).toBe(1);
  expect(odd.error).toContain("git cannot add a/.Git/config");
  expect(rig.git("show", `${odd.ref}:kept.txt`)).toBe("kept");
  expect(misplaced.error).toContain("is a file");
  expect(rig.landed(json.branch)).toEqual(["good"]);
});
