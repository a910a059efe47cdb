import { isManifest } from "@/lib/plan/claims";
import type { Edits, Sha } from "@/lib/run/state";
import { filesBetween } from "@/server/git/changes";
import type { GitPlace } from "@/server/git/git";

/** Which commits have the same manifests and lock files. Git is asked only what is not known yet. */
export class Manifests {
  private readonly twins = new Map<Sha, Sha>();

  constructor(private readonly repository: GitPlace) {}

  async areSame(earlier: Sha, commit: Sha): Promise<boolean> {
    if (this.twinOf(earlier) === this.twinOf(commit)) return true;
    // The earlier one may never have landed, and git may have pruned it since.
    const changed = await filesBetween(this.repository, earlier, commit).catch(() => null);
    if (changed === null || changed.some(isManifest)) return false;
    this.twins.set(earlier, this.twinOf(commit));
    return true;
  }

  /** A merge has the manifests of its base if neither side has changed one. */
  noteMerge(merged: Sha, edits: Edits, onto: Sha): void {
    if (this.twinOf(edits.base) !== this.twinOf(onto) || edits.files.some(isManifest)) return;
    this.twins.set(merged, this.twinOf(onto));
  }

  private twinOf(commit: Sha): Sha {
    return this.twins.get(commit) ?? commit;
  }
}
