import { existsSync } from "node:fs";
import path from "node:path";
import { z } from "zod";
import { orThrow, Refused } from "@/lib/refusal";
import type { Step } from "@/lib/run/accept";
import { findWork } from "@/lib/run/acceptors";
import { commandIn, sessionOf, takeoverOf } from "@/lib/run/attempts/agent-session";
import { explain } from "@/lib/run/attempts/failure";
import { attemptsOf, isHeldOutside, lastAttemptOf, nameOf, workOf } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import type { RunStatus } from "@/lib/view/status";
import { shellWord } from "@/lib/words";
import { type Context, defineOperation } from "@/server/operations/define";
import { noStart, steer } from "@/server/operations/runs/steer";
import { slotLockFile } from "@/server/store/files";
import { isLocked } from "@/server/store/lock";
import { type RunHandle, statusOf } from "@/server/store/open-run";
import { HeldWorktree } from "@/server/workshop/held-worktree";
import { aboutTask, runWithTask } from "./find";
import { foresee, parentWorktree, part, recall, takeByHand } from "./life-cycle";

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
  const { outcome } = attemptsOf(run, work).findLast(({ by }) => by === "agent") ?? {};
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

/** The folder of the agent's session, if no other work is in it. The claim must be on record. */
async function sessionFolder(handle: RunHandle, task: string): Promise<string | undefined> {
  const run = handle.log.read();
  const work = workOf(run, task);
  const folder = sessionOf(run, work)?.worktree;
  if (!folder || isLocked(slotLockFile(handle.repository, run.id, folder))) return undefined;
  const last = [...run.attempts.values()].findLast((a) => a.placement?.worktree === folder);
  if (!last || (last.work !== work.id && (!last.outcome || last.holder !== null))) return undefined;
  if (last.holder !== null) await new HeldWorktree(handle, last.id).clearAway();
  return folder;
}

export const takeTask = defineOperation({
  name: "take-task",
  cli: "takeover",
  description:
    "Gives an unfinished task to a person: its agent is stopped, and they get a worktree of their own with its edits. Asked again, it names the same worktree.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ ...aboutTask, noStart }),
  async handler(given, context): Promise<Takeover> {
    const { task } = given;
    const handle = await runWithTask(context.cwd, given);
    const run = handle.log.read();
    const work = orThrow(findWork(run, task));
    const held = isHeldOutside(run, work) ? lastAttemptOf(run, work) : null;
    if (held?.by === "client") {
      const hint = "Let them finish, or skip the task.";
      throw new Refused("claimed", `${nameOf(work)} is claimed by ${held.holder}.`, hint);
    }
    if (!held?.placement) {
      foresee(run, context.actor, task, [{ type: "recall", work: task }]);
      try {
        await recall(handle, context, task);
        await parentWorktree(handle, task)?.checkpoint();
        context.progress("Preparing your worktree.");
        await takeByHand(handle, context, task, () => sessionFolder(handle, task));
      } catch (error) {
        const wasWefts = work.control.starts === "auto" && work.control.lands === "auto";
        const staysStopped = { noStart: given.noStart || run.stopRequested || undefined };
        if (wasWefts) await steer(handle, context, [{ type: "entrust", work: task }], staysStopped);
        throw error;
      }
    }
    const now = handle.log.read();
    return describeTakeover(now, workOf(now, task)) ?? notTakenOver(now, task);
  },
});

function notTakenOver(run: Run, task: string): never {
  const hint = `Run \`weft takeover ${shellWord(task)}\` first.`;
  throw new Refused("not-taken-over", `You do not have ${nameOf(workOf(run, task))}.`, hint);
}

/** Ends the person's attempt, and leaves the task to Weft again. */
async function handOver(
  given: { run?: string; task: string; noStart?: boolean },
  context: Context,
  parting: { result: object } | { why: string },
): Promise<RunStatus> {
  const handle = await runWithTask(context.cwd, given);
  const run = handle.log.read();
  const { id } =
    takeoverOf(run, orThrow(findWork(run, given.task))) ?? notTakenOver(run, given.task);
  const first: Step[] = [{ type: "entrust", work: given.task }];
  await part(handle, context, id, { ...parting, first, noStart: given.noStart });
  return statusOf(handle);
}

export const handInTask = defineOperation({
  name: "hand-in-task",
  cli: "hand-in",
  description:
    "Sends what is in the worktree of a task that was taken over to the gate. If the gate fails, an agent repairs it.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    ...aboutTask,
    summary: z.string().trim().max(10_000).optional().describe("What was done."),
    unchanged: z.boolean().optional().describe("Nothing needed changing."),
    noStart,
  }),
  handler({ summary, unchanged, ...given }, context) {
    const result = { status: "done", summary: summary || "Finished by hand.", unchanged };
    return handOver(given, context, { result });
  },
});

export const handBackTask = defineOperation({
  name: "hand-back-task",
  cli: "hand-back",
  description: "Gives a task that was taken over back to its agent, with the person's edits.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ ...aboutTask, noStart }),
  handler: (given, context) => handOver(given, context, { why: "Handed back." }),
});

export const takeoverOperations = [takeTask, handInTask, handBackTask] as const;
