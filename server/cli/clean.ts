import { isBatchId } from "@/lib/batch/state";
import { byteSize } from "@/lib/words";
import { perform } from "@/server/operations/define";
import { cleanRuns } from "@/server/operations/machine/clean";
import type { CleanedItem, CleanedRun, Cleaning } from "@/server/upkeep/clean";
import { agrees } from "./ask";
import { cliContext, type JsonOption, present } from "./edge";
import { type Colors, colorsFor, oneLine } from "./views/style";

export interface CleanFlags extends JsonOption {
  run?: string;
  olderThan?: number;
  dryRun?: boolean;
  force?: boolean;
}

/** Every run keeps these, which one line at the end can say. */
function isUsuallyKept({ kind, removed }: CleanedItem): boolean {
  return !removed && !["worktree", "branch", "project"].includes(kind);
}

function itemLines(paint: Colors, item: CleanedItem, dryRun: boolean): string[] {
  const { kind, name, bytes, removed, note } = item;
  const verb = removed ? (dryRun ? "would go" : "removed") : "kept";
  const size = bytes > 0 ? paint.dim(`  ${byteSize(bytes)}`) : "";
  const line = `  ${verb.padEnd(9)}${kind.padEnd(9)}${oneLine(name)}${size}`;
  return note ? [line, paint.dim(`${" ".repeat(20)}${oneLine(note)}`)] : [line];
}

function runLines(paint: Colors, { id, inUse, items }: CleanedRun, dryRun: boolean): string[] {
  const name = paint.bold(isBatchId(id) ? id : `Run ${id}`);
  if (inUse) return [`${name} is left alone. ${oneLine(inUse)}`];
  const lines = items
    .filter((item) => !isUsuallyKept(item))
    .flatMap((item) => itemLines(paint, item, dryRun));
  return lines.length > 0 ? [name, ...lines] : [];
}

function cleaningText(paint: Colors, cleaning: Cleaning): string {
  const { installs, dryRun, freedBytes } = cleaning;
  const runs = [...cleaning.runs, ...cleaning.batches];
  const items = runs.flatMap((run) => run.items);
  const lines = runs.flatMap((run) => runLines(paint, run, dryRun));
  if (installs) {
    items.push(installs);
    lines.push(
      paint.bold("Dependencies kept for the next run"),
      ...itemLines(paint, installs, dryRun),
    );
  }
  const total = items.some(({ removed }) => removed)
    ? `${dryRun ? "It would free" : "Freed"} ${byteSize(freedBytes)}.`
    : "There is nothing to free.";
  const kept = items.filter(({ removed }) => !removed);
  const keptBytes = kept.reduce((sum, { bytes }) => sum + bytes, 0);
  const rest = `Each attempt's edits and logs are kept. \`weft clean --force\` would remove all that is kept (${byteSize(keptBytes)}), for good.`;
  return [
    ...lines,
    ...(lines.length > 0 ? [""] : []),
    total,
    ...(kept.length > 0 ? [rest] : []),
  ].join("\n");
}

export async function showCleaning({ json, ...input }: CleanFlags): Promise<void> {
  const asText = (cleaning: Cleaning): string => cleaningText(colorsFor(process.stdout), cleaning);
  if (input.force && !input.dryRun && !json && process.stdin.isTTY) {
    const preview = await perform(cleanRuns, { ...input, dryRun: true }, cliContext());
    present({}, preview, asText);
    const { runs, batches, installs } = preview;
    const isEmpty = [...runs, ...batches].every(({ items }) => items.length === 0) && !installs;
    if (isEmpty || !(await agrees("This cannot be undone. Remove it? [y/N] "))) return;
  }
  present({ json }, await perform(cleanRuns, input, cliContext()), asText);
}
