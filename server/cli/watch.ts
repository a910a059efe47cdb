import { createLogUpdate } from "log-update";
import { printable } from "@/lib/printable";
import type { Recorded } from "@/lib/run/events";
import type { Run } from "@/lib/run/state";
import { narrate } from "@/lib/view/narrate";
import { lastAction } from "@/server/process/transcript";
import { logFolder } from "@/server/store/files";
import type { RunHandle } from "@/server/store/open-run";
import { liveFrame } from "./views/live-view";
import { colorsFor } from "./views/style";

const FRAME_MS = 200;

/** What stays on the screen above the live view, which shows the rest as states. */
const WORTH_KEEPING = new Set<Recorded["type"]>([
  "car-ejected",
  "finding-raised",
  "hold-placed",
  "inputs-changed",
  "noticed",
  "provider-paused",
  "workers-seen",
]);

/** Gives, each time it is asked, the lines for the events since the last time. */
export function narrator(
  { log }: RunHandle,
  after: number,
  isWanted: (event: Recorded) => boolean = () => true,
): () => string[] {
  let seq = after;
  const line = (run: Run, event: Recorded): string[] => {
    const text = isWanted(event) && narrate(run, event);
    return text ? [`${new Date(event.at).toTimeString().slice(0, 8)} ${printable(text)}`] : [];
  };
  return () => {
    const run = log.read();
    const events = log.eventsAfter(seq, run.seq - seq);
    seq = run.seq;
    return events.flatMap((event) => line(run, event));
  };
}

function plainLines(handle: RunHandle, after: number, stream: NodeJS.WriteStream): () => void {
  const news = narrator(handle, after);
  return () => {
    for (const line of news()) stream.write(`${line}\n`);
  };
}

function liveView(
  handle: RunHandle,
  after: number,
  stream: NodeJS.WriteStream,
): (isLast: boolean) => void {
  const update = createLogUpdate(stream, { showCursor: true });
  const paint = colorsFor(stream);
  const news = narrator(
    handle,
    after,
    (event) =>
      WORTH_KEEPING.has(event.type) ||
      (event.type === "attempt-ended" && event.outcome.kind === "failed"),
  );
  return (isLast) => {
    const lines = news();
    if (lines.length > 0 || isLast) update.clear();
    for (const line of lines) stream.write(`${paint.dim(line)}\n`);
    if (isLast) return;
    const run = handle.log.read();
    const actionOf = (job: string): string | null =>
      lastAction(logFolder(handle.repository, run.id, job));
    const size = { columns: stream.columns || 80, rows: stream.rows || 24 };
    update(liveFrame(run, { paint, ...size, now: Date.now(), actionOf }));
  };
}

/** Shows a run's progress from event `after` on, for as long as `activity` lasts. */
export async function watchDuring(
  handle: RunHandle,
  { after, stream }: { after: number; stream: NodeJS.WriteStream },
  activity: () => Promise<void>,
): Promise<void> {
  const isTerminal = stream.isTTY && process.env.TERM !== "dumb";
  const show = isTerminal ? liveView(handle, after, stream) : plainLines(handle, after, stream);
  const timer = setInterval(() => show(false), FRAME_MS);
  try {
    await activity();
  } finally {
    clearInterval(timer);
    show(true);
  }
}
