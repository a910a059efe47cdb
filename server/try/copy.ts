import { existsSync, mkdirSync } from "node:fs";
import path from "node:path";
import { Refused } from "@/lib/refusal";
import { explain } from "@/lib/run/attempts/failure";
import { hasResult } from "@/lib/run/queries";
import type { Run, Sha } from "@/lib/run/state";
import type { Watcher } from "@/server/executors/executor";
import { git } from "@/server/git/git";
import type { Repository } from "@/server/git/repository";
import { endMarked } from "@/server/process/tree";
import { logFolder, slotLockFile, worktreesFolder } from "@/server/store/files";
import { withLock } from "@/server/store/lock";
import type { RunLog } from "@/server/store/run-log";
import { prepare, prepareInPlace } from "@/server/workshop/setup/prepare";
import { Slot } from "@/server/workshop/slot";
import { type CommandFailure, cancellable, type Job, Workshop } from "@/server/workshop/workshop";
import { moveCopy } from "./move";

/** Names the copy's folder among the run's worktrees, and its job among the run's logs. */
const NAME = "try";

/** What `weft try --json` prints. Scripts rely on it, so fields are only ever added. */
export interface CopyState {
  run: string;
  path: string;
  /** The commit of the result that it holds. */
  commit: Sha;
  /** Why that is not the newest, and what to do about it. */
  behind: string | null;
  /** How setup failed there, with its output. */
  setupFailure: string | null;
}

/**
 * The one copy of a run's result in which a person tries it. Any process may bring it up to date,
 * one at a time. It stays until the run is cleaned.
 */
export class ResultCopy {
  readonly folder: string;
  private readonly workshop: Workshop;

  constructor(
    private readonly repository: Repository,
    private readonly runId: string,
  ) {
    this.folder = path.join(worktreesFolder(repository, runId), NAME);
    this.workshop = new Workshop(repository, runId);
  }

  get exists(): boolean {
    return existsSync(this.folder);
  }

  /** Each job has a port of its own. Close its sandbox afterwards. */
  openJob(run: Run, signal: AbortSignal): Promise<Job> {
    return this.workshop.openJob(run, NAME, null, signal, () => {});
  }

  /** Makes the copy, or brings it up to date. A setup that failed is tried again. */
  open(run: Run, watcher: Watcher): Promise<CopyState> {
    if (!hasResult(run)) {
      const hint = "Try it once a task has landed.";
      throw new Refused("no-result", `Run ${run.id} has no result yet.`, hint);
    }
    return this.alone(async () => {
      mkdirSync(path.dirname(this.folder), { recursive: true });
      const slot = Slot.reopen(this.repository, this.folder) ?? (await this.create(run));
      return this.update(slot, run, watcher, null);
    });
  }

  /** Brings it up to date from the state in which it was `last` seen. Null if it is gone. */
  async follow(log: RunLog, watcher: Watcher, last: CopyState): Promise<CopyState | null> {
    if (!this.exists) return null;
    return this.alone(async () => {
      const slot = Slot.open(this.folder);
      return slot && this.update(slot, log.read(), watcher, last);
    });
  }

  /** Waits for a clean that is under way. */
  async isGone(): Promise<boolean> {
    return !this.exists || this.alone(async () => !this.exists);
  }

  /** Ends all that runs in it, whoever started that, and removes it once `save` has had a look. */
  close(save: () => Promise<string | null> = async () => null): Promise<string | null> {
    return this.alone(async () => {
      await endMarked(logFolder(this.repository, this.runId, NAME));
      const remark = await save();
      await Slot.remove(this.repository, this.folder);
      return remark;
    });
  }

  private alone<Value>(action: () => Promise<Value>): Promise<Value> {
    return withLock(slotLockFile(this.repository, this.runId, NAME), action);
  }

  private create(run: Run): Promise<Slot> {
    if (!this.exists || Slot.isHalfMade(this.folder)) {
      return Slot.create(this.repository, this.folder, run.tip);
    }
    throw new Refused(
      "lost-copy",
      `Git no longer knows the copy in ${this.folder}, which may hold edits of yours.`,
      `Run \`weft clean ${run.id}\`, which saves them, and then try again.`,
    );
  }

  private async update(
    slot: Slot,
    run: Run,
    watcher: Watcher,
    last: CopyState | null,
  ): Promise<CopyState> {
    const from = slot.visit ? await git(slot.worktree, ["rev-parse", "HEAD"]) : run.tip;
    const behind = from === run.tip ? null : await moveCopy(slot, run, from);
    const commit = behind ? from : run.tip;
    const state = { run: run.id, path: this.folder, commit, behind, setupFailure: null };
    if (slot.visit?.setUpFor === commit) return state;
    if (last?.commit === commit) return { ...state, setupFailure: last.setupFailure };

    const failure = await this.setUp(slot, run, commit, watcher);
    slot.visit = { setUpFor: failure ? null : commit };
    return { ...state, setupFailure: failure && explain({ reason: "setup-failed", ...failure }) };
  }

  private async setUp(
    slot: Slot,
    run: Run,
    commit: Sha,
    { signal, progress }: Watcher,
  ): Promise<CommandFailure | null> {
    const { setup } = run.settings;
    progress(`Preparing a copy of the result${setup.length > 0 ? `: ${setup.join(" && ")}` : "."}`);
    const job = await this.openJob(run, signal);
    const failure = await cancellable(job, () =>
      slot.visit
        ? prepareInPlace(job, slot, commit)
        : prepare(this.workshop, job, slot, commit, "agent"),
    ).finally(() => job.sandbox.close());
    signal.throwIfAborted();
    return failure;
  }
}
