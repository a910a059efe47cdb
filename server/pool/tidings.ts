import type { HeardLimit } from "@/lib/run/pool/types";
import type { Attempt, Run } from "@/lib/run/state";
import { logFolder, runFolder } from "@/server/store/files";
import type { RunHandle } from "@/server/store/open-run";
import { send } from "@/server/store/send";
import { openPool, poolIfAny } from "./pool";

// What one run learns from its agents, and all others need to know: costs and usage limits.

/** A remote worker has logins of its own, and a program may have any name in another repository. */
function sharesLogin({ fleet, settings }: Run, provider: string): boolean {
  return fleet === null && !Object.hasOwn(settings.providers, provider);
}

export function usageLimitsFor({ repository, log }: RunHandle): HeardLimit[] {
  const own = runFolder(repository, log.id);
  return (poolIfAny()?.usageLimits() ?? []).flatMap(({ run, ...limit }) =>
    run !== own && sharesLogin(log.read(), limit.provider) ? limit : [],
  );
}

function tellCost({ repository, log }: RunHandle, { id, provider, usage, outcome }: Attempt): void {
  const group = log.read().settings.group?.name ?? null;
  if (usage.costUsd)
    openPool().recordSpend(logFolder(repository, log.id, id), usage.costUsd, group);
  if (usage.costUsd !== null || outcome?.kind !== "done") return;
  if ((poolIfAny()?.limits().dailyBudgetUsd ?? null) === null) return;
  const text = `${provider} reports no cost, so what it spends does not count towards the daily budget.`;
  send(log, { type: "notice", text, work: null });
}

/** For an attempt that has ended. */
export function tellPool(handle: RunHandle, attempt: Attempt): void {
  const { provider, outcome, startedAt, endedAt } = attempt;
  if (provider === null || endedAt === null) return;
  tellCost(handle, attempt);
  const run = handle.log.read();
  if (!sharesLogin(run, provider)) return;
  const pause = run.pauses.get(provider);
  if (outcome?.kind === "done") poolIfAny()?.endUsageLimit(provider, startedAt);
  if (outcome?.kind !== "interrupted" || outcome.cause !== "usage-limit" || !pause) return;
  const limit = { provider, until: pause.until, message: pause.message, metAt: endedAt };
  openPool().recordUsageLimit(limit, runFolder(handle.repository, run.id));
}
