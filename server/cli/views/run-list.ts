import type { RunListing } from "@/lib/view/run-list";
import { dollars } from "@/lib/words";
import { colorsFor, mark, oneLine, widest } from "./style";

export function runListText(runs: RunListing[]): string {
  if (runs.length === 0) return "No runs here yet. Start one with `weft PLAN --spec FILE`.";
  const paint = colorsFor(process.stdout);
  const rows = runs.map((run) => [
    run.id,
    run.waitingFor ? `${run.state} (${run.waitingFor})` : run.state,
    `${run.tasksDone}/${run.tasksTotal}`,
    run.costUsd === null ? "" : dollars(run.costUsd),
    new Date(run.startedAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
    oneLine(run.title),
  ]);
  const width = (column: number): number =>
    widest(
      rows.map((row) => row[column] ?? ""),
      40,
    );
  const widths = rows[0]?.map((_, column) => width(column)) ?? [];
  return runs
    .map((run, index) => {
      const cells = rows[index]?.map((cell, column) => cell.padEnd(widths[column] ?? 0));
      return `${mark(paint, run.state)} ${cells?.join("  ").trimEnd()}`;
    })
    .join("\n");
}
