import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { CLI, createRig, writesOwnFile } from "../rig/rig";
import { readIn } from "../rig/steered";
import { batchOf, finishAtCost, plansOneTask, statesOf, steerClaude, writePlans } from "./rig";

const NOTIFY = '[ "$WEFT_RUN" != "$WEFT_BATCH" ] || echo "$WEFT_STATE $WEFT_MESSAGE" >>../told';

test("an item that fails or asks holds back no other, and a failed one is tried again only when a person asks", async () => {
  const workers = {
    fails: (agent) => agent.exit(1, "Broken."),
    asks: (agent) => agent.finish({}, { status: "needs_help", summary: "Which colour?" }),
  };
  const rig = await createRig({
    config: { review: false, attempts: 1, validate: "steered", notify: NOTIFY },
    on: {
      worker: (agent) => (workers[agent.task] ?? writesOwnFile)(agent),
      planner: plansOneTask,
      gate: (gate) => gate.exit(0),
    },
  });
  batchOf(rig);
  const [fails, asks] = writePlans(rig, "fails", "asks");
  rig.write({ "list.md": "\ufeff# To do\r\n\r\n- [x] Done\r\n- [ ] Add a greeting\r\n" });
  const main = rig.git("rev-parse", "main");
  const command = ["batch", fails, "--file", "list.md", asks, "--json"];

  const { code, json } = await rig.weft(...command);
  expect(code).toBe(1);
  expect(json).toMatchObject({ kind: "batch", state: "failed", next: `weft resume ${json.id}` });
  expect(json.items).toMatchObject([
    { title: fails, state: "failed", repository: rig.root, pullRequest: null },
    { title: "Add a greeting", state: "done" },
    { title: asks, state: "waiting", waitingFor: "answer" },
  ]);
  expect(rig.git("rev-parse", "main", `${json.items[1].target}~1`)).toBe(`${main}\n${main}`);
  // One for the base of all three, and two for the item that was built.
  expect(rig.count("gate")).toBe(3);

  const repeated = await rig.weft(...command);
  expect([repeated.code, repeated.json.id, rig.count("worker")]).toEqual([1, json.id, 3]);

  const { stdout: report } = await rig.weft("report", json.id);
  expect(report).toMatch(/## Needs you.*plans\/fails.*Which colour\?.*## Items.*Add a greeting/s);

  workers.fails = writesOwnFile;
  const resumed = await rig.weft("resume", json.id, "--json");
  expect([resumed.code, statesOf(resumed.json)]).toEqual([3, ["done", "done", "waiting"]]);
  expect(resumed.json.next).toContain("weft answer asks");
  expect(resumed.json.items.map(({ run }) => run)).toEqual(json.items.map(({ run }) => run));
  expect(readIn(rig.folder, "told").trimEnd().split("\n")).toEqual([
    "failed plans/fails and 2 more: 1 done, 1 waiting, 1 failed.",
    "waiting plans/fails and 2 more: 2 done, 1 waiting.",
  ]);
  expect((await rig.weft("clean", "--older-than", "0", "--json")).json.batches).toEqual([]);
});

test("a batch's budget and agents are for all its items, and no agent that Weft started steers it", async () => {
  const rig = await createRig({ config: { review: false, provider: "claude" } });
  steerClaude(rig);
  const batch = batchOf(rig);
  const plans = writePlans(rig, "a", "b");
  rig.write({ "plans/a/2.json": '{"id":"a2","content":"More."}' });
  const flags = ["--concurrency", "1", "--budget", "1", "--sandbox", "off", "--detach", "--json"];
  const { id } = (await rig.weft("batch", ...plans, ...flags)).json;

  const first = await rig.started("a");
  const asAgent = (cwd: string, ...args: string[]) => {
    const where = { cwd, env: first.env, encoding: "utf8" } as const;
    return JSON.parse(spawnSync(process.execPath, [CLI, ...args, "--json"], where).stdout).error
      ?.code;
  };
  expect(asAgent(first.cwd, "batch", `${rig.root}/plans/b`, "--again")).toBe("not-a-person");
  expect(asAgent(rig.folder, "resume", id, "--budget", "99")).toBe("not-a-person");
  expect((await batch.status()).items[1]).toMatchObject({
    state: "pending",
    run: null,
    target: null,
  });

  await finishAtCost(first, 1.5);
  const { code, json } = await rig.weft("wait", id, "--json");
  expect(code).toBe(3);
  expect(json).toMatchObject({ costUsd: 1.5, pid: null, next: `weft resume ${id} --budget USD` });
  expect(json.items[0]).toMatchObject({ state: "waiting", waitingFor: "budget" });
  expect(rig.count("worker")).toBe(1);

  rig.on.worker = (agent) => finishAtCost(agent, 1);
  const raised = await rig.weft("resume", id, "--budget", "10", "--json");
  expect([raised.code, raised.json.costUsd]).toEqual([0, 3.5]);

  await rig.weft("clean", id);
  expect((await batch.status()).id).toBe(id);
  await rig.weft("clean", "--older-than", "0");
  expect(await batch.status()).toBeUndefined();
  // Its runs still say what was built.
  expect((await rig.weft("batch", ...plans)).stderr).toMatch(/left out, because run \S+ has it/);
});

test("a fault in any plan, or a red base, refuses the whole batch before an agent is paid", async () => {
  const rig = await createRig({ config: { validate: "false" } });
  const plans = writePlans(rig, "a", "b");
  const refusal = async (...args: string[]) => {
    const { code, json } = await rig.weft("batch", ...args, "--json");
    return [code, json.error.code, json.error.message];
  };
  expect(await refusal(...plans, "plans/c")).toEqual([
    2,
    "bad-plan",
    expect.stringContaining("plans/c"),
  ]);
  expect(await refusal(...plans)).toEqual([2, "red-base", expect.any(String)]);
  expect((await rig.weft("list", "--batches", "--json")).json).toEqual({ batches: [] });
  expect([rig.seen, rig.git("branch", "--format=%(refname:short)")]).toEqual([[], "main"]);
});

test("an item's budget is its own and outlasts a resume, and all items share one install", async () => {
  onlyInLongSuite();
  const setup = "echo installed >>~/installs && mkdir -p node_modules/x && cp lock node_modules/x";
  const rig = await createRig({
    files: { ".gitignore": "node_modules/\n", lock: "1\n" },
    config: {
      review: false,
      provider: "claude",
      setup,
      setupInputs: ["lock"],
      validate: "test -f node_modules/x/lock",
    },
    on: { worker: (agent) => finishAtCost(agent, 1.5) },
  });
  steerClaude(rig);
  batchOf(rig);
  const plans = writePlans(rig, "a", "b");
  rig.write({ "plans/a/2.json": '{"id":"a2","content":"More.","dependencies":["a"]}' });

  const { json } = await rig.weft("batch", ...plans, "--item-budget", "1", "--json");
  expect(json.items).toMatchObject([{ state: "waiting", waitingFor: "budget" }, { state: "done" }]);
  expect(json.next).toBe(`weft resume ${json.id} --item-budget USD`);
  expect([(await rig.weft("resume", json.id)).code, rig.count("worker")]).toEqual([3, 2]);

  const raised = await rig.weft("resume", json.id, "--item-budget", "5", "--json");
  expect([raised.code, raised.json.costUsd]).toEqual([0, 4.5]);
  expect(readIn(rig.env.HOME, "installs")).toBe("installed\n");
});
