import { existsSync } from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { lookText } from "@/lib/forge/look-text";
import { messageOf, Refused, refusalOf } from "@/lib/refusal";
import { spawnDetached } from "@/server/driver/background";
import { pauseAfter } from "@/server/forge/transport";
import { type Context, defineOperation } from "@/server/operations/define";
import { runId } from "@/server/operations/runs/run-input";
import { runFolder } from "@/server/store/files";
import { isLocked, tryLock } from "@/server/store/lock";
import { observe, openRun, type RunHandle } from "@/server/store/open-run";
import { ask, send } from "@/server/store/send";
import { type Look, linkOf, lookAfter, tellUser } from "./look";

const DEFAULT_POLL_SECONDS = 60;
const LONGEST_POLL_SECONDS = 86_400;
const SWITCH_POLL_MS = 250;
/** Long enough to outlast someone who is only asking whether the lock is held. */
const LOCK_WAIT_MS = 500;

function lockFileOf({ repository, log }: RunHandle): string {
  return path.join(runFolder(repository, log.id), "watch.lock");
}

function isWatching(handle: RunHandle): boolean {
  return isLocked(lockFileOf(handle)) && linkOf(handle.log.read()).watched;
}

function refuseIfPassedOn(handle: RunHandle): void {
  const { successor } = linkOf(handle.log.read());
  if (!successor) return;
  const message = `Run ${successor} has added to this pull request, and looks after it now.`;
  throw new Refused("passed-on", message, `Run \`weft pr sync --watch --run ${successor}\`.`);
}

/** Aborts once the watch is turned off, or its run has been cleaned away. */
function switchedOff(handle: RunHandle, until: AbortSignal): AbortSignal {
  const off = new AbortController();
  const timer = setInterval(() => {
    if (!existsSync(lockFileOf(handle)) || !handle.log.read().pullRequest?.watched) off.abort();
  }, SWITCH_POLL_MS);
  until.addEventListener("abort", () => clearInterval(timer));
  return off.signal;
}

/** Says each piece of news once, and returns the last look. A fault that passes is sat out. */
async function keepLooking(
  handle: RunHandle,
  pollMs: number,
  { signal, progress }: Context,
): Promise<Look | null> {
  let look: Look | null = null;
  let said = "";
  const say = (text: string): void => {
    if (text !== said) progress(text);
    said = text;
  };
  while (!signal.aborted) {
    let pause = pollMs;
    try {
      look = await lookAfter(handle, { signal, progress: () => {} });
      const { run, observed } = observe(handle);
      say(lookText(look, run, observed));
      if (look.state !== "open") break;
    } catch (error) {
      if (signal.aborted) break;
      const wait = pauseAfter(error);
      if (wait === null) throw error;
      pause = Math.max(pause, wait);
      say(`${messageOf(error)} Weft goes on trying.`);
    }
    await delay(pause, undefined, { signal }).catch(() => {});
  }
  return look;
}

/** It lasts as long as the pull request, so only the CLI offers it. */
export const watchHere = defineOperation({
  name: "pull-request-watch-here",
  cli: "pr sync --watch",
  callers: ["person"],
  description: "Looks after a run's pull request until it is merged or closed.",
  scope: "repository",
  readOnly: false,
  input: z.object({
    run: runId,
    poll: z.number().positive().max(LONGEST_POLL_SECONDS).default(DEFAULT_POLL_SECONDS),
  }),
  async handler({ run, poll }, context) {
    const handle = await openRun(context.cwd, run);
    const { log } = handle;
    refuseIfPassedOn(handle);
    const lock = tryLock(lockFileOf(handle), LOCK_WAIT_MS);
    if (!lock) {
      const message = `Another process is looking after run ${log.id}'s pull request already.`;
      throw new Refused("watched", message, `To end that, run \`weft stop ${log.id}\`.`);
    }
    const leaving = new AbortController();
    try {
      ask(log, context.actor, [{ type: "watch-pull-request", on: true }]);
      const signal = AbortSignal.any([context.signal, switchedOff(handle, leaving.signal)]);
      const look = await keepLooking(handle, poll * 1000, { ...context, signal });
      // After a signal the wish stays on record, so that the app can say that nothing is watching.
      if (!signal.aborted) send(log, { type: "watch-pull-request", on: false });
      return look;
    } catch (error) {
      const { message, hint } = refusalOf(error);
      send(log, { type: "watch-pull-request", on: false, fault: `${message} ${hint}` });
      await tellUser(handle);
      throw error;
    } finally {
      leaving.abort();
      lock.release();
    }
  },
});

async function startWatcher(handle: RunHandle): Promise<void> {
  const { log } = handle;
  const child = spawnDetached(handle, ["pr", "sync", "--watch", "--run", log.id], "watch.log");
  while (!isWatching(handle) && child.exitCode() === null) await delay(20);
  // If it has ended by itself, the log says why.
  const { watchFault, ended } = linkOf(log.read());
  if (isWatching(handle) || watchFault || ended) return;
  const hint = `See ${child.outputFile}, or run \`weft pr sync --watch --run ${log.id}\` in a terminal.`;
  throw new Refused("watch-failed", "The process that was to watch did not start.", hint);
}

const pullRequestWatch = defineOperation({
  name: "pull-request-watch",
  callers: ["person"],
  description: "Starts or ends looking after a run's pull request, in the background.",
  scope: "repository",
  readOnly: false,
  input: z.object({ run: runId, on: z.boolean() }),
  async handler({ run, on }, { cwd, actor, signal }) {
    const handle = await openRun(cwd, run);
    if (on) refuseIfPassedOn(handle);
    if (on && isWatching(handle)) return { watching: true };
    ask(handle.log, actor, [{ type: "watch-pull-request", on: false }]);
    const isLeaving = (): boolean => isLocked(lockFileOf(handle)) && !isWatching(handle);
    while (isLeaving()) await delay(50, undefined, { signal });
    if (on) await startWatcher(handle);
    return { watching: isWatching(handle) };
  },
});

const pullRequestWatcher = defineOperation({
  name: "pull-request-watcher",
  description: "Whether a process is watching a run's pull request. It asks no forge.",
  scope: "repository",
  readOnly: true,
  input: z.object({ run: runId }),
  handler: async ({ run }, { cwd }) => ({ watching: isWatching(await openRun(cwd, run)) }),
});

export const watchOperations = [pullRequestWatch, pullRequestWatcher] as const;
