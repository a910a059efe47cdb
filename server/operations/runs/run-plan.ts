import type { Settings } from "@/lib/config/settings";
import { withoutApplied } from "@/lib/plan/applied";
import type { Plan, PlanSelection, Task } from "@/lib/plan/plan";
import { AGAIN, heldBy, type OtherRun } from "@/lib/plan/same-tasks";
import { Refused } from "@/lib/refusal";
import { listed, shellWord } from "@/lib/words";
import { providerFault } from "@/server/driver/start/preflight";
import { type Directions, type Route, routeOf } from "@/server/driver/start/route";
import { branchRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { otherRuns } from "@/server/plan/history";
import { type LoadedPlan, loadPlan } from "@/server/plan/load";

/** The plan for a new run: what is left of it to do here, or a refusal that says why nothing is. */
export async function planToRun(
  repository: Repository,
  planPath: string,
  selection: PlanSelection,
  given: Directions,
): Promise<LoadedPlan & { route: Route; others: OtherRun[] }> {
  const loaded = await loadPlan(planPath, selection);
  const route = await routeOf(repository, given);
  const { base, target } = route;
  const [start, end] = [
    given.fromTarget || given.base ? base : "HEAD",
    target === null ? "HEAD" : branchRef(target),
  ];
  const sought = { planPath, tasks: loaded.plan.tasks };
  const others = selection.again ? [] : await otherRuns(repository, sought, [start, end]);
  const { plan, appliedBy } = withoutApplied(loaded.plan, heldBy(start, others));
  if (plan.tasks.every(({ done }) => done)) {
    const message = ["There is nothing left to run.", ...plan.warnings].join("\n");
    const hint = "Add or reopen a task, then run it again.";
    throw new Refused("nothing-to-do", message, appliedBy.length > 0 ? `${hint} ${AGAIN}` : hint);
  }
  // New tasks would miss the applied ones that they build on.
  const onTarget = withoutApplied(plan, heldBy(end, others)).appliedBy;
  if (target !== null && onTarget.length > 0) {
    throw new Refused(
      "already-applied",
      `This plan was already applied to ${target} by run ${listed(onTarget, 3)}.`,
      `To run only its new tasks, pass --from-target, or \`git switch ${shellWord(target)}\` first. ${AGAIN}`,
    );
  }
  return { ...loaded, plan, route, others };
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
