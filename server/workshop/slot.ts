import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import path from "node:path";
import writeFileAtomic from "write-file-atomic";
import { messageOf } from "@/lib/refusal";
import type { Sha } from "@/lib/run/state";
import { type Change, exists, stagedChanges } from "@/server/git/changes";
import { git, nulSeparated, tryGit, type Worktree } from "@/server/git/git";
import type { Sieve } from "@/server/git/junk";
import { committedSince } from "@/server/git/messages";
import { type ResolvedSetting, resolvedSettings } from "@/server/git/private/config";
import {
  copyIndex,
  disown,
  jobsView,
  lendGitFolder,
  link,
  removeGitFolder,
  showToJob,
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
import { tryAdd } from "@/server/git/staging";
import { bringBack } from "@/server/git/strayed";
import { statusOfSubmodules } from "@/server/git/submodules";
import {
  addWorktree,
  checkOut,
  clearLocks,
  discardFolder,
  isRegistered,
  removeWorktree,
} from "@/server/git/worktree";
import { worktreeRoots } from "@/server/paths";
import { copyFiles } from "./copy-files";

/** What is known of a slot. It is written only once the worktree exists whole. */
interface SlotRecord {
  gitDir: string;
  /** Untracked paths that setup made, which survive a reset. */
  ignored: string[];
  untracked: string[];
  setUpAt?: number;
  bySetup: Change[];
  copied: string[];
  /** Once a person has been let in: the commit that setup last passed for, if it has. */
  visit?: { setUpFor: Sha | null };
}

const NOTHING_LEFT = { ignored: [], untracked: [], bySetup: [], copied: [] };

function recordFile(folder: string): string {
  return `${folder}.json`;
}

function sealFile(folder: string): string {
  return `${recordFile(folder)}.seal`;
}

/** A reused, detached worktree that remembers what setup left in it. */
export class Slot {
  readonly worktree: Worktree;
  private written = "";
  private settings: ResolvedSetting[] | null = null;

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
    const { edits } = await withIndexOf(place, base, (spare) =>
      saveEdits(spare, { base, ref: null, leftovers: slot.record }),
    );
    if (!edits.files.some((file) => existsSync(path.join(folder, file)))) return null;
    await setRef(repository, ref, edits.head);
    return `git no longer knew the worktree ${folder}. The files in it are kept on ${ref}.`;
  }

  /** A folder whose making was cut short, so that nobody has worked in it. */
  static isHalfMade(folder: string): boolean {
    return !existsSync(recordFile(folder));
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
    return slot;
  }

  static async remove(repository: Repository, folder: string): Promise<void> {
    for (const file of [recordFile(folder), sealFile(folder)]) rmSync(file, { force: true });
    await removeWorktree(repository, folder);
  }

  /** The user's files that `copy` put here. */
  get copied(): readonly string[] {
    return this.record.copied;
  }

  get madeBySetup(): readonly string[] {
    return this.record.ignored;
  }

  /** When setup ended. Where that is not known, no file counts as younger. */
  get setUpAt(): number {
    return this.record.setUpAt ?? Number.POSITIVE_INFINITY;
  }

  /** What setup did to files that git does not ignore. */
  get changedBySetup(): readonly Change[] {
    return this.record.bySetup;
  }

  get visit(): SlotRecord["visit"] {
    return this.record.visit;
  }

  set visit(visit: SlotRecord["visit"]) {
    this.remember({ visit });
  }

  get isIntact(): boolean {
    return isRegistered(this.worktree);
  }

  /** Says what setup installed here. It lies outside, where no job can write. */
  get sealFile(): string {
    return sealFile(this.folder);
  }

  /**
   * Makes the slot exactly `commit`, but for the paths in `keep`. By default it keeps what setup
   * made, with the hooks and config that it wrote to the job's git folder.
   */
  async reset(commit: Sha, keep?: string[]): Promise<void> {
    if (keep) this.record = { ...this.record, ...NOTHING_LEFT, ignored: keep };
    try {
      await this.restore(commit, !keep);
    } catch (error) {
      if (!/Permission denied|Operation not permitted/.test(messageOf(error))) throw error;
      this.remember(NOTHING_LEFT);
      await discardFolder(this.folder);
      mkdirSync(this.folder);
      await this.restore(commit, false);
    }
    this.remember({});
  }

  private async restore(commit: Sha, keepsGitFolder: boolean): Promise<void> {
    // Whoever had it as a linked worktree shared this index, and may have shielded files in it.
    if (!jobsView(this.worktree) || changedSparseness(this.worktree))
      rmSync(path.join(this.record.gitDir, "index"), { force: true });
    clearLocks(this.worktree);
    const { ignored, untracked, bySetup } = this.record;
    await checkOut(this.worktree, commit, [...ignored, ...untracked]);
    if (keepsGitFolder && jobsView(this.worktree)) showToJob(this.worktree, commit);
    else await this.renewGitFolder(commit);
    // The checkout has undone what setup did to tracked files.
    if (bySetup.some(({ before }) => exists(before))) {
      this.remember({ bySetup: bySetup.filter(({ before }) => !exists(before)) });
    }
  }

  /** Copies ignored files of the user's in. */
  async copyIn(checkout: string, files: string[]): Promise<void> {
    const copied = await copyFiles(checkout, files, this.worktree);
    if (copied.length > 0)
      this.remember({ copied: [...new Set([...this.record.copied, ...copied])] });
  }

  /** Takes all that differs from `commit` now for setup's doing, and so for nobody's edit. */
  async noteLeftovers(commit: Sha): Promise<void> {
    this.remember({ ...(await this.whatSetupLeft(commit)), setUpAt: Date.now() });
  }

  /** What differs from `commit`, apart from the copies. A wholly new folder is one entry. */
  async status(commit: Sha): Promise<Record<"ignored" | "untracked" | "modified", string[]>> {
    const args = ["status", "--porcelain", "-z", "--no-renames", "-unormal", "--ignored=matching"];
    const inside = await statusOfSubmodules(this.worktree, commit);
    const lines = nulSeparated(
      await git(this.worktree, [...args, "--ignore-submodules=dirty"]),
    ).filter((line) => !this.record.copied.includes(line.slice(3)));
    const marked = (mark: RegExp): string[] =>
      lines.filter((line) => mark.test(line)).map((line) => line.slice(3));
    return {
      ignored: [...marked(/^!!/), ...inside.untracked],
      untracked: marked(/^\?\?/),
      modified: [...marked(/^[^!?]/), ...inside.modified],
    };
  }

  /** Moves HEAD back to `base`, so that earlier edits show as uncommitted. */
  async showAsEditsOf(base: Sha): Promise<void> {
    await git(this.worktree, ["update-ref", "--no-deref", "HEAD", base]);
    showToJob(this.worktree, base);
  }

  /** Makes it an ordinary linked worktree, as a person expects. Setup has run by now. */
  async handOver(): Promise<void> {
    await removeGitFolder(this.worktree);
    link(this.worktree);
  }

  /** Puts the slot's edits on a ref. Its processes must be dead. */
  async save(base: Sha, ref: string, sieve: Sieve): Promise<Saved> {
    const { worktree, record: leftovers } = this;
    const own = disarmed(worktree);
    if (own) await takeIndex(worktree, own, base);
    clearLocks(this.worktree);
    const sideWork = own ? await keepSideWork(worktree, own, ref) : [];
    const committed = await committedSince(own ?? worktree, base);
    const asideRef = `${ref}-aside`;
    const strayed = await bringBack(worktree, own ?? worktree, {
      base,
      asideRef,
      leftovers,
      sieve,
    });
    const saved = await saveEdits(worktree, { base, ref, leftovers, sieve, flatten: true });
    saved.remarks.push(...sideWork);
    // Whoever looks in, or saves it again, finds it as it was saved.
    if (own && (strayed || sideWork.length > 0)) await this.renewGitFolder(base);
    else if (own) copyIndex(worktree, own);
    return { ...saved, strayed, committed };
  }

  /**
   * The edits so far, while someone is still at work: their files, index and HEAD stay as they
   * are. The `tracked` files count even if git ignores them.
   */
  read(
    base: Sha,
    { ref, tracked = [], sieve }: { ref?: string; tracked?: string[]; sieve: Sieve },
  ): Promise<Saved> {
    return withIndexCopy(this.worktree, async (copy) => {
      const input = tracked.filter((file) => existsSync(path.join(this.folder, file))).join("\0");
      if (input) await tryGit(copy, ["update-index", "--add", "-z", "--stdin"], { input });
      return saveEdits(copy, { base, ref: ref ?? null, leftovers: this.record, sieve });
    });
  }

  /** Moves the files to where nothing resets or removes them, and names that folder. */
  setAside(): string {
    const name = `${path.basename(path.dirname(this.folder))}-${path.basename(this.folder)}`;
    const kept = path.join(worktreeRoots()[0], "kept", `${name}-${Date.now()}`);
    mkdirSync(path.dirname(kept), { recursive: true });
    renameSync(this.folder, kept);
    disown(kept);
    return kept;
  }

  private async renewGitFolder(head: Sha): Promise<void> {
    this.settings ??= await resolvedSettings(this.worktree);
    await lendGitFolder(this.worktree, head, this.settings);
  }

  private async whatSetupLeft(commit: Sha): Promise<Partial<SlotRecord>> {
    const { ignored, untracked, modified } = await this.status(commit);
    if (untracked.length + modified.length === 0) return { ignored };

    const bySetup = await withIndexCopy(this.worktree, async (copy) => {
      await tryAdd(copy, ["add", "-A", "--sparse", "--ignore-errors"]);
      return stagedChanges(copy, commit);
    });
    return { ignored, untracked, bySetup };
  }

  private remember(change: Partial<SlotRecord>): void {
    this.record = { ...this.record, ...change };
    const text = JSON.stringify(this.record);
    if (text !== this.written) writeFileAtomic.sync(recordFile(this.folder), text);
    this.written = text;
  }
}
