import { UNKNOWN_USAGE } from "@/lib/agents/report";
import type { Settings } from "@/lib/config/settings";
import type { TaskId } from "@/lib/plan/plan";
import { refuse } from "@/lib/refusal";
import { counted, shortSha } from "@/lib/words";
import { type Acceptors, type Decision, emit } from "./acceptors";
import { type Ending, judge, type Snapshot } from "./attempts/judge";
import type { Pushed } from "./delivery/pull-request";
import type { RunEvent } from "./events";
import { strandedBy } from "./graph/stranded";
import { holdOf, nameOf, nextWorkId, pendingMerge, unappliedLandings, workOf } from "./queries";
import type {
  AttemptId,
  Build,
  Edits,
  GateId,
  GateResult,
  Hold,
  Placement,
  Run,
  Sha,
} from "./state";
import { planTrain } from "./train/plan";

/** What a driver, or whoever holds an attempt, reports having seen or done. */
export type DriverIntent =
  | { type: "start-driver"; pid: number }
  | { type: "fail-driver"; message: string }
  | { type: "place-attempt"; attempt: AttemptId; placement: Placement }
  | { type: "open-session"; attempt: AttemptId; session: string }
  | { type: "finish-attempt"; attempt: AttemptId; ending: Ending; snapshot: Snapshot | null }
  | { type: "finish-gate"; gate: GateId; result: GateResult }
  | { type: "record-build"; work: TaskId; build: Build }
  | { type: "announce-landing"; work: TaskId }
  | { type: "conclude-landing"; landed: boolean }
  /** `holds` are the landed commits that are still ancestors of the branch's `tip`. */
  | { type: "observe-branch"; tip: Sha; holds: Sha[] }
  /** The branch has been moved to a target that was rewritten. */
  | { type: "observe-new-base"; base: Sha }
  | { type: "record-alert"; key: string }
  | { type: "observe-target"; edits: Edits; pushed?: Pushed }
  | { type: "record-apply"; commit: Sha; mode: Settings["apply"] }
  | { type: "place-hold"; hold: Hold }
  | { type: "lift-hold"; kind: Hold["kind"] }
  | { type: "notice"; text: string; work: TaskId | null };

function stale(what: string): Decision {
  return refuse(
    "stale",
    `${what} is no longer current, so this changes nothing.`,
    "Run `weft status` to see where the run stands.",
  );
}

function ifLive(run: Run, attempt: AttemptId, event: RunEvent): Decision {
  return run.liveAttempts.includes(attempt) ? emit(event) : stale(`Attempt ${attempt}`);
}

export const driverAcceptors: Acceptors<DriverIntent> = {
  "start-driver": (_run, { pid }) => emit({ type: "driver-started", pid }),

  "fail-driver": (_run, { message }) => emit({ type: "driver-failed", message }),

  "place-attempt": (run, { attempt, placement }) =>
    ifLive(run, attempt, { type: "attempt-placed", attempt, placement }),

  "open-session": (run, { attempt, session }) =>
    ifLive(run, attempt, { type: "session-opened", attempt, session }),

  "finish-attempt"(run, { attempt: id, ending, snapshot }, now) {
    const attempt = run.attempts.get(id);
    if (!attempt || attempt.outcome) return stale(`Attempt ${id}`);
    const isCurrent = workOf(run, attempt.work).current === id;
    const counts: Ending = isCurrent ? ending : { kind: "interrupted", why: "Cancelled." };
    const { outcome, events } = judge(run, attempt, { ending: counts, snapshot }, now);
    const usage = ending.kind === "agent" ? ending.report.usage : UNKNOWN_USAGE;
    const edits = snapshot?.edits ?? null;
    const remarks = (snapshot?.remarks ?? []).map((remark): RunEvent => {
      const text = `${nameOf(workOf(run, attempt.work))}: ${remark}`;
      return { type: "noticed", text, work: attempt.work };
    });
    return emit(
      { type: "attempt-ended", attempt: id, outcome, edits, usage },
      ...events,
      ...remarks,
    );
  },

  "finish-gate": (run, { gate, result }) =>
    run.liveGates.includes(gate)
      ? emit({ type: "gate-ended", gate, result })
      : stale(`Gate ${gate}`),

  "record-build": (run, { work, build }) =>
    run.train.some((car) => car.work === work)
      ? emit({ type: "car-built", work, build })
      : stale(`The candidate of ${work}`),

  "announce-landing"(run, { work }) {
    const mayLand = planTrain(run).effects.some((due) => due.type === "land" && due.work === work);
    const build = run.train.find((car) => car.work === work)?.build;
    if (!mayLand || build?.kind !== "commit") return stale(`The candidate of ${work}`);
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
    const atStake = run.kind === "open" ? unappliedLandings(run) : run.landings;
    const lost = atStake.filter(({ commit }) => !holds.includes(commit));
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

  "observe-new-base"(run, { base }) {
    const lost = unappliedLandings(run).map(({ work }) => work);
    const again = lost.length > 0 ? `, and ${counted(lost.length, "commit")} will land again` : "";
    const how = run.kind === "open" ? "lacks commits that the run had" : "was rewound or rewritten";
    const text = `${run.target} ${how}. The run goes on from its ${shortSha(base)} without the dropped commits${again}.`;
    const moved: RunEvent = { type: "base-moved", base, lost };
    return emit(moved, ...strandedBy(run, [moved]), { type: "noticed", text, work: null });
  },

  "record-alert": (_run, { key }) => emit({ type: "alerted", key }),

  "observe-target"(run, { edits, pushed }) {
    if (pendingMerge(run)) return emit();
    return emit({ type: "target-moved", work: nextWorkId(run, "merge"), edits, pushed });
  },

  "record-apply": (_run, { commit, mode }) => emit({ type: "applied", commit, mode }),

  "place-hold": (run, { hold }) =>
    holdOf(run, hold.kind)?.message === hold.message ? emit() : emit({ type: "hold-placed", hold }),

  "lift-hold": (run, { kind }) =>
    holdOf(run, kind) ? emit({ type: "hold-lifted", kind }) : emit(),

  notice: (run, { text, work }) =>
    run.notices.some((notice) => notice.text === text)
      ? emit()
      : emit({ type: "noticed", text, work }),
};
