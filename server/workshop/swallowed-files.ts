import { accessSync, constants, lstatSync, readdirSync } from "node:fs";
import { cp } from "node:fs/promises";
import path from "node:path";
import { isOfATool, swallowedSources } from "@/lib/gate/swallowed";
import { isManifest } from "@/lib/plan/claims";
import type { Sha } from "@/lib/run/state";
import { listed } from "@/lib/words";
import { git, nulSeparated } from "@/server/git/git";
import { isVirtualEnvironment } from "./python-overlay";
import type { Slot } from "./slot";

const LARGEST_SOURCE = 1_000_000;

/** The files at a place that no tool made, and that are younger than the time `since`. */
function filesAt(worktree: string, place: string, since: number): string[] {
  const hasManifest = (folder: string): boolean =>
    readdirSync(path.join(worktree, folder)).some(isManifest);
  const whole = path.join(worktree, place);
  try {
    const stats = lstatSync(whole);
    if (isOfATool(stats.isDirectory() ? path.join(place, "/") : place, hasManifest)) return [];
    if (stats.isDirectory() && !isVirtualEnvironment(whole)) {
      return readdirSync(whole).flatMap((name) => filesAt(worktree, path.join(place, name), since));
    }
    accessSync(whole, constants.R_OK);
    const isWanted = stats.isFile() && stats.size <= LARGEST_SOURCE && stats.birthtimeMs >= since;
    return isWanted ? [place] : [];
  } catch {
    return []; // It is gone, or another user's, as a container's data is.
  }
}

/** Copies the new source files that git ignores to `folder`, and gives a remark if there are any. */
export async function keepSwallowed(slot: Slot, base: Sha, folder: string): Promise<string[]> {
  const since = (place: string): number => (slot.madeBySetup.includes(place) ? slot.setUpAt : 0);
  const groups = (await slot.status(base)).ignored
    .map((place) => filesAt(slot.folder, place, since(place)))
    .map((files) => files.filter((file) => !slot.copied.includes(file)))
    .filter((files) => swallowedSources(files, []).length > 0);
  if (groups.length === 0) return [];
  const tracked = nulSeparated(await git(slot.worktree, ["ls-files", "-z"]));
  const swallowed = groups.flatMap((files) => swallowedSources(files, tracked));
  if (swallowed.length === 0) return [];
  for (const file of swallowed) await cp(path.join(slot.folder, file), path.join(folder, file));
  return [
    `git ignores the new ${listed(swallowed)}, so that does not land. If it is source, correct the ignore rule that \`git check-ignore -v FILE\` names. A copy is kept in ${folder}`,
  ];
}
