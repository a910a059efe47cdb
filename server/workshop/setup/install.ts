import { existsSync } from "node:fs";
import path from "node:path";
import { isManifest } from "@/lib/plan/claims";
import type { Sha } from "@/lib/run/state";
import type { PlannedStep } from "@/lib/setup/plan";
import type { Slot } from "../slot";
import { LOCAL_FOLDER } from "../surroundings";
import { dependencyFolderOf } from "./moving";
import type { Recipe } from "./recipe";

/** What installers write beside their folders, and derive from no source file. */
const BESIDE_AN_INSTALL =
  /(^|\/)(\.yarn(\/.*)?|\.pnp\..*|\.bundle|\.pdm-python|[^/]+\.egg-info|_?version\.py)$/;

/** Follows the kept steps of a setup as they run, to tell which of the files are their install. */
export class InstallUnderWay {
  private before: string[] = [];
  private readonly made = new Set<string>();
  private isReusable = true;

  constructor(
    private readonly slot: Slot,
    private readonly commit: Sha,
    private readonly recipe: Recipe,
  ) {}

  async beforeStep(): Promise<void> {
    const { ignored, untracked } = await this.slot.status(this.commit);
    this.before = [...ignored, ...untracked];
  }

  async afterStep({ install }: PlannedStep): Promise<void> {
    const { ignored, untracked, modified } = await this.slot.status(this.commit);
    const added = [...ignored, ...untracked];
    for (const entry of added.filter((each) => each !== `${LOCAL_FOLDER}/.gitignore`)) {
      const file = entry.replace(/\/$/, "");
      const folder = dependencyFolderOf(this.slot.folder, file);
      const isNew = !this.before.includes(entry);
      if (folder && (this.recipe.keepsAll || folder.kind === install?.fills)) {
        this.made.add(folder.root);
      } else if (
        this.recipe.keepsAll ||
        (isNew && (BESIDE_AN_INSTALL.test(file) || isManifest(file)))
      ) {
        this.made.add(file);
      } else if (isNew && install?.again.length === 0 && !file.endsWith("__pycache__")) {
        // Such as a compiled extension: it comes from the source, and only the installer makes it.
        this.isReusable = false;
      }
    }
    // The next checkout undoes this, and nothing would do it again.
    if (this.recipe.keepsAll && !modified.every(isManifest)) this.isReusable = false;
  }

  /** Null if the install is good for this commit only. */
  get roots(): string[] | null {
    const roots = [...this.made].filter((root) => existsSync(path.join(this.slot.folder, root)));
    const isInside = (root: string): boolean => roots.some((other) => root.startsWith(`${other}/`));
    if (!this.isReusable || !roots.every(this.recipe.isFree)) return null;
    return roots.filter((root) => !isInside(root));
  }

  /** False where it went elsewhere, as Poetry's does to a folder that is named after the worktree. */
  get liesInWorktree(): boolean {
    const { steps, keepsAll } = this.recipe;
    const roots = this.roots ?? [];
    const kinds = roots.map((root) => dependencyFolderOf(this.slot.folder, root)?.kind);
    const isThere = ({ install }: PlannedStep): boolean =>
      !install?.fills || install.fills === "node_modules" || kinds.includes(install.fills);
    return steps.every(isThere) && (roots.length > 0 || !keepsAll);
  }
}
