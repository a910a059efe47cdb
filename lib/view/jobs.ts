import { ROLES } from "@/lib/config/settings";
import { isTrial } from "@/lib/proof/types";
import { TRIAL_TITLES } from "@/lib/proof/wording";
import { ok, type Result, refuse } from "@/lib/refusal";
import { nameOf, userTasks, workOf } from "@/lib/run/queries";
import type { Attempt, Gate, Run } from "@/lib/run/state";
import { listed, shortSha } from "@/lib/words";

/** An attempt or a gate: something with a transcript. */
export interface LoggedJob {
  id: string;
  title: string;
  startedAt: number;
}

function attemptJob(run: Run, { id, work, role, number, startedAt }: Attempt): LoggedJob {
  return { id, startedAt, title: `${nameOf(workOf(run, work))}: ${role}, try ${number} (${id})` };
}

function gateJob({ id, purpose, commit, startedAt }: Gate): LoggedJob {
  const name = isTrial(purpose) ? TRIAL_TITLES[purpose] : `Gate on ${shortSha(commit)}`;
  return { id, startedAt, title: `${name} (${id})` };
}

/** The jobs of a task; or else of a role, of `validate` (the whole's gates) or `proof`, or by id. */
export function jobsNamed(run: Run, name: string): Result<LoggedJob[]> {
  const isWork = run.work.has(name);
  const attempts = [...run.attempts.values()].filter(({ id, work, role }) =>
    isWork ? work === name : id === name || role === name,
  );
  const gates = [...run.gates.values()].filter(({ id, work, purpose }) =>
    isWork
      ? work === name
      : id === name || (work === null && name === (isTrial(purpose) ? "proof" : "validate")),
  );
  const jobs = [...attempts.map((attempt) => attemptJob(run, attempt)), ...gates.map(gateJob)];
  const others = ["validate", "proof", ...ROLES];
  if (isWork || jobs.length > 0 || others.includes(name)) {
    return ok(jobs.sort((a, b) => a.startedAt - b.startedAt));
  }
  const hint = `Name one of its tasks (${listed(userTasks(run).map(({ id }) => id))}), or one of ${others.join(", ")}.`;
  return refuse("unknown-task", `Run ${run.id} has no task "${name}".`, hint);
}
