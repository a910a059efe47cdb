import type { TaskId } from "@/lib/plan/plan";
import { counted, dollars, firstLine, listed, shortSha } from "@/lib/words";
import { adviceFor } from "./attempts/advice";
import { isBackoff } from "./attempts/agent-choice";
import { headline } from "./attempts/failure";
import { type Blocker, blockerOf } from "./blockers";
import { asShown } from "./candidates/progress";
import { askersOf } from "./candidates/queries";
import { waitsForProject } from "./lockstep/lockstep";
import { awaitsLayout, isJointRound } from "./lockstep/queries";
import { commandFor, isByHand, type Move, moveOf } from "./moves";
import { plannedTasks } from "./planning/queries";
import { isOverBudget, isReviewWanted, spentBudget, spentUsd } from "./policy";
import {
  currentRound,
  isGateRed,
  isHeldOutside,
  isStandIn,
  isUnsent,
  lastAttemptOf,
  nameOf,
  openFindings,
  workUnderWay,
  workWhere,
} from "./queries";
import { blockedMustCases, reviewStage } from "./review/rounds";
import type { Hold, ProviderPause, Round, Run, Work } from "./state";
import { gateState } from "./train/gates";

export type WaitingFor =
  | "plan"
  | "review"
  | "answer"
  | "usage-limit"
  | "budget"
  | "limit"
  | "login"
  | "apply"
  | "branch"
  | "claim"
  | "merge"
  | "worker"
  | "tasks";

/** The kinds of need for which a run is not said to be waiting. */
const NOT_WAITS = ["failure", "interrupted", "pull-request"] as const;

export type NeedKind = WaitingFor | (typeof NOT_WAITS)[number];

export function isWait(kind: NeedKind): kind is WaitingFor {
  return !NOT_WAITS.some((other) => other === kind);
}

/** Something that Weft cannot do by itself. */
export interface Need {
  kind: NeedKind;
  /** The same for as long as it is the same news, so that it is told and dismissed only once. */
  key: string;
  task: TaskId | null;
  message: string;
  /** An agent's question, in Markdown. */
  question: string | null;
  move: Move | null;
  /** The move as a command. */
  next: string | null;
  /** When it passes by itself. */
  until: number | null;
  /** It passes in minutes, or is up to whoever manages the run from outside, so nobody is told. */
  isQuiet: boolean;
}

export function need(
  run: Run,
  kind: NeedKind,
  { key, ...facts }: Pick<Need, "key" | "message" | "move"> & Partial<Need>,
): Need {
  const { move } = facts;
  return {
    kind,
    key: `${kind} ${key}`,
    task: move && "task" in move ? move.task : null,
    question: null,
    next: commandFor(run, move),
    until: null,
    isQuiet: false,
    ...facts,
  };
}

export const RESUME: Move = { to: "resume" };

function blockersOfPending(run: Run, now: number): Blocker[] {
  const pending = workWhere(run, ({ phase }) => phase === "pending");
  return pending.flatMap((work) => blockerOf(run, work, now) ?? []);
}

const PAUSE_CAUSES: Record<ProviderPause["reason"], string> = {
  "usage-limit": "is at its usage limit",
  overloaded: "is overloaded",
  silent: "says nothing, and may be at its usage limit",
  unreachable: "cannot reach its service",
  outage: "fails on every task, so its service may be down",
  "no-credit": "is out of credit",
};

function onProviders(run: Run, now: number): Need[] {
  if (![...run.pauses.values()].some(({ until }) => until > now)) return [];
  const awaited = new Map<string, ProviderPause>();
  for (const blocker of blockersOfPending(run, now)) {
    if (blocker.on === "provider") awaited.set(blocker.provider, blocker.pause);
  }
  return [...awaited]
    .sort(([, a], [, b]) => a.until - b.until)
    .map(([provider, { reason, until }]) => {
      const time = new Date(until).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
      return need(run, "usage-limit", {
        key: String(until),
        message: `${provider} ${PAUSE_CAUSES[reason]}. The run goes on by itself at ${time}.`,
        move: { to: "resume", with: "provider" },
        until,
        isQuiet: isBackoff(reason),
      });
    });
}

const HOLDS: Record<Hold["kind"], WaitingFor> = {
  branch: "branch",
  apply: "apply",
  forge: "apply",
  login: "login",
  signing: "login",
};

function onHolds(run: Run): Need[] {
  return run.holds.map(({ kind, message, hint, until = null }) =>
    need(run, HOLDS[kind], {
      key: `${kind === "login" ? run.attempts.size : run.tip} ${firstLine(message)}`,
      message: `${message} ${hint}`,
      move: until === null ? RESUME : { to: "wait" },
      until,
      isQuiet: until !== null,
    }),
  );
}

function onRedBranch(run: Run): Need[] {
  const gate = run.foreign && gateState(run, run.foreign.gate);
  if (gate?.kind !== "failed") return [];
  const message = `The newest commits on ${run.branch} fail the gate: \`${gate.command}\` ${gate.cause}. Fix or remove them.`;
  return [need(run, "branch", { key: `${run.foreign?.gate}`, message, move: RESUME })];
}

function onBudget(run: Run, now: number): Need[] {
  if (!isOverBudget(run) || !blockersOfPending(run, now).some(({ on }) => on === "budget"))
    return [];
  const { budgetUsd, budgetTokens } = run.settings;
  if (spentBudget(run) === "budgetTokens") {
    const [used, most] = [run.spentTokens, budgetTokens].map((n) => n?.toLocaleString("en"));
    return [
      need(run, "budget", {
        key: `${budgetTokens} tokens ${run.attempts.size}`,
        message: `The run has used ${used} of its ${most} tokens. Raise the budget to go on.`,
        move: { to: "resume", with: "tokens" },
      }),
    ];
  }
  return [
    need(run, "budget", {
      key: `${budgetUsd} ${run.settledCostUsd}`,
      message: `The run has spent ${dollars(spentUsd(run))} of its ${dollars(budgetUsd)} budget. Raise it to go on.`,
      move: { to: "resume", with: "budget" },
    }),
  ];
}

function onSharedLimits(run: Run): Need[] {
  const ceilings = Object.values(run.ceilings).flatMap((ceiling) => ceiling ?? []);
  return ceilings.map(({ why, until = null, batch }) => {
    const news = { key: `${until} ${why}`, message: `The run waits for ${why}.` };
    if (batch) return need(run, "budget", { ...news, move: { to: "raise-batch-budget", batch } });
    const move = { to: until === null ? "wait" : "raise-limit" } as const;
    return need(run, "limit", { ...news, move, until, isQuiet: until === null });
  });
}

function onPlan(run: Run): Need[] {
  if (run.planning?.stage !== "proposed") return [];
  const key = String(run.planning.objections.length);
  const message = `The plan has ${counted(plannedTasks(run).length, "task")}, and waits for your approval.`;
  return [need(run, "plan", { key, message, move: { to: "approve-plan" } })];
}

/** It changes whenever the work has moved on, so that trouble that comes back is news again. */
function keyOf({ id, attempts, current, answers }: Work): string {
  // Only attempts that have ended, so that stopping a task and taking it are one piece of news.
  return `${id} ${attempts.length - (current === null ? 0 : 1)} ${answers.length}`;
}

function onQuestions(run: Run): Need[] {
  return workUnderWay(run)
    .filter((work) => work.phase === "blocked" && !isStandIn(work))
    .map((work) =>
      need(run, "answer", {
        key: keyOf(work),
        message: `${nameOf(work)} asks: ${work.question}`,
        question: work.question,
        move: moveOf(run, work),
      }),
    );
}

/** One answer goes to all of a task's candidates that ask. */
function onCandidatesQuestions(run: Run): Need[] {
  return workUnderWay(run).flatMap((work) => {
    const askers = askersOf(run, work);
    if (askers.length === 0) return [];
    const { question } = asShown(run, work);
    return need(run, "answer", {
      key: askers.map(keyOf).join(" "),
      message: `${nameOf(work)} asks: ${question}`,
      question,
      move: { to: "answer", task: work.id },
    });
  });
}

function onHolders(run: Run): Need[] {
  return workUnderWay(run)
    .filter((work) => isHeldOutside(run, work))
    .map((work) => {
      const held = lastAttemptOf(run, work);
      const wasTakenOver = held?.by === "person" && !isByHand(run, work);
      const how = wasTakenOver
        ? "was taken over, and waits to be handed in"
        : `is claimed by ${held?.holder}`;
      return need(run, "claim", {
        key: keyOf(work),
        message: `${nameOf(work)} ${how}.`,
        move: { to: held?.by === "person" ? "submit" : "take", task: work.id },
        isQuiet: !wasTakenOver,
      });
    });
}

function awaitingWord(run: Run, now: number, word: "start" | "merge"): Need[] {
  const control = word === "start" ? "starts" : "lands";
  const isAwaiting = (work: Work): boolean =>
    work.control[control] === "manual" && blockerOf(run, work, now)?.on === word;
  return workWhere(run, isAwaiting).map((work) => {
    const facts = { key: keyOf(work), move: moveOf(run, work) };
    if (facts.move?.to === "land") {
      const message = `${nameOf(work)} is finished and waits to be merged.`;
      return need(run, "merge", { ...facts, message });
    }
    const wasStopped = facts.move?.to === "take";
    const how = wasStopped
      ? "was stopped for someone to take it over"
      : "is ready for someone to start";
    return need(run, "claim", {
      ...facts,
      message: `${nameOf(work)} ${how}.`,
      isQuiet: !wasStopped,
    });
  });
}

function onFailures(run: Run): Need[] {
  return workUnderWay(run)
    .filter((work) => work.phase === "failed" && !isStandIn(work))
    .map((work) => {
      const cause = work.setback ? ` ${firstLine(headline(work.setback), 300)}` : "";
      return need(run, "failure", {
        key: keyOf(work),
        task: work.id,
        message: `${nameOf(work)} failed.${cause}`,
        move: adviceFor(run, work).move,
      });
    });
}

function whyReview(run: Run, round: Round): string {
  if (round.couldNotRun !== null) {
    return `The tester could not run the product, so the result waits for your review. It says: ${firstLine(round.couldNotRun.replace(/\s+/g, " "), 1000)}`;
  }
  const blocked = blockedMustCases(run, round);
  if (blocked.length > 0) {
    return `The tester could not run required cases (${listed(blocked)}), so the result waits for your review.`;
  }
  const last = run.humanReviews.at(-1);
  if (run.pullRequest && run.applied?.commit === run.tip) {
    return "Nothing was changed for the pull request's feedback. The reasons wait for your review.";
  }
  if (!last) return "The result waits for your review.";
  return last.verdict === "approved"
    ? `The result changed after you approved ${shortSha(last.commit)}, so it waits for your review again.`
    : "The fixer has answered your comments, and the result waits for your review.";
}

function onReview(run: Run): Need[] {
  const round = currentRound(run);
  if (!round || !isReviewWanted(run)) return [];
  const stage = reviewStage(run);
  if (stage.at !== "person" && stage.at !== "exhausted") return [];
  const asking = (kind: NeedKind, message: string, move: Move): Need[] => [
    need(run, kind, { key: `round ${round.number} ${run.tip}`, message, move }),
  ];
  const sendBack: Move = { to: "request-changes" };
  const unsent = openFindings(run).filter(isUnsent).length;
  if (unsent > 0) {
    const message = `The result waits for your review, with ${counted(unsent, "comment")} not sent yet.`;
    return asking("review", message, sendBack);
  }
  // A person may approve over a red gate, but is never led to.
  const decide: Move = isGateRed(run) ? sendBack : { to: "approve", commit: run.tip };
  if (stage.at === "person") return asking("review", whyReview(run, round), decide);
  const passes = counted(run.fixPassesSpent, "fix pass", "fix passes");
  const red = isGateRed(run) ? " The result fails the gate." : "";
  const message = `${counted(stage.findings.length, "finding")} still open after ${passes}.${red}`;
  if (run.settings.humanReview) return asking("review", message, decide);
  // With no fix passes to renew, a resume would change nothing.
  return asking("failure", message, run.settings.fixPasses > 0 ? RESUME : sendBack);
}

function whyInLockstep(run: Run): string | null {
  if (awaitsLayout(run)) return "It waits for the results that pass in each repository.";
  if (!waitsForProject(run)) return null;
  return isJointRound(run)
    ? "The joint round has passed, and waits until every repository has its result."
    : `It has passed, and waits on ${run.branch} until the whole project can be applied.`;
}

function onProject(run: Run): Need[] {
  const [batch, message] = [run.origin.project?.batch, whyInLockstep(run)];
  if (batch === undefined || message === null) return [];
  const move = { to: "see-batch", batch } as const;
  return [need(run, "apply", { key: run.tip, message, move, isQuiet: true })];
}

export type Finder = (run: Run, now: number) => Need[];

/** In order of precedence: a run at rest is said to wait for the first that is found. */
const FINDERS: Finder[] = [
  onSharedLimits,
  onProviders,
  onHolds,
  onRedBranch,
  onBudget,
  onQuestions,
  onCandidatesQuestions,
  onPlan,
  onHolders,
  (run, now) => awaitingWord(run, now, "start"),
  (run, now) => awaitingWord(run, now, "merge"),
  onFailures,
  onReview,
  onProject,
];

/** All that holds some of the run's work back from outside, whatever else is moving. */
export function obstaclesOf(run: Run, now: number): Need[] {
  return FINDERS.flatMap((find) => find(run, now));
}
