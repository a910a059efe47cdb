import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import path from "node:path";
import writeFileAtomic from "write-file-atomic";
import { isManifest } from "@/lib/plan/claims";
import { messageOf } from "@/lib/refusal";
import type { Sha } from "@/lib/run/state";
import { type Change, exists, stagedChanges } from "@/server/git/changes";
import { git, nulSeparated, tryGit, type Worktree } from "@/server/git/git";
import {
  copyEntries,
  lendGitFolder,
  link,
  moveJobsHead,
  removeGitFolder,
} from "@/server/git/private/folder";
import {
  changedSparseness,
  disarmed,
  keepSideWork,
  takeIndex,
} from "@/server/git/private/take-back";
import { setRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { type Saved, saveEdits } from "@/server/git/snapshot";
import { withIndexCopy, withIndexOf } from "@/server/git/spare-index";
import { bringBack } from "@/server/git/strayed";
import { untrackedInSubmodules } from "@/server/git/submodules";
import {
  addWorktree,
  checkOut,
  clearLocks,
  discardFolder,
  indexStamp,
  isRegistered,
  removeWorktree,
  revealHiddenEdits,
} from "@/server/git/worktree";
import { worktreeRoots } from "@/server/paths";
import type { Manifests } from "./manifests";

/** What is known of a slot. It is written only once the worktree exists whole. */
interface SlotRecord {
  gitDir: string;
  /** The commit and commands that setup last succeeded with. */
  prepared: { commit: Sha; commands: string[] } | null;
  /** Untracked paths that setup made, which survive a reset. */
  ignored: string[];
  untracked: string[];
  setUpAt?: number;
  bySetup: Change[];
  copied: string[];
}

export interface CommandFailure {
  command: string;
  cause: string;
  tail: string;
}

export interface Preparation {
  commands: string[];
  manifests: Manifests;
  /** Copies the user's ignored files in, and names them. */
  copy(worktree: Worktree): Promise<string[]>;
  runSetup(worktree: Worktree): Promise<CommandFailure | null>;
}

const NOTHING_LEFT = { prepared: null, ignored: [], untracked: [], bySetup: [], copied: [] };

function recordFile(folder: string): string {
  return `${folder}.json`;
}

/** A reused, detached worktree that remembers what setup left in it. */
export class Slot {
  readonly worktree: Worktree;
  /** The index as Weft last left it. If it differs, someone else has run git here. */
  private stamp: string | null = null;

  private constructor(
    readonly folder: string,
    private record: SlotRecord,
  ) {
    this.worktree = { cwd: folder, gitDir: record.gitDir };
  }

  /** The slot in a folder, or null if it was deleted or only half made. */
  static open(folder: string): Slot | null {
    const slot = Slot.recordedAt(folder);
    return slot?.isIntact ? slot : null;
  }

  /** Also finds a slot whose repository has been moved, and points it there. */
  static reopen({ commonDir }: Repository, folder: string): Slot | null {
    const old = Slot.recordedAt(folder);
    if (!old || old.isIntact) return old;
    const gitDir = path.join(commonDir, "worktrees", path.basename(old.record.gitDir));
    const moved = new Slot(folder, { ...old.record, gitDir });
    if (!moved.isIntact) return null;
    moved.remember({});
    link(moved.worktree);
    return moved;
  }

  /**
   * Keeps the files of a slot that git has forgotten, and gives a remark if there were any. They
   * never land: the folder may be what is left of a worktree, or another that took its place.
   */
  static async salvage(
    repository: Repository,
    folder: string,
    { base, ref }: { base: Sha; ref: string },
  ): Promise<string | null> {
    const slot = Slot.recordedAt(folder);
    if (!slot || slot.isIntact) return null;
    const place = { cwd: folder, gitDir: repository.commonDir };
    const { edits } = await withIndexOf(place, base, ({ GIT_INDEX_FILE: index }) =>
      saveEdits({ ...place, index }, { base, ref: null, leftovers: slot.record }),
    );
    if (!edits.files.some((file) => existsSync(path.join(folder, file)))) return null;
    await setRef(repository, ref, edits.head);
    return `git no longer knew the worktree ${folder}. The files in it are kept on ${ref}.`;
  }

  private static recordedAt(folder: string): Slot | null {
    if (!existsSync(recordFile(folder)) || !existsSync(folder)) return null;
    return new Slot(folder, JSON.parse(readFileSync(recordFile(folder), "utf8")));
  }

  static async create(repository: Repository, folder: string, at: Sha): Promise<Slot> {
    if (existsSync(folder) || existsSync(recordFile(folder))) await Slot.remove(repository, folder);
    const { gitDir } = await addWorktree(repository, folder, at);
    const slot = new Slot(folder, { gitDir, ...NOTHING_LEFT });
    slot.remember({});
    slot.stamp = indexStamp(slot.worktree);
    return slot;
  }

  static async remove(repository: Repository, folder: string): Promise<void> {
    rmSync(recordFile(folder), { force: true });
    await removeWorktree(repository, folder);
  }

  /** The user's files that `copy` put here. */
  get copied(): readonly string[] {
    return this.record.copied;
  }

  get madeBySetup(): readonly string[] {
    return this.record.ignored;
  }

  get isIntact(): boolean {
    return isRegistered(this.worktree);
  }

  /** Makes the slot exactly `commit`, but for what setup made. */
  async reset(commit: Sha): Promise<void> {
    try {
      await this.restore(commit);
    } catch (error) {
      if (!/Permission denied|Operation not permitted/.test(messageOf(error))) throw error;
      this.remember(NOTHING_LEFT);
      await discardFolder(this.folder);
      mkdirSync(this.folder);
      await this.restore(commit);
    }
  }

  private async restore(commit: Sha): Promise<void> {
    if (changedSparseness(this.worktree))
      rmSync(path.join(this.record.gitDir, "index"), { force: true });
    await this.takeBack();
    const { ignored, untracked, bySetup } = this.record;
    await checkOut(this.worktree, commit, [...ignored, ...untracked]);
    await lendGitFolder(this.worktree, commit);
    // The checkout has undone what setup did to tracked files.
    if (bySetup.some(({ before }) => exists(before))) {
      this.remember({ bySetup: bySetup.filter(({ before }) => !exists(before)) });
    }
    this.stamp = indexStamp(this.worktree);
  }

  /** Resets the slot, and runs setup unless it last ran with the same manifests. */
  async prepare(commit: Sha, preparation: Preparation): Promise<CommandFailure | null> {
    const { commands } = preparation;
    const isDue = commands.length > 0 && !(await this.isPreparedFor(commit, preparation));
    if (isDue) this.remember({ prepared: null, untracked: [], bySetup: [] });
    await this.reset(commit);
    await this.copyIn(preparation);
    if (commands.length === 0 || this.record.prepared) return null;
    const failure = await preparation.runSetup(this.worktree);
    if (failure) return failure;
    const left = await this.whatSetupLeft(commit);
    this.remember({ ...left, setUpAt: Date.now(), prepared: { commit, commands } });
    return null;
  }

  async copyIn({ copy }: Preparation): Promise<void> {
    const copied = await copy(this.worktree);
    if (copied.join("\0") !== this.record.copied.join("\0")) this.remember({ copied });
  }

  /** Moves HEAD back to `base`, so that earlier edits show as uncommitted. */
  async showAsEditsOf(base: Sha): Promise<void> {
    await git(this.worktree, ["update-ref", "--no-deref", "HEAD", base]);
    moveJobsHead(this.worktree, base);
  }

  /** Makes it an ordinary linked worktree, as a person expects. Setup has run by now. */
  async handOver(): Promise<void> {
    await removeGitFolder(this.worktree);
    link(this.worktree);
  }

  /** Puts the slot's edits on a ref. Its processes must be dead. */
  async save(base: Sha, ref: string): Promise<Saved> {
    const { worktree, record: leftovers } = this;
    const own = disarmed(worktree);
    if (own) await takeIndex(worktree, own, base);
    await this.takeBack();
    const sideWork = own ? await keepSideWork(worktree, own, ref) : [];
    const asideRef = `${ref}-aside`;
    const strayed = await bringBack(worktree, own ?? worktree, { base, asideRef, leftovers });
    const saved = await saveEdits(worktree, { base, ref, leftovers, flatten: true });
    saved.remarks.push(...sideWork);
    // Whoever looks in, or saves it again, finds it as it was saved.
    if (own && (strayed || sideWork.length > 0)) await lendGitFolder(worktree, base);
    else if (own) copyEntries(worktree.gitDir, own.gitDir, ["index"]);
    this.stamp = indexStamp(this.worktree);
    // Whoever changed a manifest has probably installed from it too.
    const left = new Set(this.record.bySetup.map((change) => change.path));
    if (
      this.record.prepared &&
      saved.edits.files.some((file) => isManifest(file) || left.has(file))
    ) {
      this.remember({ prepared: null });
    }
    return { ...saved, strayed };
  }

  /**
   * The edits so far, while someone is still at work: their files, index and HEAD stay as they
   * are. The `tracked` files count even if git ignores them.
   */
  read(
    base: Sha,
    { ref, tracked = [] }: { ref?: string; tracked?: string[] } = {},
  ): Promise<Saved> {
    return withIndexCopy(this.worktree, async (copy) => {
      await revealHiddenEdits(copy);
      const input = tracked.filter((file) => existsSync(path.join(this.folder, file))).join("\0");
      if (input) await tryGit(copy, ["update-index", "--add", "-z", "--stdin"], { input });
      return saveEdits(copy, { base, ref: ref ?? null, leftovers: this.record });
    });
  }

  /** Moves the files to where nothing resets or removes them, and names that folder. */
  setAside(): string {
    const name = `${path.basename(path.dirname(this.folder))}-${path.basename(this.folder)}`;
    const kept = path.join(worktreeRoots()[0], "kept", `${name}-${Date.now()}`);
    mkdirSync(path.dirname(kept), { recursive: true });
    renameSync(this.folder, kept);
    rmSync(path.join(kept, ".git"), { recursive: true, force: true });
    return kept;
  }

  private async takeBack(): Promise<void> {
    clearLocks(this.worktree);
    if (this.stamp !== indexStamp(this.worktree)) await revealHiddenEdits(this.worktree);
  }

  private async isPreparedFor(commit: Sha, { commands, manifests }: Preparation): Promise<boolean> {
    const { prepared, ignored, untracked } = this.record;
    if (!prepared || prepared.commands.join("\0") !== commands.join("\0")) return false;
    if ([...ignored, ...untracked].some((made) => !existsSync(path.join(this.folder, made)))) {
      return false;
    }
    return manifests.areSame(prepared.commit, commit);
  }

  private async whatSetupLeft(commit: Sha): Promise<Partial<SlotRecord>> {
    const args = ["status", "--porcelain", "-z", "--no-renames", "-unormal", "--ignored=matching"];
    const status = nulSeparated(await git(this.worktree, args)).filter(
      (line) => !this.record.copied.includes(line.slice(3)),
    );
    const marked = (mark: string): string[] =>
      status.filter((line) => line.startsWith(mark)).map((line) => line.slice(3));
    const ignored = [...marked("!!"), ...(await untrackedInSubmodules(this.worktree, commit))];
    if (marked("!!").length === status.length) return { ignored };

    const bySetup = await withIndexCopy(this.worktree, async (copy) => {
      await git(copy, ["add", "-A", "--sparse"]);
      return stagedChanges(copy, commit);
    });
    return { ignored, untracked: marked("??"), bySetup };
  }

  private remember(change: Partial<SlotRecord>): void {
    this.record = { ...this.record, ...change };
    writeFileAtomic.sync(recordFile(this.folder), JSON.stringify(this.record));
  }
}
