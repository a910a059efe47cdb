import { type Failure, headline } from "@/lib/run/attempts/failure";
import { candidateBehind } from "@/lib/run/candidates/queries";
import { attemptsOf, isStandIn, nameOf, workWhere } from "@/lib/run/queries";
import type { Attempt, Gate, Interruption, Run, Work } from "@/lib/run/state";
import { counted, firstLine, shortened } from "@/lib/words";
import { type Line, line, sourceOf } from "./line";

const LABELS: Partial<Record<Failure["reason"], string>> = {
  "gate-failed": "Gate failed",
  "setup-failed": "Setup failed",
  conflict: "Conflict",
  "message-rejected": "Rejected",
  "timed-out": "Timed out",
  idle: "Timed out",
};

function failureOf({ outcome, rejection }: Attempt): Failure | null {
  return outcome?.kind === "failed" ? outcome.failure : rejection;
}

function howItEnded(run: Run, work: Work, failure: Failure, later: readonly Attempt[]): string {
  if (work.phase === "cancelled") return "It was given up.";
  if (work.phase !== "done") return "It has not been mended yet.";
  if (failure.reason === "message-rejected") return "A later message passed.";
  if (later.some((each) => each.start.kind === "fresh" && candidateBehind(run, each))) {
    return "The task was then built afresh, with candidates.";
  }
  const mender = later.find(({ outcome }) => outcome?.kind === "done");
  if (!mender) return "The same edits passed later.";
  if (mender.by === "person") return "A person finished it.";
  const last = later.findLast(({ role, rewords }) => role === mender.role && !rewords) ?? mender;
  const summary = last.outcome?.kind === "done" ? ` ${last.outcome.summary}` : "";
  if (last.role === "resolver") return `A resolver settled it.${summary}`;
  return `Attempt ${last.number} mended it.`;
}

/** One line for each different cause, however often it came. */
function failuresOf(run: Run, work: Work, redGates: readonly Gate[]): Line[] {
  const attempts = attemptsOf(run, work);
  const byCause = new Map<string, { failure: Failure; attempt: Attempt; times: number }>();
  for (const attempt of attempts) {
    const failure = failureOf(attempt);
    if (!failure) continue;
    // The label says that it was the gate.
    const cause = firstLine(headline(failure).replace(/^The gate failed: /, ""), 200);
    byCause.set(cause, { failure, attempt, times: (byCause.get(cause)?.times ?? 0) + 1 });
  }
  return [...byCause].map(([cause, { failure, attempt, times }]) => {
    const gated = [work.id, candidateBehind(run, attempt)?.id];
    const gate =
      (failure.reason === "gate-failed" || failure.reason === "message-rejected") &&
      redGates.find(
        (each) => gated.includes(each.work ?? "") && each.startedAt >= (attempt.endedAt ?? 0),
      );
    return line(
      work.phase === "done" ? "plain" : "warning",
      LABELS[failure.reason] ?? "Failed",
      `${nameOf(work)}: ${cause}`,
      { of: "job", id: (gate || attempt).id },
      {
        detail: howItEnded(run, work, failure, attempts.slice(attempts.indexOf(attempt) + 1)),
        facts: times > 1 ? [`${times} times`] : [],
      },
    );
  });
}

/** Without the answers, which may hold what a person would not publish. */
function questionsOf(work: Work): Line[] {
  return work.answers
    .filter(({ question }) => question !== "")
    .map(({ question }) =>
      line("plain", "Answered", `${nameOf(work)} asked a question`, sourceOf(work), {
        detail: shortened(question, 500),
      }),
    );
}

const CAUSES: Record<Exclude<Interruption, "stopped">, string> = {
  "usage-limit": "a usage limit",
  overloaded: "an overloaded provider",
  silent: "a provider that said nothing",
  unreachable: "a provider that could not be reached",
  outage: "a provider that failed on every task",
  "no-credit": "a provider that was out of credit",
  login: "a missing login",
  lost: "the loss of a remote worker",
};

function interruptions(run: Run): Line[] {
  const attempts = [...run.attempts.values()];
  return Object.entries(CAUSES).flatMap(([cause, words]) => {
    const cut = attempts.filter(
      ({ outcome }) => outcome?.kind === "interrupted" && outcome.cause === cause,
    );
    const last = cut.at(-1);
    const title = `${counted(cut.length, "attempt")} met ${words}`;
    return last ? line("plain", "Held up", title, { of: "job", id: last.id }) : [];
  });
}

/** Work that has failed for good is left out, since it leads the report. Candidates have their own part. */
export function setbacks(run: Run): Line[] {
  const redGates = [...run.gates.values()].filter(({ result }) => result?.kind === "failed");
  const ofWork = workWhere(run, (work) => !isStandIn(work)).flatMap((work) => [
    ...(work.phase === "failed" ? [] : failuresOf(run, work, redGates)),
    ...questionsOf(work),
  ]);
  return [...interruptions(run), ...ofWork];
}
