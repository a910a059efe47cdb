import type { TestCase } from "@/lib/plan/plan";
import { workWhere } from "@/lib/run/queries";
import type { CaseResult, Finding, Run } from "@/lib/run/state";

export function liveCheckId({ id }: Pick<Finding, "id">): string {
  return `check-${id}`;
}

function asCase(comment: Finding): TestCase {
  const place = comment.file ? ` (about ${comment.file})` : "";
  return {
    id: liveCheckId(comment),
    title: comment.title,
    steps: [`A person who reviewed the result${place} asked for this to be tried live.`],
    expected: comment.detail ?? comment.title,
    priority: "must",
  };
}

/** Comments that ask for a live check. Each is a case from the first round after its fix pass. */
export function liveChecks(run: Run): TestCase[] {
  const asking = [...run.findings.values()].filter(({ liveCheck }) => liveCheck);
  if (asking.length === 0) return [];
  const fixes = workWhere(run, ({ kind, phase }) => kind === "fix" && phase === "done");
  return asking.filter(({ id }) => fixes.some(({ findings }) => findings.includes(id))).map(asCase);
}

/** What the tester must run: the test plan, and the live checks that people asked for. */
export function casesOf(run: Run): TestCase[] {
  const planned = [...run.inputs.cases, ...(run.lockstep.layout?.cases ?? [])];
  return [...(run.settings.review ? planned : []), ...liveChecks(run)];
}

/** A saved file goes with the case that it is named after, or whose evidence names it. */
export function isEvidenceFor({ id, evidence }: CaseResult, path: string): boolean {
  const isNamedAfter = path.startsWith(id) && /^[-_./]/.test(path.slice(id.length));
  return isNamedAfter || evidence.includes(path.split("/").at(-1) ?? path);
}
