import { existsSync } from "node:fs";
import path from "node:path";
import { z } from "zod";
import { orThrow, Refused } from "@/lib/refusal";
import type { Intent } from "@/lib/run/accept";
import { emit, withWork } from "@/lib/run/acceptors";
import { commandIn, sessionOf, takeoverOf } from "@/lib/run/attempts/agent-session";
import { explain } from "@/lib/run/attempts/failure";
import { AUTOMATIC } from "@/lib/run/attempts/reducers";
import { attemptsOf, nameOf, workOf } from "@/lib/run/queries";
import type { Attempt, Run, Work } from "@/lib/run/state";
import { shellWord } from "@/lib/words";
import { ensureDriver } from "@/server/driver/background";
import { type Context, defineOperation } from "@/server/operations/define";
import { nudge, until } from "@/server/operations/runs/open-run";
import { runId } from "@/server/operations/runs/run-input";
import { slotLockFile } from "@/server/store/files";
import { isLocked } from "@/server/store/lock";
import { openRun, type RunHandle, statusOf } from "@/server/store/open-run";
import { offer, send } from "@/server/store/send";
import { Claim } from "@/server/workshop/claim";

const aboutTask = { run: runId, task: z.string().min(1) };

/** Where a person works on a task that they took over. */
export interface Takeover {
  run: string;
  task: string;
  worktree: string;
  /** The folder in it that the agent worked in. */
  cwd: string;
  /** The command that opens the agent's session there; null when there is none to open. */
  session: string[] | null;
  /** What the agent asked, or why its last try failed. */
  trouble: string | null;
}

function troubleOf(run: Run, work: Work): string | null {
  const { outcome } = attemptsOf(run, work).findLast(({ holder }) => holder === null) ?? {};
  if (outcome?.kind === "needs-help") return outcome.question;
  return work.setback && explain(work.setback);
}

export function describeTakeover(run: Run, work: Work): Takeover | null {
  const { placement, role } = takeoverOf(run, work) ?? {};
  if (!placement) return null;
  const { worktree } = placement;
  const inside = path.join(worktree, role === "worker" ? (work.task.dir ?? "") : "");
  const session = sessionOf(run, work);
  return {
    run: run.id,
    task: work.id,
    worktree,
    cwd: existsSync(inside) ? inside : worktree,
    session: session && commandIn(session, worktree),
    trouble: troubleOf(run, work),
  };
}

/** The task is Weft's to start and land again. */
function released({ id, skipGate }: Work): Intent {
  return { type: "release", work: id, control: AUTOMATIC, skipGate };
}

/** The folder of the agent's session, if no other work is in it. The claim must be on record. */
async function sessionFolder(handle: RunHandle, work: Work): Promise<string | undefined> {
  const run = handle.log.read();
  const folder = sessionOf(run, work)?.worktree;
  if (!folder || isLocked(slotLockFile(handle.repository, run.id, folder))) return undefined;
  const last = [...run.attempts.values()].findLast((a) => a.placement?.worktree === folder);
  if (!last || (last.work !== work.id && (!last.outcome || last.holder !== null))) return undefined;
  if (last.holder !== null) await new Claim(handle, last.id).clearAway();
  return folder;
}

async function startClaim(handle: RunHandle, task: string, context: Context): Promise<Attempt> {
  const { log } = handle;
  const work = workOf(send(log, { type: "take-over", work: task }), task);
  const started = takeoverOf(log.read(), work);
  if (started) return started;
  try {
    context.progress("Stopping its agent, and saving the edits.");
    await ensureDriver(handle);
    await until(handle, (run) => workOf(run, task).current !== work.current, context.signal);
    context.signal.throwIfAborted();
    const run = send(log, { type: "take-over", work: task });
    return takeoverOf(run, workOf(run, task)) ?? notTakenOver(run, task);
  } catch (error) {
    offer(log, released(work));
    await nudge(handle);
    throw error;
  }
}

export const takeTask = defineOperation({
  name: "take-task",
  description:
    "Gives an unfinished task to a person: its agent is stopped, and they get a worktree of their own with its edits. Asked again, it names the same worktree.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject(aboutTask),
  async handler({ run, task }, context): Promise<Takeover> {
    const handle = await openRun(context.cwd, run);
    const { log } = handle;
    const attempt = await startClaim(handle, task, context);
    if (!attempt.placement) {
      context.progress("Preparing your worktree.");
      const work = workOf(log.read(), task);
      try {
        const folder = await sessionFolder(handle, work);
        await new Claim(handle, attempt.id, folder).furnish(context.signal);
      } catch (error) {
        offer(log, released(work));
        throw error;
      }
    }
    return describeTakeover(log.read(), workOf(log.read(), task)) ?? notTakenOver(log.read(), task);
  },
});

function notTakenOver(run: Run, task: string): never {
  const hint = `Run \`weft takeover ${shellWord(task)}\` first.`;
  throw new Refused("not-taken-over", `You do not have ${nameOf(workOf(run, task))}.`, hint);
}

function claimOf(handle: RunHandle, task: string): { claim: Claim; work: Work } {
  const run = handle.log.read();
  orThrow(withWork(run, task, () => emit()));
  const work = workOf(run, task);
  const attempt = takeoverOf(run, work) ?? notTakenOver(run, task);
  return { claim: new Claim(handle, attempt.id), work };
}

export const handInTask = defineOperation({
  name: "hand-in-task",
  description:
    "Sends what is in the worktree of a task that was taken over to the gate. If the gate fails, an agent repairs it.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    ...aboutTask,
    summary: z.string().trim().max(10_000).optional().describe("What was done."),
    unchanged: z.boolean().optional().describe("Nothing needed changing."),
  }),
  async handler({ run, task, summary, unchanged }, { cwd }) {
    const handle = await openRun(cwd, run);
    const { claim, work } = claimOf(handle, task);
    const result = { status: "done", summary: summary || "Finished by hand.", unchanged };
    await claim.handIn(result, [released(work)]);
    await nudge(handle);
    return statusOf(handle);
  },
});

export const handBackTask = defineOperation({
  name: "hand-back-task",
  description: "Gives a task that was taken over back to its agent, with the person's edits.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject(aboutTask),
  async handler({ run, task }, { cwd }) {
    const handle = await openRun(cwd, run);
    const { claim, work } = claimOf(handle, task);
    await claim.abandon("Handed back.", [released(work)]);
    await nudge(handle);
    return statusOf(handle);
  },
});

export const takeoverOperations = [takeTask, handInTask, handBackTask] as const;
