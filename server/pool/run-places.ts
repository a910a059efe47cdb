import {
  boundsOf,
  dayAround,
  type Limits,
  NO_LIMITS,
  PLACE_KINDS,
  type PlaceKind,
} from "@/lib/pool/limits";
import type { Bound } from "@/lib/pool/share";
import { ok } from "@/lib/refusal";
import type { Intent, Step } from "@/lib/run/accept";
import { liveJobs } from "@/lib/run/fleet/fleet";
import { after } from "@/lib/run/fold";
import { type Ceiling, type Ceilings, NO_CEILINGS } from "@/lib/run/pool/types";
import { schedule } from "@/lib/run/schedule";
import type { Run } from "@/lib/run/state";
import { dollars } from "@/lib/words";
import { batchLogOf } from "@/server/store/batch-log";
import type { RunHandle } from "@/server/store/open-run";
import { Claimant } from "./claimant";
import { poolIfAny } from "./pool";
import { usageLimitsFor } from "./tidings";

/** The ids of the jobs whose processes are there, whether or not the log still wants them. */
export type Occupants = Record<PlaceKind, string[]>;

function jobsOf(run: Run, kind: PlaceKind): string[] {
  return liveJobs(run).flatMap((job) => ("role" in job === (kind === "agents") ? job.id : []));
}

/** No agent starts while this holds. Those at work finish, since stopping them saves little. */
function spendCeiling({ dailyBudgetUsd }: Limits): Ceiling | null {
  if (dailyBudgetUsd === null || (poolIfAny()?.spentToday() ?? 0) < dailyBudgetUsd) return null;
  const why = `tomorrow, since the daily budget of ${dollars(dailyBudgetUsd)} is spent`;
  return { most: 0, why, until: dayAround(Date.now()).to };
}

function batchCeiling(run: Run): Ceiling | null {
  const batch = batchLogOf(run)?.read();
  const budget = batch?.limits.budgetUsd ?? null;
  if (!batch || budget === null || (poolIfAny()?.spentBy(batch.id) ?? 0) < budget) return null;
  const why = `a higher budget, since its batch has spent its ${dollars(budget)}`;
  return { most: 0, why, batch: batch.id };
}

/** A driver's side of the pool: it takes a place for each job that the scheduler is about to start. */
export class RunPlaces {
  private readonly claimant = new Claimant();
  private limits = NO_LIMITS;
  private version: unknown = null;

  constructor(private readonly handle: RunHandle) {}

  /** These go before `advance` in one transaction, so that nothing else can start in between. */
  steps(occupants: Occupants): Step[] {
    const pool = poolIfAny();
    this.version = pool?.version ?? null;
    this.limits = pool?.limits() ?? NO_LIMITS;
    const ceilings = (run: Run): Intent => ({
      type: "see-ceilings",
      ceilings: this.take(run, occupants),
    });
    return [
      { type: "hear-usage-limits", limits: usageLimitsFor(this.handle) },
      (run) => ok([ceilings(run)]),
    ];
  }

  /** Whether another process has changed what the last steps were based on. */
  hasNews(): boolean {
    const pool = poolIfAny();
    if (!pool || pool.version === this.version) return false;
    const { agents, gates } = this.handle.log.read().ceilings;
    return (
      Boolean(agents ?? gates) || JSON.stringify(pool.limits()) !== JSON.stringify(this.limits)
    );
  }

  leave(): void {
    this.claimant.leave();
  }

  private take(run: Run, occupants: Occupants): Ceilings {
    const repository = this.handle.repository.commonDir;
    const asker = { settings: run.settings, repository, isRemote: run.fleet !== null };
    const bounds = (kind: PlaceKind): Bound[] => boundsOf(kind, this.limits, asker);
    const spent = batchCeiling(run) ?? spendCeiling(this.limits);
    if (PLACE_KINDS.every((kind) => bounds(kind).length === 0)) {
      this.leave();
      if (!spent) return NO_CEILINGS;
    }

    const free = { ...run, ceilings: NO_CEILINGS };
    const wished = after(free, schedule(free, Date.now()).events);
    const ceilingOf = (kind: PlaceKind, barred: Ceiling | null): Ceiling | null => {
      const before = jobsOf(run, kind);
      const going = jobsOf(wished, kind).filter((id) => before.includes(id));
      const wanted = jobsOf(wished, kind).length - going.length;
      const held = new Set([...going, ...occupants[kind]]).size;
      const need = { held, wanted: barred ? 0 : wanted, bounds: bounds(kind) };
      const isShared = need.bounds.length > 0 || this.claimant.hasClaims;
      const share = isShared ? this.claimant.claim(kind, need) : null;
      if (barred && wanted > 0) return barred;
      return share?.full ? { most: going.length + share.granted, why: share.full.why } : null;
    };
    return { agents: ceilingOf("agents", spent), gates: ceilingOf("gates", null) };
  }
}
