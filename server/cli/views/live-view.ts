import cliTruncate from "cli-truncate";
import { asShown } from "@/lib/run/candidates/progress";
import { allAttemptsOf, standInsOf } from "@/lib/run/candidates/queries";
import { isJointRound } from "@/lib/run/lockstep/queries";
import { isUngated } from "@/lib/run/policy";
import { attemptOf, isStandIn, userTasks, workWhere } from "@/lib/run/queries";
import { standing } from "@/lib/run/standing";
import type { Run, Work } from "@/lib/run/state";
import { waitOf } from "@/lib/run/waits";
import { costOf, lateUsageNote, shortCostText, shortTokensText } from "@/lib/view/cost";
import { GATE_NAMES } from "@/lib/view/graph-nodes";
import { taskState, totalUsage } from "@/lib/view/status";
import { ungatedWord } from "@/lib/view/ungated";
import { duration, shortSha } from "@/lib/words";
import { type Colors, mark, oneLine, widest } from "./style";

export interface Screen {
  paint: Colors;
  columns: number;
  rows: number;
  now: number;
  /** What an attempt or a gate is doing at this moment. */
  actionOf(job: string): string | null;
}

interface Row {
  symbol: string;
  label: string;
  time: string;
  action: string;
}

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const BAR_WIDTH = 24;
const URGENCY = [
  "running",
  "landing",
  "ready",
  "blocked",
  "failed",
  "pending",
  "done",
  "cancelled",
];

function spinner({ paint, now }: Screen): string {
  return paint.cyan(SPINNER[Math.floor(now / 100) % SPINNER.length] ?? "");
}

function actionOf(run: Run, work: Work, screen: Screen): string {
  if (work.current) {
    const { id, role, number, worker } = attemptOf(run, work.current);
    const doing = screen.actionOf(id) ?? "starting";
    return `${role}${number > 1 ? ` (try ${number})` : ""}${worker ? ` on ${worker}` : ""}: ${doing}`;
  }
  if (work.phase === "blocked") return `asks: ${work.question}`;
  return work.commit ? `landed ${shortSha(work.commit)}` : work.phase;
}

function labelOf({ id, kind, task, candidate }: Work): string {
  if (kind === "candidate") return `${task.id}  · candidate ${candidate?.number}`;
  if (kind === "judge") return `${task.id}  · judge`;
  return kind === "task" ? `${id}  ${task.title}` : task.title;
}

/** A task's candidates and judge follow it until one is chosen. */
function listedWork(run: Run): Work[] {
  return workWhere(run, (work) => !isStandIn(work))
    .flatMap((work) => [work, ...standInsOf(run, work)])
    .filter(({ kind, phase }) => kind === "task" || phase !== "cancelled");
}

function workRow(run: Run, work: Work, wait: string | null, screen: Screen): Row {
  const shown = asShown(run, work);
  const isMoving = shown.phase === "running" || shown.phase === "landing";
  const attempts = allAttemptsOf(run, work);
  const worked = attempts.reduce(
    (sum, { startedAt, endedAt }) => sum + (endedAt ?? screen.now) - startedAt,
    0,
  );
  return {
    symbol: isMoving ? spinner(screen) : mark(screen.paint, taskState(shown)),
    label: oneLine(labelOf(work)),
    time: attempts.length > 0 ? duration(worked) : "",
    action: wait ?? actionOf(run, work, screen),
  };
}

function wholeGateRows(run: Run, screen: Screen): Row[] {
  return run.liveGates
    .flatMap((id) => run.gates.get(id) ?? [])
    .filter(({ work }) => work === null)
    .map(({ id, purpose, startedAt, worker }) => ({
      symbol: spinner(screen),
      label: `${GATE_NAMES[purpose]}${worker ? `, on ${oneLine(worker)}` : ""}`,
      time: duration(screen.now - startedAt),
      action: screen.actionOf(id) ?? "starting",
    }));
}

function progress(run: Run, { paint, now }: Screen): string {
  const tasks = userTasks(run).filter(({ phase }) => phase !== "cancelled");
  const done = tasks.filter(({ phase }) => phase === "done").length;
  const filled = Math.round((BAR_WIDTH * done) / Math.max(1, tasks.length));
  const facts = [
    tasks.length > 0 && `${done}/${tasks.length}`,
    duration(now - run.startedAt),
    shortTokensText(totalUsage(run.attempts.values())),
    shortCostText(costOf(run.attempts.values())),
    isUngated(run) && ungatedWord(isJointRound(run)),
    oneLine(standing(run, { now, driverAlive: true }).message),
  ];
  const bar = paint.green("█".repeat(filled)) + paint.dim("░".repeat(BAR_WIDTH - filled));
  return `${bar} ${facts.filter(Boolean).join(" · ")}`;
}

/** One frame of the live view. When the rows do not fit, those that are moving are kept. */
export function liveFrame(run: Run, screen: Screen): string {
  const all = listedWork(run);
  const gates = wholeGateRows(run, screen);
  const note = lateUsageNote(run.liveAttempts.map((id) => attemptOf(run, id)));
  const footer = [progress(run, screen), ...(note ? [screen.paint.dim(note)] : [])];
  const room = Math.max(1, screen.rows - gates.length - footer.length - 4);
  const urgency = (work: Work): number => URGENCY.indexOf(asShown(run, work).phase);
  const urgent = new Set(all.toSorted((a, b) => urgency(a) - urgency(b)).slice(0, room));
  const rows = all
    .filter((work) => urgent.has(work))
    .map((work) => workRow(run, work, waitOf(run, work, screen.now), screen))
    .concat(gates);

  const width = widest(
    rows.map(({ label }) => label),
    Math.floor(screen.columns * 0.4),
  );
  const lines = rows.map(({ symbol, label, time, action }) => {
    const name = cliTruncate(label + " ".repeat(width), width, {
      truncationCharacter: label.length > width ? "…" : "",
    });
    return `${symbol} ${name} ${time.padStart(7)}  ${screen.paint.dim(oneLine(action))}`;
  });
  if (all.length > room) lines.push(screen.paint.dim(`  and ${all.length - room} more`));
  return ["", ...lines, "", ...footer]
    .map((line) => cliTruncate(line, screen.columns - 1))
    .join("\n");
}
