import { projectOf } from "@/lib/batch/project/members";
import { lockstepSightOf } from "@/lib/batch/project/sight";
import { type Sight, type Sights, sightOf } from "@/lib/batch/sight";
import type { Batch, Item } from "@/lib/batch/state";
import { type BatchStatus, batchStatus } from "@/lib/batch/status";
import { branchRef, isAncestor } from "@/server/git/refs";
import { openRepository, type Repository } from "@/server/git/repository";
import { type BatchLog, findBatchLog } from "./batch-log";
import { observe, type RunHandle } from "./open-run";
import { runLogs } from "./store";

export function repositoriesOf(batch: Batch): string[] {
  const ofItems = [batch.home, ...batch.items].map(({ repository }) => repository);
  return [
    ...new Set([...ofItems, ...(projectOf(batch)?.repositories.map(({ path }) => path) ?? [])]),
  ];
}

/** A batch, and its items' runs. */
export class BatchHandle {
  private readonly atRest = new Map<string, { seq: number; sight: Sight }>();
  /** The runs whose target was found to have their result. */
  private readonly moved = new Set<string>();

  constructor(
    readonly log: BatchLog,
    /** By their roots. One that is gone is not among them. */
    readonly repositories: ReadonlyMap<string, Repository>,
  ) {}

  /** The items whose runs exist. */
  runs(): [Item, RunHandle][] {
    const { items } = this.log.read();
    return [...this.repositories].flatMap(([root, repository]) => {
      const logs = new Map(runLogs(repository).map((log) => [log.id, log]));
      return items.flatMap((item): [Item, RunHandle][] => {
        const log = item.repository === root && logs.get(item.run ?? "");
        return log ? [[item, { repository, log }]] : [];
      });
    });
  }

  sights(): Sights {
    return new Map(this.runs().map(([item, handle]) => [item.number, this.see(handle)]));
  }

  /** Asking a lock is slow. A new driver first writes to its log, so a run at rest needs no asking. */
  private see(handle: RunHandle): Sight {
    const known = this.atRest.get(handle.log.id);
    if (known?.seq === handle.log.read().seq) return known.sight;
    const { run, observed } = observe(handle);
    const sight = sightOf(run, observed);
    if (sight.lockstep && this.moved.has(run.id)) sight.lockstep.moved = run.target;
    if (!sight.isDriven) this.atRest.set(run.id, { seq: run.seq, sight });
    return sight;
  }

  /** A kill may fall between the move of a project's branch and the record of it. */
  async lookForUnrecordedMoves(): Promise<void> {
    for (const [, { repository, log }] of this.runs()) {
      const run = log.read();
      if (!lockstepSightOf(run).isApplying || run.tip === run.base || run.settings.apply === "none")
        continue;
      const isThere = await isAncestor(repository, run.tip, branchRef(run.target)).catch(
        () => false,
      );
      if (isThere) this.moved.add(run.id);
    }
  }

  /** With `isLeaving`, as it will be once its driver, who asks, has gone. */
  status({ isLeaving } = { isLeaving: false }): BatchStatus {
    // Asked before and after, so that a driver that starts or ends meanwhile is not taken for dead.
    const wasAlive = this.log.isDriven;
    const sights = this.sights();
    const batch = this.log.read();
    return batchStatus(batch, {
      now: Date.now(),
      sights,
      driverAlive: !isLeaving && (wasAlive || this.log.isDriven),
    });
  }
}

export async function openBatch(id: string): Promise<BatchHandle> {
  const log = findBatchLog(id);
  const repositories = new Map<string, Repository>();
  for (const root of repositoriesOf(log.read())) {
    const repository = await openRepository(root).catch(() => null);
    if (repository) repositories.set(root, repository);
  }
  const handle = new BatchHandle(log, repositories);
  if (projectOf(log.read())) await handle.lookForUnrecordedMoves();
  return handle;
}
