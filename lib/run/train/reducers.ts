import type { TaskId } from "@/lib/plan/plan";
import { isTrial } from "@/lib/proof/types";
import { addOwnWork } from "@/lib/run/attempts/reducers";
import type { Draft, Reducers } from "@/lib/run/draft";
import type { TrainEvent } from "@/lib/run/events";
import { appliesEachLanding, isPlainSquash } from "@/lib/run/policy";
import {
  currentRound,
  isSettled,
  lastAttemptOf,
  pendingMerge,
  unappliedLandings,
  workOf,
  workWhere,
} from "@/lib/run/queries";
import type { Car, Sha, Work } from "@/lib/run/state";

function changeCar(draft: Draft, work: TaskId | null, change: Partial<Car>): void {
  draft.run.train = draft.run.train.map((car) => (car.work === work ? { ...car, ...change } : car));
}

function finish(draft: Draft, work: Work, commit: Sha | null): void {
  draft.work(work.id, { phase: "done", commit, recheck: false, setback: null });
  draft.leaveTrain(work.id);
  if (work.kind === "fix") draft.round({ superseded: true });
}

function landInParent(draft: Draft, parentId: TaskId, work: Work, commit: Sha): void {
  const { saved } = workOf(draft.run, parentId);
  if (!saved) return;
  const files = [...new Set([...saved.files, ...(work.saved?.files ?? [])])];
  draft.work(parentId, { saved: { base: saved.base, head: commit, files } });
}

function landOnBranch(draft: Draft, work: Work, commit: Sha, at: number): void {
  const { run } = draft;
  for (const landing of work.squashOnto ? unappliedLandings(run) : []) {
    draft.work(landing.work, { squashedInto: commit });
  }
  if (isPlainSquash(work) && currentRound(run)) draft.round({ covers: commit });
  if (work.kind === "merge" && work.subject) {
    // What an agent wrote to make the merge work has been reviewed by nobody.
    if (work.attempts.length === 0 && currentRound(run)) draft.round({ covers: commit });
    // An open run's target holds the run's own commits, which its diff must still show.
    if (!appliesEachLanding(run) && !run.applied) run.diffBase = work.subject;
    if (work.pushed?.diffBase) run.diffBase = work.pushed.diffBase;
  }
  const replaced = work.replaces?.commit === run.tip ? work.replaces : null;
  if (replaced) draft.work(replaced.work, { commit: null });
  run.landings = [
    ...(replaced ? run.landings.slice(0, -1) : run.landings),
    { work: work.id, commit, parent: replaced?.parent ?? run.tip, at },
  ];
  run.tip = commit;
}

function moveBranch(
  draft: Draft,
  { tip, lost, foreign }: { tip: Sha; lost: TaskId[]; foreign: boolean },
): void {
  const { run } = draft;
  for (const id of lost) {
    const { kind, squashedInto } = workOf(run, id);
    if (squashedInto) draft.work(id, { squashedInto: undefined });
    // Apply merges the target again by itself, from wherever it is by then.
    if (kind === "merge") {
      draft.work(id, { phase: "cancelled", commit: null, cancelReason: "The branch was reset." });
      run.diffBase = run.base;
    } else {
      draft.work(id, { phase: "ready", commit: null, spent: {} });
    }
  }
  // Its parents were found for the branch as it was, which may have held more of the target.
  const squash = pendingMerge(run);
  if (squash?.squashOnto) {
    const cancelReason = "The branch was moved.";
    draft.work(squash.id, { phase: "cancelled", current: null, cancelReason });
    draft.leaveTrain(squash.id);
  }
  run.landings = run.landings.filter((landing) => !lost.includes(landing.work));
  run.tip = tip;
  run.announced = null;
  run.foreign = foreign ? { gate: null } : null;
  run.approval = null;
  draft.round({ superseded: true });
}

export const trainReducers: Reducers<TrainEvent> = {
  "car-boarded"(draft, { work, into }) {
    draft.work(work, { phase: "landing" });
    draft.run.train = [...draft.run.train, { work, into, build: null, gate: null }];
  },
  "car-built"(draft, { work, build }) {
    changeCar(draft, work, { build, gate: null });
  },
  "car-ejected"(draft, { work, failure, edits }) {
    const author = workOf(draft.run, work).attempts.at(-1);
    if (author) draft.attempt(author, { rejection: failure });
    const conflicts = failure.reason === "conflict" ? failure.paths : [];
    draft.work(work, {
      phase: "pending",
      setback: failure,
      saved: edits,
      conflicts,
      recheck: false,
    });
    draft.leaveTrain(work);
  },
  "message-proposed"(draft, { work, text, attempt }) {
    draft.work(work, { proposal: { text, attempt } });
  },
  "message-rejected"(draft, { work, failure, role, byAgent }) {
    const last = lastAttemptOf(draft.run, workOf(draft.run, work));
    if (last) draft.attempt(last.id, { rejection: failure });
    const rewording = { role, byAgent };
    draft.work(work, { phase: "pending", setback: failure, rewording, recheck: false });
    draft.leaveTrain(work);
  },
  "squash-planned"(draft, { work: id, parents, message }) {
    const { tip } = draft.run;
    addOwnWork(
      draft,
      { id, kind: "merge", title: "Squash", content: message },
      { phase: "ready", saved: { base: tip, head: tip, files: [] }, squashOnto: parents },
    );
  },
  "landing-announced"({ run }, { work, commit, onto }) {
    run.announced = { work, commit, onto };
  },
  "landing-withdrawn"({ run }) {
    run.announced = null;
  },
  landed(draft, { work: id, commit, at }) {
    const work = workOf(draft.run, id);
    const into = draft.run.train.find((car) => car.work === id)?.into ?? null;
    if (into === null) landOnBranch(draft, work, commit, at);
    else landInParent(draft, into, work, commit);
    draft.run.announced = null;
    finish(draft, work, commit);
  },
  "work-settled"(draft, { work }) {
    finish(draft, workOf(draft.run, work), null);
  },
  "gate-started"(draft, { gate: id, purpose, work, commit, commands, commitCheck, alone, at }) {
    const gate = { id, purpose, work, commit, commands, ...(alone && { alone }), startedAt: at };
    const company = draft.run.liveGates;
    for (const other of company) {
      draft.gate(other, { company: [...(draft.run.gates.get(other)?.company ?? []), id] });
    }
    draft.put("gates", id, {
      ...gate,
      ...(commitCheck && { commitCheck }),
      company,
      endedAt: null,
      result: null,
    });
    draft.run.liveGates = [...draft.run.liveGates, id];
    if (purpose === "car") changeCar(draft, work, { gate: id });
    const { candidate } = draft.run.work.get(work ?? "") ?? {};
    if (work && candidate) draft.work(work, { candidate: { ...candidate, gate: id } });
    if (purpose === "final") draft.round({ gate: id });
    if (purpose === "branch") draft.run.foreign = { gate: id };
    const proof = isTrial(purpose) && draft.run.rounds.at(-1)?.proof;
    if (proof) draft.round({ proof: { ...proof, gates: { ...proof.gates, [purpose]: id } } });
  },
  "gate-ended"(draft, { gate, result, at }) {
    draft.gate(gate, { result, company: [], endedAt: at });
    draft.run.liveGates = draft.run.liveGates.filter((live) => live !== gate);
  },
  "gates-serialized"({ run }) {
    run.gatesTakeTurns = true;
  },
  "branch-moved": moveBranch,
  "base-moved"(draft, { base, lost }) {
    const { run } = draft;
    const merging = workWhere(run, (work) => work.kind === "merge" && !isSettled(work));
    for (const { id } of merging) {
      const cancelReason = `${run.target} was rewritten.`;
      draft.work(id, { phase: "cancelled", current: null, cancelReason });
      draft.leaveTrain(id);
    }
    moveBranch(draft, { tip: base, lost, foreign: false });
    // What was applied is the user's now, whatever they have made of it.
    Object.assign(run, { base, diffBase: base, targetSeen: base, landings: [] });
    run.applied &&= run.applied.mode === "none" ? null : { ...run.applied, commit: base };
    run.holds = run.holds.filter(({ kind }) => kind !== "apply");
  },
  "branch-doubted"({ run }) {
    run.foreign = { gate: null };
  },
  "branch-cleared"({ run }) {
    run.foreign = null;
  },
  "target-moved"(draft, { work, edits, pushed, replaces }) {
    if (!pushed) draft.run.targetSeen = edits.head;
    draft.run.holds = draft.run.holds.filter(({ kind }) => kind !== "apply");
    addOwnWork(
      draft,
      { id: work, kind: "merge", title: `Merge of ${pushed?.branch ?? draft.run.target}` },
      { phase: "ready", saved: edits, subject: edits.head, pushed, replaces },
    );
  },
};
