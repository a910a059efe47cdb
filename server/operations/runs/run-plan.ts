import type { Settings } from "@/lib/config/settings";
import { withoutApplied } from "@/lib/plan/applied";
import type { Plan, PlanSelection, Task } from "@/lib/plan/plan";
import { Refused } from "@/lib/refusal";
import { listed, shellWord } from "@/lib/words";
import { providerFault } from "@/server/driver/start/preflight";
import { branchRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { appliedRuns } from "@/server/plan/history";
import { type LoadedPlan, loadPlan } from "@/server/plan/load";

const AGAIN = "To build all of it anew, pass --again.";

/** The plan for a new run: what is left of it to do here, or a refusal that says why nothing is. */
export async function planToRun(
  repository: Repository,
  planPath: string,
  selection: PlanSelection,
  into: string | undefined,
): Promise<LoadedPlan> {
  const loaded = await loadPlan(planPath, selection);
  const { plan, appliedBy } = withoutApplied(
    loaded.plan,
    await appliedRuns(repository, planPath, selection),
  );
  if (plan.tasks.every(({ done }) => done)) {
    const message = ["There is nothing left to run.", ...plan.warnings].join("\n");
    const hint = "Add or reopen a task, then run it again.";
    throw new Refused("nothing-to-do", message, appliedBy.length > 0 ? `${hint} ${AGAIN}` : hint);
  }
  if (into !== undefined) {
    // A run starts from HEAD, so new tasks would miss the applied ones that they build on.
    const onTarget = withoutApplied(
      plan,
      await appliedRuns(repository, planPath, selection, branchRef(into)),
    );
    if (onTarget.appliedBy.length > 0) {
      throw new Refused(
        "already-applied",
        `This plan was already applied to ${into} by run ${listed(onTarget.appliedBy, 3)}.`,
        `To run only its new tasks, \`git switch ${shellWord(into)}\` first. ${AGAIN}`,
      );
    }
  }
  return { ...loaded, plan };
}

/**
 * A ruah workflow names an executor for every task as a matter of form. The run's own agent takes
 * over when a flag names it, or when the executor is not installed.
 */
export async function withUsableExecutors(
  repository: Repository,
  plan: Plan,
  settings: Settings,
  overrides: Partial<Settings>,
  where = { onQueue: false },
): Promise<Plan> {
  if (plan.format !== "ruah" || settings.provider === null) return plan;
  const replaced: string[] = [];
  for (const name of new Set(plan.tasks.flatMap(({ provider }) => provider ?? []))) {
    const isMissing = (await providerFault(repository, settings, name, where))?.code === "no-agent";
    if (name !== settings.provider && (overrides.provider || isMissing)) replaced.push(name);
  }
  if (replaced.length === 0) return plan;
  const handedOver = ({ provider, ...task }: Task): Task =>
    provider === undefined || replaced.includes(provider) ? task : { ...task, provider };
  const why = overrides.provider ? "as you chose" : "which is not installed";
  const warning = `${settings.provider} does the tasks that the workflow gives to ${listed(replaced)}, ${why}.`;
  return { ...plan, tasks: plan.tasks.map(handedOver), warnings: [...plan.warnings, warning] };
}
