import { isUnchanged } from "@/lib/forge/outcome";
import { failingParts } from "@/lib/gate/failing-parts";
import { apartFromOutput } from "@/lib/proof/wording";
import { isReferred, isSerious } from "@/lib/run/queries";
import {
  findingsOnRecord,
  isDismissed,
  isJustified,
  standingWords,
  wasOverridden,
} from "@/lib/run/review/outcome";
import type { Finding, Run } from "@/lib/run/state";
import { type Line, line, type Mark } from "./line";

const OUTPUT_CHARACTERS = 1500;

function findingLine(
  mark: Mark,
  label: string,
  finding: Finding,
  words: (string | null | false)[],
  more: Partial<Line> = {},
): Line {
  const { id, title, severity, source, file, commit } = finding;
  return line(
    mark,
    label,
    title,
    { of: "finding", id },
    {
      detail: words.filter(Boolean).join("\n\n"),
      facts: [
        finding.rated ? `${finding.rated}, not blocking` : severity,
        finding.reviewer ?? source,
      ],
      ...(file !== null && { place: { file, line: finding.line, commit } }),
      ...more,
    },
  );
}

function openLine(run: Run, finding: Finding): Line {
  if (finding.unjudged) {
    const words = [
      "No reviewer has said whether this is justified.",
      apartFromOutput(finding.detail).text,
    ];
    return findingLine("warning", "Unjudged", finding, words, { caveat: "unjudged finding" });
  }
  const { note, evidence } = standingWords(finding);
  const overridden = wasOverridden(run, finding) && "A person approved the result with this open.";
  if (isReferred(finding)) {
    const words = [note, "It was worked on, and the pull request has yet to confirm that."];
    return findingLine("warning", "Unconfirmed", finding, words, { caveat: "unconfirmed fix" });
  }
  const mark = isSerious(finding) ? "bad" : "plain";
  const more = isSerious(finding) ? { caveat: "open finding" } : {};
  if (finding.source === "gate") {
    const output = failingParts(evidence ?? finding.detail ?? "", OUTPUT_CHARACTERS);
    return findingLine(mark, "Open", finding, [overridden, note], { ...more, output });
  }
  if (finding.source === "proof") {
    const { text, output } = apartFromOutput(finding.detail);
    const failing = failingParts(output, OUTPUT_CHARACTERS);
    return findingLine(mark, "Open", finding, [overridden, evidence, text, note], {
      ...more,
      output: failing,
    });
  }
  const detail = finding.detail !== finding.title && finding.detail;
  return findingLine(mark, "Open", finding, [overridden, detail, note, evidence], more);
}

function dismissedLine(finding: Finding): Line {
  const words = [
    "A person closed it, and nobody had judged it fixed.",
    standingWords(finding).note,
  ];
  if (!isSerious(finding)) return findingLine("plain", "Dismissed", finding, words);
  return findingLine("warning", "Dismissed", finding, words, { caveat: "dismissed finding" });
}

export function unfixedFindings(run: Run): Line[] {
  return findingsOnRecord(run).flatMap((finding) => {
    if (finding.state === "open") return openLine(run, finding);
    return isDismissed(finding) ? dismissedLine(finding) : [];
  });
}

export function fixedFindings(run: Run): Line[] {
  return findingsOnRecord(run)
    .filter((finding) => finding.state !== "open" && !isDismissed(finding) && !isJustified(finding))
    .map((finding) => {
      const { note, evidence } = standingWords(finding);
      if (isUnchanged(run, finding)) {
        return findingLine("plain", "No change", finding, [note, evidence]);
      }
      return findingLine("good", "Fixed", finding, [note, evidence]);
    });
}

/** Changes to tests that stand on a reviewer's word. */
export function justifiedFindings(run: Run): Line[] {
  return findingsOnRecord(run)
    .filter(isJustified)
    .map((finding) => {
      const { text } = apartFromOutput(finding.detail);
      return findingLine("plain", "Justified", finding, [standingWords(finding).evidence, text]);
    });
}
