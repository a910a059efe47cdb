import { isTrial } from "@/lib/proof/types";
import { couldNotStart } from "@/lib/run/attempts/failure";
import { attemptRef, userTaskOf } from "@/lib/run/queries";
import type { Gate, GateResult, Run } from "@/lib/run/state";
import { gatesSetCi } from "@/lib/run/train/gates";
import { shellWord } from "@/lib/words";
import { messageOfCommit } from "@/server/git/messages";
import { setRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { appendNotice } from "@/server/process/transcript";
import { prepare } from "./setup/prepare";
import type { Slot } from "./slot";
import { cancellable, type Job, type RunFacts, runCommands, type Workshop } from "./workshop";

export type GateRequest = Pick<
  Gate,
  "id" | "purpose" | "commit" | "commands" | "commitCheck" | "alone"
> & {
  task: string | null;
  /** Its commands get `CI=true`, unless the user has set that. */
  ci: boolean;
};

export interface GateHost {
  onSetUp: Job["onSetUp"];
  /** The slot is ready, and the commands are about to run. */
  onReady?(slot: Slot): Promise<void>;
}

/** Without `CI` a test runner may wait for ever, so that try gets this long, or thrice the first. */
const LEAST_SECONDS_WITHOUT_CI = 300;

async function advisoryWarnings(job: Job, slot: Slot): Promise<string[]> {
  const warnings: string[] = [];
  for (const command of job.run.settings.advisory) {
    if (await runCommands(job, [command], slot.worktree)) warnings.push(command);
  }
  return warnings;
}

/** Null if the commit's message passes, or nothing checks it. */
async function rejectionOfMessage(
  job: Job,
  slot: Slot,
  { commit, commitCheck }: GateRequest,
): Promise<GateResult | null> {
  if (commitCheck === undefined) return null;
  const message = await messageOfCommit(slot.worktree, commit);
  const file = await job.sandbox.hand("COMMIT_EDITMSG", message);
  const failure = await runCommands(
    job,
    [`${commitCheck.trim()} ${shellWord(file)}`],
    slot.worktree,
  );
  if (job.signal.aborted) return { kind: "dropped" };
  return failure && { kind: "failed", ...failure, command: commitCheck, ofMessage: true };
}

async function gateIn(
  workshop: Workshop,
  job: Job,
  slot: Slot,
  gate: GateRequest,
  host: GateHost,
): Promise<GateResult> {
  const setsCi = gate.ci && process.env.CI === undefined;
  const checks = setsCi ? { ...job, env: { ...job.env, CI: "true" } } : job;
  // New tests are meant to fail on the base, so a second try would only double the wait.
  const retries = gate.alone || gate.purpose === "new-tests" ? 0 : job.run.settings.gateRetries;
  for (let rerun = 0; ; rerun += 1) {
    // Each try starts from the commit alone, so a rerun cannot pass on what the last one left.
    const ofSetup = await prepare(workshop, job, slot, gate.commit, "gate");
    await host.onReady?.(slot);
    const rejection = ofSetup ? null : await rejectionOfMessage(checks, slot, gate);
    if (rejection) return rejection;
    const failure = ofSetup ?? (await runCommands(checks, gate.commands, slot.worktree));
    const isOnlyOfMessage = gate.commitCheck !== undefined && gate.commands.length === 0;
    const takesNoAdvice = isOnlyOfMessage || isTrial(gate.purpose);
    const warnings = failure || takesNoAdvice ? [] : await advisoryWarnings(checks, slot);
    if (job.signal.aborted) return { kind: "dropped" };
    if (!failure) return { kind: "passed", flaky: rerun > 0, warnings };
    if (rerun >= retries) return { kind: "failed", ...failure };
    appendNotice(job.logFolder, "The gate failed. It runs again, in case it is flaky.");
  }
}

/** Some projects fail only with `CI`, which makes errors of their warnings. */
async function gateBaseIn(
  workshop: Workshop,
  job: Job,
  slot: Slot,
  gate: GateRequest,
  host: GateHost,
): Promise<GateResult> {
  const start = Date.now();
  const result = await gateIn(workshop, job, slot, gate, host);
  if (result.kind === "passed") return { ...result, ci: true };
  const isOfChecks = (ended: GateResult): boolean =>
    ended.kind === "failed" &&
    gate.commands.includes(ended.command) &&
    !/timed out/.test(ended.cause);
  if (!isOfChecks(result) || process.env.CI !== undefined) return result;

  appendNotice(job.logFolder, "It runs once more, without CI=true.");
  const { settings } = job.run;
  const patience = Math.max(
    LEAST_SECONDS_WITHOUT_CI,
    Math.round((3 * (Date.now() - start)) / 1000),
  );
  const timeouts = { ...settings.timeouts, gate: Math.min(settings.timeouts.gate, patience) };
  const once = { ...job, run: { ...job.run, settings: { ...settings, timeouts, gateRetries: 0 } } };
  const without = await gateIn(workshop, once, slot, { ...gate, ci: false }, host);
  if (without.kind === "passed") return { ...without, ci: false };
  return without.kind === "dropped" || isOfChecks(without) ? without : result;
}

/** The base's message is the user's and need not pass, but a check that cannot start passes none. */
async function checkBaseIn(
  workshop: Workshop,
  job: Job,
  slot: Slot,
  gate: GateRequest,
  host: GateHost,
): Promise<GateResult> {
  const result = await gateBaseIn(workshop, job, slot, { ...gate, commitCheck: undefined }, host);
  const rejection = result.kind === "passed" ? await rejectionOfMessage(job, slot, gate) : null;
  return rejection && (rejection.kind !== "failed" || couldNotStart(rejection))
    ? rejection
    : result;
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

export function requestFor(
  run: Run,
  { id, purpose, commit, commands, commitCheck, alone, work }: Gate,
): GateRequest {
  const owner = run.work.get(work ?? "");
  return {
    id,
    purpose,
    commit,
    commands,
    commitCheck,
    alone,
    ci: gatesSetCi(run),
    task: (owner && userTaskOf(owner)?.id) ?? null,
  };
}

/** Runs a gate on exactly one commit, in a worktree that no agent has had. */
export async function runGate(
  workshop: Workshop,
  run: RunFacts,
  gate: GateRequest,
  signal: AbortSignal,
  host: GateHost,
): Promise<GateResult> {
  const { pool, repository } = workshop;
  const job = await workshop.openJob(run, gate.id, gate.task, signal, host.onSetUp);
  const slot = await pool.takeForGate(gate.commit);
  let isFaulty = false;
  try {
    const check = gate.purpose === "base" ? checkBaseIn : gateIn;
    const result = await cancellable(job, () => check(workshop, job, slot, gate, host));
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
