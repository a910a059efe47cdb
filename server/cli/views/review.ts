import { printable } from "@/lib/printable";
import type { DiffFile } from "@/lib/review/files";
import { linesOf, parseHunks, rowsOf } from "@/lib/review/hunks";
import { placeText } from "@/lib/review/place";
import type { Span } from "@/lib/review/scope";
import { remarkLabel, stageLabel, type Thread } from "@/lib/review/thread";
import { counted, shellWord, shortSha } from "@/lib/words";
import { type Colors, indented, oneLine } from "./style";

export interface Review extends Span {
  run: string;
  commit: string;
  approvable: boolean;
  files: DiffFile[];
  threads: Thread[];
}

const GUTTER = 12;

function fileLine(paint: Colors, file: DiffFile): string {
  const name = file.status === "renamed" ? `${file.oldPath} → ${file.path}` : file.path;
  const counts = file.binary ? "binary" : `+${file.additions} -${file.deletions}`;
  const facts = [file.status, counts, file.folded].filter(Boolean).join(" · ");
  return `${oneLine(name)}  ${paint.dim(facts)}`;
}

function painted(paint: Colors, line: string): string {
  const text = printable(line);
  return line.startsWith("+") ? paint.green(text) : line.startsWith("-") ? paint.red(text) : text;
}

/** Hunks with both line numbers; `after` gives what to print below a line. */
function numbered(
  paint: Colors,
  hunks: string,
  after: (oldLine: number | null, newLine: number | null) => string[] = () => [],
): string[] {
  return parseHunks(hunks).flatMap((hunk, index) => {
    const rows = rowsOf(hunk).flatMap(({ oldLine, newLine, sign, text }) => {
      const numbers = [oldLine, newLine].map((each) => String(each ?? "").padStart(5)).join("");
      return [`${paint.dim(numbers)} ${painted(paint, sign + text)}`, ...after(oldLine, newLine)];
    });
    return index === 0 ? rows : [paint.dim("⋯".padStart(10)), ...rows];
  });
}

function heading(paint: Colors, thread: Thread): string {
  const facts = [
    thread.source === "human" ? "comment" : `${thread.source} · ${thread.severity}`,
    stageLabel(thread).toLowerCase(),
    thread.outdated && "outdated",
    thread.liveCheck && "live check",
  ];
  const side = thread.oldSide ? " (old version)" : "";
  const place = oneLine((placeText(thread) ?? "the whole result") + side);
  return `${paint.bold(thread.id)} ${place}  ${paint.dim(facts.filter(Boolean).join(" · "))}`;
}

function changeLines(paint: Colors, { change }: Thread): string[] {
  if (!change) return [];
  if (change.files.length + change.more === 0) return [indented("The fixer changed nothing.", 4)];
  return [
    ...change.files.flatMap(({ path, hunks }) => [
      paint.dim(indented(`Before and after, in ${oneLine(path)}:`, 4)),
      ...numbered(paint, hunks),
    ]),
    ...(change.more > 0
      ? [indented(`${counted(change.more, "file")} not shown: see review diff --since-review.`, 4)]
      : []),
  ];
}

function threadLines(paint: Colors, thread: Thread): string[] {
  const head = `  ${heading(paint, thread)}`;
  if (thread.stage === "resolved") return [head, indented(thread.title, 4)];
  const { source, title, detail, quote, suggestion, remarks, check } = thread;
  const words = source === "human" ? [detail] : [title, detail];
  const signed = (sign: string, text = ""): string[] =>
    linesOf(text).map((line) => `    ${painted(paint, `${sign} ${line}`)}`);
  return [
    head,
    ...words.flatMap((text) => (text ? indented(text, 4) : [])),
    ...(suggestion === undefined ? [] : [...signed("-", quote), ...signed("+", suggestion)]),
    ...remarks.map(({ kind, text }) =>
      indented(`${remarkLabel(thread, kind)}${text && `: ${text}`}`, 4),
    ),
    ...(check ? [indented(`Live check, ${check.result}: ${check.evidence}`, 4)] : []),
    ...changeLines(paint, thread),
  ];
}

function nextLines({ run, commit, approvable, threads }: Review): string[] {
  const isOpen = threads.some(({ state, severity }) => state === "open" && severity !== "minor");
  const commands = [
    "diff",
    approvable && 'comment "TEXT" --file FILE --line N',
    approvable && isOpen && "request-changes",
    approvable && `approve --commit ${shortSha(commit)}`,
  ].filter(Boolean);
  return commands.map(
    (command, index) => `${index === 0 ? "Next" : "  or"}: weft review ${command} --run ${run}`,
  );
}

function title(paint: Colors, { run, from, to, files }: Review): string {
  return paint.bold(
    `Run ${run}: ${shortSha(from)}..${shortSha(to)}, ${counted(files.length, "file")}`,
  );
}

export function overviewText(paint: Colors, review: Review): string {
  const sections = [
    [title(paint, review), ...review.files.map((file) => `  ${fileLine(paint, file)}`)],
    ...review.threads.map((thread) => threadLines(paint, thread)),
    nextLines(review),
  ];
  return sections.map((lines) => lines.join("\n")).join("\n\n");
}

function fileDiff(paint: Colors, file: DiffFile, threads: Thread[]): string[] {
  const unshown = new Set(threads.filter(({ anchor }) => anchor?.file === file.path));
  const note = (thread: Thread): string => {
    unshown.delete(thread);
    return `${"".padEnd(GUTTER)}${paint.yellow("▌")} ${heading(paint, thread)}  ${oneLine(thread.title)}`;
  };
  const after = (oldLine: number | null, newLine: number | null): string[] =>
    [...unshown]
      .filter(({ anchor, oldSide }) => {
        const last = anchor?.endLine ?? anchor?.line;
        return last != null && last === (oldSide ? oldLine : newLine);
      })
      .map(note);
  const body =
    file.hunks === null
      ? [paint.dim(indented(`Folded: weft review diff ${shellWord(file.path)}`, GUTTER))]
      : numbered(paint, file.hunks, after);
  return [paint.bold(fileLine(paint, file)), ...[...unshown].map(note), ...body];
}

export function diffText(paint: Colors, review: Review): string {
  const files = review.files.map((file) => fileDiff(paint, file, review.threads).join("\n"));
  return [title(paint, review), ...files].join("\n\n");
}
