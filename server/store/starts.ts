import { readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import writeFileAtomic from "write-file-atomic";
import type { Task } from "@/lib/plan/plan";
import { Refused } from "@/lib/refusal";
import type { Origin } from "@/lib/run/state";
import { namesIn } from "@/server/files/folders";
import type { Repository } from "@/server/git/repository";
import { recordsFolder } from "./files";
import { isLocked, type Lock, tryLock, withLock } from "./lock";

/** A run that is checking its base, and so has no log yet. */
export interface Start {
  id: string;
  origin: Pick<Origin, "planPath" | "checkout" | "request">;
  target: string | null;
  tasks: readonly Task[];
}

const EVERYTHING = { recursive: true, force: true };

function startsFolder(repository: Repository): string {
  return path.join(recordsFolder(repository), "starts");
}

/** Looking at the other runs and announcing a start are one step, so two never miss each other. */
export function oneStartAtATime<Value>(
  repository: Repository,
  action: () => Promise<Value>,
): Promise<Value> {
  return withLock(`${startsFolder(repository)}.lock`, action);
}

/** An announcement counts while its lock is held, so it ends with its process at the latest. */
export function announce(repository: Repository, start: Start): Lock {
  // Whatever is there now was left by a process that was killed.
  if (startsUnderWay(repository).length === 0) rmSync(startsFolder(repository), EVERYTHING);
  const folder = path.join(startsFolder(repository), start.id);
  const lock = tryLock(path.join(folder, "lock"));
  writeFileAtomic.sync(path.join(folder, "start.json"), JSON.stringify(start));
  return {
    release() {
      // A network or FUSE folder cannot be removed while a file in it is open.
      lock?.release();
      rmSync(folder, { ...EVERYTHING, maxRetries: 5 });
    },
  };
}

export function startsUnderWay(repository: Repository): Start[] {
  const all = startsFolder(repository);
  return namesIn(all).flatMap((id) => {
    try {
      const start: Start = JSON.parse(readFileSync(path.join(all, id, "start.json"), "utf8"));
      return isLocked(path.join(all, id, "lock")) ? start : [];
    } catch {
      // It was withdrawn this instant.
      return [];
    }
  });
}

export async function untilStarted(
  repository: Repository,
  id: string,
  signal: AbortSignal,
): Promise<void> {
  while (startsUnderWay(repository).some((start) => start.id === id)) {
    if (signal.aborted) throw new Refused("interrupted", "Stopped waiting.", `Run ${id} goes on.`);
    await delay(200);
  }
}
