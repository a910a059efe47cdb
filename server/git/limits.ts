import { AsyncLocalStorage } from "node:async_hooks";
import { DEFAULT_SETTINGS, type Settings } from "@/lib/config/settings";

interface GitLimits {
  seconds: number;
  /** Once it is aborted, each call has `graceSeconds` left, so that tidying up still works. */
  stop?: { signal: AbortSignal; graceSeconds: number };
}

/** A time limit that suits a quick gate must still leave git the time to start on a busy machine. */
const LEAST_SECONDS = 5;

const scope = new AsyncLocalStorage<GitLimits>();

/** Limits every git call that `action` leads to, however deep, so that no caller can forget to. */
export function limitGit<Value>(
  { timeouts }: Settings,
  stop: GitLimits["stop"],
  action: () => Promise<Value>,
): Promise<Value> {
  return scope.run({ seconds: Math.max(timeouts.gate, LEAST_SECONDS), stop }, action);
}

export function gitLimits(): GitLimits {
  return scope.getStore() ?? { seconds: DEFAULT_SETTINGS.timeouts.gate };
}
