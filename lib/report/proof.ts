import { currentRound } from "@/lib/run/queries";
import type { Run } from "@/lib/run/state";
import { type ProofNote, proofNotes, unreviewedChanges } from "@/lib/view/proof";
import { justifiedFindings } from "./findings";
import { DETAILS, type Line, line, type Source } from "./line";

const LABELS: Record<ProofNote["tone"], string> = {
  good: "Checked",
  warning: "Unproven",
  plain: "Unchecked",
};

function noteLines(run: Run, isWanted: (note: ProofNote) => boolean): Line[] {
  const proof = currentRound(run)?.proof ?? null;
  return proofNotes(proof)
    .filter(isWanted)
    .map(({ trial, tone, text }) => {
      const id = trial && proof?.gates[trial];
      const source: Source = id ? { of: "job", id } : DETAILS;
      return line(tone, LABELS[tone], text.replace(/\.$/, ""), source);
    });
}

export function proofGaps(run: Run): Line[] {
  const more = { detail: "No reviewer judged this.", caveat: "unjudged test change" };
  // That the old tests fail is told by its finding, or else as unjudged.
  const isGap = ({ trial, tone }: ProofNote): boolean =>
    tone === "plain" || (tone === "warning" && trial !== "old-tests");
  return [
    ...unreviewedChanges(run).map((title) => line("warning", "Unjudged", title, DETAILS, more)),
    ...noteLines(run, isGap),
  ];
}

export function proofLines(run: Run): Line[] {
  return [...noteLines(run, ({ tone }) => tone === "good"), ...justifiedFindings(run)];
}
