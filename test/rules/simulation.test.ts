import { isDeepStrictEqual } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { ACCEPTORS } from "@/lib/run/accept";
import { capacityOf } from "@/lib/run/actors";
import { flatten, unflatten } from "@/lib/run/flat";
import { fold } from "@/lib/run/fold";
import { POLICIES } from "@/lib/run/policy";
import { schedule } from "@/lib/run/schedule";
import { checkCandidates } from "./candidate-histories";
import {
  checkApply,
  checkBlockers,
  checkIntent,
  checkLanding,
  checkMessages,
  checkNeeds,
  checkPullRequest,
  checkReport,
  checkRest,
  checkReviewer,
  checkReviewers,
  checkRewording,
  checkStart,
  checkTurns,
} from "./checks";
import { ACTORS } from "./intents";

import { type Check, PROMISES } from "./promises";
import { play } from "./world/history";
import { World } from "./world/world";

const HISTORIES = Number(process.env.WEFT_HISTORIES ?? 1200);
const FIRST_SEED = Number(process.env.WEFT_FIRST_SEED ?? 1);

const INTENTS = Object.keys(ACCEPTORS);

function checkHistory(seed: number, check: Check, seen: Set<string>) {
  const world = new World(seed);
  const company = new Map<string, string[]>();
  const unasked: number[] = [];
  world.model.onEvent = (event, before, after) => {
    seen.add(event.type).add(`${event.type}:${event.failure?.reason ?? event.role}`);
    if (event.type === "task-renamed") {
      for (const { holds } of world.commits.values())
        if (holds.delete(event.work)) holds.add(event.to);
    }
    if (event.type === "attempt-started") checkStart(world, event, before, check);
    if (event.type === "plan-proposed") {
      const isPlain = after.tasks.every((task) => task.validate === undefined && !task.done);
      check("planned", isPlain && after.settings === before.settings, "the planner chose a gate");
    }
    if (event.outcome?.kind === "done") checkMessages(event, before, world.model.log, check);
    if (event.type === "landed") checkLanding(event, before, check);
    if (event.type === "review-assigned" && event.check === "code")
      checkReviewer(event, before, check);
    if (event.type === "trial-ended") seen.add(`${event.trial} ${event.outcome.kind}`);
    checkTurns(event, before, after, company, check);
    checkReviewers(event, before, check);
    checkCandidates(event, before, after, check, seen);
    checkRewording(event, before, after, check);
    if (event.type === "applied") checkApply(world, before, check);
    const { concurrency, gateConcurrency } = after.settings;
    const fits = world.agents.length <= concurrency && after.liveGates.length <= gateConcurrency;
    const { agents, gates } = after.ceilings;
    const isOver =
      (event.type === "attempt-started" && !event.holder && world.agents.length > agents?.most) ||
      (event.type === "gate-started" &&
        event.purpose !== "base" &&
        after.liveGates.length > gates?.most);
    check("limits", !isOver, `${event.type} without a place`);
    check("limits", fits, `too much runs after ${event.type}`);
  };
  world.model.onIntent = (intent, actor, isAccepted, before) => {
    seen.add(`${intent.type} by ${capacityOf(actor)} when ${before.policy.name}`);
    if (isAccepted) seen.add(`${intent.type} accepted`);
    checkIntent(world, { intent, actor, before }, check);
    if (before.pullRequest) checkPullRequest(world.run, { intent, before }, unasked, check);
  };
  world.onDecided = () => {
    checkBlockers(world, check);
    checkNeeds(world, check);
  };
  world.onLateResult = (before, after) => {
    seen.add("late result");
    const parts = ({ work, train, findings, rounds, tip, holds, pauses }) => [
      work,
      train,
      findings,
      rounds,
      tip,
      holds,
      pauses,
    ];
    check(
      "superseded",
      isDeepStrictEqual(parts(flatten(before)), parts(flatten(after))),
      "a late result counted",
    );
  };
  world.onRest = () => {
    checkRest(world, check);
    check("replay", schedule(world.run, world.model.now).events.length === 0, "decided twice");
  };
  try {
    play(world, INTENTS[seed % INTENTS.length]);
  } catch (error) {
    check("explained", false, error.message);
  }
  checkReport(world, check);
  if (world.hung.size > 0) seen.add("hung job");
  const { log } = world.model;
  const isTheRun = (run) => isDeepStrictEqual(flatten(run), flatten(world.run));
  check("replay", isTheRun(fold(null, log)), "the folds differ");
  const cut = 1 + (seed % log.length);
  const checkpoint = unflatten(structuredClone(flatten(fold(null, log.slice(0, cut)))));
  check("replay", isTheRun(fold(checkpoint, log.slice(cut))), `a checkpoint at ${cut} differs`);
}

describe(`the rules, over ${HISTORIES} seeded histories with failures and restarts`, () => {
  const broken = Object.fromEntries(Object.keys(PROMISES).map((name) => [name, []]));
  const seen = new Set<string>();

  beforeAll(() => {
    for (let seed = FIRST_SEED; seed < FIRST_SEED + HISTORIES; seed += 1) {
      const check: Check = (name, holds, about) => {
        if (!holds) broken[name].push(`seed ${seed}: ${about}`);
      };
      checkHistory(seed, check, seen);
    }
  }, 600_000);

  for (const [name, sentence] of Object.entries(PROMISES)) {
    test(sentence, () => expect(broken[name].slice(0, 5)).toEqual([]));
  }

  test("every intent is sent by every actor under every policy", () => {
    const wanted = INTENTS.flatMap((type) =>
      ACTORS.flatMap((actor) =>
        Object.keys(POLICIES).map((policy) => `${type} by ${capacityOf(actor)} when ${policy}`),
      ),
    );
    expect(wanted.filter((each) => !seen.has(each))).toEqual([]);
  });

  test("every intent is accepted at some time", () => {
    // Each history begins with its plan, before anything is watched.
    const later = INTENTS.filter((type) => type !== "load-plan" && type !== "request-plan");
    expect(later.filter((type) => !seen.has(`${type} accepted`))).toEqual([]);
  });

  test("the histories reach every kind of trouble", () => {
    const wanted = [
      "car-ejected:conflict",
      "car-ejected:gate-failed",
      "attempt-started:resolver",
      "attempt-started:fixer",
      "attempt-started:planner",
      "chosen by judge",
      "chosen by gate",
      "chosen by default",
      "candidates-requested",
      "landing-withdrawn",
      "branch-moved",
      "target-moved",
      "provider-paused",
      "message-delivered",
      "attempt-refunded",
      "work-failed",
      "work-cancelled",
      "answered",
      "approved",
      "late result",
      "hung job",
      "car-ejected:fault",
      "task-joined",
      "edits-brought",
      "message-rejected:message-rejected",
      "squash-planned",
      "follow-up-taken",
      "task-renamed",
      "budget-renewed",
      "branch-doubted",
      "gates-serialized",
      "finding-revised",
      "old-tests failed",
      "old-tests not-run",
      "new-tests passed",
      "finding-referred",
      "feedback-left",
    ];
    expect(wanted.filter((each) => !seen.has(each))).toEqual([]);
  });
});
