import { isUnchanged } from "@/lib/forge/outcome";
import { isTrial } from "@/lib/proof/types";
import { outcomeText, TRIAL_TITLES } from "@/lib/proof/wording";
import { headline } from "@/lib/run/attempts/failure";
import { addresseeName } from "@/lib/run/attempts/messages";
import { isReview } from "@/lib/run/attempts/roles";
import { candidateBehind } from "@/lib/run/candidates/queries";
import type { Recorded } from "@/lib/run/events";
import { attemptOf, isStandIn, nameOf, workOf } from "@/lib/run/queries";
import { isJustified } from "@/lib/run/review/outcome";
import type { Attempt, Gate, GateResult, Outcome, Run } from "@/lib/run/state";
import { counted, duration, firstLine, listed, shortSha } from "@/lib/words";
import { setupText } from "./setup";
import { sightingText } from "./workers";

const MOST = 200;
const SHORTEST_TOLD_SETUP_MS = 500;

function ownerName(run: Run, attempt: Attempt): string {
  return nameOf(candidateBehind(run, attempt) ?? workOf(run, attempt.work));
}

function attemptStart(run: Run, attempt: Attempt): string {
  const { role, provider, model, holder, number, rewords } = attempt;
  const agent = holder ?? [provider ?? "command", model].filter(Boolean).join(", ");
  const tries = number > 1 ? `, try ${number}` : "";
  const again = rewords ? ", for a new commit message" : tries;
  return `${ownerName(run, attempt)}: ${role} ${run.fleet && !holder ? "queued" : "started"} (${agent}${again})`;
}

function attemptEnd(run: Run, attempt: Attempt, outcome: Outcome): string {
  const name = ownerName(run, attempt);
  switch (outcome.kind) {
    case "done":
      return `${name}: ${attempt.role} finished. ${firstLine(outcome.summary, MOST)}`.trim();
    case "needs-help":
      return `${name} asks: ${firstLine(outcome.question, MOST)}`;
    case "failed":
      return `${name}${attempt.role === "judge" ? ", judge" : ""}: ${firstLine(headline(outcome.failure), MOST)}`;
    case "interrupted":
      return `${name}: interrupted. ${firstLine(outcome.why, MOST)}`;
  }
}

function gateName(run: Run, gate: Gate): string {
  if (gate.work !== null) return `${nameOf(workOf(run, gate.work))}: gate`;
  if (isTrial(gate.purpose)) return TRIAL_TITLES[gate.purpose];
  if (gate.purpose === "branch") return `Gate on the commits added to ${run.branch}`;
  return gate.purpose === "base" ? "Gate on the base" : "Gate on the whole";
}

function gateEnd(run: Run, gate: Gate, result: GateResult): string | null {
  if (result.kind === "dropped" || gate.commands.length === 0 || isTrial(gate.purpose)) return null;
  if (result.kind === "failed") {
    // A car's failure is told when it counts, which is when it leaves the train.
    if (gate.purpose === "car" || result.beside) return null;
    return `${gateName(run, gate)} failed: \`${result.command}\` ${result.cause}`;
  }
  const flaky = result.flaky ? " on a rerun (flaky)" : "";
  const warnings =
    result.warnings.length > 0 ? `; advisory failed: ${listed(result.warnings)}` : "";
  return `${gateName(run, gate)} passed${flaky}${warnings}`;
}

function verdictWord(run: Run, id: string, fixed: boolean): string {
  const finding = run.findings.get(id);
  if (!fixed) return finding?.source === "proof" ? "not justified" : "still open";
  if (finding && isUnchanged(run, finding)) return "settled with no change";
  return finding && isJustified(finding) ? "justified" : "fixed";
}

/** One line for an event that a person cares about. `run` has that event folded in, or more. */
export function narrate(run: Run, event: Recorded): string | null {
  const name = (id: string): string => nameOf(workOf(run, id));
  // It is about a task of a plan that another has replaced since.
  if ("work" in event && typeof event.work === "string" && !run.work.has(event.work)) return null;
  switch (event.type) {
    case "plan-requested":
      return event.objection === null ? null : "Another plan was asked for";
    case "plan-proposed":
      return `The plan has ${counted(event.tasks.length, "task")}`;
    case "plan-accepted":
      return event.by ? "The plan was approved" : null;
    case "spec-edited":
      return "The spec was edited";
    case "pull-request-opened":
      return `Opened ${event.link.url}`;
    case "tasks-added":
      if (event.tasks.length === 0) return null;
      return `${counted(event.tasks.filter(({ done }) => !done).length, "task")} to build`;
    case "attempt-started":
      return attemptStart(run, attemptOf(run, event.attempt));
    case "attempt-ended":
      return attemptEnd(run, attemptOf(run, event.attempt), event.outcome);
    case "attempt-refunded":
      return `${name(attemptOf(run, event.attempt).work)} gets an attempt back: every agent failed at once`;
    case "job-taken": {
      const gate = run.gates.get(event.job);
      if (gate) return `${gateName(run, gate)} runs on ${event.worker}`;
      const { work, role } = attemptOf(run, event.job);
      return `${name(work)}: ${role} started on ${event.worker}`;
    }
    case "job-set-up": {
      const { how, ms } = event.setup;
      if (how !== "installed" && ms < SHORTEST_TOLD_SETUP_MS) return null;
      const gate = run.gates.get(event.job);
      const whose = gate ? gateName(run, gate) : name(attemptOf(run, event.job).work);
      return `${whose}${gate?.work ? "," : ":"} ${setupText(event.setup)} in ${duration(ms)}`;
    }
    case "gate-started": {
      const gate = event.alone && run.gates.get(event.gate);
      return gate ? `${gateName(run, gate)} failed beside other gates, and is tried alone` : null;
    }
    case "workers-seen":
      return sightingText(event.seen);
    case "gate-ended": {
      const gate = run.gates.get(event.gate);
      return gate ? gateEnd(run, gate, event.result) : null;
    }
    case "car-ejected":
      return `${name(event.work)}: ${firstLine(headline(event.failure), MOST)}`;
    case "message-rejected":
      return `${name(event.work)}: ${firstLine(headline(event.failure), MOST)}`;
    case "squash-planned":
      return "The result is made one commit";
    case "landed":
      return `${name(event.work)} landed as ${shortSha(event.commit)}`;
    case "work-settled":
      return `${name(event.work)} is done, with nothing to land`;
    case "contest-opened":
      return `${name(event.work)} is built ${event.candidates.length} times side by side`;
    case "candidate-chosen": {
      const { winner, by, why } = event.choice;
      return `${name(winner)} is ${by === "judge" ? "the judge's choice" : "taken"}. ${firstLine(why, MOST)}`;
    }
    case "work-failed":
      if (isStandIn(workOf(run, event.work))) return null;
      return `${name(event.work)} failed: its attempts are spent`;
    case "work-cancelled":
      return isReview(workOf(run, event.work)) ? null : `${name(event.work)}: ${event.reason}`;
    case "work-blocked":
      return `${name(event.work)} waits for an answer: ${firstLine(event.question, MOST)}`;
    case "role-session-started":
      return `A session with roles began: ${firstLine(event.goal, MOST)}`;
    case "role-session-resumed":
      return "The session with roles was resumed";
    case "role-session-ended":
      return "The session with roles ended";
    case "work-reopened":
      return `${name(event.work)} is tried again`;
    case "work-outdated":
      return `${name(event.work)} was edited, and its next attempt goes on from its edits with the new text`;
    case "follow-up-taken":
      return `Follow-up ${event.number} is now task ${event.task}`;
    case "task-renamed":
      return `The earlier task ${event.work} is now called ${event.to}`;
    case "answered":
      return `${name(event.work)} got its answer`;
    case "message-sent":
      return `Message ${event.message} to ${addresseeName(run, event.to)}: ${firstLine(event.text, MOST)}`;
    case "message-delivered": {
      const { work, role } = attemptOf(run, event.attempt);
      return `${name(work)}: message ${event.message} reached the ${role}`;
    }
    case "target-moved":
      return `${run.target} has moved, and is merged in`;
    case "finding-raised": {
      const { id, severity, source, reviewer, title } = event.finding;
      if (event.held) return `Comment ${id}: ${firstLine(title, MOST)}`;
      return `Finding ${id} (${severity}, ${reviewer ?? source}): ${firstLine(title, MOST)}`;
    }
    case "trial-ended":
      return outcomeText(event.trial, event.outcome);
    case "cases-reported":
      return event.couldNotRun ? "The tester could not run the product" : null;
    case "finding-judged":
      return `Finding ${event.finding} is ${verdictWord(run, event.finding, event.fixed)}`;
    case "finding-resolved":
      return `Finding ${event.finding} was resolved`;
    case "finding-reopened":
      return `Finding ${event.finding} was reopened`;
    case "changes-requested":
      return `Changes were requested: ${listed(event.findings)}`;
    case "run-dropped":
      return `The run was dropped; ${run.branch} is kept`;
    case "approved":
      return `${shortSha(event.commit)} was approved`;
    case "ceilings-seen": {
      // One that only slows the run down would be told at every start.
      const ceiling = Object.values(event.ceilings).find((each) => each?.most === 0);
      return ceiling ? `Waiting for ${ceiling.why}` : null;
    }
    case "provider-paused":
      if (event.pause.until === 0) return `${event.provider} works again`;
      return `${event.provider} is paused until ${new Date(event.pause.until).toLocaleString()}`;
    case "hold-placed":
      return `${event.hold.message} ${event.hold.hint}`;
    case "inputs-changed":
      return event.changes.join(" ") || null;
    case "noticed":
      return event.text;
    case "run-resumed":
      return "Resumed";
    case "stop-requested":
      return "Stopping, and saving the agents' edits";
    case "applied":
      return event.mode === "none" ? null : `${shortSha(event.commit)} applied to ${run.target}`;
    default:
      return null;
  }
}
