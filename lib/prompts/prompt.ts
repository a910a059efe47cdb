import Mustache from "mustache";
import type { Role } from "@/lib/config/settings";
import { outcomeText } from "@/lib/proof/wording";
import { type FollowedFinding, placeText, repliesTo } from "@/lib/review/place";
import { mayAsk, needsResultBlock } from "@/lib/run/attempts/ending";
import { headline } from "@/lib/run/attempts/failure";
import { addresseeName, hasArrived, messagesToBuilders } from "@/lib/run/attempts/messages";
import { isReadOnly, ROLE_TRAITS } from "@/lib/run/attempts/roles";
import { takenItemOf } from "@/lib/run/delivery/referral";
import { gateCommandsOf } from "@/lib/run/policy";
import {
  attemptsOf,
  currentRound,
  dependenciesOf,
  joinedTo,
  nameOf,
  userTasks,
  workOf,
} from "@/lib/run/queries";
import { casesOf } from "@/lib/run/review/cases";
import { setupOf } from "@/lib/run/review/checks";
import type { Attempt, Finding, FindingSource, Run, Work } from "@/lib/run/state";
import { listed } from "@/lib/words";
import { decisionsView, rejectedMessage, tasksBeside } from "./briefing";
import { fenced } from "./fenced";
import fixer from "./fixer.md";
import { jointView } from "./joint";
import { type Finalist, judgesView } from "./judge";
import judge from "./judge.md";
import commitStyle from "./parts/commit-style.md";
import decisions from "./parts/decisions.md";
import editFields from "./parts/edit-fields.md";
import feature from "./parts/feature.md";
import finding from "./parts/finding.md";
import findingFields from "./parts/finding-fields.md";
import history from "./parts/history.md";
import instructions from "./parts/instructions.md";
import jointTask from "./parts/joint-task.md";
import jointWhole from "./parts/joint-whole.md";
import project from "./parts/project.md";
import result from "./parts/result.md";
import verdicts from "./parts/verdicts.md";
import worktree from "./parts/worktree.md";
import { plannersView } from "./planner";
import planner from "./planner.md";
import { projectView } from "./project";
import resolver from "./resolver.md";
import reviewer from "./reviewer.md";
import rewording from "./rewording.md";
import tester from "./tester.md";
import worker from "./worker.md";

const TEMPLATES: Record<Role, string> = {
  worker,
  resolver,
  reviewer,
  tester,
  fixer,
  planner,
  judge,
};
const PARTS = {
  "commit-style": commitStyle,
  decisions,
  "edit-fields": editFields,
  feature,
  finding,
  "finding-fields": findingFields,
  history,
  instructions,
  "joint-task": jointTask,
  "joint-whole": jointWhole,
  project,
  result,
  verdicts,
  worktree,
};

/** A longer diff or spec is read from its file. */
export const MOST_INLINE_CHARACTERS = 100_000;
const MOST_LISTED = 300;

const SOURCE_NAMES: Record<FindingSource, string> = {
  gate: "the gate",
  proof: "Weft's check of the tests",
  reviewer: "the reviewer",
  tester: "the tester",
  human: "a person",
  forge: "the pull request",
};

/** What a prompt needs that the log does not hold. */
export interface Materials {
  /** A placeholder, when a remote worker has yet to choose it. */
  port: number | string;
  specPath: string | null;
  diffPath: string | null;
  tasksPath: string;
  evidencePath: string;
  /** The result's diff, or null when it is too big for a prompt. */
  diff: string | null;
  files: string[];
  /** For a reviewer after a fix pass: that pass's own diff, likewise. */
  fixDiffPath: string | null;
  fixDiff: string | null;
  conflicts: string[];
  /** Of the repository's latest commits, for an agent that proposes a message. */
  recentSubjects: string[];
  /** Those it must handle, each where its lines are now. */
  findings: FollowedFinding[];
  /** For the fixer: what the last round's agents said beside their findings. */
  reports: { title: string; text: string }[];
  finalists: Finalist[];
}

function capped(items: string[]): string[] {
  const more = items.length - MOST_LISTED;
  return more > 0 ? [...items.slice(0, MOST_LISTED), `and ${more} more`] : items;
}

function reported({ id, task, summary, phase }: Work): Record<string, string> {
  const fallback = phase === "cancelled" ? "skipped" : "finished before this run";
  return { id, title: task.title, summary: summary ?? fallback };
}

function findingView(found: FollowedFinding): Record<string, unknown> {
  const { id, severity, title, detail, note, evidence, quote, suggestion } = found;
  const isOfThePast = found.outdated || found.oldSide;
  return {
    id,
    severity,
    title,
    detail: detail === title ? null : detail,
    note,
    evidence: evidence === detail ? null : evidence,
    from: found.reviewer ? `the ${found.reviewer} reviewer` : SOURCE_NAMES[found.source],
    place: placeText(found),
    pastCommit: isOfThePast ? found.commit : null,
    quote: quote === undefined ? null : fenced(quote, "", "exact"),
    replacement: suggestion ? fenced(suggestion, "suggestion", "exact") : null,
    deletes: suggestion === "",
    liveCheck: found.liveCheck ?? false,
    replies: repliesTo(found),
  };
}

/** Two agents may report one fault in the same words, and the fixer reads it once. */
function withoutTwins(findings: FollowedFinding[]): Record<string, unknown>[] {
  const groups = new Map<string, FollowedFinding[]>();
  for (const found of findings) {
    const { source, id, title, detail, file, line } = found;
    const isAnAgents = source === "reviewer" || source === "tester";
    const key = isAnAgents ? JSON.stringify([title, detail, file, line]) : id;
    groups.set(key, [...(groups.get(key) ?? []), found]);
  }
  return [...groups.values()].flatMap(([first, ...twins]) =>
    first ? { ...findingView(first), twins: twins.map(({ id }) => id).join(", ") } : [],
  );
}

/** The findings that this work must handle and that are still open. */
export function findingsOf(run: Run, work: Work): Finding[] {
  return work.findings
    .flatMap((id) => run.findings.get(id) ?? [])
    .filter(({ state }) => state === "open");
}

/** Changed tests whose old versions showed nothing, so that only reading them can. */
function untriedTests(run: Run): string[] {
  const proof = currentRound(run)?.proof;
  const outcome = proof?.outcomes["old-tests"];
  const changed = proof?.trials["old-tests"]?.files.filter(({ marks }) => marks.length > 0) ?? [];
  if (!outcome || !("why" in outcome) || changed.length === 0) return [];
  const files = listed(
    changed.map(({ file }) => file),
    MOST_LISTED,
  );
  return [
    `${outcomeText("old-tests", outcome)} So nothing shows whether the edits to ${files} hide a change of behaviour.`,
  ];
}

/** What is missing from the result, or doubtful in it. */
function gapsOf(run: Run): string[] {
  const ofTasks = userTasks(run).flatMap((work) => {
    const name = `${nameOf(work)} (${work.task.title})`;
    if (work.phase === "cancelled") {
      return [
        `${name} was not built: ${work.cancelReason} Its absence is known, and is no finding.`,
      ];
    }
    return work.unchanged ? [`${name} changed nothing, as its agent saw no need. Check that.`] : [];
  });
  return [
    ...ofTasks,
    ...untriedTests(run),
    ...run.notices
      .filter(({ work }) => work !== null && !run.work.get(work)?.candidate)
      .map(({ text }) => text),
  ];
}

function setbackOf({ setback }: Work): string | null {
  if (!setback || setback.reason === "conflict") return null;
  const tail = "tail" in setback && setback.tail.trim() ? `\n\n${fenced(setback.tail)}` : "";
  return headline(setback) + tail;
}

/** A reviewer of the user's own has its instructions, and no guide but its own. */
function checkView(run: Run, work: Work): Record<string, unknown> {
  const own = setupOf(run, work);
  const usual =
    work.kind === "test"
      ? { name: "TESTING.md", text: run.inputs.testingGuide }
      : { name: "REVIEW.md", text: run.inputs.reviewGuide };
  const guide = own ? ("guide" in own ? own.guide : null) : usual;
  return {
    instructions: own?.instructions.trim(),
    specialist: work.reviewer !== undefined && Boolean(own?.instructions.trim() || guide),
    ownFiles: own?.files?.map((glob) => `\`${glob}\``).join(", "),
    guide: guide?.text,
    guideName: guide?.name,
  };
}

function wholeView(run: Run, attempt: Attempt, materials: Materials): Record<string, unknown> {
  const { spec } = run.inputs;
  const minors = [...run.findings.values()].filter(({ severity }) => severity === "minor");
  return {
    spec: spec && spec.text.length <= MOST_INLINE_CHARACTERS ? fenced(spec.text, "markdown") : null,
    ...checkView(run, workOf(run, attempt.work)),
    tasks: userTasks(run).slice(0, MOST_LISTED).map(reported),
    told: messagesToBuilders(run, attempt).map((message) => ({
      to: addresseeName(run, message.to),
      text: fenced(message.text),
      missed: !hasArrived(run, message),
    })),
    gaps: capped(gapsOf(run)),
    cases: casesOf(run),
    findings:
      attempt.role === "fixer"
        ? withoutTwins(materials.findings)
        : materials.findings.map(findingView),
    hasFixes: materials.findings.some(({ unjudged }) => !unjudged),
    hasProof: materials.findings.some(({ source }) => source === "proof"),
    hasThreads: materials.findings.some(({ id }) => takenItemOf(run, id)?.about.kind === "thread"),
    minors: capped(minors.map(({ title }) => title)),
    diff: materials.diff === null ? null : fenced(materials.diff || "No file changed.", "diff"),
    fixDiff: materials.fixDiff && fenced(materials.fixDiff, "diff"),
    diffBase: run.diffBase,
    files: capped(materials.files),
    reports: materials.reports.map(({ title, text }) => ({ title, text: fenced(text) })),
  };
}

function joinedBrief({ id, task }: Work): string {
  return `### Task ${id} was joined to this one, and they must pass the gate together\n\n${task.content}`;
}

function taskView(run: Run, work: Work, { conflicts }: Materials): Record<string, unknown> {
  const { id, title, content, readOnly, files = [], sharedFiles = [] } = work.task;
  const isRival = (other: Work): boolean =>
    other.commit !== null && conflicts.some((path) => other.saved?.files.includes(path));
  return {
    id,
    title,
    content: [content, ...joinedTo(run, work).map(joinedBrief)].join("\n\n"),
    readOnly,
    summary: work.summary,
    claims: [...files, ...sharedFiles].map((glob) => `\`${glob}\``).join(", "),
    dependencies: dependenciesOf(run, work).map(reported),
    rivals: conflicts.length > 0 ? userTasks(run).filter(isRival).map(reported) : [],
    incoming: attemptsOf(run, work)
      .flatMap(({ start }) => (start.kind === "merge" ? start.edits.head : []))
      .at(-1),
    isMerge: work.kind === "merge",
    target: work.pushed?.branch ?? run.target,
  };
}

function rewordingView(run: Run, attempt: Attempt): Record<string, unknown> {
  const work = workOf(run, attempt.work);
  const before = attemptsOf(run, work).at(-2);
  const isSquash = work.squashOnto !== undefined;
  return {
    title: work.task.title,
    content: isSquash ? null : work.task.content,
    isSquash,
    message: fenced(rejectedMessage(run, attempt)?.message ?? ""),
    lastProblem:
      before?.rewords && before.outcome?.kind === "failed" && headline(before.outcome.failure),
  };
}

export function promptFor(run: Run, attempt: Attempt, materials: Materials): string {
  const work = workOf(run, attempt.work);
  const isOfOneTask = ROLE_TRAITS[attempt.role].sees === "task";
  const view = {
    ...materials,
    ...(isOfOneTask ? taskView(run, work, materials) : wholeView(run, attempt, materials)),
    ...decisionsView(run),
    ...jointView(run, work),
    ...projectView(run),
    beside: tasksBeside(run, attempt).map(({ task }) => task),
    earlierSummary: attempt.role === "resolver" ? null : work.summary,
    gate: isReadOnly(work, attempt.role) ? [] : gateCommandsOf(run, work),
    setback: setbackOf(work),
    carriesEdits:
      attempt.start.kind !== "fresh" &&
      (attempt.start.kind === "continue" || attempt.role === "worker") &&
      attempt.start.edits.files.length > 0,
    notices: run.notices.filter((notice) => notice.work === work.id).map(({ text }) => text),
    answers: work.answers,
    proposal: work.proposal && fenced(work.proposal.text),
    ...(attempt.rewords && rewordingView(run, attempt)),
    mayAsk: mayAsk(run, attempt),
    wantsBlock: needsResultBlock(run, attempt),
    request: run.planning && run.origin.request && fenced(run.origin.request.text),
    ...(attempt.role === "planner" && plannersView(run, work)),
    ...(attempt.role === "judge" && judgesView(run, attempt, materials.finalists)),
  };
  const template = attempt.rewords ? rewording : TEMPLATES[attempt.role];
  return Mustache.render(template, view, PARTS, { escape: String });
}
