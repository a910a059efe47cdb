import type { Settings } from "@/lib/config/settings";
import { type Refusal, Refused } from "@/lib/refusal";
import type { Sha } from "@/lib/run/state";
import { featureBranch } from "@/lib/view/feature-branch";
import { trackingRef } from "@/server/forge/remote-git";
import { branchRef, currentBranch, isAncestor, resolveCommit } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { runBranch } from "./create-run";
import { branchFault, headOf } from "./preflight";

/** Where a new run begins, and the branch that it is for. */
export interface Route {
  base: Sha;
  startBranch: string | null;
  /** Null on a detached HEAD, unless one was named. */
  target: string | null;
  notes: string[];
}

export const DETACHED: Refusal = {
  code: "detached-head",
  message: "HEAD is detached, so there is no branch to apply the result to.",
  hint: "Switch to a branch, or pass --into BRANCH.",
};

/** What a start may say of its route. */
export interface Directions {
  into?: string;
  fromTarget?: boolean;
  base?: string;
  baseBranch?: string | null;
}

async function namedBase(repository: Repository, revision: string): Promise<Sha> {
  const commit = await resolveCommit(repository, revision);
  if (commit) return commit;
  throw new Refused("bad-base", `There is no commit "${revision}".`, "Name a commit or a branch.");
}

/** The end of the run's id keeps it apart from the branches of other starts, and on the forge. */
export async function newBranchFor(
  repository: Repository,
  id: string,
  topic: Parameters<typeof featureBranch>[0],
): Promise<string> {
  const inTheWay = (await resolveCommit(repository, branchRef("feature"))) ? ["feature"] : [];
  return `${featureBranch(topic, inTheWay)}-${id.slice(-4)}`;
}

/** A run begins at its target, unless that would leave commits of HEAD behind unasked. */
export async function routeOf(
  repository: Repository,
  { into, fromTarget, base, baseBranch }: Directions,
): Promise<Route> {
  const [head, startBranch] = await Promise.all([headOf(repository), currentBranch(repository)]);
  const route = { base: head, startBranch, target: into ?? startBranch, notes: [] };
  if (base !== undefined) {
    const from = baseBranch === undefined ? startBranch : baseBranch;
    return { ...route, base: await namedBase(repository, base), startBranch: from };
  }
  if (into === undefined) return route;
  const local = await resolveCommit(repository, branchRef(into));
  const tip = local ?? (await resolveCommit(repository, trackingRef(into)));
  if (tip === null || tip === head) return route;
  if (fromTarget || (await isAncestor(repository, head, tip))) {
    return {
      ...route,
      base: tip,
      notes: [`The run starts from ${local ? "" : "origin/"}${into}.`],
    };
  }
  const note = `${into} is made anew from HEAD. To build on origin/${into}, pass --from-target.`;
  return local ? route : { ...route, notes: [note] };
}

export async function routeFaults(
  repository: Repository,
  id: string,
  { target }: Route,
  { apply }: Settings,
): Promise<(Refusal | null)[]> {
  const withoutTarget = apply === "none" ? null : DETACHED;
  return [
    await branchFault(repository, runBranch(id)),
    target === null ? withoutTarget : await branchFault(repository, target),
  ];
}
