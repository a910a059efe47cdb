import { withDefaults } from "@/lib/config/settings";
import { NOT_REWORDING, reopen } from "@/lib/run/attempts/reducers";
import type { Reducers } from "@/lib/run/draft";
import type { LifeEvent } from "@/lib/run/events";
import { takeClearance } from "@/lib/run/lockstep/lockstep";
import { appliesEachLanding } from "@/lib/run/policy";
import { unappliedLandings } from "@/lib/run/queries";

export const lifeReducers: Reducers<LifeEvent> = {
  "driver-started"({ run }, { pid, at }) {
    run.driverPid = pid;
    run.driverFault = null;
    run.stopRequested = false;
    run.fleet &&= { ...run.fleet, seen: null };
    // A new driver looks again at whatever held the last one.
    run.holds = [];
    takeClearance(run, at);
  },
  "driver-failed"({ run }, { message }) {
    run.driverFault = message;
  },
  "driver-revived"({ run }) {
    run.revivals += 1;
  },
  "stop-requested"({ run }) {
    run.stopRequested = true;
  },
  "run-resumed"(draft) {
    const { run } = draft;
    run.dropped = false;
    run.fixPassesSpent = 0;
    run.revivals = 0;
    run.holds = [];
    run.foreign &&= { gate: null };
    for (const [provider, pause] of run.pauses) {
      draft.put("pauses", provider, { ...pause, until: 0 });
    }
    for (const work of [...run.work.values()]) {
      // A candidate has one attempt. If none passes, the task gets the repairs.
      if (work.candidate) continue;
      if (work.phase === "blocked" && work.rewording) {
        draft.work(work.id, { ...NOT_REWORDING, phase: "ready", spent: {}, setback: null });
      } else if (work.phase === "failed" && work.setback?.reason === "gate-failed") {
        draft.work(work.id, { phase: "ready", spent: {}, recheck: true });
      } else if (work.phase === "failed") {
        reopen(draft, work);
      } else if (work.phase !== "done" && work.phase !== "cancelled") {
        draft.work(work.id, { spent: {}, recheck: work.phase === "landing" });
      }
    }
    // The cause may have been outside the code, so the gate looks again before a fixer is paid.
    if (run.rounds.at(-1)?.gateVerdict === "failed" && !run.approval) {
      draft.round({ superseded: true });
    }
  },
  "inputs-changed"(draft, { origin, settings, inputs, target, voidsReview }) {
    // An open run leaves what it has applied with the old target, and brings none of it along.
    const leavesAll = appliesEachLanding(draft.run) && unappliedLandings(draft.run).length === 0;
    if (target !== draft.run.target) draft.run.targetSeen = leavesAll ? draft.run.tip : null;
    Object.assign(draft.run, { origin, settings: withDefaults(settings), inputs, target });
    if (!voidsReview) return;
    draft.round({ superseded: true });
    draft.run.train = draft.run.train.map((car) => ({ ...car, gate: null }));
  },
  "hold-placed"({ run }, { hold }) {
    run.holds = [...run.holds.filter(({ kind }) => kind !== hold.kind), hold];
  },
  "hold-lifted"({ run }, { kind }) {
    run.holds = run.holds.filter((hold) => hold.kind !== kind);
  },
  "provider-paused"(draft, { provider, pause }) {
    draft.put("pauses", provider, pause);
  },
  noticed({ run }, { text, work, at }) {
    run.notices = [...run.notices, { text, work, at }];
  },
  "job-set-up"(draft, { job, setup }) {
    if (draft.run.gates.has(job)) draft.gate(job, { setup });
    else draft.attempt(job, { setup });
  },
  alerted({ run }, { key }) {
    run.alerted = [...run.alerted, key];
  },
  "needs-dismissed"({ run }, { keys }) {
    run.dismissedNeeds = [...run.dismissedNeeds, ...keys];
  },
  "budget-renewed"({ run }) {
    run.settledCostUsd = run.costUsd ?? 0;
    run.spentTokens = 0;
  },
  "target-check-requested"({ run }) {
    run.targetUnchecked = true;
  },
  "target-checked"({ run }) {
    run.targetUnchecked = false;
  },
  applied({ run }, { commit, mode, at }) {
    if (mode === "commits" && commit !== run.base) run.targetSeen = commit;
    run.applied = { commit, mode, at };
    run.holds = run.holds.filter(({ kind }) => kind !== "apply");
    // A drop that arrived while the target was being moved came too late.
    run.dropped = false;
  },
};
