import type { TaskId } from "@/lib/plan/plan";
import { ok } from "@/lib/refusal";
import { type Acceptors, emit } from "@/lib/run/acceptors";
import type { SetupTime } from "@/lib/run/attempts/setup-time";
import { type Reread, rereadEvents } from "@/lib/run/graph/reread";
import { holdOf } from "@/lib/run/queries";
import { schedule } from "@/lib/run/schedule";
import type { AttemptId, GateId, Hold } from "@/lib/run/state";

import { revival } from "./revival";

/** What starts, stops and holds a run as a whole. */
export type DrivingIntent =
  /** Records what the scheduler decides. */
  | { type: "advance" }
  | { type: "start-driver"; pid: number }
  | { type: "fail-driver"; message: string }
  /** A watch has found the driver dead. */
  | { type: "revive-driver" }
  | { type: "record-alert"; key: string }
  | { type: "dismiss-needs"; keys: string[] }
  | { type: "place-hold"; hold: Hold }
  | { type: "lift-hold"; kind: Hold["kind"] }
  | { type: "notice"; text: string; work: TaskId | null }
  | { type: "report-setup"; job: AttemptId | GateId; setup: SetupTime }
  | { type: "stop" }
  | { type: "resume"; reread: Reread | null }
  /** Takes up what changed on disk, and gives no fresh attempts. */
  | { type: "refresh"; reread: Reread };

const SLOW_SETUP_MS = 3000;
const SLOW_SETUP =
  "Setup is slow, and runs again for every agent and gate because Weft cannot tell what it reads. Name those files as `setupInputs` in weft.json, and it runs only when they change.";

export const drivingAcceptors: Acceptors<DrivingIntent> = {
  advance: (run, _intent, now) => ok(schedule(run, now).events),

  "start-driver": (_run, { pid }) => emit({ type: "driver-started", pid }),

  "fail-driver": (_run, { message }) => emit({ type: "driver-failed", message }),

  "revive-driver": (run) => ok(revival(run)),

  "record-alert": (_run, { key }) => emit({ type: "alerted", key }),

  "dismiss-needs"(run, intent) {
    const keys = intent.keys.filter((key) => !run.dismissedNeeds.includes(key));
    return keys.length > 0 ? emit({ type: "needs-dismissed", keys }) : emit();
  },

  "place-hold": (run, { hold }) =>
    holdOf(run, hold.kind)?.message === hold.message ? emit() : emit({ type: "hold-placed", hold }),

  "lift-hold": (run, { kind }) =>
    holdOf(run, kind) ? emit({ type: "hold-lifted", kind }) : emit(),

  notice: (run, { text, work }) =>
    run.notices.some((notice) => notice.text === text)
      ? emit()
      : emit({ type: "noticed", text, work }),

  "report-setup"(run, { job, setup }) {
    const known = run.gates.get(job) ?? run.attempts.get(job);
    // A worker may be heard twice, and a gate's rerun counts as the gate's own time.
    if (!known || known.setup) return emit();
    const isNews =
      setup.repeatedMs >= SLOW_SETUP_MS && !run.notices.some(({ text }) => text === SLOW_SETUP);
    const advice = { type: "noticed", text: SLOW_SETUP, work: null } as const;
    return emit({ type: "job-set-up", job, setup }, ...(isNews ? [advice] : []));
  },

  stop: (run) => (run.stopRequested ? emit() : emit({ type: "stop-requested" })),

  resume(run, { reread }) {
    const changes = reread ? rereadEvents(run, reread) : emit();
    return changes.ok ? emit(...changes.value, { type: "run-resumed" }) : changes;
  },

  refresh: (run, { reread }) => rereadEvents(run, reread),
};
