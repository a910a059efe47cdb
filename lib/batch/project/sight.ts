import { waitsForProject } from "@/lib/run/lockstep/lockstep";
import { repositoryAt } from "@/lib/run/lockstep/places";
import type { Layout } from "@/lib/run/lockstep/types";
import { isSettled, workOf, workUnderWay } from "@/lib/run/queries";
import type { Run, Sha } from "@/lib/run/state";

/** A commit that was made in the joint round, and the repositories that it changes. */
export interface Fix {
  commit: Sha;
  repositories: string[];
}

/** What a batch knows of a project's run, beside what it knows of any. */
export interface LockstepSight {
  tip: Sha;
  /** It has passed, and waits only for the rest of the project. */
  isOnOffer: boolean;
  offers: number;
  /** It waits for a resume. */
  isHeld: boolean;
  /** It was told to apply its result, and has not recorded that it did. */
  isApplying: boolean;
  /** The branch that has been given a result of it, if one has. */
  moved: string | null;
  /** Every repository has its result, and the run knows. */
  isReleased: boolean;
  layout: Layout | null;
  /** Results of the repositories are on their way into the joint round. */
  isLayingOut: boolean;
  fixes: Fix[];
}

function fixesOf(run: Run): Fix[] {
  const { project } = run.origin;
  if (project?.own !== null) return [];
  return run.landings.flatMap(({ work, commit }) => {
    const { brought, saved } = workOf(run, work);
    const names = (saved?.files ?? []).flatMap((file) => repositoryAt(project, file) ?? []);
    return brought ? [] : { commit, repositories: [...new Set(names)] };
  });
}

export function lockstepSightOf(run: Run): LockstepSight {
  const { tip, applied, lockstep } = run;
  const hasMoved = applied !== null && applied.mode !== "none" && applied.commit !== run.base;
  return {
    tip,
    isOnOffer: waitsForProject(run),
    offers: lockstep.offers,
    isHeld: run.holds.length > 0,
    isApplying: lockstep.cleared === tip && applied?.commit !== tip,
    moved: hasMoved ? run.target : null,
    isReleased: lockstep.companions !== null,
    layout: lockstep.layout,
    isLayingOut: workUnderWay(run).some((work) => work.brought && !isSettled(work)),
    fixes: fixesOf(run),
  };
}
