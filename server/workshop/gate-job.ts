import { attemptRef } from "@/lib/run/queries";
import type { Gate, GateResult, Run } from "@/lib/run/state";
import { setRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { appendNotice } from "@/server/process/transcript";
import { prepare } from "./setup/prepare";
import type { Slot } from "./slot";
import { cancellable, type Job, type RunFacts, runCommands, type Workshop } from "./workshop";

export type GateRequest = Pick<Gate, "id" | "purpose" | "commit" | "commands"> & {
  task: string | null;
};

async function advisoryWarnings(job: Job, slot: Slot): Promise<string[]> {
  const warnings: string[] = [];
  for (const command of job.run.settings.advisory) {
    if (await runCommands(job, [command], slot.worktree)) warnings.push(command);
  }
  return warnings;
}

async function gateIn(
  workshop: Workshop,
  job: Job,
  slot: Slot,
  gate: GateRequest,
  onReady?: (slot: Slot) => Promise<void>,
): Promise<GateResult> {
  for (let rerun = 0; ; rerun += 1) {
    // Each try starts from the commit alone, so a rerun cannot pass on what the last one left.
    const ofSetup = await prepare(workshop, job, slot, gate.commit, "gate");
    await onReady?.(slot);
    const failure = ofSetup ?? (await runCommands(job, gate.commands, slot.worktree));
    const warnings = failure ? [] : await advisoryWarnings(job, slot);
    if (job.signal.aborted) return { kind: "dropped" };
    if (!failure) return { kind: "passed", flaky: rerun > 0, warnings };
    if (rerun >= job.run.settings.gateRetries) return { kind: "failed", ...failure };
    appendNotice(job.logFolder, "The gate failed. It runs again, in case it is flaky.");
  }
}

/** The repair starts from the commit that failed, so git must not prune it. */
export async function keepIfFailed(
  repository: Repository,
  run: Pick<RunFacts, "id">,
  gate: GateRequest,
  result: GateResult,
): Promise<void> {
  if (result.kind !== "failed" || gate.purpose !== "car") return;
  await setRef(repository, attemptRef(run, gate.id), gate.commit);
}

export function requestFor(run: Run, { id, purpose, commit, commands, work }: Gate): GateRequest {
  return {
    id,
    purpose,
    commit,
    commands,
    task: run.work.get(work ?? "")?.kind === "task" ? work : null,
  };
}

/** Runs a gate on exactly one commit, in a worktree that no agent has had. */
export async function runGate(
  workshop: Workshop,
  run: RunFacts,
  gate: GateRequest,
  signal: AbortSignal,
  onReady?: (slot: Slot) => Promise<void>,
): Promise<GateResult> {
  const { pool, repository } = workshop;
  const job = await workshop.openJob(run, gate.id, gate.task, signal, () => {});
  const slot = await pool.takeForGate(gate.commit);
  let isFaulty = false;
  try {
    const result = await cancellable(job, () => gateIn(workshop, job, slot, gate, onReady));
    await keepIfFailed(repository, run, gate, result);
    return result;
  } catch (error) {
    if (signal.aborted) return { kind: "dropped" };
    isFaulty = true;
    throw error;
  } finally {
    await job.sandbox.close();
    await workshop.release(slot, isFaulty);
  }
}
