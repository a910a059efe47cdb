import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { type Junk, junkRemark } from "@/lib/junk/junk";
import { messageOf } from "@/lib/refusal";
import type { Snapshot } from "@/lib/run/attempts/ending";
import type { Edits, Sha } from "@/lib/run/state";
import { listed } from "@/lib/words";
import {
  type Change,
  exists,
  GITLINK_MODE,
  LITERAL_PATHS,
  PLAIN_DIFF,
  stagedChanges,
} from "./changes";
import { onDisk, statOf } from "./file-names";
import { git, gitFailure, tryGit, type Worktree } from "./git";
import { findJunk, keepJunk, type Sieve, untrackedJunk } from "./junk";
import { commitTree } from "./merge";
import { setRef } from "./refs";
import { addedSecrets } from "./secrets";
import { tryAdd } from "./staging";
import { isKnownPointer, setSubmoduleEditsAside } from "./submodule-edits";

/** What Weft itself put in a worktree, which is nobody's edit. */
export interface Leftovers {
  /** Files that setup changed or made and git does not ignore. Left out while they are unchanged. */
  bySetup: Change[];
  /** Files that `copy` brought. They may hold secrets, so they are always left out. */
  copied: string[];
  /** Paths that setup made and that git ignored then, also inside submodules. */
  ignored: string[];
  /** When setup ended. */
  setUpAt?: number;
}

export type Saved = Omit<Snapshot, "dropped"> & { remarks: string[] };

const MOST_SCANNED_BYTES = 5_000_000;
const MOST_HASHED_BYTES = 100_000_000;

const UNBORN = /'(.+)\/' does not have a commit checked out/g;
const UNADDED = /unable to (?:add|index file) '(.+)'/g;

/** Stages all that git can add. `unborn` are repositories inside that have no commit yet. */
async function stageEverything(
  worktree: Worktree,
  except: readonly Junk[],
): Promise<{ unborn: string[]; fault?: string }> {
  const args = [
    "add",
    "-A",
    "--sparse",
    "--ignore-errors",
    "--",
    ...except.map((junk) => `:(exclude,literal)${junk.path}`),
  ];
  const result = await tryAdd(worktree, args, { config: ["core.safecrlf=false"] });
  if (result.code > 1) throw gitFailure(args, result);
  const named = (pattern: RegExp): string[] =>
    [...result.stderr.matchAll(pattern)].flatMap((match) => match[1] ?? []);
  const unborn = named(UNBORN);
  const unadded = named(UNADDED).filter((file) => !unborn.includes(file.replace(/\/$/, "")));
  if (result.code === 0 || (unborn.length > 0 && unadded.length === 0)) return { unborn };
  const cause = /^error: (.*)/m.exec(result.stderr)?.[1] ?? result.stderr.trim();
  return { unborn, fault: `git cannot add ${listed([...new Set(unadded)]) || "a file"}: ${cause}` };
}

function isNewLink({ before, after }: Change): boolean {
  return after.mode === GITLINK_MODE && before.mode !== GITLINK_MODE;
}

/** Stages everything but the repositories made inside, unless `flatten` makes plain files of them. */
async function stage(
  worktree: Worktree,
  base: Sha,
  flatten: boolean,
  except: readonly Junk[],
): Promise<{ changes: Change[]; nested: string[]; fault?: string }> {
  const { unborn, fault } = await stageEverything(worktree, except);
  const changes = await stagedChanges(worktree, base);
  const embedded: string[] = [];
  for (const change of changes) {
    if (isNewLink(change) && !(await isKnownPointer(worktree, change))) embedded.push(change.path);
  }
  const found = [...unborn, ...embedded].filter((folder) =>
    existsSync(path.join(worktree.cwd, folder, ".git")),
  );
  if (found.length === 0) return { changes, nested: [], fault };
  await git(worktree, ["update-index", "--force-remove", "--", ...found]);
  if (!flatten) return { changes: await stagedChanges(worktree, base), nested: found, fault };
  for (const folder of found) rmSync(path.join(worktree.cwd, folder, ".git"), { recursive: true });
  const deeper = await stage(worktree, base, flatten, except);
  return { ...deeper, nested: [...found, ...deeper.nested] };
}

function changedAt(worktree: Worktree, file: string): number {
  const stats = statOf(worktree, file);
  if (!stats) return Infinity;
  // A file that is linked from a package store gets a new ctime with every other install.
  return stats.nlink > 1 ? stats.mtimeMs : stats.ctimeMs;
}

/**
 * Setup's ignored files that were staged untouched, as all of node_modules is once .gitignore is
 * rewritten. Each comes with the ignored path that holds it.
 */
function exposedOfSetup(
  worktree: Worktree,
  changes: Change[],
  { ignored, setUpAt = 0 }: Leftovers,
): Map<string, string> {
  const exposed = new Map<string, string>();
  for (const { path: file, before } of changes) {
    if (exists(before)) continue;
    const made = ignored.find((each) =>
      each.endsWith("/") ? file.startsWith(each) : file === each,
    );
    if (made && changedAt(worktree, file) <= setUpAt) exposed.set(file, made);
  }
  return exposed;
}

/**
 * Git shows an untouched file as changed if it was committed before .gitattributes asked for other
 * line endings or for a filter. Whoever edits that file may mean to convert such files.
 */
function phantomEdits(worktree: Worktree, changes: Change[]): string[] {
  if (changes.some((change) => path.basename(change.path) === ".gitattributes")) return [];
  const isAsCommitted = ({ path: file, before, after }: Change): boolean => {
    const location = onDisk(worktree.cwd, file);
    const stats = statOf(worktree, file);
    if (before.mode !== after.mode || !stats?.isFile() || stats.size > MOST_HASHED_BYTES)
      return false;
    const hash = createHash(before.blob.length === 40 ? "sha1" : "sha256");
    return (
      hash.update(`blob ${stats.size}\0`).update(readFileSync(location)).digest("hex") ===
      before.blob
    );
  };
  return changes.filter(isAsCommitted).map((change) => change.path);
}

/** Takes Weft's own files out of the index again, and returns the changes that remain. */
async function unstageLeftovers(
  worktree: Worktree,
  changes: Change[],
  bySetup: Change[],
  neverTaken: ReadonlySet<string>,
): Promise<string[]> {
  const left = new Map(bySetup.map((change) => [change.path, change]));
  const kept: string[] = [];
  let restore = "";
  for (const { path: file, before, after } of changes) {
    const ofSetup = left.get(file);
    const isUntouched = ofSetup?.after.blob === after.blob && ofSetup.after.mode === after.mode;
    const original = neverTaken.has(file) ? before : isUntouched ? ofSetup.before : null;
    if (original) restore += `${original.mode} ${original.blob}\t${file}\0`;
    if (original?.blob !== before.blob) kept.push(file);
  }
  if (restore) await git(worktree, ["update-index", "-z", "--index-info"], { input: restore });
  return kept;
}

function isAmong({ bySetup, copied, ignored }: Leftovers): (file: string) => boolean {
  const files = new Set([...copied, ...ignored, ...bySetup.map((change) => change.path)]);
  const folders = ignored.filter((made) => made.endsWith("/"));
  return (file) => files.has(file) || folders.some((folder) => file.startsWith(folder));
}

/** The junk among the staged files, less what stays out anyway as setup's or as a copy. */
async function stagedJunk(
  worktree: Worktree,
  changes: Change[],
  { sieve, leftovers, neverTaken }: { sieve: Sieve; leftovers: Leftovers; neverTaken: Set<string> },
): Promise<Junk[]> {
  const added = changes.filter(({ before }) => !exists(before));
  const ofSetup = new Map(leftovers.bySetup.map((change) => [change.path, change.after.blob]));
  const isOwn = ({ path: file, after }: Change): boolean =>
    !neverTaken.has(file) && ofSetup.get(file) !== after.blob;
  const own = new Set(added.filter(isOwn).map((change) => change.path));
  const junk = await findJunk(
    worktree,
    added.map((change) => change.path),
    sieve,
  );
  return junk
    .map((each) => ({ ...each, files: each.files.filter((file) => own.has(file)) }))
    .filter(({ files }) => files.length > 0);
}

function showsMarkers(worktree: Worktree, file: string): boolean {
  const location = onDisk(worktree.cwd, file);
  const stats = statOf(worktree, file);
  if (!stats?.isFile() || stats.size > MOST_SCANNED_BYTES) return false;
  return /^(<{7}|>{7}) /m.test(readFileSync(location, "latin1"));
}

/** Asks git about the suspects, so that markers that were there before do not count. */
async function newMarkers(worktree: Worktree, edits: Edits, changes: Change[]): Promise<string[]> {
  const found: string[] = [];
  for (const { path: file, after } of changes) {
    if (!exists(after) || !showsMarkers(worktree, file)) continue;
    const args = ["diff", ...PLAIN_DIFF, "--check", edits.base, edits.head, "--", file];
    const { stdout } = await tryGit(worktree, args, { env: LITERAL_PATHS });
    if (stdout.includes("leftover conflict marker")) found.push(file);
  }
  return found;
}

export interface Saving {
  base: Sha;
  /** Null only to look: nothing is then kept, and submodules are not looked into. */
  ref: string | null;
  leftovers: Leftovers;
  /** Without one, junk is saved like any other file. */
  sieve?: Sieve;
  /** Deletes the history of repositories made inside, so that their files are saved. */
  flatten?: boolean;
}

/** Makes one commit on `base` of a worktree's edits, committed or not. It stages them to do so. */
export async function saveEdits(
  worktree: Worktree,
  { base, ref, leftovers, sieve, flatten = false }: Saving,
): Promise<Saved> {
  const unstaged = sieve ? await untrackedJunk(worktree, sieve, isAmong(leftovers)) : [];
  const { changes: staged, nested, fault } = await stage(worktree, base, flatten, unstaged);
  const aside = { ref, keep: leftovers.ignored };
  const { changes, edited, remarks } = await setSubmoduleEditsAside(worktree, staged, aside);
  const exposed = exposedOfSetup(worktree, changes, leftovers);
  if (exposed.size > 0) {
    const places = listed([...new Set(exposed.values())]);
    remarks.push(
      `the files that setup made in ${places} do not land, though git no longer ignores them.`,
    );
  }
  const neverTaken = new Set([
    ...leftovers.copied,
    ...exposed.keys(),
    ...phantomEdits(worktree, changes),
  ]);
  const junk = sieve ? await stagedJunk(worktree, changes, { sieve, leftovers, neverTaken }) : [];
  for (const file of junk.flatMap((each) => each.files)) neverTaken.add(file);
  const files = await unstageLeftovers(worktree, changes, leftovers.bySetup, neverTaken);
  const tree = await git(worktree, ["write-tree"]);
  const head = await commitTree(worktree, tree, [base], `Edits saved by Weft\n\n${ref ?? ""}\n`);
  if (ref) await setRef(worktree, ref, head);
  const edits = { base, head, files };
  const leftOut = [...unstaged, ...junk];
  let ofKeeping: string | undefined;
  if (sieve?.keptIn && leftOut.length > 0) {
    try {
      await keepJunk(worktree, leftOut, sieve.keptIn);
      remarks.push(junkRemark(leftOut, sieve.keptIn));
    } catch (error) {
      // The edits are on their ref by now, and a fault keeps the worktree's files.
      ofKeeping = `What was left out of its commit could not be copied: ${messageOf(error)}`;
    }
  }
  const markers = await newMarkers(worktree, edits, changes);
  const secrets = sieve?.keptIn ? await addedSecrets(worktree, edits, sieve.allowFiles) : [];
  return {
    edits,
    markers,
    secrets,
    nested: [...nested, ...edited],
    remarks,
    strayed: null,
    fault: fault ?? ofKeeping,
  };
}
