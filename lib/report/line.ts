import type { Move } from "@/lib/run/moves";
import type { NeedKind } from "@/lib/run/obstacles";
import { nameOf } from "@/lib/run/queries";
import type { Finding, Sha, Work } from "@/lib/run/state";
import { counted } from "@/lib/words";

/** `good` is only for what was checked and passed. */
export type Mark = "good" | "warning" | "bad" | "plain";

/** Where a line's facts can be read in full. A job is an attempt or a gate. */
export type Source =
  | { of: "task" | "job" | "finding"; id: string }
  | { of: "run"; id: "details" | "timeline" | "review" };

export interface Diffstat {
  files: number;
  additions: number;
  deletions: number;
}

/** One fact of a report. Each rendering shows any line, so a new kind needs no code there. */
export interface Line {
  mark: Mark;
  /** What became of it, in a word or two. */
  label: string;
  title: string;
  source: Source;
  /** Markdown, most often an agent's. */
  detail?: string | null;
  /** A program's failing lines. */
  output?: string;
  /** Short remarks, such as a severity or a cost. */
  facts?: string[];
  commit?: Sha | null;
  diffstat?: Diffstat;
  place?: Pick<Finding, "line" | "commit"> & { file: string };
  /** The evidence that the attempt in `source` saved for it. */
  files?: string[];
  /** What a person can do about it. */
  action?: { kind: NeedKind | null; task: string | null; move: Move | null; next: string | null };
  /** A noun by which the verdict counts it, for a result that is less than it seems. */
  caveat?: string;
}

export function line(
  mark: Mark,
  label: string,
  title: string,
  source: Source,
  more: Partial<Line> = {},
): Line {
  return { mark, label, title, source, ...more };
}

/** What a report says that the log does not hold. It is whole without. */
export interface Gathered {
  /** By commit; `whole` is for the result. */
  diffstats?: { whole: Diffstat | null; commits: Record<Sha, Diffstat> };
  /** What the latest live test saved. */
  evidence?: { folder: string | null; files: string[] };
}

export const DETAILS: Source = { of: "run", id: "details" };

export function sourceOf({ id }: Work): Source {
  return { of: "task", id };
}

export function titleOf(work: Work): string {
  const isNamed = work.kind === "task" && work.task.title !== work.id;
  return isNamed ? `${nameOf(work)}: ${work.task.title}` : nameOf(work);
}

export function diffstatText({ files, additions, deletions }: Diffstat): string {
  return `+${additions} −${deletions} in ${counted(files, "file")}`;
}

export function placeText({ file, line }: NonNullable<Line["place"]>): string {
  return line === null ? file : `${file}:${line}`;
}
