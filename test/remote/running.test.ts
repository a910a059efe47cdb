import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { codeLoadedBy } from "../rig/loaded-code";
import { onlyInLongSuite } from "../rig/long";
import { createRig, eventually, taskIn, writesOwnFile } from "../rig/rig";
import { finishSpending, installAs, spend } from "../rig/spending-agent";
import { readIn, resultBlock, writeFiles } from "../rig/steered";
import { createFleet, PASSWORD } from "./fleet";

test("a run uses every worker, from the base gate to the fixer, and keeps the URL to itself", async () => {
  const { rig, server, worker, logged } = await createFleet({
    tasks: { a: [], b: [], c: [], d: [] },
    files: { "list.txt": "start\n" },
    config: { validate: "steered" },
    on: { gate: (gate) => gate.exit(0), tester: null },
  });
  rig.write({ "PRD.md": "# The spec\n" });
  const workers = await Promise.all(
    ["one", "two"].map((name) => worker(name, "--concurrency", "2")),
  );
  const run = rig.start("--queue", server.url, "--spec", "PRD.md");

  // More than the default of three, since nobody set a limit.
  const [a, b, c, d] = await Promise.all(["a", "b", "c", "d"].map((id) => rig.started(id)));
  expect(readFileSync(a.context.spec, "utf8")).toBe("# The spec\n");
  a.print(`Working, with ${PASSWORD}\n`);
  await logged("a", "Working, with [redacted]");
  const during = await rig.statusWhen(
    ({ workers }) => workers.flatMap(({ jobs }) => jobs).length === 4,
  );
  expect(during.workers).toMatchObject([
    { name: "one", state: "ready", concurrency: 2 },
    { name: "two" },
  ]);
  expect(a.cwd).toContain(path.join(rig.folder, taskIn(during, "a").attempts[0].worker));
  expect((await rig.weft("status")).stdout).toMatch(/on (one|two)[\s\S]*Workers\n {2}one /);
  expect(execFileSync("ps", ["-o", "args=", "-p", `${run.child.pid}`]).toString()).not.toContain(
    PASSWORD,
  );

  await a.finish({ "list.txt": "start\na\n" });
  await rig.statusWhen((status) => taskIn(status, "a").state === "done");
  await Promise.all([b.finish({ "list.txt": "start\nb\n" }), writesOwnFile(c), writesOwnFile(d)]);
  const resolver = await rig.started("b", "resolver");
  expect(resolver.read("list.txt")).toContain("<<<<<<<");
  expect(resolver.context.conflicts).toEqual(["list.txt"]);
  await resolver.finish({ "list.txt": "start\na\nb\n" });

  const tester = await rig.started("tester");
  expect(tester.prompt).toContain(tester.env.WEFT_PORT);
  expect(tester.prompt).toContain(tester.env.WEFT_EVIDENCE);
  expect(readFileSync(tester.context.diff, "utf8")).toContain("+b");
  writeFiles(tester.env.WEFT_EVIDENCE, { "shots/page.txt": "seen" });
  rig.on.tester = (again) => again.approve();
  await tester.approve({
    summary: "Tried it all.",
    findings: [{ severity: "major", title: "No end" }],
  });
  const fixer = await rig.started("fixer");
  expect(fixer.prompt).toContain("Tried it all.");
  await fixer.finish({ "end.txt": "end\n" });

  const { code, json, stdout, stderr } = await run.ended;
  expect(code, stderr).toBe(0);
  expect([rig.read("list.txt"), rig.read("end.txt")]).toEqual(["start\na\nb\n", "end\n"]);
  expect(rig.git("log", "--format=%an %cn")).not.toContain("worker");
  const records = path.join(rig.root, ".git/weft");
  const tested = json.steps.find(({ kind }) => kind === "test").attempts[0].id;
  expect(readIn(records, `runs/${json.id}/${tested}/evidence/shots/page.txt`)).toBe("seen");

  const isRemote = ({ cwd }) => workers.some(({ home }) => cwd.startsWith(home));
  expect(rig.seen.filter((each) => !isRemote(each))).toEqual([]);
  const stored = readdirSync(records, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(path.join(entry.parentPath, entry.name), "latin1"));
  const handed = rig.seen.map(({ env, prompt }) => JSON.stringify(env) + prompt);
  const everything = [
    stdout,
    stderr,
    ...workers.map(({ output }) => output.stdout),
    ...stored,
    ...handed,
  ].join();
  expect(everything).not.toContain(PASSWORD);
  expect([stderr, ...workers.map(({ output }) => output.stderr)].join()).not.toContain("Warning");
  expect(everything).not.toContain(`127.0.0.1:${server.port}`);

  const keys = await server.ask((redis) => redis.keys(`*${json.id}*`));
  expect(keys).toEqual([expect.stringContaining(":over:")]);
  await eventually(() => expect(rig.seen.filter(({ cwd }) => existsSync(cwd))).toEqual([]));
});

test("slots stay warm, `copy` takes the worker's own files, and a failed gate is repaired", async () => {
  onlyInLongSuite();
  const { rig, worker, start } = await createFleet({
    tasks: { a: [], b: { dependencies: ["a"], command: "cat .env > b.txt" } },
    files: { ".gitignore": ".env\nmade\n" },
    init: ["--object-format=sha256"],
    config: {
      setup: 'touch made; echo "$PWD" >> "$HOME/setups"',
      setupInputs: [".gitignore"],
      validate: "test ! -f bad",
      copy: [".env"],
    },
  });
  rig.write({ ".env": "the driver's" });
  writeFiles(rig.folder, { "own/.env": "the worker's" });
  const { home } = await worker("one", "--copy-from", path.join(rig.folder, "own"));
  const run = start();
  await (await rig.started("a")).finish({ bad: "" });
  const repair = await rig.started("a");
  expect(repair.prompt).toContain("test ! -f bad");
  await repair.finish({ bad: null, "a.txt": "a\n" });

  expect((await run.ended).code).toBe(0);
  expect(rig.read("b.txt")).toBe("the worker's");
  const setups = readIn(home, "setups").trim().split("\n");
  expect(setups.map((folder) => path.basename(folder))).toEqual(["gate-1"]);
});

test("a run says which worker it lacks, names another version, and goes on when one comes", async () => {
  onlyInLongSuite();
  const { rig, server, worker, start } = await createFleet({
    tasks: { a: [] },
    config: { validate: "true" },
    on: { worker: writesOwnFile },
  });
  const detached = await start("--detach").ended;
  expect(detached.stderr).toContain("No worker is connected, so it is checked on this machine.");
  expect(await rig.statusWhen(({ waitingFor }) => waitingFor === "worker")).toMatchObject({
    state: "waiting",
    message: "No worker is connected for steered.",
    next: "weft worker --queue URL --provider steered",
    tasks: [{ waitsFor: "waits for a worker" }],
  });

  await worker("other", "--provider", "another");
  await server.ask(async (redis) => {
    const [id] = await redis.smembers("weft:workers");
    const found = JSON.parse(await redis.get(`weft:worker:${id}`));
    await redis.set(
      "weft:worker:old",
      JSON.stringify({ ...found, name: "old", version: "0.0.1+1", providers: ["steered"] }),
    );
    await redis.sadd("weft:workers", "old");
  });
  const status = await rig.statusWhen(({ workers }) => workers.length === 2);
  expect(status.message).toMatch(/for steered\. Workers need version .* but old has 0\.0\.1\+1/);

  await worker("right", "--provider", "steered");
  const { code, json } = await rig.weft("wait", "--json");
  expect(code).toBe(0);
  expect(json.tasks[0].attempts).toMatchObject([{ worker: "right" }]);
});

test("a built-in agent need only be on the worker, resumes its session, and reports its cost", async () => {
  onlyInLongSuite();
  const { rig, server } = await createFleet({ tasks: { a: [] }, config: { provider: undefined } });
  const stream = (fields: object, cost: number) =>
    [
      { type: "system", subtype: "init", session_id: "s1" },
      { type: "result", is_error: false, total_cost_usd: cost, result: resultBlock(fields) },
    ]
      .map((event) => `${JSON.stringify(event)}\n`)
      .join("");
  const bin = path.join(rig.folder, "bin");
  writeFiles(bin, {
    asks: stream({ status: "needs_help", message: "Which?" }, 0.25),
    ends: stream({}, 0.25),
  });
  const script = `case "$*" in *--resume?s1*) echo a > a.txt; cat ${bin}/ends;; *) cat ${bin}/asks;; esac`;
  writeFileSync(path.join(bin, "claude"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const env = { PATH: `${bin}:${rig.env.PATH}`, WEFT_QUEUE: server.url };
  const { output } = rig.spawn(["worker"], { env });
  await eventually(() => expect(output.stdout).toMatch(/is ready: claude/));

  rig.env.WEFT_QUEUE = server.url;
  expect((await rig.run("--no-review")).json).toMatchObject({
    queue: true,
    waitingFor: "answer",
    costUsd: 0.25,
    tasks: [{ attempts: [{ provider: "claude" }] }],
  });
  await rig.weft("answer", "a", "That one.");
  expect((await rig.weft("wait")).code).toBe(0);
});

test("skip and stop end remote agents and keep their edits; --no-queue goes on here", async () => {
  onlyInLongSuite();
  const { rig, worker, start } = await createFleet({
    tasks: { a: [], b: [], c: { provider: "unserved" } },
  });
  const program = { command: rig.agentCommand };
  rig.configure({ providers: { steered: program, unserved: program } });
  await worker("one", "--provider", "steered");
  const run = start();
  const [a, b] = await Promise.all([rig.started("a"), rig.started("b")]);
  await rig.weft("skip", "c");
  await rig.weft("skip", "b");
  await b.exited;
  a.write({ "half.txt": "half\n" });
  await rig.weft("stop");
  expect(a.running).toBe(false);
  expect((await run.ended).code).toBe(130);

  expect((await rig.weft("resume", "--json")).json.error).toMatchObject({ code: "no-queue" });
  const resumed = rig.spawn(["resume", "--json", "--no-queue"]);
  const again = await rig.started("a");
  expect(again.cwd).toContain(rig.env.WEFT_HOME);
  expect(again.read("half.txt")).toBe("half\n");
  await again.finish();
  expect(await resumed.ended).toMatchObject({ code: 0, json: { queue: false } });
  expect(rig.count("worker", "c")).toBe(0);
});

test("on SIGTERM a worker finishes its job and takes no other", async () => {
  onlyInLongSuite();
  const { rig, worker, start } = await createFleet({ tasks: { a: [], b: ["a"] } });
  const one = await worker("one");
  const run = start();
  const a = await rig.started("a");
  one.child.kill("SIGTERM");
  await one.says("Leaving, with 1 job to finish");
  await writesOwnFile(a);
  expect((await one.ended).code).toBe(0);
  await rig.statusWhen(
    (status) => status.waitingFor === "worker" && taskIn(status, "a").state === "done",
  );

  // Told twice, it hands its edits back.
  const two = await worker("two");
  const b = await rig.started("b");
  b.write({ "b.txt": "b\n" });
  await eventually(() => {
    two.child.kill("SIGTERM");
    expect(b.running).toBe(false);
  });
  await worker("three");
  await (await rig.started("b")).finish();
  expect((await run.ended).code).toBe(0);
  expect(rig.read("b.txt")).toBe("b\n");
});

test("a person takes over from a remote agent, in a worktree on their own machine", async () => {
  onlyInLongSuite();
  const { rig, server, worker, start } = await createFleet({
    tasks: { a: [] },
    config: { validate: "true" },
  });
  rig.env.WEFT_QUEUE = server.url;
  await worker("one");
  await start("--detach").ended;
  (await rig.started("a")).write({ "half.txt": "half" });
  const { worktree } = (await rig.weft("takeover", "a", "--json")).json;
  expect(worktree).toContain(rig.env.WEFT_HOME);
  await rig.weft("hand-in", "a");
  expect((await rig.weft("wait")).code).toBe(0);
  expect(rig.read("half.txt")).toBe("half");
});

test("a run without a queue loads none of its libraries", async () => {
  const rig = await createRig({ tasks: { a: { command: "touch a" } } });
  const loaded = await codeLoadedBy(rig, "tasks", "--no-review");
  expect(loaded.includes("// server/executors/local.ts")).toBe(true);
  expect(loaded.match(/node_modules\/(bullmq|ioredis)\//)?.[0]).toBeUndefined();
});

test("a worker's tokens and cost rise as it works, and a second driver counts none twice", async () => {
  onlyInLongSuite();
  const { rig, worker, start, resume } = await createFleet({
    tasks: { a: [] },
    config: { provider: "opencode" },
  });
  installAs(rig, "opencode");
  await worker("one");
  const run = start();
  const agent = await rig.started("a");
  for (const soFar of [0.25, 0.5]) {
    spend(agent, 0.25);
    await rig.statusWhen(({ costUsd }) => costUsd === soFar);
  }
  run.child.kill("SIGKILL");
  await run.ended;

  const resumed = resume();
  await finishSpending(agent, 0.25);
  const { json } = await resumed.ended;
  expect(json).toMatchObject({ state: "done", costUsd: 0.75, inputTokens: 3000 });
});
