import { diffstatText, type Line, type Mark, placeText } from "@/lib/report/line";
import type { Report, Section } from "@/lib/report/report";
import type { RunStatus } from "@/lib/view/status";
import { firstLine, shortSha } from "@/lib/words";
import { type Colors, indented, mark, oneLine, widest } from "./style";
import { closingLines, runHeading } from "./summary";

const MOST_LINES = 15;

function sign(paint: Colors, look: Mark): string {
  if (look === "warning") return mark(paint, "waiting", "!");
  return mark(paint, ({ good: "done", bad: "failed", plain: "pending" } as const)[look]);
}

function lineText(paint: Colors, line: Line, labelWidth: number, { next }: RunStatus): string[] {
  const { label, title, detail, output, commit, diffstat, place, source, action } = line;
  const facts = [
    place && placeText(place),
    commit && shortSha(commit),
    diffstat && diffstatText(diffstat),
    ...(line.facts ?? []),
    source.of === "finding" && source.id,
  ];
  const remarks = oneLine(facts.filter(Boolean).join(" · "));
  const head = `  ${sign(paint, line.mark)} ${label.padEnd(labelWidth)}  ${oneLine(title)}`;
  // What a person must act on is told whole.
  const words = action ? detail : detail && firstLine(oneLine(detail), 110);
  const below = (text: string): string => indented(text, labelWidth + 6);
  return [
    remarks ? `${head}  ${paint.dim(remarks)}` : head,
    output && below(output),
    words && (action ? below(words) : paint.dim(below(words))),
    action?.next && action.next !== next && below(action.next),
  ].filter((text) => typeof text === "string" && text !== "") as string[];
}

function sectionText(paint: Colors, { title, lines }: Section, status: RunStatus): string {
  const shown = lines.slice(0, MOST_LINES);
  const width = widest(
    shown.map(({ label }) => label),
    16,
  );
  const more = `  and ${lines.length - shown.length} more; \`weft report ${status.id}\` lists them all`;
  return [
    paint.bold(title),
    ...shown.flatMap((line) => lineText(paint, line, width, status)),
    ...(lines.length > shown.length ? [paint.dim(more)] : []),
  ].join("\n");
}

/** The report as a run ends in a terminal. There the last lines are read first, so the verdict is last. */
export function reportText(paint: Colors, report: Report, status: RunStatus): string {
  const isNews = ({ title, action }: Line): boolean => title !== status.message && !!action?.kind;
  const needs = report.sections.filter(
    ({ id, lines }) => id === "needs" && lines.some((line) => isNews(line) || line.detail),
  );
  const others = report.sections.filter(({ id }) => id !== "needs" && id !== "spent");
  const caveats = report.caveats.join(", ");
  const ending = [
    paint.dim(oneLine(report.summary)),
    ...(caveats ? [`${sign(paint, "warning")} ${caveats}`] : []),
    ...closingLines(paint, status),
  ];
  return [
    paint.bold(runHeading(status)),
    ...[...others, ...needs].map((section) => sectionText(paint, section, status)),
    ending.join("\n"),
  ].join("\n\n");
}
