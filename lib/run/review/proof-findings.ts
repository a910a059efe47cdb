import type { ProofSubject, Swapped, Traced } from "@/lib/proof/types";
import { OLD_TESTS_FAIL, weakenedTitle, withOutput } from "@/lib/proof/wording";
import type { RunEvent } from "@/lib/run/events";
import { nameOf, nextFindingId, workWhere } from "@/lib/run/queries";
import type { Finding, GateResult, Round, Run, Work } from "@/lib/run/state";
import { listed } from "@/lib/words";
import { checksOf } from "./checks";

const MOST_FILES = 100;

/** What the proof has to say of one kind of change, as a finding and as a notice. */
interface Charge extends Pick<Finding, "title" | "detail" | "file"> {
  marks: string[];
  notice: string;
}

/** The task or fix pass whose commit brought a weakening. */
export function authorOf(run: Run, { commit }: Pick<Traced, "commit">): Work | null {
  return (commit !== null && workWhere(run, (work) => work.commit === commit)[0]) || null;
}

function findingsAbout(run: Run, of: ProofSubject["of"]): Finding[] {
  return [...run.findings.values()].filter(({ proof }) => proof?.of === of);
}

/** The changes that a reviewer called justified, or that a person let stand. */
function acceptedMarks(run: Run, of: ProofSubject["of"]): Set<string> {
  const closed = findingsAbout(run, of).filter(({ state }) => state !== "open");
  return new Set(closed.flatMap(({ proof }) => proof?.marks ?? []));
}

/** It loses its marks, so that the same change is raised again if it comes back. */
export function closeUndone(run: Run, of: ProofSubject["of"], evidence: string): RunEvent[] {
  return findingsAbout(run, of)
    .filter(({ state }) => state === "open")
    .flatMap(({ id }): RunEvent[] => [
      { type: "finding-revised", finding: id, change: { proof: { of, marks: [] } } },
      { type: "finding-judged", finding: id, fixed: true, evidence },
    ]);
}

/** Each kind keeps one finding across rounds, for as long as that is open. */
function bring(run: Run, round: Round, of: ProofSubject["of"], charge: Charge): RunEvent[] {
  const { marks, notice, ...text } = charge;
  const change = { ...text, proof: { of, marks }, commit: round.commit };
  const open = findingsAbout(run, of).find(({ state }) => state === "open");
  if (open) return [{ type: "finding-revised", finding: open.id, change }];
  if (!checksOf(run).some(({ judges }) => judges.includes("proof"))) {
    return noticeOnce(run, notice);
  }
  const fixed = { source: "proof", severity: "major", line: null, caseId: null } as const;
  const finding = { id: nextFindingId(run), ...fixed, ...change, unjudged: true };
  return [{ type: "finding-raised", held: false, finding }];
}

export function noticeOnce(run: Run, text: string): RunEvent[] {
  const isKnown = run.notices.some((notice) => notice.text === text);
  return isKnown ? [] : [{ type: "noticed", text, work: null }];
}

function bullets(lines: string[]): string {
  const more = lines.length - MOST_FILES;
  const shown = more > 0 ? [...lines.slice(0, MOST_FILES), `and ${more} more`] : lines;
  return shown.map((line) => `- ${line}`).join("\n");
}

/** One line for each file. */
export function weakenedLines(run: Run, weakened: readonly Traced[]): string[] {
  return [...new Set(weakened.map(({ file }) => file))].map((file) => {
    const ofFile = weakened.filter((each) => each.file === file);
    const authors = new Set(ofFile.flatMap((each) => authorOf(run, each) ?? []));
    const by = authors.size > 0 ? ` (${[...authors].map(nameOf).join(", ")})` : "";
    return `\`${file}\`${by}: ${listed(ofFile.map(({ why }) => why))}`;
  });
}

export function weakenedNotice(run: Run, weakened: readonly Traced[]): string {
  return `Tests or gate settings were changed, and no reviewer judged that. ${weakenedLines(run, weakened).slice(0, MOST_FILES).join(". ")}.`;
}

export function reportWeakened(run: Run, round: Round, weakened: readonly Traced[]): RunEvent[] {
  const accepted = acceptedMarks(run, "weakened");
  const fresh = weakened.filter(({ mark }) => !accepted.has(mark));
  if (fresh.length === 0) {
    return closeUndone(run, "weakened", "Weft looked again, and these changes are undone.");
  }
  const files = [...new Set(fresh.map(({ file }) => file))];
  return bring(run, round, "weakened", {
    title: weakenedTitle(files),
    detail: bullets(weakenedLines(run, fresh)),
    file: files.length === 1 ? (files[0] ?? null) : null,
    marks: fresh.map(({ mark }) => mark),
    notice: weakenedNotice(run, fresh),
  });
}

export function reportOldTests(
  run: Run,
  round: Round,
  swapped: readonly Swapped[],
  { command, cause, tail }: Extract<GateResult, { kind: "failed" }>,
): RunEvent[] {
  const changed = swapped.filter(({ marks }) => marks.length > 0);
  // With tests only added, one of those must be what makes the old ones pass.
  const suspects =
    changed.length > 0 ? changed : swapped.map(({ file }) => ({ file, marks: [file] }));
  const accepted = acceptedMarks(run, "old-tests");
  const isAccepted = ({ marks }: Swapped): boolean => marks.every((mark) => accepted.has(mark));
  if (suspects.every(isAccepted)) {
    const evidence = "Weft looked again, and only changes that were accepted earlier are left.";
    return closeUndone(run, "old-tests", evidence);
  }
  const files = suspects.map(({ file }) => file);
  const lines = suspects.map(
    (each) =>
      `\`${each.file}\`${isAccepted(each) ? " (accepted earlier, and unchanged since)" : ""}`,
  );
  const detail = [
    `Weft put these files back as the base had them, and \`${command}\` then ${cause}:`,
    bullets(lines),
    isBaseRed(run) && "The gate failed on the base too, so some of them may never have passed.",
  ];
  return bring(run, round, "old-tests", {
    title: OLD_TESTS_FAIL,
    detail: withOutput(detail.filter(Boolean).join("\n\n"), tail),
    file: files.length === 1 ? (files[0] ?? null) : null,
    marks: suspects.flatMap(({ marks }) => marks),
    notice: `${OLD_TESTS_FAIL}, so behaviour changed, and no reviewer judged that. Weft ran the base's version of ${listed(files, MOST_FILES)}.`,
  });
}

export function isBaseRed(run: Run): boolean {
  const first = run.gates.get("g1");
  return first?.purpose === "base" && first.result?.kind === "failed";
}
