import { expect, test } from "vitest";
import { foldBatch } from "@/lib/batch/events";
import { featuresOf, jointOf } from "@/lib/batch/joint";
import { isBudgetSpent } from "@/lib/batch/queries";
import { MOST_RESTARTS } from "@/lib/run/driving/revival";
import { type Random, seeded } from "../rig/random";
import { BatchWorld, type ModelRun } from "./world";

const HISTORIES = 250;
const STEPS = 400;

/** Lets every action go on as far as its next effect. */
const settle = () => new Promise((resolve) => setImmediate(resolve));

function endAttempt(world: BatchWorld, run: ModelRun, phase: ModelRun["phase"]) {
  run.costUsd += 1;
  const isHeld = phase === "working" && isBudgetSpent(world.batch, world.sights());
  world.drive(run, isHeld ? "over-budget" : phase);
}

function movesOf(world: BatchWorld, random: Random): [weight: number, move: () => unknown][] {
  const someRun = (isIt: (run: ModelRun) => unknown, act: (run: ModelRun) => unknown) => () => {
    const run = random.pick([...world.runs.values()].filter(isIt));
    if (run) act(run);
  };
  const label = (issue) => {
    issue.labelledBy = random.pick(["writer", "writer", "writer", "stranger", null]);
    issue.wasEverTrusted ||= issue.labelledBy === "writer";
  };
  const dies = (run: ModelRun) => Object.assign(run, { isDriven: false });
  const outcomes = ["working", "done", "done", "done", "failed", "asking"] as const;
  const ofJoining: ReturnType<typeof movesOf> = [
    [0.5, () => world.leaveOut(random.pick(featuresOf(world.batch)).number)],
    [
      0.5,
      someRun(
        (run) => run.phase === "failed",
        (run) => (run.isDropped = true),
      ),
    ],
  ];
  return [
    ...(jointOf(world.batch) ? ofJoining : []),
    [40, () => world.gates.splice(random.below(world.gates.length), 1)[0]?.()],
    [20, () => world.tick()],
    [8, () => (world.now += 2000)],
    [
      6,
      someRun(
        (run) => run.isDriven,
        (run) => endAttempt(world, run, random.pick(outcomes)),
      ),
    ],
    [2, someRun((run) => run.isDriven, dies)],
    [
      1,
      someRun(
        (run) => run.phase === "asking",
        (run) => world.drive(run, "working"),
      ),
    ],
    [
      1,
      someRun(
        (run) => run.phase === "working",
        (run) => world.drive(run),
      ),
    ],
    [
      1,
      // Also one that its run has yet to hear of.
      () => Object.assign(random.pick(world.requests) ?? {}, { state: "merged" }),
    ],
    [
      2,
      () =>
        label(world.issues[world.issues.push({ number: world.issues.length + 1, open: true }) - 1]),
    ],
    [1, () => world.issues.length > 0 && label(random.pick(world.issues))],
    [1, () => Object.assign(random.pick(world.issues) ?? {}, { open: random.chance(0.5) })],
    [1, () => (world.isForgeDown = random.chance(0.3))],
    [1, () => world.kill()],
    [0.5, () => [world.kill(), ...[...world.runs.values()].map(dies)]],
    [
      0.5,
      () => [
        world.kill(),
        world.send({ type: "stop" }),
        ...[...world.runs.values()].map((run) => world.stopRun(run)),
      ],
    ],
    [6, () => !world.driver && world.resume(random.chance(0.3))],
  ];
}

function checkJoint(world: BatchWorld) {
  const joint = jointOf(world.batch);
  if (!joint) return [];
  const { joined } = world.runOf(joint.number) ?? {};
  const gaps = joined ? world.status().joint.gaps.map(({ number }) => number) : [];
  const isToldWrong = ({ number }) =>
    joined.some(([item]) => item === number) === gaps.includes(number);
  return [
    joined?.some(([, phase]) => phase !== "done") && "an unfinished feature was joined",
    joined && featuresOf(world.batch).some(isToldWrong) && "the gaps are not what is missing",
    world.requests.some(({ key }) => key !== joint.key) && "a feature got a pull request",
    world.steps.some((phase) => phase !== "done") && "branches were removed too early",
  ];
}

function checkAlways(world: BatchWorld) {
  const runs = [...world.runs.values()];
  const twice = (all) => all.length - new Set(all.map(({ key }) => key)).size;
  const open = world.requests.filter(({ state }) => state === "open").length;
  const untrusted = world.batch.items.filter(
    ({ source }) => source.kind === "issue" && !world.issues[source.number - 1].wasEverTrusted,
  );
  return [
    ...checkJoint(world),
    twice(world.batch.items) > 0 && "an item was added twice",
    twice(runs) > 0 && "an item was started twice",
    twice(world.requests) > 0 && "a pull request was opened twice",
    open > (world.batch.limits.maxOpen ?? Infinity) && "too many pull requests are open",
    untrusted.length > 0 && "a stranger's label counted",
    runs.some(({ item, retries }) => retries > (world.asked.get(item) ?? 0)) &&
      "a run was retried unasked",
    world.batch.items.some(({ restarts }) => restarts > MOST_RESTARTS) &&
      "a run was restarted too often",
    world.batch.items.some(
      ({ fault }) => fault && !["bad-plan", "keeps-dying"].includes(fault.code),
    ) && "an item failed for the forge's fault, or for a bug",
  ].filter(Boolean);
}

/** Judged by the runs and the forge themselves, at the moment of the decision. */
function checkStarts(world: BatchWorld, actions = []) {
  const { concurrency, budgetUsd } = world.batch.limits;
  const runs = [...world.runs.values()];
  const starts = actions.filter(({ type }) => type === "start").length;
  const spent = runs.reduce((sum, { costUsd }) => sum + costUsd, 0);
  if (starts === 0) return [];
  return [
    starts + runs.filter(({ isDriven }) => isDriven).length > concurrency && "too many runs move",
    spent >= (budgetUsd ?? Infinity) && "an item started past the budget",
  ].filter(Boolean);
}

/** From here on nothing goes wrong, and a person answers, merges and lifts the budget. */
async function finish(world: BatchWorld) {
  Object.assign(world, { isForgeDown: false, isCalm: true });
  for (let round = 0; round < 500; round++) {
    if (!world.driver) {
      if (round > 0 && world.status().state === "done") return;
      world.resume(true, { budgetUsd: null, watch: false });
    } else if (round === 0) world.resume(true, { budgetUsd: null, watch: false });
    world.now += 2000;
    world.tick();
    do {
      for (const gate of world.gates.splice(0)) gate();
      await settle();
    } while (world.gates.length > 0);
    for (const run of world.runs.values()) {
      if (run.isDriven || run.phase === "asking") world.drive(run, "done");
      if (run.pullRequest) run.pullRequest.state = "merged";
    }
  }
}

/** Plays each history to its end, and gives the kinds of event and of fault that came up. */
async function playAll(way: "apart" | "together", histories: number) {
  const seen = new Set<string>();
  for (let seed = 1; seed <= histories; seed++) {
    const random = seeded(seed);
    const limits = {
      concurrency: 1 + random.below(3),
      budgetUsd: random.chance(0.4) ? 2 + random.below(8) : null,
      maxOpen: random.chance(0.7) ? 1 + random.below(3) : null,
      watch: random.chance(0.8) && way === "apart",
      pollSeconds: 3,
    };
    const world = new BatchWorld(random, limits, random.below(way === "apart" ? 5 : 3), way);
    const faults = [];
    const tick = world.tick.bind(world);
    world.tick = () => faults.push(...checkStarts(world, tick()));
    const moves = movesOf(world, random).flatMap(([weight, move]) => Array(weight * 2).fill(move));
    for (let step = 0; step < STEPS && faults.length === 0; step++) {
      random.pick(moves)();
      await settle();
      faults.push(...checkAlways(world));
    }
    await finish(world);
    expect([...faults, ...checkAlways(world)], `seed ${seed}`).toEqual([]);

    const { state, items, joint, costUsd } = world.status();
    const built = items.filter(({ withdrawn }) => withdrawn === null);
    const delivered = joint && built.length > 0 ? [joint] : built;
    const lacking = delivered.filter(
      (item) =>
        item.state !== "done" || (item.pullRequest !== null) !== world.batch.delivery.pullRequests,
    );
    const spent = [...world.runs.values()].reduce((sum, run) => sum + run.costUsd, 0);
    const isTidy = world.steps.length > 0;
    expect({ state, lacking, spent: costUsd ?? 0, isTidy }, `seed ${seed}`).toEqual({
      state: "done",
      lacking: [],
      spent,
      isTidy: joint?.state === "done",
    });
    expect(foldBatch(null, JSON.parse(JSON.stringify(world.log)))).toEqual(world.batch);
    for (const { type, fault } of world.log) seen.add(fault?.code ?? type);
  }
  return seen;
}

test("through kills, polls, failures and a forge that is down, no item or pull request comes twice, and every cap holds", async () => {
  const seen = await playAll("apart", HISTORIES);
  const rare = [
    "keeps-dying",
    "item-reinstated",
    "item-mended",
    "forge-failed",
    "retry-asked",
    "driver-rested",
  ];
  expect(rare.filter((type) => !seen.has(type))).toEqual([]);
});

test("through the same, only finished features are joined, once, and every other is named as a gap", async () => {
  const seen = await playAll("together", HISTORIES);
  const rare = ["item-left-out", "item-withdrawn", "item-reinstated", "retry-asked", "step-done"];
  expect(rare.filter((type) => !seen.has(type))).toEqual([]);
});
