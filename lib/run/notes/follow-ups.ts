import type { Task } from "@/lib/plan/plan";
import { titleOf } from "@/lib/plan/title";
import { refuse } from "@/lib/refusal";
import { type Acceptors, type Decision, emit } from "@/lib/run/acceptors";
import { addTasks, unusedId } from "@/lib/run/graph/accept";
import { ancestorsOf, workOf } from "@/lib/run/queries";
import { AUTOMATIC, type Run } from "@/lib/run/state";
import { counted } from "@/lib/words";
import { followUpsOf, type TaskFollowUp } from "./notes";

/** Makes a task of what an agent proposed. Follow-ups are numbered from 1. */
export type FollowUpIntent = { type: "take-follow-up"; number: number };

/** It waits for the work that proposed it, which for a subtask lands with its topmost parent. */
function taskOf(run: Run, number: number, { task, title, content }: TaskFollowUp): Task {
  const proposer = workOf(run, task);
  const source = ancestorsOf(run, proposer).at(-1) ?? proposer;
  const isNeeded = source.kind === "task" && source.phase !== "cancelled";
  const id = unusedId(run, (tries) => `follow-up-${number}${tries === 1 ? "" : `-${tries}`}`);
  return {
    id,
    title: titleOf(content, title) || id,
    content,
    dependencies: isNeeded ? [source.id] : [],
    done: false,
  };
}

function take(run: Run, number: number): Decision {
  const all = followUpsOf(run);
  const followUp = all[number - 1];
  if (!followUp) {
    const message = `Run ${run.id} has ${counted(all.length, "follow-up")}, and none with the number ${number}.`;
    return refuse("unknown-follow-up", message, `Run \`weft status ${run.id}\` to see them.`);
  }
  if (followUp.addedAs !== undefined) return emit();
  const task = taskOf(run, number, followUp);
  const added = addTasks(run, [task], AUTOMATIC);
  return added.ok
    ? emit(...added.value, { type: "follow-up-taken", number, task: task.id })
    : added;
}

export const followUpAcceptors: Acceptors<FollowUpIntent> = {
  "take-follow-up": (run, { number }) => take(run, number),
};
