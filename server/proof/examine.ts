import { type Examined, examine, type Swap } from "@/lib/proof/changes";
import type { Sha } from "@/lib/run/state";
import { blobTexts } from "@/server/git/blobs";
import { type Change, type Entry, exists } from "@/server/git/changes";
import { type GitPlace, git, tryGit } from "@/server/git/git";
import { commitTree } from "@/server/git/merge";
import { withIndexOf } from "@/server/git/spare-index";

/** What these changes to `base` do to its tests, and to what its `gate` runs. */
export function examineChanges(
  place: GitPlace,
  base: Sha,
  changes: readonly Change[],
  gate: readonly string[],
): Promise<Examined> {
  const idOf = (entry: Entry): string | null => (exists(entry) ? entry.blob : null);
  const known = new Map<string, string | null>();
  return examine(
    changes.map(({ path, before, after }) => ({ path, before: idOf(before), after: idOf(after) })),
    gate,
    {
      texts: (ids) => blobTexts(place, ids),
      async inBase(path) {
        if (!known.has(path))
          known.set(path, (await blobTexts(place, [`${base}:${path}`]))[0] ?? null);
        return known.get(path) ?? null;
      },
      baseHasFolder: async (path) =>
        (await tryGit(place, ["cat-file", "-e", `${base}:${path}`])).code === 0,
    },
  );
}

/** A commit on `onto` in which each swapped file is as `entries` has it, or is gone. */
export async function commitSwapped(
  place: GitPlace,
  onto: Sha,
  swaps: readonly Swap[],
  entries: ReadonlyMap<string, Entry>,
  message: string,
): Promise<Sha> {
  const removals: string[] = [];
  const additions: string[] = [];
  for (const { file, text } of swaps) {
    const entry = entries.get(file);
    if (!entry) continue;
    const blob =
      text === undefined
        ? entry.blob
        : await git(place, ["hash-object", "-w", "--stdin"], { input: text });
    (exists(entry) ? additions : removals).push(`${entry.mode} ${blob}\t${file}\0`);
  }
  const tree = await withIndexOf(place, onto, async (spare) => {
    // Removals go first, since a file may take the place of a folder.
    const input = [...removals, ...additions].join("");
    await git(spare, ["update-index", "-z", "--index-info"], { input });
    return git(spare, ["write-tree"]);
  });
  return commitTree(place, tree, [onto], message);
}
