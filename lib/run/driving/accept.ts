import type { TaskId } from "@/lib/plan/plan";
import { ok } from "@/lib/refusal";
import { type Acceptors, emit } from "@/lib/run/acceptors";
import { type Reread, rereadEvents } from "@/lib/run/graph/reread";
import { holdOf } from "@/lib/run/queries";
import { schedule } from "@/lib/run/schedule";
import type { Hold } from "@/lib/run/state";

/** What starts, stops and holds a run as a whole. */
export type DrivingIntent =
  /** Records what the scheduler decides. */
  | { type: "advance" }
  | { type: "start-driver"; pid: number }
  | { type: "fail-driver"; message: string }
  | { type: "record-alert"; key: string }
  | { type: "place-hold"; hold: Hold }
  | { type: "lift-hold"; kind: Hold["kind"] }
  | { type: "notice"; text: string; work: TaskId | null }
  | { type: "stop" }
  | { type: "resume"; reread: Reread | null }
  /** Takes up what changed on disk, and gives no fresh attempts. */
  | { type: "refresh"; reread: Reread };

export const drivingAcceptors: Acceptors<DrivingIntent> = {
  advance: (run, _intent, now) => ok(schedule(run, now).events),

  "start-driver": (_run, { pid }) => emit({ type: "driver-started", pid }),

  "fail-driver": (_run, { message }) => emit({ type: "driver-failed", message }),

  "record-alert": (_run, { key }) => emit({ type: "alerted", key }),

  "place-hold": (run, { hold }) =>
    holdOf(run, hold.kind)?.message === hold.message ? emit() : emit({ type: "hold-placed", hold }),

  "lift-hold": (run, { kind }) =>
    holdOf(run, kind) ? emit({ type: "hold-lifted", kind }) : emit(),

  notice: (run, { text, work }) =>
    run.notices.some((notice) => notice.text === text)
      ? emit()
      : emit({ type: "noticed", text, work }),

  stop: (run) => (run.stopRequested ? emit() : emit({ type: "stop-requested" })),

  resume(run, { reread }) {
    const changes = reread ? rereadEvents(run, reread) : emit();
    return changes.ok ? emit(...changes.value, { type: "run-resumed" }) : changes;
  },

  refresh: (run, { reread }) => rereadEvents(run, reread),
};
