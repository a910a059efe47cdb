import { lstatSync, readdirSync } from "node:fs";
import { cp } from "node:fs/promises";
import path from "node:path";
import { isOfATool, swallowedSources } from "@/lib/gate/swallowed";
import type { Sha } from "@/lib/run/state";
import { listed } from "@/lib/words";
import { git, nulSeparated } from "@/server/git/git";
import type { Slot } from "./slot";

const LARGEST_SOURCE = 1_000_000;

function filesAt(worktree: string, place: string): string[] {
  const stats = lstatSync(path.join(worktree, place), { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.isFile() && stats.size <= LARGEST_SOURCE ? [place] : [];
  if (isOfATool(path.join(place, "/"))) return [];
  const names = readdirSync(path.join(worktree, place));
  return names.flatMap((name) => filesAt(worktree, path.join(place, name)));
}

/** Copies the new source files that git ignores to `folder`, and gives a remark if there are any. */
export async function keepSwallowed(slot: Slot, base: Sha, folder: string): Promise<string[]> {
  const isWefts = (place: string): boolean =>
    slot.madeBySetup.includes(place) || slot.copied.includes(place);
  const groups = (await slot.status(base)).ignored
    .filter((place) => !isWefts(place))
    .map((place) => filesAt(slot.folder, place).filter((file) => !isWefts(file)))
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
