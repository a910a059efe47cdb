import { collapsed, cut, fenced, inert } from "@/lib/forge/markdown";
import { shellWord, shortSha } from "@/lib/words";
import { diffstatText, type Line, type Mark, placeText, type Source } from "./line";
import type { Report, Section } from "./report";

export interface MarkdownOptions {
  /** The level of the report's own heading. Those of its sections are one deeper. */
  depth?: number;
  /** Lines per section. */
  most?: number;
  /** The repository's page, for text that goes to a forge. What is private is then left out. */
  forgeUrl?: string;
}

const SIGNS: Record<Mark, string> = { good: "✅ ", warning: "⚠️ ", bad: "❌ ", plain: "" };

/** A forge shows this many lines of a section, and the rest at a click. */
const MOST_UNFOLDED = 15;

function fileLink({ place }: Line, forgeUrl: string | undefined): string | undefined {
  if (!place) return undefined;
  const text = inert(placeText(place), 200);
  const parts = place.file.split("/");
  // An agent names the file, and must not be able to point the link at another page.
  if (!forgeUrl || parts.includes("..")) return text;
  const path = parts.map((part) => encodeURIComponent(part.replace(/\p{Cs}/gu, ""))).join("/");
  const anchor = place.line === null ? "" : `#L${place.line}`;
  return `[${text}](<${forgeUrl}/blob/${place.commit}/${path}${anchor}>)`;
}

/** The command that shows a line's source. Those about the whole run are in the footer. */
function reference({ of, id }: Source, run: string): string | false {
  const command = (words: string): string => inert(`\`weft ${words} --run ${shellWord(run)}\``);
  if (of === "run") return id === "review" && command("review show");
  if (of === "finding") return `finding \`${id}\` in ${command("review show")}`;
  return command(`logs ${shellWord(id)}`);
}

/** A forge's readers have no `weft` with this run, and get links to commits and files instead. */
function forgeReference({ of, id }: Source): string | false {
  return (of === "job" && `log \`${id}\``) || (of === "finding" && `finding \`${id}\``);
}

function lineMarkdown(line: Line, run: string, { forgeUrl }: MarkdownOptions): string {
  const { mark, label, title, detail, output, commit, diffstat, facts = [], files = [] } = line;
  const head = [
    `${SIGNS[mark]}**${inert(label)}:** ${inert(title, 300)}`,
    fileLink(line, forgeUrl),
    // Left bare, so that a forge links it.
    commit && shortSha(commit),
    diffstat && diffstatText(diffstat),
    ...facts.map((fact) => inert(fact)),
    forgeUrl ? forgeReference(line.source) : reference(line.source, run),
  ];
  const text = [
    head.filter(Boolean).join(" · "),
    detail && inert(detail, forgeUrl ? 500 : 4000),
    files.length > 0 && `Saved: ${inert(files.join(", "), 500)}`,
  ];
  const blocks = [
    text.filter(Boolean).join("  \n"),
    !forgeUrl && output && fenced(output),
    !forgeUrl && line.action?.next && fenced(line.action.next, "sh"),
  ];
  return `- ${blocks
    .filter(Boolean)
    .join("\n")
    .replace(/\n(?=.)/g, "\n  ")}`;
}

function sectionMarkdown({ title, lines }: Section, run: string, options: MarkdownOptions): string {
  const { depth = 1, most = Infinity, forgeUrl } = options;
  const items = lines.slice(0, most).map((line) => lineMarkdown(line, run, options));
  const unfolded = forgeUrl && items.length > MOST_UNFOLDED + 5 ? MOST_UNFOLDED : items.length;
  const folded = items.slice(unfolded);
  return [
    `${"#".repeat(depth + 1)} ${title}`,
    items.slice(0, unfolded).join("\n"),
    folded.length > 0 && collapsed(`${folded.length} more`, folded.join("\n")),
    lines.length > most && `…and ${lines.length - most} more.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function summaryMarkdown({ summary, caveats }: Report): string {
  const warning = caveats.length > 0 ? `\n\n⚠️ **${inert(caveats.join(", "))}**` : "";
  return inert(summary) + warning;
}

/** The sections, and how to read the source of each line. */
export function sectionsMarkdown(report: Report, options: MarkdownOptions = {}): string[] {
  const run = `--run ${shellWord(report.run)}`;
  const isForForge = options.forgeUrl !== undefined;
  const folder = !isForForge && report.evidenceFolder;
  return [
    ...report.sections
      .filter(({ isPrivate }) => !(isPrivate && isForForge))
      .map((section) => sectionMarkdown(section, report.run, options)),
    [
      `From Weft run \`${report.run}\`.`,
      isForForge
        ? `\`weft logs ID ${run}\` shows a task or a log, and \`weft review show ${run}\` the findings.`
        : `\`weft status ${shellWord(report.run)}\` shows where it stands, and \`weft logs ${run}\` all that happened.`,
      folder && `The saved files are in ${inert(`\`${cut(folder, 1000)}\``, 1100)}.`,
    ]
      .filter(Boolean)
      .join(" "),
  ];
}

export function reportMarkdown(report: Report, options: MarkdownOptions = {}): string {
  return [
    `${"#".repeat(options.depth ?? 1)} ${inert(report.title)}`,
    `**${inert(report.verdict)}**`,
    summaryMarkdown(report),
    ...sectionsMarkdown(report, options),
  ].join("\n\n");
}
