import type { Ending, Snapshot } from "@/lib/run/attempts/ending";
import type { Attempt, Gate, GateResult } from "@/lib/run/state";

export interface AttemptResult {
  ending: Ending;
  snapshot: Snapshot | null;
}

/**
 * Carries out attempts and gates. Each call follows its job to the end; aborting the signal cancels
 * it. When an attempt's promise resolves, its processes are gone and its edits are on its ref.
 */
export interface Executor {
  /** Its jobs go on without a driver, so adopting one may take as long as the job does. */
  readonly outlivesDriver: boolean;
  startAttempt(attempt: Attempt, signal: AbortSignal): Promise<AttemptResult>;
  startGate(gate: Gate, signal: AbortSignal): Promise<GateResult>;
  /** Takes over what an earlier driver started and never saw the end of. */
  adoptAttempt(attempt: Attempt, signal: AbortSignal): Promise<AttemptResult>;
  adoptGate(gate: Gate, signal: AbortSignal): Promise<GateResult>;
  /** Whether what a job threw says nothing of that job, as when the queue cannot be reached. */
  isOwnFault?(error: unknown): boolean;
  /** The job's result is in the log, so nobody will ask for it again. */
  forget?(job: string): void;
  /** No more jobs come from this driver, and none from any other if the run `isOver`. */
  close?(isOver: boolean): Promise<void>;
}

/** Whoever waits while a run is being started. */
export interface Watcher {
  signal: AbortSignal;
  progress(message: string): void;
}

export interface QueueLook {
  /** The first built-in agent that a connected worker offers. */
  provider: string | null;
  remarks: string[];
}
