import type { TaskId } from "@/lib/plan/plan";
import { type Acceptors, emit, stale } from "@/lib/run/acceptors";
import type { RunEvent } from "@/lib/run/events";
import { strandedBy } from "@/lib/run/graph/stranded";
import { appliesEachLanding } from "@/lib/run/policy";
import { unappliedLandings, workOf } from "@/lib/run/queries";
import type { Build, GateId, GateResult, Sha } from "@/lib/run/state";
import { counted, shortSha } from "@/lib/words";
import { planTrain } from "./plan";
import { gateEnding } from "./turns";

/** What the driver reports of gates, and of the run's branch. */
export type TrainIntent =
  | { type: "record-base-gate"; result: GateResult }
  | { type: "finish-gate"; gate: GateId; result: GateResult }
  | { type: "record-build"; work: TaskId; build: Build }
  | { type: "announce-landing"; work: TaskId }
  | { type: "conclude-landing"; landed: boolean }
  /** `holds` are the landed commits that are still ancestors of the branch's `tip`. */
  | { type: "observe-branch"; tip: Sha; holds: Sha[] };

export const trainAcceptors: Acceptors<TrainIntent> = {
  "record-base-gate"({ gates, base: commit, settings }, { result }) {
    if (gates.size > 0) return stale("The gate on the base");
    const commands = settings.validate;
    return emit(
      { type: "gate-started", gate: "g1", work: null, purpose: "base", commit, commands },
      { type: "gate-ended", gate: "g1", result },
    );
  },

  "finish-gate"(run, { gate: id, result }) {
    const gate = run.gates.get(id);
    return gate && !gate.result ? emit(...gateEnding(run, gate, result)) : stale(`Gate ${id}`);
  },

  "record-build": (run, { work, build }) =>
    run.train.some((car) => car.work === work)
      ? emit({ type: "car-built", work, build })
      : stale(`The commit of ${work}`),

  "announce-landing"(run, { work }) {
    const mayLand = planTrain(run).effects.some((due) => due.type === "land" && due.work === work);
    const build = run.train.find((car) => car.work === work)?.build;
    if (!mayLand || build?.kind !== "commit") return stale(`The commit of ${work}`);
    return emit({ type: "landing-announced", work, commit: build.commit, onto: build.onto });
  },

  "conclude-landing"({ announced }, { landed }) {
    if (!announced) return stale("The landing");
    const { work, commit } = announced;
    return emit(landed ? { type: "landed", work, commit } : { type: "landing-withdrawn" });
  },

  "observe-branch"(run, { tip, holds }) {
    if (tip === run.tip) return emit();
    // What an open run has applied is the user's, to keep or to drop.
    const atStake = appliesEachLanding(run) ? unappliedLandings(run) : run.landings;
    // A squash holds all that landed before it.
    const squashed = atStake.findLastIndex(
      ({ work, commit }) => workOf(run, work).squashOnto && holds.includes(commit),
    );
    const lost = atStake.slice(squashed + 1).filter(({ commit }) => !holds.includes(commit));
    const foreign = tip !== run.base && !run.landings.some(({ commit }) => commit === tip);
    const effect =
      lost.length > 0 ? `${counted(lost.length, "commit")} will land again` : "nothing was lost";
    const moved: RunEvent = {
      type: "branch-moved",
      tip,
      lost: lost.map(({ work }) => work),
      foreign,
    };
    return emit(moved, ...strandedBy(run, [moved]), {
      type: "noticed",
      work: null,
      text: `${run.branch} was moved to ${shortSha(tip)}; ${effect}.`,
    });
  },
};
