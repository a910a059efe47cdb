import { ROLES } from "@/lib/config/settings";
import { isTrial } from "@/lib/proof/types";
import { TRIAL_TITLES } from "@/lib/proof/wording";
import { ok, type Result, refuse } from "@/lib/refusal";
import { candidateBehind } from "@/lib/run/candidates/queries";
import { nameOf, userTasks, workOf } from "@/lib/run/queries";
import type { Attempt, Gate, Run } from "@/lib/run/state";
import { listed, shortSha } from "@/lib/words";

/** An attempt or a gate: something with a transcript. */
export interface LoggedJob {
  id: string;
  title: string;
  startedAt: number;
}

function attemptJob(run: Run, attempt: Attempt): LoggedJob {
  const { id, work, role, number, startedAt } = attempt;
  const name = nameOf(candidateBehind(run, attempt) ?? workOf(run, work));
  return { id, startedAt, title: `${name}: ${role}, try ${number} (${id})` };
}

function gateJob(run: Run, { id, purpose, work, commit, startedAt }: Gate): LoggedJob {
  if (purpose === "candidate" && work !== null) {
    return { id, startedAt, title: `${nameOf(workOf(run, work))}: gate (${id})` };
  }
  const name = isTrial(purpose) ? TRIAL_TITLES[purpose] : `Gate on ${shortSha(commit)}`;
  return { id, startedAt, title: `${name} (${id})` };
}

/** The jobs of a task; or else of a role, of `validate` (the whole's gates) or `proof`, or by id. */
export function jobsNamed(run: Run, name: string): Result<LoggedJob[]> {
  const isWork = run.work.has(name);
  const isOwn = (work: string | null): boolean => run.work.get(work ?? "")?.task.id === name;
  const attempts = [...run.attempts.values()].filter(({ id, work, role }) =>
    isWork ? isOwn(work) : id === name || role === name,
  );
  const gates = [...run.gates.values()].filter(({ id, work, purpose }) =>
    isWork
      ? isOwn(work)
      : id === name || (work === null && name === (isTrial(purpose) ? "proof" : "validate")),
  );
  const jobs = [
    ...attempts.map((attempt) => attemptJob(run, attempt)),
    ...gates.map((gate) => gateJob(run, gate)),
  ];
  const others = ["validate", "proof", ...ROLES];
  if (isWork || jobs.length > 0 || others.includes(name)) {
    return ok(jobs.sort((a, b) => a.startedAt - b.startedAt));
  }
  const hint = `Name one of its tasks (${listed(userTasks(run).map(({ id }) => id))}), or one of ${others.join(", ")}.`;
  return refuse("unknown-task", `Run ${run.id} has no task "${name}".`, hint);
}
