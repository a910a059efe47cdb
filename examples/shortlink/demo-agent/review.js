// The reviewer: two rules, tried on every line that the diff adds.
import { readFileSync } from "node:fs";

const RULES = [
  {
    pattern: /<\w+>\$\{link\.url\}/,
    severity: "major",
    title: "The home page prints a link's address unescaped",
    detail:
      "Shorten `https://example.com/<script>alert(1)</script>`, then open the home page: " +
      "the script runs, for every visitor.",
  },
  {
    pattern: /\.slice\(0, \d+\)/,
    severity: "minor",
    title: "The length of the ranking is a bare number",
    detail: "A named constant would say where the ten comes from.",
  },
];

function addedLines(diff) {
  const added = [];
  let file = "";
  let line = 0;
  for (const text of diff.split("\n")) {
    if (text.startsWith("+++ ")) file = text.slice("+++ b/".length);
    else if (text.startsWith("@@")) line = Number(/\+(\d+)/.exec(text)[1]);
    else if (text.startsWith("+")) added.push({ file, line: line++, text });
    else if (text.startsWith(" ")) line++;
  }
  return added;
}

function findingsIn(diff) {
  return addedLines(diff).flatMap(({ file, line, text }) =>
    RULES.filter(({ pattern }) => pattern.test(text)).map(({ severity, title, detail }) => ({
      severity,
      title,
      detail,
      file,
      line,
    })),
  );
}

function verdictOn({ id, source, title, file, suggestion }, found) {
  if (source === "proof") {
    return { id, fixed: false, evidence: "Nothing in the spec changes what the old tests check." };
  }
  if (suggestion) {
    const fixed = readFileSync(file, "utf8").includes(suggestion);
    return { id, fixed, evidence: `${file} ${fixed ? "has" : "lacks"} the suggested text.` };
  }
  if (!RULES.some((rule) => rule.title === title)) {
    return { id, fixed: false, evidence: "The demo's script cannot judge this finding." };
  }
  const left = found.find((finding) => finding.title === title);
  return left
    ? { id, fixed: false, evidence: `It is still at ${left.file}:${left.line}.` }
    : { id, fixed: true, evidence: "No added line does this any more." };
}

/** `open` holds what the proof found, and the findings of an earlier round. Each gets a verdict. */
export function review(diff, open) {
  const found = findingsIn(diff);
  const verdicts = open.map((finding) => verdictOn(finding, found));
  if (open.every(({ source }) => source === "proof")) {
    return { summary: `Read the diff. Findings: ${found.length}.`, findings: found, verdicts };
  }
  const fixed = verdicts.filter((verdict) => verdict.fixed).length;
  return {
    summary: `Open findings now fixed: ${fixed} of ${open.length}.`,
    findings: [],
    verdicts,
  };
}
