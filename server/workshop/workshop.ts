import { mkdirSync } from "node:fs";
import path from "node:path";
import getPort from "get-port";
import { causeWithMemory } from "@/lib/gate/diagnosis";
import type { SetupTime } from "@/lib/run/attempts/setup-time";
import type { Edits, Run, Sha } from "@/lib/run/state";
import type { Worktree } from "@/server/git/git";
import { limitGit } from "@/server/git/limits";
import { hasMergeAttributes, type Merged, mergeEdits } from "@/server/git/merge";
import type { Repository } from "@/server/git/repository";
import { dataFolderVariable } from "@/server/paths";
import { runShell } from "@/server/process/shell";
import { installsFolder, logFolder, worktreesFolder } from "@/server/store/files";
import { traceVariables } from "./checkout-watch";
import { filesToCopy } from "./copy-files";
import { withFailingParts } from "./failed-output";
import { jobFault } from "./faults";
import { ignoredInstructions } from "./instruction-files";
import { JobSandbox } from "./sandbox/job-sandbox";
import { InstallCache } from "./setup/install-cache";
import { readSeal } from "./setup/seal";
import { Slot } from "./slot";
import { SlotPool } from "./slot-pool";
import { Surroundings } from "./surroundings";

/** The part of a run that jobs need. The gate on the base runs before there is any more of it. */
export type RunFacts = Pick<Run, "id" | "settings"> & {
  origin: Pick<Run["origin"], "checkout" | "project">;
};

/** One attempt or gate, with what all its processes share. */
export interface Job {
  run: RunFacts;
  logFolder: string;
  marker: string;
  port: number;
  env: Record<string, string>;
  surroundings: Surroundings;
  signal: AbortSignal;
  sandbox: JobSandbox;
  onSetUp(setup: SetupTime): void;
}

export interface CommandFailure {
  command: string;
  cause: string;
  /** The failing parts of its output. */
  tail: string;
}

/** Git calls that `action` makes end soon after the job is cancelled. */
export function cancellable<Value>(
  { run, signal }: Pick<Job, "run" | "signal">,
  action: () => Promise<Value>,
): Promise<Value> {
  return limitGit(run.settings, { signal, graceSeconds: 1 }, action);
}

/** Runs commands in order, up to the first that fails. */
export async function runCommands(
  job: Job,
  commands: readonly string[],
  worktree: Worktree,
): Promise<CommandFailure | null> {
  const { logFolder, marker, signal } = job;
  const { cwd } = worktree;
  const env = { ...job.surroundings.variablesFor(cwd), ...job.env };
  const timeoutSeconds = job.run.settings.timeouts.gate;
  for (const command of commands) {
    const sandbox = job.sandbox.forCommand(worktree);
    const result = await runShell(
      { command, cwd, env, logFolder, marker, timeoutSeconds, sandbox },
      signal,
    );
    if (result.ok) continue;
    const cause = causeWithMemory(result.cause, result.tail);
    return withFailingParts({ command, cause, tail: result.tail }, logFolder);
  }
  return null;
}

/** Where one run's jobs are carried out on this machine. */
export class Workshop {
  readonly pool: SlotPool;
  readonly installs: InstallCache;
  private toCopy: { patterns: string[]; files: string[] } | null = null;
  private instructions: string[] | null = null;
  private surroundings: { setup: string[]; found: Promise<Surroundings> } | null = null;
  private attributesMatter: boolean | null = null;

  constructor(
    readonly repository: Repository,
    readonly runId: string,
  ) {
    this.pool = new SlotPool(repository, worktreesFolder(repository, runId));
    this.installs = new InstallCache(installsFolder(repository));
  }

  /** Unique on the machine, and the same for every driver of the run. */
  markerOf(job: string): string {
    return logFolder(this.repository, this.runId, job);
  }

  async openJob(
    run: RunFacts,
    id: string,
    task: string | null,
    signal: AbortSignal,
    onSetUp: Job["onSetUp"],
  ): Promise<Job> {
    const folder = logFolder(this.repository, run.id, id);
    mkdirSync(folder, { recursive: true });
    const port = await getPort({ host: "127.0.0.1" });
    const env = {
      WEFT_RUN: run.id,
      WEFT_PORT: String(port),
      [dataFolderVariable()]: "1",
      ...traceVariables(folder),
      ...(task !== null && { WEFT_TASK: task }),
    };
    const { setup } = run.settings;
    if (this.surroundings?.setup !== setup) {
      this.surroundings = {
        setup,
        found: Surroundings.of(this.repository, run.origin.checkout, setup),
      };
    }
    const surroundings = await this.surroundings.found;
    const sandbox = new JobSandbox(this.repository, run, folder);
    return {
      run,
      logFolder: folder,
      marker: this.markerOf(id),
      port,
      env,
      surroundings,
      sandbox,
      signal,
      onSetUp,
    };
  }

  /** A slot in which something went wrong is not used again. Failing to tidy up costs no result. */
  async release(slot: Slot, isFaulty: boolean): Promise<void> {
    if (isFaulty) await Slot.remove(this.repository, slot.folder).catch(jobFault);
    this.pool.giveBack(slot);
  }

  async copyList({ settings, origin }: RunFacts): Promise<string[]> {
    if (this.toCopy?.patterns !== settings.copy) {
      const { cwd, commonDir } = this.repository;
      const bare = cwd === commonDir ? cwd : undefined;
      const files = await filesToCopy(origin.checkout, settings.copy, bare);
      this.toCopy = { patterns: settings.copy, files };
    }
    return this.toCopy.files;
  }

  async instructionFiles({ origin }: RunFacts): Promise<string[]> {
    this.instructions ??= await ignoredInstructions(origin.checkout);
    return this.instructions;
  }

  /** Git reads merge attributes from the worktree it runs in, so it needs one if there are any. */
  async merge(edits: Edits, onto: Sha, forkAtBase = false): Promise<Merged> {
    if (edits.files.some((file) => path.basename(file) === ".gitattributes")) {
      this.attributesMatter = true;
    }
    this.attributesMatter ??= await hasMergeAttributes(this.repository, onto);
    if (edits.base === onto || !this.attributesMatter) {
      return mergeEdits(
        { cwd: this.repository.commonDir, isGitFolder: true },
        edits,
        onto,
        forkAtBase,
      );
    }
    const slot = await this.pool.takeForGate(onto);
    try {
      await slot.reset(onto, readSeal(slot.sealFile)?.roots ?? []);
      return await mergeEdits(slot.worktree, edits, onto, forkAtBase);
    } finally {
      this.pool.giveBack(slot);
    }
  }
}
