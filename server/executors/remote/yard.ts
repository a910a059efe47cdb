import { existsSync, mkdirSync, statSync, utimesSync } from "node:fs";
import { rm } from "node:fs/promises";
import path from "node:path";
import { foldersIn } from "@/server/files/folders";
import { takeHistory } from "@/server/git/bundle";
import { git } from "@/server/git/git";
import { resolveCommit, setRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { discardFolder } from "@/server/git/worktree";
import { dataFolder } from "@/server/paths";
import { endMarked } from "@/server/process/tree";
import { deskFolder, recordsFolder, runFolder } from "@/server/store/files";
import { type Lock, tryLock } from "@/server/store/lock";
import { Workshop } from "@/server/workshop/workshop";
import type { Link } from "./link";
import { KEYS, type Ticket } from "./protocol";

/** A run that has sent nothing for this long gets new worktrees if it ever does again. */
const IDLE_MS = 24 * 3600 * 1000;
const GONE = { recursive: true, force: true } as const;

/** Its commits only carry edits to the driver, which makes those that land. */
const GIT_CONFIG = {
  "user.name": "Weft worker",
  "user.email": "worker@weft.invalid",
  "commit.gpgSign": "false",
  "core.logAllRefUpdates": "true",
};

function bare(folder: string): Repository {
  return { cwd: folder, commonDir: folder, isGitFolder: true };
}

/** What a worker keeps on its disk: a bare repository for each project, and slots for each run. */
export class Yard {
  readonly folder: string;
  /** Held for as long as the process lives. */
  readonly lock: Lock;
  private readonly runs = new Map<string, { workshop: Workshop; jobs: number }>();
  private readonly bases = new Set<string>();
  private turn: Promise<unknown> = Promise.resolve();

  /** Workers that share a data folder each get a folder of their own in it. */
  constructor(private readonly link: Link) {
    for (let number = 1; ; number += 1) {
      this.folder = path.join(dataFolder(), "workers", String(number));
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      const lock = tryLock(path.join(this.folder, "worker.lock"));
      if (!lock) continue;
      this.lock = lock;
      return;
    }
  }

  /** Ends and removes what a killed worker left of its jobs. The reused slots stay warm. */
  async recover(): Promise<void> {
    for (const repository of foldersIn(path.join(this.folder, "projects")).map(bare)) {
      for (const folder of foldersIn(path.join(recordsFolder(repository), "runs"))) {
        const workshop = new Workshop(repository, path.basename(folder));
        this.runs.set(workshop.runId, { workshop, jobs: 0 });
        for (const job of foldersIn(folder)) {
          await endMarked(job);
          await this.clearJob(workshop, path.basename(job));
        }
      }
    }
  }

  /** Lends the run's workshop, with the run's base in its repository, for one job. */
  async use<Value>(ticket: Ticket, job: (workshop: Workshop) => Promise<Value>): Promise<Value> {
    const { id } = ticket.run;
    const repository = bare(path.join(this.folder, "projects", `${ticket.project}.git`));
    const run = this.runs.get(id) ?? { workshop: new Workshop(repository, id), jobs: 0 };
    this.runs.set(id, run);
    run.jobs += 1;
    try {
      await this.inTurn(() => this.fetchBase(run.workshop.repository, ticket));
      mkdirSync(runFolder(run.workshop.repository, id), { recursive: true });
      utimesSync(runFolder(run.workshop.repository, id), new Date(), new Date());
      return await job(run.workshop);
    } finally {
      run.jobs -= 1;
    }
  }

  async clearJob(workshop: Workshop, job: string): Promise<void> {
    await discardFolder(workshop.markerOf(job));
    await discardFolder(deskFolder(workshop.repository, workshop.runId, job));
  }

  /** Removes the worktrees of the runs that are over. */
  async sweep(): Promise<void> {
    for (const [id, run] of [...this.runs]) {
      const { repository, pool } = run.workshop;
      const usedAt = statSync(runFolder(repository, id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      const isOver = Date.now() - usedAt > IDLE_MS || (await this.link.redis.exists(KEYS.over(id)));
      if (!isOver || run.jobs > 0) continue;
      this.runs.delete(id);
      await this.inTurn(async () => {
        await pool.removeAll();
        await rm(runFolder(repository, id), GONE);
        const input = await git(repository, [
          "for-each-ref",
          "--format=delete %(refname)",
          `refs/weft/${id}/`,
        ]);
        if (input) await git(repository, ["update-ref", "--stdin"], { input: `${input}\n` });
      });
    }
  }

  private inTurn(action: () => Promise<void>): Promise<void> {
    const done = this.turn.then(action);
    this.turn = done.catch(() => {});
    return done;
  }

  private async fetchBase(repository: Repository, { run, base, history }: Ticket): Promise<void> {
    const folder = repository.commonDir;
    if (this.bases.has(folder + base) && existsSync(folder)) return;
    const ref = `refs/weft/bases/${base}`;
    mkdirSync(folder, { recursive: true });
    const format = base.length === 64 ? "sha256" : "sha1";
    await git(repository, ["init", "-q", "--bare", "--template=", `--object-format=${format}`]);
    if ((await resolveCommit(repository, ref)) === null) {
      for (const setting of Object.entries(GIT_CONFIG))
        await git(repository, ["config", ...setting]);
      await takeHistory(repository, await this.link.get(KEYS.history(run.id, base), history));
      await setRef(repository, ref, base);
    }
    this.bases.add(folder + base);
  }
}
