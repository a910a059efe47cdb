import type { Settings } from "@/lib/config/settings";
import type { Task, TaskId } from "@/lib/plan/plan";
import type { RunEvent } from "@/lib/run/events";
import type { Run } from "@/lib/run/state";
import { differs } from "./task-edit";

interface GateChange {
  /** Follows the name of whoever made it. */
  what: string;
  work: TaskId | null;
}

function named(gate: Task["validate"]): string {
  if (gate === undefined) return "the run's own";
  return gate === false || gate.length === 0 ? "none" : `\`${gate.join(" && ")}\``;
}

function change(work: TaskId | null, from: Task["validate"], to: Task["validate"]): GateChange[] {
  if (!differs(from, to)) return [];
  const whose = work === null ? "the run's gate" : `the gate of task ${work}`;
  return [{ what: `changed ${whose} from ${named(from)} to ${named(to)}`, work }];
}

/**
 * How these events and new tasks change a gate or the reviewers. Judged by the events, so that no
 * intent is missed.
 */
export function gateChanges(
  run: Run,
  events: readonly RunEvent[],
  added: readonly Task[],
): GateChange[] {
  const ofEvents = events.flatMap((event) => {
    if (event.type === "inputs-changed") {
      const reviewers = (settings: Settings): unknown => [
        settings.reviewers,
        settings.fileReviewers,
      ];
      const areOthers = differs(reviewers(run.settings), reviewers(event.settings));
      return [
        ...change(null, run.settings.validate, event.settings.validate),
        ...(areOthers ? [{ what: "changed the run's reviewers", work: null }] : []),
      ];
    }
    if (event.type !== "task-edited") return [];
    const { id, validate } = event.task;
    return change(id, run.work.get(id)?.task.validate, validate);
  });
  return [...added.flatMap(({ id, validate }) => change(id, undefined, validate)), ...ofEvents];
}
