import type { AgentChoice } from "@/lib/config/settings";
import { attemptOf, isSettled, subtasksOf, workOf } from "@/lib/run/queries";
import type { Attempt, Run, Work } from "@/lib/run/state";
import type { Contest } from "./types";

export function openContestOf({ contests }: Work): Contest | null {
  const latest = contests?.at(-1);
  return latest?.isOpen ? latest : null;
}

export function candidatesOf(run: Run, contest: Contest | null | undefined): Work[] {
  return contest?.candidates.map((id) => workOf(run, id)) ?? [];
}

/** The judge that has yet to choose, or that failed to. */
export function judgeOf(run: Run, contest: Contest | null): Work | null {
  const judge = run.work.get(contest?.judges.at(-1) ?? "");
  return judge && !isSettled(judge) ? judge : null;
}

/** The candidates and the judge that stand in for a task until one is chosen. */
export function standInsOf(run: Run, task: Work): Work[] {
  const contest = openContestOf(task);
  const judge = judgeOf(run, contest);
  return [...candidatesOf(run, contest), ...(judge ? [judge] : [])];
}

export function askersOf(run: Run, task: Work): Work[] {
  return standInsOf(run, task).filter(({ phase }) => phase === "blocked");
}

/** The work, with every candidate and judge that it has ever had. */
export function withStandIns(run: Run, work: Work): Work[] {
  const ids = work.contests?.flatMap(({ candidates, judges }) => [...candidates, ...judges]) ?? [];
  return [work, ...ids.map((id) => workOf(run, id))];
}

/** All that was spent on the work, oldest first. A winner's attempts are its task's too. */
export function allAttemptsOf(run: Run, work: Work): Attempt[] {
  const ids = new Set(withStandIns(run, work).flatMap(({ attempts }) => attempts));
  const order = ({ id }: Attempt): number => Number(id.slice(1));
  return [...ids].map((id) => attemptOf(run, id)).sort((a, b) => order(a) - order(b));
}

/** The candidate for which an attempt was started. */
export function candidateBehind(run: Run, { id, work }: Attempt): Work | null {
  const all = withStandIns(run, workOf(run, work));
  return all.find(({ candidate, attempts }) => candidate && attempts.includes(id)) ?? null;
}

/** The number of the candidate whose edits this work has. */
export function candidateNumberOf(run: Run, work: Work): number | null {
  const winner = run.work.get(work.contests?.at(-1)?.choice?.winner ?? "");
  return (winner ?? work).candidate?.number ?? null;
}

/** The provider that falls to a candidate, and then to the task that goes on from it. */
export function spreadChoice(run: Run, work: Work): AgentChoice | null {
  const number = candidateNumberOf(run, work);
  if (number === null || work.agent?.provider) return null;
  const usual = work.task.provider ? [] : run.settings.candidateProviders;
  const providers = workOf(run, work.task.id).contests?.at(-1)?.providers ?? usual;
  return providers.length > 0 ? { provider: providers[(number - 1) % providers.length] } : null;
}

/** Why work can be built only once, in words that follow its name; null if it can have candidates. */
export function whyOnlyOnce(run: Run, work: Work): string | null {
  if (work.kind !== "task") return "is Weft's own work";
  if (work.task.command !== undefined) return "runs a command";
  if (work.task.readOnly) return "is read-only";
  if (work.brought) return "was built by another run";
  if (work.joined) return "was joined to another";
  // Its own edits are only a part of what the gate will see.
  const isParent = subtasksOf(run, work).some(
    ({ phase, task }) => phase !== "cancelled" && !task.done,
  );
  return isParent ? "has subtasks" : null;
}
