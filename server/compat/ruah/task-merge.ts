import { z } from "zod";
import { type TaskRow, taskNamed, taskRow } from "@/lib/compat/ruah";
import { orThrow, Refused } from "@/lib/refusal";
import type { Step } from "@/lib/run/accept";
import { wrongPhase } from "@/lib/run/acceptors";
import { USERS_AND_AGENTS } from "@/lib/run/actors";
import { blockerOf } from "@/lib/run/blockers";
import { landingObstacle } from "@/lib/run/delivery/target";
import { landsAfter, outsideClaims } from "@/lib/run/graph/file-claims";
import { gateCommandsOf } from "@/lib/run/policy";
import {
  awaitsApply,
  destinationOf,
  isHeldOutside,
  isSettled,
  isStuck,
  lastAttemptOf,
  nameOf,
  subtasksOf,
  tipOf,
  workOf,
} from "@/lib/run/queries";
import { type Edits, PERSON, type Run, type Sha, type Work } from "@/lib/run/state";
import { waitOf } from "@/lib/run/waits";
import { shellWord } from "@/lib/words";
import type { Sieve } from "@/server/git/junk";
import { mergeEdits } from "@/server/git/merge";
import { branchRef, isAncestor, resolveCommit } from "@/server/git/refs";
import { type Context, defineOperation } from "@/server/operations/define";
import { existingOpenRun, refresh } from "@/server/operations/runs/open-run";
import { steer, until } from "@/server/operations/runs/steer";
import { catchUp, parentWorktree, part } from "@/server/operations/tasks/life-cycle";
import { isDriverAlive, type RunHandle } from "@/server/store/open-run";
import { ask, send } from "@/server/store/send";
import { HeldWorktree } from "@/server/workshop/held-worktree";
import { lookingSieve } from "@/server/workshop/sieve";
import { Slot } from "@/server/workshop/slot";
import { taskName } from "./task-start";

/** The worktree of its latest claim, if that is still there. */
function worktreeOf(
  run: Run,
  work: Work,
): { claim: string; slot: Slot; base: Sha; sieve: Sieve } | null {
  const attempt = lastAttemptOf(run, work);
  const slot =
    attempt && attempt.by !== "agent" && attempt.placement && Slot.open(attempt.placement.worktree);
  return slot && attempt.placement
    ? {
        claim: attempt.id,
        slot,
        base: attempt.placement.base,
        sieve: lookingSieve(run, attempt.placement),
      }
    : null;
}

async function finish(
  handle: RunHandle,
  work: Work,
  summary: string,
  context: Context,
): Promise<void> {
  const run = handle.log.read();
  const attempt = lastAttemptOf(run, work);
  const kept = worktreeOf(run, work);
  const result = { status: "done", summary, unchanged: true };
  const name = shellWord(work.id);
  if (work.phase === "ready")
    return kept ? new HeldWorktree(handle, kept.claim).checkpoint(context.actor) : undefined;
  if (attempt && isHeldOutside(run, work)) return part(handle, context, attempt.id, { result });
  if (work.phase === "running") {
    const hint = `Wait for it, or run \`weft task takeover ${name} --no-exec\`.`;
    throw new Refused("wrong-state", `An agent is at work on task ${work.id}.`, hint);
  }
  // Sent back by the gate, and mended where it was written.
  if (work.phase === "pending" && kept && attempt?.placement && work.conflicts.length === 0) {
    await catchUp(handle, context, work.id);
    const taken = ask(handle.log, context.actor, [{ type: "take", work: work.id, holder: PERSON }]);
    const id = workOf(taken.run, work.id).current ?? "";
    send(handle.log, { type: "place-attempt", attempt: id, placement: attempt.placement });
    return part(handle, context, id, { result });
  }
  orThrow(wrongPhase(run, work, "started"));
}

export const finishTask = defineOperation({
  name: "finish-task",
  cli: "task done",
  callers: USERS_AND_AGENTS,
  description: "Saves what is in a claimed task's worktree, committed or not, as its result.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    name: taskName,
    summary: z
      .string()
      .max(100_000)
      .default("")
      .describe("For its dependants, and for its commit unless you made one."),
  }),
  async handler({ name, summary }, context) {
    const handle = await existingOpenRun(context.cwd);
    const work = taskNamed(handle.log.read(), name);
    const hasNothingToDo = work.phase === "done" || work.phase === "landing";
    if (!hasNothingToDo) await finish(handle, work, summary, context);
    return { task: taskRow(handle.log.read(), name, Date.now()) };
  },
});

/** What a merge would meet. Scripts rely on it, so fields are only ever added. */
export interface MergePreview {
  id: string;
  clean: boolean;
  /** The branch, or the parent task. */
  into: string;
  files: string[];
  conflicts: string[];
  outsideClaims: string[];
  unmergedSubtasks: string[];
  /** A task that owns some of these files, and lands first. */
  landsAfter: string | null;
  gate: string[];
}

/** What the edits would be merged onto: the user's newest commits too, which a merge takes in. */
async function headsFor({ repository, log }: RunHandle, work: Work): Promise<Sha[]> {
  const run = log.read();
  const parent = destinationOf(run, work);
  if (parent !== null) {
    const held = worktreeOf(run, workOf(run, parent));
    const head = held
      ? (await held.slot.read(held.base, { sieve: held.sieve })).edits.head
      : tipOf(run, parent);
    return head === null ? [] : [head];
  }
  const target = await resolveCommit(repository, branchRef(run.target));
  if (target === null) return [run.tip];
  return (await isAncestor(repository, run.tip, target)) ? [target] : [run.tip, target];
}

async function currentEdits(run: Run, work: Work): Promise<Edits | null> {
  const kept = work.task.readOnly ? null : worktreeOf(run, work);
  // Subtasks may have landed that the worktree has not been given.
  const isComplete = subtasksOf(run, work).length === 0 || work.phase === "running";
  const inWorktree = (await kept?.slot.read(kept.base, { sieve: kept.sieve }))?.edits;
  if (!inWorktree || !work.saved || isComplete) return inWorktree ?? work.saved;
  return { ...work.saved, files: [...new Set([...work.saved.files, ...inWorktree.files])] };
}

export const previewMerge = defineOperation({
  name: "preview-merge",
  cli: "task merge",
  description: "Reports the conflicts and broken claims that merging a task would meet.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({ name: taskName }),
  async handler({ name }, { cwd }): Promise<MergePreview> {
    const handle = await existingOpenRun(cwd);
    const run = handle.log.read();
    const work = taskNamed(run, name);
    const edits = isSettled(work) ? null : await currentEdits(run, work);
    if (!edits) {
      const message = `${nameOf(work)} is ${work.phase}, and has no edits to merge.`;
      throw new Refused("wrong-state", message, "`weft task list` shows where it stands.");
    }
    const conflicts = new Set<string>();
    for (const head of await headsFor(handle, work)) {
      for (const file of (await mergeEdits(handle.repository, edits, head)).conflicts)
        conflicts.add(file);
    }
    const found = {
      conflicts: [...conflicts],
      outsideClaims: outsideClaims(run, work, edits.files),
      unmergedSubtasks: subtasksOf(run, work).flatMap((each) => (isSettled(each) ? [] : each.id)),
    };
    return {
      id: name,
      clean: Object.values(found).every((list) => list.length === 0),
      into: destinationOf(run, work) ?? run.target,
      files: edits.files,
      ...found,
      landsAfter: landsAfter(run, { ...work, saved: edits })?.id ?? null,
      gate: gateCommandsOf(run, work),
    };
  },
});

/** It has landed, or will not without someone. While its own agent repairs it, neither holds. */
function isDecided(handle: RunHandle, run: Run, id: string): boolean {
  const work = workOf(run, id);
  if (work.phase === "pending") return work.control.starts === "manual";
  if (work.phase === "cancelled" || isStuck(work)) return true;
  if (work.phase === "done" && !awaitsApply(run, work)) return true;
  const waitsItsTurn = blockerOf(run, work, Date.now())?.on === "landing";
  return waitsItsTurn || (landingObstacle(run) !== null && !isDriverAlive(handle));
}

function refuseUnlessLanded(run: Run, task: TaskRow): void {
  const obstacle = landingObstacle(run);
  const work = workOf(run, task.id);
  if (task.state === "done" && !awaitsApply(run, work)) return;
  if (task.state === "landing" && obstacle === null) {
    const message = `Task ${task.id} has not landed yet (${waitOf(run, work, Date.now())}).`;
    const hint = `It lands by itself when it can. Run \`weft task merge ${shellWord(task.id)}\` again to see.`;
    throw new Refused("not-landed", message, hint);
  }
  if (task.state === "done" || task.state === "landing") {
    const message = `Task ${task.id} has not reached ${run.target}. ${obstacle ?? "The run was stopped."}`;
    throw new Refused(
      "not-applied",
      message,
      `Then run \`weft task merge ${shellWord(task.id)}\` again.`,
    );
  }
  const name = shellWord(task.id);
  const mend =
    work.conflicts.length > 0
      ? `Resolve it in the worktree that \`weft task start ${name} --no-exec\` prints, or leave out --no-exec to have an agent do it.`
      : task.worktree && task.state === "pending"
        ? `Mend it in ${task.worktree}, then run \`weft task done ${name}\` and merge again.`
        : `Run \`${task.next ?? "weft task list"}\`.`;
  throw new Refused(
    "not-landed",
    `Task ${task.id} did not land. ${task.message ?? ""}`.trim(),
    mend,
  );
}

export const mergeTask = defineOperation({
  name: "merge-task",
  cli: "task merge",
  callers: USERS_AND_AGENTS,
  description: "Gates a finished task on top of what has landed, lands it, and waits for that.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    name: taskName,
    skipGates: z.boolean().default(false).describe("Land it ungated. That stays on its record."),
  }),
  async handler({ name, skipGates: skipGate }, context) {
    const handle = await existingOpenRun(context.cwd);
    await refresh(handle, context);
    const before = handle.log.read();
    const work = taskNamed(before, name);
    const kept = work.phase === "ready" && worktreeOf(before, work);
    if (kept) await new HeldWorktree(handle, kept.claim).checkpoint(context.actor);
    const parent = parentWorktree(handle, name);
    await parent?.checkpoint();

    const waiver: Step[] = skipGate ? [{ type: "waive-gate", work: name }] : [];
    await steer(handle, context, [{ type: "land", work: name }, ...waiver]);
    const gate = gateCommandsOf(handle.log.read(), workOf(handle.log.read(), name));
    if (gate.length > 0 && work.phase !== "done") context.progress(`Gating: ${gate.join(" && ")}`);
    const run = await until(handle, (current) => isDecided(handle, current, name), context.signal);
    await parent?.checkpoint();
    const task = taskRow(run, name, Date.now());
    refuseUnlessLanded(run, task);
    return { task, into: destinationOf(run, workOf(run, name)) ?? run.target };
  },
});

export const taskMergeOperations = [finishTask, previewMerge, mergeTask] as const;
