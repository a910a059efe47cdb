import { randomUUID } from "node:crypto";
import type { PlaceKind } from "@/lib/pool/limits";
import { type Claim, type Share, shareOf } from "@/lib/pool/share";
import { type Lock, tryLock } from "@/server/store/lock";
import { openPool, type Pool, type StoredClaim } from "./pool";

/** How often one who waits looks for processes that have ended, and shows that it is still asking. */
const LOOK_MS = 1500;
/** One that has not asked for this long, as after Ctrl+Z, holds up nobody behind it. */
const SILENT_MS = 10_000;

type Need = Pick<Claim, "held" | "wanted" | "bounds">;

/** One process's places. The kernel ends its lock with it, and its places are then free. */
export class Claimant {
  private readonly owner = randomUUID();
  private joined: { pool: Pool; lock: Lock | null } | null = null;
  private sweptAt = 0;

  get hasClaims(): boolean {
    return this.joined !== null;
  }

  /** Keeps the places that it still uses, gives up the rest, and takes its share of free ones. */
  claim(kind: PlaceKind, need: Need): Share {
    const pool = openPool();
    return pool.alone(() => {
      if (this.joined?.pool !== pool) {
        this.joined = { pool, lock: tryLock(pool.lockFile(this.owner)) };
      }
      const now = Date.now();
      if (need.wanted > 0 && now - this.sweptAt > LOOK_MS) {
        this.sweptAt = now;
        pool.sweep();
      }
      return this.deal(pool, kind, need, now);
    });
  }

  private deal(pool: Pool, kind: PlaceKind, need: Need, now: number): Share {
    const { owner } = this;
    const all = pool.claims(kind);
    const old = all.find((claim) => claim.owner === owner);
    const others = all
      .filter((claim) => claim !== old)
      .map((claim) => (now - claim.seenAt > SILENT_MS ? { ...claim, wanted: 0 } : claim));
    const since = old && old.wanted > 0 && old.held === need.held ? old.since : now;
    const share = shareOf(owner, [...others, { owner, since, ...need }]);

    const claim: StoredClaim = {
      owner,
      held: need.held + share.granted,
      wanted: need.wanted - share.granted,
      bounds: need.bounds,
      since: share.granted > 0 ? now : since,
      seenAt: now,
    };
    // Every write wakes all who wait.
    const facts = (of?: Need): string => JSON.stringify([of?.held, of?.wanted, of?.bounds]);
    const isOverdue = claim.wanted > 0 && now - (old?.seenAt ?? 0) > LOOK_MS;
    if (isOverdue || facts(old) !== facts(claim)) pool.putClaim(kind, claim);
    return share;
  }

  leave(): void {
    if (!this.joined) return;
    const { pool, lock } = this.joined;
    this.joined = null;
    pool.alone(() => {
      lock?.release();
      pool.forget(this.owner);
    });
  }
}
