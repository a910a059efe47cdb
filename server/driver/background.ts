import { spawn } from "node:child_process";
import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { Refused } from "@/lib/refusal";
import { shipped } from "@/server/paths";
import { childEnvironment } from "@/server/process/environment";
import { runFolder } from "@/server/store/files";
import { isDriverAlive, type RunHandle } from "@/server/store/open-run";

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

/** Starts a `weft` for a run that outlives this process, and prints to a file in the run's folder. */
export function spawnDetached(
  { repository, log }: RunHandle,
  args: string[],
  file: string,
): Detached {
  const folder = runFolder(repository, log.id);
  const outputFile = path.join(folder, file);
  mkdirSync(folder, { recursive: true });
  const output = openSync(outputFile, "a");
  const { checkout } = log.read().origin;
  // Agents and gates must not have the queue's URL, but the run's own driver does.
  const { WEFT_QUEUE } = process.env;
  const queue: Record<string, string> = log.read().fleet && WEFT_QUEUE ? { WEFT_QUEUE } : {};
  const child = spawn(process.execPath, [shipped("dist", "cli.js"), ...args], {
    // The caller may be in a worktree that is removed once its task has landed.
    cwd: existsSync(checkout) ? checkout : repository.cwd,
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

/** Starts a driver that outlives this process, unless one is alive. Returns once it has begun. */
export async function ensureDriver(handle: RunHandle): Promise<void> {
  const { log } = handle;
  await untilNotStopping(handle);
  if (isDriverAlive(handle)) return;

  const { pid, outputFile, exitCode } = spawnDetached(handle, ["drive", log.id], "driver.log");
  while (log.read().driverPid !== pid && exitCode() === null) await delay(20);
  // A clean exit means that another driver got there first.
  if (log.read().driverPid === pid || exitCode() === 0) return;
  const hint = `See ${outputFile}, or run \`weft resume ${log.id}\` in a terminal.`;
  throw new Refused("driver-failed", `The driver of run ${log.id} did not start.`, hint);
}

export async function untilNoDriver(handle: RunHandle, signal?: AbortSignal): Promise<void> {
  while (isDriverAlive(handle) && !signal?.aborted) await delay(100);
}
