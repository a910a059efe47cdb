import type { Settings } from "@/lib/config/settings";
import { graphFaults } from "@/lib/plan/check";
import type { Task, TaskId } from "@/lib/plan/plan";
import { ok, type Result, refuse } from "@/lib/refusal";
import { type Decision, emit } from "@/lib/run/acceptors";
import type { RunEvent } from "@/lib/run/events";
import { ancestorsOf, hasBegun, isSettled, subtasksOf, userTasks, workOf } from "@/lib/run/queries";
import { AUTOMATIC, type Inputs, type Origin, type Run, type Work } from "@/lib/run/state";
import { shortSha } from "@/lib/words";
import { strandedBy } from "./stranded";
import { changedKeys, differs, editEvents, lateDependency, withChanges } from "./task-edit";

/** The run's files as they are on disk now. */
export interface Reread {
  origin: Origin;
  settings: Settings;
  inputs: Inputs;
  target: string;
  /** Null when the plan is gone, or the run never had one. */
  tasks: Task[] | null;
}

/** One task in which the plan on disk differs from the plan as the run last read it. */
export interface PlanChange {
  task: TaskId;
  /** The difference, and what comes of it. */
  text: string;
  before: Task | null;
  after: Task | null;
  events: RunEvent[];
}

const REMOVED = "It was removed from the plan.";

/** A change to one of these has the result gated and reviewed again. */
const JUDGING: (keyof Settings)[] = ["validate", "setup", "reviewers", "fileReviewers"];

const INPUT_NAMES: Record<keyof Inputs, string> = {
  spec: "The spec",
  reviewGuide: "REVIEW.md",
  testingGuide: "TESTING.md",
  cases: "The test plan",
  contract: "The contract",
};

/** Only what changed on disk is taken up, so an edit made in the live run is not undone. */
function takenUp({ task, planned }: Work, onDisk: Task): Task {
  if (!planned) return onDisk;
  const changes = changedKeys(planned, onDisk).map((key) => [key, onDisk[key] ?? null]);
  return withChanges(task, Object.fromEntries(changes));
}

/** A landing that was announced may have moved the branch already. */
function landedCommit(run: Run, work: Work): string | null {
  return run.announced?.work === work.id ? run.announced.commit : work.commit;
}

type Consequence = Pick<PlanChange, "text" | "events">;

function removal(run: Run, work: Work, onDisk: ReadonlyMap<TaskId, Task>): Consequence {
  const removed = `Task ${work.id} was removed from the plan`;
  const commit = landedCommit(run, work);
  const fallsWithParent = ancestorsOf(run, work).some(
    (parent) =>
      parent.planned &&
      !onDisk.has(parent.id) &&
      landedCommit(run, parent) === null &&
      !isSettled(parent),
  );
  if (commit !== null && !fallsWithParent) {
    const text = `${removed}, but it has landed as ${shortSha(commit)}, and its code is part of the result. To leave that out, add a task that reverts it.`;
    return { text, events: [] };
  }
  if (isSettled(work) && commit === null) return { text: `${removed}.`, events: [] };
  const events: RunEvent[] = [{ type: "work-cancelled", work: work.id, reason: REMOVED }];
  return { text: `${removed}, and is cancelled.`, events };
}

function revision(run: Run, work: Work, task: Task): Consequence {
  const name = `Task ${work.id}`;
  const edited: RunEvent = { type: "task-edited", task };
  const reopened: RunEvent = { type: "work-reopened", work: work.id, agent: null };
  const keys = changedKeys(work.task, task);
  const changed = keys.length > 0 ? `changed (${keys.join(", ")})` : "is in the plan as it is here";
  if (landedCommit(run, work) !== null || (work.phase === "done" && !work.task.done)) {
    const events: RunEvent[] = [{ type: "task-edited", task: { ...task, done: false } }];
    if (!keys.includes("content")) return { text: `${name} ${changed}; it is done.`, events };
    const text = `${name} ${changed} after it was done. The reviewer judges it by the new text; \`weft reopen\` has it built again.`;
    return { text, events };
  }
  if (task.done && !work.task.done) {
    const stopped: RunEvent = { type: "work-cancelled", work: work.id, reason: "Done elsewhere." };
    const text = `${name} is marked done in the plan, so it is not built here.`;
    return { text, events: [edited, stopped, { type: "work-settled", work: work.id }] };
  }
  if (work.task.done && !task.done) {
    return { text: `${name} is no longer marked done, and is built.`, events: [edited, reopened] };
  }
  if (work.phase === "done") return { text: `${name} ${changed}; it is done.`, events: [edited] };
  if (work.cancelReason === REMOVED) {
    return { text: `${name} is back in the plan.`, events: [edited, reopened] };
  }
  return { text: `${name} ${changed}.`, events: editEvents(work, task) };
}

/** Compares the plan on disk with the run, task by id. */
export function planChanges(run: Run, tasks: Task[]): Result<PlanChange[]> {
  const onDisk = new Map(tasks.map((task) => [task.id, task]));
  const added = tasks.filter(({ id }) => !run.work.has(id));
  const known = userTasks(run).map((work) => {
    const after = onDisk.get(work.id) ?? null;
    return { work, after, task: after ? takenUp(work, after) : work.task };
  });
  const graph = [...known.map(({ task }) => task), ...added];
  const moved = known.filter(
    ({ work, task }) => hasBegun(work) && work.task.parent !== task.parent,
  );
  const emptied = known.filter(
    ({ work, task }) => task.done && work.phase !== "done" && subtasksOf(run, work).some(hasBegun),
  );
  const faults = [
    ...known.flatMap(({ work, task }) => lateDependency(run, work, task) ?? []),
    ...emptied.map(
      ({ work }) =>
        `Task "${work.id}" holds the work of its subtasks, which would be lost if it were marked done.`,
    ),
    ...graphFaults(graph).map(({ message }) => message),
    ...moved.map(({ work }) => `Task "${work.id}" has started, so its parent cannot change.`),
  ];
  if (faults.length > 0) {
    return refuse("bad-plan", faults.join("\n"), "Correct the plan, then resume.");
  }

  const additions = added.map(
    (after, index): PlanChange => ({
      task: after.id,
      text: `Task ${after.id} was added.`,
      before: null,
      after,
      events: index === 0 ? [{ type: "tasks-added", tasks: added, control: AUTOMATIC }] : [],
    }),
  );
  const others = known.flatMap(({ work, after, task }): PlanChange[] => {
    const before = work.planned;
    if (before && after ? changedKeys(before, after).length === 0 : before === after) return [];
    const { text, events } = after ? revision(run, work, task) : removal(run, work, onDisk);
    const read: RunEvent = { type: "task-reread", work: work.id, planned: after };
    return [{ task: work.id, text, before, after, events: [...events, read] }];
  });
  return ok([...additions, ...others]);
}

/** What else differs, in words. */
export function inputChanges(run: Run, { settings, inputs, target }: Reread): string[] {
  return [
    ...changedKeys(run.settings, settings).map((key) =>
      key === "reviewers" || key === "fileReviewers"
        ? "The reviewers changed."
        : `${key} is now ${JSON.stringify(settings[key])}.`,
    ),
    ...changedKeys(run.inputs, inputs).map((key) => `${INPUT_NAMES[key]} changed.`),
    ...(target === run.target ? [] : [`The target is now ${target}.`]),
  ];
}

/** Takes up what changed on disk, and records each difference in words. */
export function rereadEvents(run: Run, reread: Reread): Decision {
  const { tasks, ...rest } = reread;
  const ofTasks = tasks ? planChanges(run, tasks) : ok([]);
  if (!ofTasks.ok) return ofTasks;
  const changes = inputChanges(run, reread);
  if (changes.length + ofTasks.value.length === 0 && !differs(run.origin, rest.origin)) {
    return emit();
  }
  const voidsReview =
    changedKeys(run.inputs, rest.inputs).length > 0 ||
    changedKeys(run.settings, rest.settings).some((key) => JUDGING.includes(key)) ||
    ofTasks.value.some(({ before, after }) => before?.content !== after?.content);
  const taken = ofTasks.value.flatMap(({ task, text, after, events }): RunEvent[] => {
    // A notice about a task reaches the reviewers too.
    const isKept = after === null && !events.some(({ type }) => type === "work-cancelled");
    const shipsAnyway = isKept && landedCommit(run, workOf(run, task)) !== null;
    return [...events, { type: "noticed", text, work: shipsAnyway ? task : null }];
  });
  const stranded = taken.length > 0 ? strandedBy(run, taken) : [];
  return emit({ type: "inputs-changed", ...rest, changes, voidsReview }, ...taken, ...stranded);
}
