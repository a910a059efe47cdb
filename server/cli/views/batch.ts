import { isJoint } from "@/lib/batch/joint";
import { askOf, needsSomeone, rowsOf, stateWord } from "@/lib/batch/report";
import type { BatchStatus, ItemStatus } from "@/lib/batch/status";
import { dollars, firstLine } from "@/lib/words";
import { type Colors, colorsFor, indented, mark, oneLine, widest } from "./style";

const TITLE_WIDTH = 48;
const ROWS_ON_A_SCREEN = 24;

function nameOf({ title, source }: ItemStatus): string {
  return firstLine(
    oneLine(source.kind === "issue" ? `#${source.number} ${title}` : title),
    TITLE_WIDTH,
  );
}

function markOf(paint: Colors, { state, withdrawn, waitingFor, needs }: ItemStatus): string {
  // A run of a project that waits for the others asks nothing of anyone.
  if (waitingFor === "apply" && needs.length === 0) return mark(paint, "pending");
  return mark(paint, withdrawn === null ? state : "cancelled");
}

/** Where its result is, or else what it does or waits for. */
function noteOf(item: ItemStatus): string {
  const { state, withdrawn, pullRequest, pullRequestState, target, message } = item;
  if (needsSomeone(item)) return firstLine(oneLine(askOf(item).message), 200);
  if (state !== "done" || withdrawn !== null) return firstLine(oneLine(message), 200);
  if (pullRequest)
    return oneLine(pullRequest) + (pullRequestState === "open" ? "" : ` (${pullRequestState})`);
  return oneLine(message.startsWith("Applied to") ? (target ?? "") : message);
}

export function itemLine(paint: Colors, item: ItemStatus, width = 0): string {
  return `${markOf(paint, item)} ${nameOf(item).padEnd(width)}  ${noteOf(item)}`;
}

/** In a long list, those that need someone come last, where they stay in sight. */
function inReadingOrder(rows: ItemStatus[]): ItemStatus[] {
  if (rows.length <= ROWS_ON_A_SCREEN) return rows;
  return rows.toSorted((a, b) => Number(needsSomeone(a)) - Number(needsSomeone(b)));
}

export function batchText(paint: Colors, status: BatchStatus): string {
  const { id, state, message, costUsd, items, joint, notices, next } = status;
  const width = widest(rowsOf(status).map(nameOf), TITLE_WIDTH);
  // `--leave-out` names a feature by its number.
  const numberOf = (item: ItemStatus): string =>
    joint
      ? `${(isJoint(item) ? "" : String(item.number)).padStart(String(items.length).length)} `
      : "";
  const lines = inReadingOrder(rowsOf(status)).flatMap((item) => {
    const step = needsSomeone(item) ? askOf(item).next : null;
    const line = numberOf(item) + itemLine(paint, item, width);
    return step === null || step === next ? line : [line, paint.dim(indented(step, 4))];
  });
  const cost = costUsd === null ? "" : ` It has cost ${dollars(costUsd)}.`;
  const parts = [
    lines.join("\n"),
    notices.map(oneLine).join("\n"),
    [
      `${paint.bold(`${id}: ${state}.`)} ${oneLine(message)}${cost}`,
      ...(next ? [`Next: ${oneLine(next)}`] : []),
      ...(joint?.leaveOut
        ? [`${next ? "Or" : "To leave out what failed"}: ${joint.leaveOut}`]
        : []),
    ].join("\n"),
  ];
  return parts.filter(Boolean).join("\n\n");
}

/** Changes when there is something new to say of the item. */
export function newsKey(item: ItemStatus): string {
  const isPassing = item.state === "running" || item.waitingFor === "limit";
  const state = isPassing
    ? "running"
    : `${stateWord(item)} ${item.waitingFor} ${item.pullRequestState}`;
  return `${state} ${item.needs.length}`;
}

export function batchListText(batches: Omit<BatchStatus, "items">[]): string {
  if (batches.length === 0) return "No batches here yet. Start one with `weft batch ITEMS`.";
  const paint = colorsFor(process.stdout);
  const width = widest(
    batches.map(({ state }) => state),
    12,
  );
  const line = ({ id, state, title, message, costUsd }: Omit<BatchStatus, "items">): string =>
    [
      `${mark(paint, state)} ${id}`,
      state.padEnd(width),
      `${firstLine(oneLine(title), TITLE_WIDTH)}: ${oneLine(message)}`,
      costUsd === null ? "" : dollars(costUsd),
    ]
      .join("  ")
      .trimEnd();
  return batches.map(line).join("\n");
}
