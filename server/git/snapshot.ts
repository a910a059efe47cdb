import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, readFileSync, rmSync } from "node:fs";
import { cp } from "node:fs/promises";
import path from "node:path";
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
import { onDisk } from "./file-names";
import { git, gitFailure, tryGit, type Worktree } from "./git";
import { commitTree } from "./merge";
import { setRef } from "./refs";
import type { Repository } from "./repository";
import { withIndexOf } from "./spare-index";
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

export interface Saved {
  edits: Edits;
  markers: string[];
  nested: string[];
  /** What was kept apart from the edits, in words that follow the task's name. */
  remarks: string[];
}

const MOST_SCANNED_BYTES = 5_000_000;

async function stageEverything(
  worktree: Worktree,
  env: Record<string, string> = {},
): Promise<string[]> {
  const args = ["add", "-A", "--sparse", "--ignore-errors"];
  const result = await tryGit(worktree, args, { config: ["core.safecrlf=false"], env });
  const unborn = [...result.stderr.matchAll(/'(.+)\/' does not have a commit checked out/g)];
  if (result.code !== 0 && unborn.length === 0) throw gitFailure(args, result);
  return unborn.flatMap((match) => match[1] ?? []);
}

function isNewLink({ before, after }: Change): boolean {
  return after.mode === GITLINK_MODE && before.mode !== GITLINK_MODE;
}

/** Stages everything. A repository made inside is turned into plain files, so its work is saved. */
async function stageFlattened(
  worktree: Worktree,
  base: Sha,
): Promise<{ changes: Change[]; nested: string[] }> {
  const unborn = await stageEverything(worktree);
  const changes = await stagedChanges(worktree, base);
  const embedded: string[] = [];
  for (const change of changes) {
    if (isNewLink(change) && !(await isKnownPointer(worktree, change))) embedded.push(change.path);
  }
  const found = [...unborn, ...embedded].filter((folder) =>
    existsSync(path.join(worktree.cwd, folder, ".git")),
  );
  if (found.length === 0) return { changes, nested: [] };
  await git(worktree, ["update-index", "--force-remove", "--", ...found]);
  for (const folder of found) rmSync(path.join(worktree.cwd, folder, ".git"), { recursive: true });
  const deeper = await stageFlattened(worktree, base);
  return { changes: deeper.changes, nested: [...found, ...deeper.nested] };
}

function changedAt(worktree: Worktree, file: string): number {
  const stats = lstatSync(onDisk(worktree.cwd, file), { throwIfNoEntry: false });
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

/** Takes Weft's own files out of the index again, and returns the changes that remain. */
async function unstageLeftovers(
  worktree: Worktree,
  changes: Change[],
  bySetup: Change[],
  neverTaken: ReadonlySet<string>,
  env: Record<string, string> = {},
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
  if (restore) await git(worktree, ["update-index", "-z", "--index-info"], { input: restore, env });
  return kept;
}

function showsMarkers(worktree: Worktree, file: string): boolean {
  const location = onDisk(worktree.cwd, file);
  const stats = lstatSync(location, { throwIfNoEntry: false });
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

/** Puts a worktree's edits, committed or not, on a ref as one commit on `base`. */
export async function saveEdits(
  worktree: Worktree,
  { base, ref, leftovers }: { base: Sha; ref: string; leftovers: Leftovers },
): Promise<Saved> {
  const { changes: staged, nested } = await stageFlattened(worktree, base);
  const aside = { ref, keep: leftovers.ignored };
  const { changes, edited, remarks } = await setSubmoduleEditsAside(worktree, staged, aside);
  const exposed = exposedOfSetup(worktree, changes, leftovers);
  if (exposed.size > 0) {
    const places = listed([...new Set(exposed.values())]);
    remarks.push(
      `the files that setup made in ${places} do not land, though git no longer ignores them.`,
    );
  }
  const neverTaken = new Set([...leftovers.copied, ...exposed.keys()]);
  const files = await unstageLeftovers(worktree, changes, leftovers.bySetup, neverTaken);
  const tree = await git(worktree, ["write-tree"]);
  const head = await commitTree(worktree, tree, [base], `Edits saved by Weft\n\n${ref}\n`);
  await setRef(worktree, ref, head);
  const edits = { base, head, files };
  const markers = await newMarkers(worktree, edits, changes);
  return { edits, markers, nested: [...nested, ...edited], remarks };
}

interface Measure {
  base: Sha;
  leftovers: Leftovers;
}

interface Held {
  tree: Sha;
  files: string[];
}

async function treeByIndex(
  worktree: Worktree,
  { base, leftovers }: Measure,
  env: Record<string, string>,
): Promise<Held> {
  await stageEverything(worktree, env);
  const changes = await stagedChanges(worktree, base, env);
  // A repository made inside would be saved as a pointer to a commit that nobody has.
  const embedded = changes.filter(isNewLink).map((change) => change.path);
  const exposed = exposedOfSetup(worktree, changes, leftovers).keys();
  const neverTaken = new Set([...leftovers.copied, ...exposed, ...embedded]);
  const files = await unstageLeftovers(worktree, changes, leftovers.bySetup, neverTaken, env);
  return { tree: await git(worktree, ["write-tree"], { env }), files };
}

/** What a worktree holds while someone is still at work in it. Its files and index are left alone. */
export async function treeSoFar(worktree: Worktree, measure: Measure): Promise<Held> {
  const env = { GIT_INDEX_FILE: path.join(worktree.gitDir, `peek-${randomUUID()}`) };
  try {
    // Git compares the index's own time with each file's to notice a quick second edit.
    await cp(path.join(worktree.gitDir, "index"), env.GIT_INDEX_FILE, { preserveTimestamps: true });
    return await treeByIndex(worktree, measure, env);
  } finally {
    rmSync(env.GIT_INDEX_FILE, { force: true });
  }
}

/** The same for a folder that is no worktree. */
export function treeOfFolder(repository: Repository, cwd: string, measure: Measure): Promise<Held> {
  const place = { cwd, gitDir: repository.commonDir };
  return withIndexOf(place, measure.base, (env) => treeByIndex(place, measure, env));
}
