import { BUILT_IN_AGENTS } from "@/lib/agents/catalog";
import type { AgentReport } from "@/lib/agents/report";
import { isVerdictStale, verdictOf } from "@/lib/run/candidates/choice";
import { outsideClaims } from "@/lib/run/graph/file-claims";
import { outsideRepositories } from "@/lib/run/lockstep/places";
import { toldEvents } from "@/lib/run/notes/notes";
import { judgePlan } from "@/lib/run/planning/proposal";
import { nameOf, subtasksOf, userTaskOf, workOf } from "@/lib/run/queries";
import { noteEvents, reportEvents, reportProblem } from "@/lib/run/review/reports";
import type { Attempt, Edits, Outcome, Run, Work } from "@/lib/run/state";
import { proposalEvents } from "@/lib/run/train/proposal";
import { firstLine, listed } from "@/lib/words";
import { cutShort, failed, type Judgement, judgeLostWorker, judgeUnfinished } from "./accidents";
import { runsCommand } from "./agent-choice";
import type { Failure } from "./failure";
import { hasUnheardMessage } from "./messages";
import { checkPlannersResult, type Reading, readResultBlock } from "./result-block";
import { isReadOnly, isReview, onlyReports } from "./roles";

/** What git found in an attempt's worktree. */
export interface Snapshot {
  edits: Edits;
  /** Files with conflict markers. */
  markers: string[];
  /** Where the edits add a key or token, as "src/a.js:3 (github)". */
  secrets?: string[];
  /** Submodules that were edited, and repositories made inside the worktree. */
  nested: string[];
  /** Files in which a resolver lost lines that one side had added. */
  dropped: string[];
  /** The message of what was committed in the worktree, if anything was. */
  committed?: string;
  /** What was kept apart from the edits, in words that follow the task's name. */
  remarks?: string[];
  /** How the agent took git elsewhere, as in "switched to the branch x"; null if it did not. */
  strayed: string | null;
  /** Why the edits are not all that the worktree holds, or are no result. */
  fault?: string;
}

export type Ending =
  | { kind: "agent"; report: AgentReport }
  /** Handed in by whoever claimed the attempt, or by Weft when no agent was needed. */
  | { kind: "reported"; reading: Reading }
  | { kind: "failed"; failure: Failure }
  /** `isLost` says that its remote worker vanished. */
  | { kind: "interrupted"; why: string; isLost?: true };

/** False for a program that is judged by its exit code and its diff. A report always needs one. */
export function needsResultBlock(run: Run, attempt: Attempt): boolean {
  const work = workOf(run, attempt.work);
  if (onlyReports(work)) return true;
  if (attempt.by !== "agent" || runsCommand(work, attempt.role)) return false;
  const provider =
    Object.entries(run.settings.providers).find(([name]) => name === attempt.provider)?.[1] ??
    BUILT_IN_AGENTS.find(({ name }) => name === attempt.provider);
  return provider?.resultBlock ?? true;
}

/** A planner's question comes before any work is paid for, so no setting takes it away. */
export function mayAsk(run: Run, attempt: Attempt): boolean {
  return run.settings.questions || attempt.by !== "agent" || attempt.role === "planner";
}

function readFinalText(run: Run, attempt: Attempt, text: string): Reading {
  const reading = readResultBlock(
    text,
    attempt.role === "planner" ? checkPlannersResult : undefined,
  );
  if ("block" in reading || needsResultBlock(run, attempt)) return reading;
  const summary = firstLine(text.trim().split("\n").at(-1) ?? "");
  return { block: { status: "done", summary, message: "", unknownKeys: [] } };
}

export function faultInEdits(run: Run, work: Work, snapshot: Snapshot): Failure | null {
  if (snapshot.fault) return { reason: "fault", message: snapshot.fault };
  if (snapshot.strayed) return { reason: "strayed", how: snapshot.strayed };
  if (snapshot.nested.length > 0) return { reason: "nested-repository", paths: snapshot.nested };
  if (snapshot.markers.length > 0) return { reason: "conflict-markers", paths: snapshot.markers };
  // What a merge of the target brings in, the user has committed already.
  const { secrets = [] } = snapshot;
  if (secrets.length > 0 && work.kind !== "merge") return { reason: "secret", paths: secrets };
  const strays = outsideRepositories(run, snapshot.edits.files);
  if (strays.length > 0) return { reason: "outside-repositories", paths: strays };
  const paths = outsideClaims(run, work, snapshot.edits.files);
  return paths.length > 0 ? { reason: "outside-claims", paths } : null;
}

type Said = { reading: Reading } & Pick<AgentReport, "tail" | "commands">;

function judgeResult(
  run: Run,
  attempt: Attempt,
  { reading, tail, commands }: Said,
  snapshot: Snapshot | null,
): Judgement {
  if ("problem" in reading) return failed({ reason: "bad-result", problem: reading.problem, tail });
  const { block } = reading;
  const said = block.message || block.summary;
  if (block.status === "error") return failed({ reason: "agent-error", message: said });
  if (block.status === "needs_help") {
    if (!mayAsk(run, attempt)) {
      const message = `Questions are turned off in this run, and it asked: ${said}`;
      return failed({ reason: "agent-error", message });
    }
    return {
      outcome: { kind: "needs-help", question: said || "(It gave no question.)" },
      events: [],
    };
  }

  const work = workOf(run, attempt.work);
  const isEmpty = (snapshot?.edits.files.length ?? 0) === 0;
  const unchanged = isEmpty && block.unchanged === true;
  const outcome: Outcome = { kind: "done", summary: block.summary, unchanged };
  if (work.kind === "plan") {
    const judged = judgePlan(run, block.plan ?? {});
    return "reason" in judged ? failed(judged) : { outcome, events: judged };
  }
  if (work.kind === "judge") {
    if (isVerdictStale(run, work))
      return cutShort(run, attempt, "stopped", "The candidates have changed.");
    const verdict = verdictOf(run, work, block);
    if ("problem" in verdict) return failed({ reason: "bad-result", ...verdict, tail });
    return { outcome, events: [verdict] };
  }
  if (isReview(work)) {
    const problem = reportProblem(run, work, block);
    if (problem) return failed({ reason: "bad-result", problem, tail });
    return { outcome, events: reportEvents(run, work, block, commands) };
  }
  if (isReadOnly(work, attempt.role)) return { outcome, events: [] };

  if (!snapshot) {
    const message = "its worktree was deleted before its edits could be saved.";
    return failed({ reason: "crashed", message, tail });
  }
  const fault = faultInEdits(run, work, snapshot);
  if (fault) return failed(fault);
  const mustChange =
    userTaskOf(work) !== null &&
    !runsCommand(work, attempt.role) &&
    subtasksOf(run, work).length === 0;
  if (isEmpty && mustChange && !unchanged) return failed({ reason: "no-change" });

  const events = noteEvents(work, block);
  if (snapshot.dropped.length > 0) {
    const text = `${nameOf(work)}: the resolver dropped or rewrote lines that one side had added in ${listed(snapshot.dropped)}.`;
    events.push({ type: "noticed", text, work: work.id });
  }
  return { outcome, events };
}

function judgeRewording(
  run: Run,
  attempt: Attempt,
  { reading, tail }: { reading: Reading; tail: string },
  snapshot: Snapshot | null,
): Judgement {
  if ("problem" in reading) return failed({ reason: "bad-result", problem: reading.problem, tail });
  const said = reading.block.commitMessage;
  const events = proposalEvents(run, attempt, { said, committed: snapshot?.committed });
  if (events.length === 0) {
    return failed({ reason: "bad-result", problem: 'it has no new "commitMessage".', tail });
  }
  const summary = `Proposed the message: ${firstLine(said ?? snapshot?.committed ?? "")}`;
  return { outcome: { kind: "done", summary, unchanged: false }, events };
}

/** What an agent says of its edits counts even if they are sent back, unless there are none. */
function judgeSaid(run: Run, attempt: Attempt, said: Said, snapshot: Snapshot | null): Judgement {
  if (attempt.rewords) return judgeRewording(run, attempt, said, snapshot);
  const { outcome, events } = judgeResult(run, attempt, said, snapshot);
  const isIdleTalk = outcome.kind === "failed" && outcome.failure.reason === "no-change";
  const onlyAssesses = attempt.role === "judge" || isReview(workOf(run, attempt.work));
  if ("problem" in said.reading || isIdleTalk || onlyAssesses) {
    return { outcome, events };
  }
  const { block } = said.reading;
  const offered = { said: block.commitMessage, committed: snapshot?.committed };
  const told = [
    ...toldEvents(run, attempt, block, outcome),
    ...proposalEvents(run, attempt, offered),
  ];
  return { outcome, events: [...events, ...told] };
}

/** Decides what an attempt came to. Changed files come from git, never from the agent's word. */
export function judgeEnding(
  run: Run,
  attempt: Attempt,
  { ending, snapshot }: { ending: Ending; snapshot: Snapshot | null },
  now: number,
): Judgement {
  switch (ending.kind) {
    case "failed":
      return failed(ending.failure);
    case "interrupted":
      return ending.isLost
        ? judgeLostWorker(run, attempt, ending.why)
        : cutShort(run, attempt, "stopped", ending.why);
    case "reported":
      return judgeSaid(run, attempt, { reading: ending.reading, tail: "" }, snapshot);
    case "agent": {
      const { end, tail, commands } = ending.report;
      if (end.kind !== "finished") return judgeUnfinished(run, attempt, { end, tail }, now);
      if (hasUnheardMessage(run, attempt)) {
        const why = "A message came as it finished, so it goes on with that.";
        return cutShort(run, attempt, "stopped", why);
      }
      const reading = readFinalText(run, attempt, end.text);
      return judgeSaid(run, attempt, { reading, tail, commands }, snapshot);
    }
  }
}
