import { setTimeout as delay } from "node:timers/promises";
import type { Settings } from "@/lib/config/settings";
import { boundsOf, NO_LIMITS } from "@/lib/pool/limits";
import type { GateResult } from "@/lib/run/state";
import type { Watcher } from "@/server/executors/executor";
import type { Repository } from "@/server/git/repository";
import { Claimant } from "./claimant";
import { poolIfAny } from "./pool";

const ASK_MS = 200;

/** Runs a gate that no driver has started, such as the one on the base, once it has a place. */
export async function inGatePlace(
  repository: Repository,
  settings: Settings,
  { signal, progress }: Watcher,
  gate: () => Promise<GateResult>,
): Promise<GateResult> {
  const claimant = new Claimant();
  const asker = { settings, repository: repository.commonDir, isRemote: false };
  try {
    for (let tries = 0; !signal.aborted; tries += 1) {
      const bounds = boundsOf("gates", poolIfAny()?.limits() ?? NO_LIMITS, asker);
      const full =
        bounds.length > 0 && claimant.claim("gates", { held: 0, wanted: 1, bounds }).full;
      if (!full) return await gate();
      if (tries === 0) progress(`Waiting for ${full.why}.`);
      await delay(ASK_MS);
    }
    return { kind: "dropped" };
  } finally {
    claimant.leave();
  }
}
