import { spawn } from "node:child_process";
import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { Refused, refusalOf } from "@/lib/refusal";
import { shipped } from "@/server/paths";
import { childEnvironment } from "@/server/process/environment";
import { type BatchLog, batchLogOf } from "@/server/store/batch-log";
import { runFolder } from "@/server/store/files";
import { isDriverAlive, type RunHandle } from "@/server/store/open-run";
import { send } from "@/server/store/send";

/** A driver that is stopping serves no more intents. */
export async function untilNotStopping(handle: RunHandle): Promise<void> {
  while (isDriverAlive(handle) && handle.log.read().stopRequested) await delay(50);
}

interface Detached {
  pid: number | undefined;
  outputFile: string;
  /** Null while it runs. */
  exitCode(): number | null;
}

/** Where a process for a run or a batch works, and where its output goes. */
interface Site {
  cwd: string;
  folder: string;
  usesQueue: boolean;
}

function siteOf({ repository, log }: RunHandle): Site {
  const { origin, fleet } = log.read();
  // The caller may be in a worktree that is removed once its task has landed.
  const cwd = existsSync(origin.checkout) ? origin.checkout : repository.cwd;
  return { cwd, folder: runFolder(repository, log.id), usesQueue: fleet !== null };
}

function spawnAt({ cwd, folder, usesQueue }: Site, args: string[], file: string): Detached {
  const outputFile = path.join(folder, file);
  mkdirSync(folder, { recursive: true });
  const output = openSync(outputFile, "a");
  // Agents and gates must not have the queue's URL, but a driver does.
  const { WEFT_QUEUE } = process.env;
  const queue: Record<string, string> = usesQueue && WEFT_QUEUE ? { WEFT_QUEUE } : {};
  const child = spawn(process.execPath, [shipped("dist", "cli.js"), ...args], {
    cwd,
    env: childEnvironment(queue) as NodeJS.ProcessEnv,
    detached: true,
    stdio: ["ignore", output, output],
  });
  closeSync(output);
  let exitCode: number | null = null;
  child.on("error", () => {
    exitCode = 1;
  });
  child.on("exit", (code) => {
    exitCode = code ?? 1;
  });
  child.unref();
  return { pid: child.pid, outputFile, exitCode: () => exitCode };
}

/** Starts a `weft` for a run that outlives this process, and prints to a file in the run's folder. */
export function spawnDetached(handle: RunHandle, args: string[], file: string): Detached {
  return spawnAt(siteOf(handle), args, file);
}

async function untilBegun(
  name: string,
  log: RunHandle["log"] | BatchLog,
  { pid, outputFile, exitCode }: Detached,
): Promise<void> {
  while (log.read().driverPid !== pid && exitCode() === null) await delay(20);
  // A clean exit means that another driver got there first.
  if (log.read().driverPid === pid || exitCode() === 0) return;
  const hint = `See ${outputFile}, or run \`weft resume ${log.id}\` in a terminal.`;
  throw new Refused("driver-failed", `The driver of ${name} did not start.`, hint);
}

/** Starts a driver that outlives this process, unless one is alive. Returns once it has begun. */
export async function ensureDriver(handle: RunHandle): Promise<void> {
  const { log } = handle;
  await untilNotStopping(handle);
  if (isDriverAlive(handle)) return;
  await untilBegun(`run ${log.id}`, log, spawnDetached(handle, ["drive", log.id], "driver.log"));
}

export async function ensureBatchDriver(log: BatchLog): Promise<void> {
  if (log.isDriven) return;
  const { home, recipe } = log.read();
  // `weft clean` removes the repository of a project's joint round.
  const cwd = existsSync(home.repository) ? home.repository : log.folder;
  const site = { cwd, folder: log.folder, usesQueue: recipe.queue };
  await untilBegun(log.id, log, spawnAt(site, ["drive-batch", log.id], "driver.log"));
}

/** A batch that had nothing left to do goes on when one of its runs does, as after an answer. */
export async function wakeBatchOf({ log }: RunHandle): Promise<void> {
  try {
    const batch = batchLogOf(log.read());
    if (batch?.read().resting && !batch.read().stopRequested) await ensureBatchDriver(batch);
  } catch (error) {
    const { message, hint } = refusalOf(error);
    send(log, { type: "notice", text: `Its batch stays stopped. ${message} ${hint}`, work: null });
  }
}

export async function untilNoDriver(handle: RunHandle, signal?: AbortSignal): Promise<void> {
  while (isDriverAlive(handle) && !signal?.aborted) await delay(100);
}
