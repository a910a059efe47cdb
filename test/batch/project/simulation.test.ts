import { isDeepStrictEqual } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { MOST_CATCH_UPS } from "@/lib/batch/project/steps";
import { type Random, seeded } from "../../rig/random";
import { JOINT, NAMES, ProjectWorld, partOf } from "./world";

const HISTORIES = Number(process.env.WEFT_HISTORIES ?? 80);
const STEPS = 1200;

const PROMISES = {
  judged:
    "what is applied in each repository passed that repository's own gate, and is exactly the tree that the joint round and its person passed",
  whole: "nothing is applied until every repository of a project has passed",
  once: "kills at each step of a project's apply lose and repeat nothing",
  shown: "a project's status says exactly which repositories have moved",
  linked: "each changed repository gets one pull request, in order, that links the others",
};

/** Lets every action go on as far as its next effect. */
const settle = () => new Promise((resolve) => setImmediate(resolve));

function review(world: ProjectWorld, type: "approve" | "request-changes") {
  const joint = world.runs.get(JOINT);
  if (joint?.send({ type, commit: joint.run.tip, text: "Once more." }).ok) world.wake(JOINT);
}

function commitToTarget(world: ProjectWorld, name: string) {
  world.targets[name] = world.commit([world.targets[name]], {
    [`user-${world.commits.size}`]: "theirs",
  });
}

function movesOf(world: ProjectWorld, random: Random): [weight: number, move: () => unknown][] {
  const awaitsPerson = () => world.status().joint.waitingFor === "review";
  const someRun = (act) => () => world.driven.size > 0 && act(random.pick([...world.driven]));
  const isApplying = () => world.runs.get(JOINT)?.run.lockstep.offered;
  return [
    [100, someRun((name) => world.turn(name))],
    [80, () => world.gates.splice(random.below(world.gates.length), 1)[0]?.()],
    [60, () => world.tick()],
    [10, () => (world.now += 2000)],
    [8, () => !world.driver && world.resume()],
    [6, () => awaitsPerson() && review(world, random.chance(0.7) ? "approve" : "request-changes")],
    [1, () => world.kill()],
    [1, someRun((name) => world.driven.delete(name))],
    [4, () => isApplying() && [world.kill(), random.chance(0.5) && world.driven.clear()]],
    [1, () => commitToTarget(world, random.pick(NAMES))],
    [1, () => world.dirty.add(random.pick(NAMES))],
    [2, () => world.dirty.clear()],
  ];
}

/** Runs all that can run, with a person who approves. Gives false once the batch rests. */
async function goOn(world: ProjectWorld) {
  world.now += 2000;
  world.tick();
  do {
    for (const gate of world.gates.splice(0)) gate();
    await settle();
  } while (world.gates.length > 0);
  for (const name of world.driven) while (world.driven.has(name)) world.turn(name);
  if (world.status().joint.waitingFor === "review") review(world, "approve");
  return world.driver !== null;
}

async function finish(world: ProjectWorld) {
  world.isCalm = true;
  world.dirty.clear();
  for (let resumes = 0; resumes < 5 && world.status().state !== "done"; resumes++) {
    world.resume();
    for (let round = 0; round < 200 && (await goOn(world)); round++);
  }
}

const broken = Object.fromEntries(Object.keys(PROMISES).map((name) => [name, []]));
const seen = new Set<string>();

async function play(seed: number) {
  const random = seeded(seed);
  const check = (name, holds, about) => holds || broken[name].push(`seed ${seed}: ${about}`);
  const world = new ProjectWorld(random, {
    pullRequests: random.chance(0.5),
    humanReview: random.chance(0.5),
  });
  const moves = new Map<string, string[]>();
  world.onMove = (name, commit) => {
    const { run, log } = world.runs.get(JOINT);
    const gates = [...world.runs.get(name).run.gates.values()];
    check(
      "judged",
      gates.some((gate) => gate.commit === commit && gate.result?.kind === "passed"),
      `${name} missed its gate`,
    );
    const isJudged = (each) =>
      run.rounds.some(
        (round) => round.commit === each && run.work.get(round.checks.live)?.phase === "done",
      ) &&
      (!world.terms.humanReview ||
        log.some((event) => event.type === "approved" && event.commit === each));
    const passed = log
      .flatMap((event) => (event.type === "result-offered" ? event.commit : []))
      .filter(isJudged);
    const layouts = passed
      .map((each) => world.treeOf(each))
      .filter((tree) => isDeepStrictEqual(partOf(tree, name), world.treeOf(commit)));
    check("judged", layouts.length > 0, `${name} has a tree that the joint round did not pass`);
    const hasOffered = (tree, other) =>
      Object.keys(partOf(tree, other)).length === 0 ||
      world.runs
        .get(other)
        .log.some(
          (event) =>
            event.type === "result-offered" &&
            isDeepStrictEqual(world.treeOf(event.commit), partOf(tree, other)),
        );
    check(
      "whole",
      layouts.some((tree) => NAMES.every((other) => hasOffered(tree, other))),
      `${name} moved early`,
    );
    check("once", !moves.get(name)?.includes(commit), `${name} moved twice to ${commit}`);
    moves.set(name, [...(moves.get(name) ?? []), commit]);
  };
  const checkStatus = () => {
    for (const { name, moved } of world.status().project.repositories) {
      // Between the move and its record, it is git that the batch asks.
      const { lockstep, tip, applied } = world.runs.get(name)?.run ?? {};
      const isUnrecorded = moves.has(name) && lockstep.cleared === tip && applied?.commit !== tip;
      check("shown", moved === moves.has(name) || isUnrecorded, `${name} is shown wrongly`);
      if (moves.size === 1 && !world.driver) seen.add("at rest between two applies");
    }
  };

  const weighted = movesOf(world, random).flatMap(([weight, move]) => Array(weight).fill(move));
  for (let step = 0; step < STEPS && !world.batch.items[2].finished; step++) {
    const hadDriver = world.driver;
    random.pick(weighted)();
    await settle();
    if (hadDriver && !world.driver) checkStatus();
    const cut = hadDriver && !world.driver && [...hadDriver.underWay].find((action) => action.step);
    if (cut) seen.add(`killed in ${cut.step.split(" ")[0]}`);
  }
  await finish(world);
  checkStatus();
  check("once", world.status().state === "done", world.status().message);

  const joint = world.runs.get(JOINT).run;
  for (const name of NAMES) {
    const { tip = "base", tasks = [] } = world.runs.get(name)?.run ?? {};
    const isAsJudged =
      tip === "base" || isDeepStrictEqual(world.treeOf(tip), partOf(world.treeOf(joint.tip), name));
    check(
      "judged",
      isAsJudged && world.holds(world.targets[name], tip),
      `${name} ends with another tree`,
    );
    const fixes = [...joint.work.values()].filter(
      ({ kind, commit, saved }) =>
        kind === "fix" && commit && saved.files.some((file) => file.startsWith(`repos/${name}/`)),
    );
    const handed = tasks.filter(({ id }) => id.startsWith("joint/"));
    check(
      "once",
      handed.length === fixes.length,
      `${name} got ${handed.length} of ${fixes.length} fixes`,
    );
    if (Object.values(world.treeOf(tip)).includes("mended")) seen.add("a repaired fix");
  }
  const wanted = world.terms.pullRequests ? NAMES.filter((name) => moves.has(name)) : [];
  check("linked", isDeepStrictEqual(world.requests, wanted), `it opened ${world.requests}`);
  for (const name of wanted) {
    const { requests } = world.runs.get(name).run.lockstep.companions;
    check(
      "linked",
      isDeepStrictEqual(
        requests,
        wanted.map((each) => ({ name: each, url: `https://forge/${each}` })),
      ),
      `${name} lacks links`,
    );
  }
  if ([...moves.values()].some((commits) => commits.length > 1)) seen.add("applied anew");
  if (moves.has("docs")) seen.add("a fix where there were no tasks");
}

beforeAll(async () => {
  for (let seed = 1; seed <= HISTORIES; seed++) await play(seed);
});

for (const [name, sentence] of Object.entries(PROMISES))
  test(sentence, () => expect(broken[name].slice(0, 5)).toEqual([]));

test("the histories reach every kind of trouble", () => {
  const kills = ["hand-over", "lay-out", "apply", "release"].map((step) => `killed in ${step}`);
  const others = [
    "at rest between two applies",
    "a repaired fix",
    "applied anew",
    "a fix where there were no tasks",
  ];
  expect([...kills, ...others].filter((each) => !seen.has(each))).toEqual([]);
});

test("a branch that moves after every joint round makes the project wait for a person, with nothing applied", async () => {
  const world = new ProjectWorld(seeded(1), { pullRequests: false, humanReview: false });
  world.isCalm = true;
  world.resume();
  const rounds = () => world.runs.get(JOINT)?.run.rounds.length ?? 0;
  for (let round = 0, known = 0; round < 200 && (await goOn(world)); round++) {
    if (rounds() > known) commitToTarget(world, "client");
    known = rounds();
  }
  const { state, next, joint, project } = world.status();
  expect({ state, next, rounds: rounds() }).toEqual({
    state: "waiting",
    next: "weft resume batch-1",
    rounds: MOST_CATCH_UPS + 1,
  });
  expect(joint.message).toContain("moved more than 5 times");
  expect(project.repositories.filter(({ moved }) => moved)).toEqual([]);

  await finish(world);
  expect(world.status().message).toBe("2 done. Applied in api, client.");
});

test.each([
  ["it is killed as it begins to apply", (world) => world.driven.delete("api")],
  [
    "its process does not start for a long while",
    (world) => {
      const api = world.runs.get("api");
      world.driven.delete("api");
      api.send({ type: "clear-apply", commit: api.run.tip });
      api.now += 60_000;
    },
  ],
])("the first repository looks at the others again, if %s", async (_, cutOff) => {
  const world = new ProjectWorld(seeded(1), { pullRequests: false, humanReview: false });
  world.isCalm = true;
  world.resume();
  const turn = world.turn.bind(world);
  const isCleared = () => Boolean(world.runs.get("api")?.run.lockstep.cleared);
  world.turn = (name) => (isCleared() ? world.driven.delete(name) : turn(name));
  while (!isCleared()) await goOn(world);
  world.kill();
  cutOff(world);
  world.turn = turn;

  world.dirty.add("client");
  world.resume();
  while (await goOn(world));
  expect([world.targets.api, world.status().items[1].message]).toEqual([
    "base",
    expect.stringContaining("A file is in the way."),
  ]);
  await finish(world);
  expect(world.status().message).toBe("2 done. Applied in api, client.");
});

test("a project asks for its pull requests to be merged only while one is open", async () => {
  const world = new ProjectWorld(seeded(1), { pullRequests: true, humanReview: false });
  await finish(world);
  const remarks = [1, 2].map((item) => {
    world.send({ type: "see-pull-request", item, state: "merged" });
    return world.status().remark;
  });
  expect(remarks).toEqual([
    "Merge the pull requests in this order: api, client.",
    "None of its pull requests is open any more.",
  ]);
});
