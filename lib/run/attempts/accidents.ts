// What an attempt comes to when its agent never finished. Only the agent's own faults spend one.
import type { AgentEnd } from "@/lib/agents/report";
import type { RunEvent } from "@/lib/run/events";
import { attemptsOf, isSettled, workOf } from "@/lib/run/queries";
import type { Attempt, Interruption, Outcome, ProviderPause, Run } from "@/lib/run/state";
import { firstLine } from "@/lib/words";
import { activePause, builtInOf, preferredAgent, runsCommand } from "./agent-choice";
import type { Failure } from "./failure";
import { hasUnconfirmedMessage } from "./messages";

export interface Judgement {
  outcome: Outcome;
  events: RunEvent[];
}

type End<Kind> = Extract<AgentEnd, { kind: Kind }>;

const MINUTE = 60_000;
/** How long to leave a provider alone when it names no time. */
const UNSTATED_LIMIT_WAIT = 15 * MINUTE;
/** Someone may have added credit by then. */
const CREDIT_WAIT = 60 * MINUTE;
const FIRST_BACKOFF = 15_000;
const LONGEST_BACKOFF = 16 * MINUTE;
/** Half an hour of an overloaded service, and twelve hours without a connection. */
const MOST_BACKOFFS = { overloaded: 7, unreachable: 50 };
const LONGEST_OUTAGE = 30 * MINUTE;
/** The next job that loses its worker is taken to be the cause. */
export const MOST_LOST_WORKERS = 2;
const RETRIED_SOON: (Interruption | null)[] = ["overloaded", "unreachable", "outage", "lost"];

export function failed(failure: Failure): Judgement {
  return { outcome: { kind: "failed", failure }, events: [] };
}

function interrupted(cause: Interruption, why: string, ...events: RunEvent[]): Judgement {
  return { outcome: { kind: "interrupted", cause, why }, events };
}

/** For an attempt whose agent may have done more than Weft heard of. */
export function cutShort(run: Run, attempt: Attempt, cause: Interruption, why: string): Judgement {
  if (!hasUnconfirmedMessage(run, attempt)) return interrupted(cause, why);
  return { outcome: { kind: "interrupted", cause, why, isInDoubt: true }, events: [] };
}

function paused({ provider }: Attempt, pause: ProviderPause, ...more: RunEvent[]): Judgement {
  const pausing: RunEvent[] = provider ? [{ type: "provider-paused", provider, pause }] : [];
  return interrupted(pause.reason, pause.message, ...pausing, ...more);
}

/**
 * How often this cause is among the accidents that lead up to the attempt. One of another kind does
 * not end the row, or two that took turns would be retried for ever.
 */
function inARow(run: Run, attempt: Attempt, cause: Interruption): number {
  const causes = attemptsOf(run, workOf(run, attempt.work))
    .flatMap(({ outcome }) => outcome ?? [])
    .map((outcome) => (outcome.kind === "interrupted" ? outcome.cause : null));
  const start = causes.findLastIndex((each) => !RETRIED_SOON.includes(each)) + 1;
  return causes.slice(start).filter((each) => each === cause).length;
}

function backoff(earlier: number): number {
  return Math.min(FIRST_BACKOFF * 2 ** earlier, LONGEST_BACKOFF);
}

function isUnexplained({ outcome }: Attempt): boolean {
  if (outcome?.kind === "interrupted") return outcome.cause === "outage";
  return (
    outcome?.kind === "failed" && outcome.failure.reason === "crashed" && !!outcome.failure.isNew
  );
}

/** The unexplained failures that lead up to now, with no built-in agent finishing in between. */
function latestStreak(run: Run, now: number): Attempt[] {
  const ended = [...run.attempts.values()]
    .filter((each) => each.outcome && builtInOf(run.settings, each.provider))
    .sort((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0));
  const streak: Attempt[] = [];
  for (const each of ended.reverse()) {
    const gap = (streak[0]?.endedAt ?? now) - (each.endedAt ?? 0);
    if (gap > LONGEST_OUTAGE) break;
    if (isUnexplained(each)) streak.unshift(each);
    else if (each.outcome?.kind !== "interrupted") break;
  }
  return streak;
}

/** The earlier victims, if this failure has now struck every built-in agent that was at work. */
function victimsOfOutage(run: Run, attempt: Attempt, now: number): Attempt[] | null {
  const streak = latestStreak(run, now);
  const began = streak[0]?.endedAt ?? now;
  const struck = new Set([...streak, attempt].map(({ work }) => work));
  const isSpared = (other: Attempt): boolean =>
    !other.outcome &&
    other.startedAt <= began &&
    !struck.has(other.work) &&
    builtInOf(run.settings, other.provider) !== undefined;
  const isOutage =
    struck.size > 1 && now - began < LONGEST_OUTAGE && ![...run.attempts.values()].some(isSpared);
  return isOutage ? streak : null;
}

function onCrash(
  run: Run,
  attempt: Attempt,
  { message, isNew, tail }: End<"crashed"> & { tail: string },
  now: number,
): Judgement {
  const victims = isNew && victimsOfOutage(run, attempt, now);
  if (!victims) return failed({ reason: "crashed", message, tail, isNew });
  // Nobody could know it of the first to fail, which are given their attempts back.
  const refunds = victims
    .filter((each) => each.outcome?.kind === "failed" && !each.refunded)
    .filter((each) => !isSettled(workOf(run, each.work)))
    .map(({ id }): RunEvent => ({ type: "attempt-refunded", attempt: id }));
  const until = now + backoff(inARow(run, attempt, "outage"));
  return paused(attempt, { reason: "outage", until, message }, ...refunds);
}

/**
 * Some agents wait silently at a limit. Only earlier entries of the chain give way, so a chain that
 * is silent throughout ends in a failure and not in a loop.
 */
function onSilence(
  run: Run,
  attempt: Attempt,
  { seconds, spoke, tail }: End<"idle"> & { tail: string },
  now: number,
): Judgement {
  const { fallback } = run.settings;
  const hasNext = fallback.length > 0 && fallback.at(-1) !== attempt.provider;
  if (spoke || !hasNext || attempt.provider === null) {
    return failed({ reason: "idle", seconds, tail });
  }
  const message = `${attempt.provider} said nothing for ${seconds} s, as it may at a usage limit.`;
  const until = now + UNSTATED_LIMIT_WAIT + seconds * 1000 * fallback.length;
  return paused(attempt, { reason: "silent", until, message });
}

function onLogin(run: Run, attempt: Attempt, end: End<"login">, now: number): Judgement {
  const message = `${attempt.provider} cannot work: ${firstLine(end.message, 300)}`;
  const { provider: preferred } = preferredAgent(run, workOf(run, attempt.work));
  const canPay = (other: string | null): boolean =>
    other !== null &&
    other !== attempt.provider &&
    activePause(run, other, now)?.reason !== "no-credit";
  if (!end.isCredit || ![preferred, ...run.settings.fallback].some(canPay)) {
    const hold = { kind: "login", message, hint: end.fix } as const;
    return interrupted("login", message, { type: "hold-placed", hold });
  }
  const text = `${message} Another provider takes its place. ${end.fix}`;
  const isNews = !run.notices.some((notice) => notice.text === text);
  const notices: RunEvent[] = isNews ? [{ type: "noticed", text, work: null }] : [];
  return paused(attempt, { reason: "no-credit", until: now + CREDIT_WAIT, message }, ...notices);
}

export function judgeLostWorker(run: Run, attempt: Attempt, why: string): Judgement {
  const earlier = inARow(run, attempt, "lost");
  if (earlier < MOST_LOST_WORKERS) return cutShort(run, attempt, "lost", why);
  return failed({ reason: "lost", times: earlier + 1 });
}

/** No provider stands behind a task's own command, so its failure is nobody's accident. */
function onCommand(end: End<"crashed" | "timed-out" | "idle">, tail: string): Judgement {
  const facts = { tail, byCommand: true } as const;
  if (end.kind === "crashed") return failed({ reason: end.kind, message: end.message, ...facts });
  return failed({ reason: end.kind, seconds: end.seconds, ...facts });
}

export function judgeUnfinished(
  run: Run,
  attempt: Attempt,
  { end, tail }: { end: Exclude<AgentEnd, { kind: "finished" }>; tail: string },
  now: number,
): Judgement {
  const isOwnFault = end.kind === "crashed" || end.kind === "timed-out" || end.kind === "idle";
  if (isOwnFault && runsCommand(workOf(run, attempt.work), attempt.role)) {
    return onCommand(end, tail);
  }
  switch (end.kind) {
    case "stopped":
      return interrupted("stopped", "Stopped.");
    case "crashed":
      return onCrash(run, attempt, { ...end, tail }, now);
    case "timed-out":
      return failed({ reason: "timed-out", seconds: end.seconds, tail });
    case "looping":
      return failed({ reason: "looping", calls: end.calls });
    case "idle":
      return onSilence(run, attempt, { ...end, tail }, now);
    case "usage-limit": {
      const until = end.resetsAt && end.resetsAt > now ? end.resetsAt : now + UNSTATED_LIMIT_WAIT;
      return paused(attempt, { reason: "usage-limit", until, message: end.message });
    }
    case "overloaded": {
      const { message } = end;
      const reason = end.isCutOff ? "unreachable" : "overloaded";
      const earlier = inARow(run, attempt, reason);
      if (earlier >= MOST_BACKOFFS[reason]) return failed({ reason: "crashed", message, tail });
      return paused(attempt, { reason, until: now + backoff(earlier), message });
    }
    case "login":
      return onLogin(run, attempt, end, now);
  }
}
