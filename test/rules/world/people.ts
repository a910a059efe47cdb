// What people, clients and the forge do to a run.
import { DRIVER } from "@/lib/run/actors";
import { forgeNews, REPORTS, REQUESTS } from "../intents";
import { saying } from "../model";
import { restartDriver } from "./driver";
import { finishAttempt } from "./jobs";
import type { World } from "./world";

function rewriteTarget(world: World) {
  if (world.run.announced) return;
  world.wasRewritten = true;
  world.target = world.commit("base");
  world.branch = world.target;
  world.model.send({ type: "observe-new-base", base: world.branch });
}

/** Anyone asks for anything. The driver only reports what is true, so its reports are left out. */
export function sendAnything(world: World, type: string, anyone) {
  const actor =
    anyone.kind === "agent"
      ? { ...anyone, task: world.random.pick(world.run.tasks)?.id ?? "weft:plan-1" }
      : anyone;
  if (!REQUESTS[type] && actor.kind === "driver") return;
  const { ok } = world.model.send({ type, ...REQUESTS[type]?.(world) }, actor);
  if (ok && type === "reject-feedback") world.branch = world.run.tip;
}

/** Something that nobody planned for. */
export function meddle(world: World) {
  const ended = world.random.pick(
    [...world.run.attempts.values()].filter(({ outcome }) => outcome),
  );
  const ask = () =>
    sendAnything(world, world.random.pick(Object.keys(REQUESTS)), { kind: "person" });
  const report = () => {
    const type = world.random.pick(Object.keys(REPORTS));
    const fields = REPORTS[type](world);
    if (fields) world.model.send({ type, ...fields }, DRIVER);
  };
  world.random.pick([
    ...Array(10).fill(ask),
    ...Array(4).fill(report),
    () => restartDriver(world),
    () => world.random.chance(0.2) && rewriteTarget(world),
    () => ended && finishAttempt(world, ended.id, saying()),
    () => {
      world.branch = world.random.pick(world.lineOf(world.branch));
    },
    () => {
      world.branch = world.commit(world.branch);
    },
    () => {
      world.target = world.commit(world.target, [`user-${world.commits.size}`]);
    },
  ])();
}

export function getFeedback(world: World) {
  if (!world.run.pullRequest)
    world.model.send({ type: "record-pull-request", link: { url: "u" }, commit: world.run.tip });
  world.model.send({ type: "observe-pull-request", ended: false });
  world.model.send({ type: "retry-delivery" });
  if (world.random.chance(0.3))
    world.model.send({ type: "observe-checks", ...REPORTS["observe-checks"](world) });
  if (world.random.chance(0.3)) sendAnything(world, "take-feedback", { kind: "person" });
  else world.model.send({ type: "tend-feedback", ...forgeNews(world) });
}

/** Does what the run's `next` says, and nothing else. */
export function follow(world: World, { next, move }) {
  const work = move.task;
  const current = world.run.work.get(work ?? "")?.current;
  const takeOver = () => [
    ...(current ? [{ type: "release", ...world.found(current), why: "Taken over." }] : []),
    { type: "recall", work },
    { type: "entrust", work },
  ];
  const intents = {
    resume: () => [
      {
        type: "resume",
        reread: move.with === "budget" ? world.reread({ budgetUsd: null }) : null,
      },
    ],
    answer: () => [{ type: "answer", work, answer: "The first." }],
    "approve-plan": () => {
      const type = world.goesWrong(0.4)
        ? world.random.pick(["replan", "edit-spec"])
        : "approve-plan";
      return [{ type, ...REQUESTS[type](world) }];
    },
    approve: () => [{ type: "approve", commit: move.commit }],
    "request-changes": () => [{ type: "request-changes", commit: world.run.tip }],
    start: () => [{ type: "start", work, lands: "manual" }],
    take: takeOver,
    skip: () => [{ type: "skip", work }],
    submit: () => [world.submission(current)],
    land: () => [{ type: "land", work }],
  }[move.to]?.();
  world.isFollowing = true;
  const refused = intents?.map((intent) => world.model.send(intent)).find(({ ok }) => !ok);
  world.isFollowing = false;
  if (!intents || refused)
    throw new Error(`"${next}" does not move the run. ${refused?.refusal.message}`);
  restartDriver(world);
}
