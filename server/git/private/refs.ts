import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Sha } from "@/lib/run/state";
import { type GitPlace, git, tryGit, type Worktree } from "@/server/git/git";

const BORROWED = ["refs/heads", "refs/tags", "refs/remotes", "refs/notes", "refs/replace"];
const FORMAT = "%(refname) %(objectname) %(objecttype) %(*objectname) %(*objecttype) %(symref)";

interface Ref {
  name: string;
  id: string;
  /** Differs from `id` for an annotated tag. */
  commit: Sha;
  pointsTo: string;
}

async function usersRefs(place: GitPlace): Promise<Ref[]> {
  // A broken ref of the user's costs the job some names, and nothing else.
  const { stdout } = await tryGit(place, ["for-each-ref", `--format=${FORMAT}`, ...BORROWED]);
  return stdout.split("\n").flatMap((line) => {
    const [name = "", id = "", type, peeled, peeledType, pointsTo = ""] = line.split(" ");
    return (peeledType || type) === "commit" ? { name, id, commit: peeled || id, pointsTo } : [];
  });
}

function pinRef(folder: string): string {
  return `refs/weft/pins/${createHash("sha256").update(folder).digest("hex").slice(0, 12)}`;
}

/** What this process has pinned, by worktree. */
const pinned = new Map<string, Set<Sha>>();

/** One commit with every tip for a parent keeps them all, if the user deletes one and runs gc. */
async function pin(worktree: Worktree, refs: Ref[]): Promise<void> {
  const known = pinned.get(worktree.cwd);
  // A run's branch moves with each landing, and is kept by the run.
  const isKept = ({ name, commit }: Ref): boolean =>
    name.startsWith("refs/heads/graph/") || Boolean(known?.has(commit));
  if (refs.every(isKept)) return;
  const tips = new Set(refs.map(({ commit }) => commit));
  const message = "Keeps the commits that a worktree of Weft's borrows\n";
  const input = [
    `commit ${pinRef(worktree.cwd)}\ncommitter Weft <weft@weft.invalid> 0 +0000\n`,
    `data ${message.length}\n${message}`,
    ...[...tips].map((tip) => `merge ${tip}\n`),
  ].join("");
  await git(worktree, ["fast-import", "--quiet", "--force"], { input });
  pinned.set(worktree.cwd, tips);
}

export async function unpin(repository: GitPlace, folder: string): Promise<void> {
  pinned.delete(folder);
  await tryGit(repository, ["update-ref", "-d", pinRef(folder)]);
}

/** Gives the job's git folder copies of the user's branches and tags, and returns them as text. */
export async function lendRefs(worktree: Worktree, own: Worktree): Promise<string> {
  const refs = await usersRefs(worktree);
  await pin(worktree, refs);
  // Ten thousand are written this way in a fortieth of the time that a fetch takes.
  const packed = refs.flatMap(({ id, name, pointsTo }) => (pointsTo ? [] : `${id} ${name}\n`));
  writeFileSync(path.join(own.gitDir, "packed-refs"), packed.join(""));
  for (const { name, pointsTo } of refs.filter((ref) => ref.pointsTo)) {
    mkdirSync(path.dirname(path.join(own.gitDir, name)), { recursive: true });
    writeFileSync(path.join(own.gitDir, name), `ref: ${pointsTo}\n`);
  }
  // A commit cannot pin the object of an annotated tag, so those are copied.
  const input = refs.flatMap(({ id, commit }) => (id === commit ? [] : `${id}\n`)).join("");
  const pack = path.join(own.gitDir, "objects", "pack", "pack");
  if (input) await git(own, ["pack-objects", "-q", "--window=0", pack], { input });
  return packed.join("");
}
