import { addresseeName, hasArrived } from "@/lib/run/attempts/messages";
import { candidatesIn } from "@/lib/run/candidates/progress";
import { openContestOf } from "@/lib/run/candidates/queries";
import { isHeldOutside, isSettled, workOf } from "@/lib/run/queries";
import type { Message, Run } from "@/lib/run/state";

export interface MessageStatus {
  id: string;
  /** One of these two is null. */
  task: string | null;
  role: string | null;
  text: string;
  sentAt: string;
  delivered: boolean;
  /** The attempts whose agents got it. */
  attempts: string[];
  /** In words: that it arrived, or when it will. */
  progress: string;
}

/** Whether a message has arrived, and if not, what it waits for. */
export function deliveryText(run: Run, message: Message): string {
  const { to, sentDuring } = message;
  if (hasArrived(run, message)) return "It has arrived.";
  if (sentDuring.some((id) => run.liveAttempts.includes(id))) return "It is on its way.";
  if ("role" in to) return `It waits until ${addresseeName(run, to)} next starts.`;
  const work = workOf(run, to.work);
  if (message.deliveredTo.length > 0) return "It reached only candidates that were not chosen.";
  if (isSettled(work)) return "It never arrived: no agent worked on the task after it was sent.";
  if (isHeldOutside(run, work)) return "It waits until an agent has the task again.";
  const builders = candidatesIn(run, work, "waiting", "working", "asks");
  if (openContestOf(work) && builders.length === 0) {
    return "The candidates have finished. A judge gets it, and so does any repair.";
  }
  switch (work.rewording ? "ready" : (builders[0] ?? work).phase) {
    case "running":
      return "It is on its way.";
    case "ready":
    case "landing":
      return "The agent has finished, and gets it only if its work is sent back.";
    case "blocked":
      return "It waits until the agent's question is answered.";
    case "failed":
      return "It waits until the task is tried again.";
    default:
      return "It waits until the agent starts.";
  }
}

export function messageStatus(run: Run, message: Message): MessageStatus {
  const { id, to, text, at, deliveredTo } = message;
  return {
    id,
    task: "work" in to ? to.work : null,
    role: "role" in to ? to.role : null,
    text,
    sentAt: new Date(at).toISOString(),
    delivered: hasArrived(run, message),
    attempts: [...deliveredTo],
    progress: deliveryText(run, message),
  };
}
