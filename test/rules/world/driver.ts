// What the driver does in git and on the forge, and how it recovers.
import { DRIVER } from "@/lib/run/actors";
import { answersDue } from "@/lib/run/delivery/pull-request";
import { squashes } from "@/lib/run/policy";
import { finishAttempt } from "./jobs";
import type { World } from "./world";

function openPullRequest(world: World) {
  const until = world.random.pick([undefined, world.model.now + 2000]);
  const hold = { kind: "forge", message: "The forge is down.", hint: "Wait.", until };
  if (world.goesWrong(0.5)) return world.model.send({ type: "place-hold", hold });
  world.model.send({ type: "record-pull-request", link: { url: "u" }, commit: world.run.tip });
}

function reconcile(world: World) {
  const { announced } = world.run;
  const line = world.lineOf(world.branch);
  if (announced) {
    world.model.send({ type: "conclude-landing", landed: line.includes(announced.commit) });
  }
  world.model.send({ type: "observe-branch", tip: world.branch, holds: line });
}

export function restartDriver(world: World) {
  world.model.send({ type: "start-driver", pid: 100 });
  const lost = { kind: "interrupted", why: "Its driver died." };
  for (const { id } of world.agents) finishAttempt(world, id, lost);
  for (const gate of world.run.liveGates) {
    world.model.send({ type: "finish-gate", gate, result: { kind: "dropped" } });
  }
  reconcile(world);
}

function land(world: World, work: string) {
  const intoParent = world.run.train.find((car) => car.work === work).into !== null;
  world.model.send({ type: "announce-landing", work });
  const { commit, onto } = world.run.announced;
  if (world.goesWrong(0.05)) return restartDriver(world);
  if (!intoParent && world.branch !== onto) return reconcile(world);
  if (!intoParent) world.branch = commit;
  if (world.goesWrong(0.05)) return restartDriver(world);
  world.model.send({ type: "conclude-landing", landed: true });
}

/** Puts the target on the train if it holds anything that the run's branch does not. */
export function takeUpTarget(world: World) {
  const isBehind = [...world.holds(world.target)].some(
    (work) => !world.holds(world.run.tip).has(work),
  );
  const edits = { base: "base", head: world.target, files: ["f0"] };
  if (isBehind) world.model.send({ type: "observe-target", edits });
  return isBehind;
}

function apply(world: World) {
  if (world.branch !== world.run.tip) return reconcile(world);
  if (takeUpTarget(world)) return;
  const { tip } = world.run;
  if (squashes(world.run) && ![tip, world.commits.get(tip).parent].includes(world.target)) {
    return world.model.send({ type: "squash", tip, parents: [world.target], title: "All" });
  }
  const hold = { kind: "apply", message: "A file is in the way.", hint: "Move it." };
  if (world.goesWrong(0.1)) return world.model.send({ type: "place-hold", hold });
  world.target = world.run.tip;
  world.model.send({ type: "record-apply", commit: world.run.tip, mode: "commits" });
}

function build(world: World, { work, onto }) {
  const { saved, squashOnto } = world.run.work.get(work);
  const merged = () => {
    if (!squashOnto) return world.commit(onto, world.added(saved));
    const commit = world.commit(squashOnto[0], [...world.holds(onto), ...world.added(saved)]);
    if (saved.files.length === 0) world.sameTree.set(commit, world.sameTree.get(onto) ?? onto);
    return commit;
  };
  const builds = [
    [world.goesWrong(0.03), () => ({ kind: "fault", message: "git timed out." })],
    [saved.base !== onto && world.goesWrong(0.2), () => ({ kind: "conflict", paths: saved.files })],
    [true, () => ({ kind: "commit", commit: merged() })],
  ];
  const [, built] = builds.find(([happens]) => happens);
  world.model.send({ type: "record-build", work, build: { onto, ...built() } });
}

/** Any work may have weakened a test, and a fix pass may have put that right. */
function survey(world: World) {
  const { random, run } = world;
  const some = () => ["a.test", "b.test"].filter(() => random.chance(0.3));
  const trial = (name) => {
    const files = some().map((file) => ({ file, marks: [file] }));
    const commit = run.settings.proof ? world.commit(run.tip) : null;
    return files.length > 0 && { [name]: { files, commit } };
  };
  const survey = {
    weakened: some().map((file) => ({ file, why: "deleted", mark: file, commit: run.tip })),
    inSource: [],
    commands: ["check"],
    trials: { ...trial("old-tests"), ...trial("new-tests") },
  };
  world.model.send({ type: "record-survey", round: run.rounds.length, survey });
}

export function perform(world: World, effect) {
  const { model } = world;
  ({
    build: () => build(world, effect),
    land: () => land(world, effect.work),
    apply: () => apply(world),
    survey: () => survey(world),
    push: () => model.send({ type: "record-push", commit: world.run.tip }),
    "open-pull-request": () => openPullRequest(world),
    reply: () =>
      world.goesWrong(0.2)
        ? model.send({ type: "postpone-answers" })
        : model.send({
            type: "record-answer",
            finding: answersDue(world.run)[0].finding,
            answer: "posted",
          }),
    "check-target": () => {
      model.send({ type: "drop-merge" });
      takeUpTarget(world);
      model.send({ type: "conclude-target-check" });
    },
    revoke: () =>
      model.send({ type: "release", ...world.found(effect.attempt), why: "Cancelled." }, DRIVER),
  })[effect.type]();
}
