import { ok, type Refusal, type Result, refuse } from "@/lib/refusal";
import { listed } from "@/lib/words";
import { demandOf } from "./applied";
import type { Task } from "./plan";

/** Another run of a plan, as far as it matters to one that is about to start or resume. */
export interface OtherRun {
  id: string;
  /** Null when its result has only the run's own branch. */
  target: string | null;
  /** It is `starting` during its base check, and `unfinished` when it has failed or waits. */
  state: "starting" | "running" | "unfinished" | "applied" | "dropped";
  isSamePlan: boolean;
  /** What it was to build, and what of that it has built. */
  tasks: readonly Task[];
  built: Task[];
  /** Those of the revisions that were asked about which hold its result. */
  heldBy: string[];
}

export interface Wanted {
  tasks: readonly Task[];
  target: string | null;
}

export interface Joining {
  how: "wait" | "follow" | "resume";
  run: string;
  message: string;
}

export const AGAIN = "To build all of it anew, pass --again.";

function among(others: readonly Task[]): (task: Task) => boolean {
  const demands = new Set(others.map(demandOf));
  return (task) => demands.has(demandOf(task));
}

function idsOf(tasks: readonly Task[]): string {
  return listed([...new Set(tasks.map(({ id }) => id))]);
}

function toBuild(tasks: readonly Task[]): Task[] {
  return tasks.filter(({ done }) => !done);
}

/** Two plans may each have a task such as "Update the changelog", so another plan needs them all. */
export function hasSameTasks(
  other: Pick<OtherRun, "isSamePlan" | "tasks">,
  tasks: readonly Task[],
): boolean {
  const open = toBuild(tasks);
  return open.length > 0 && open[other.isSamePlan ? "some" : "every"](among(other.tasks));
}

export function heldBy(revision: string, others: readonly OtherRun[]): OtherRun[] {
  return others.filter((run) => run.heldBy.includes(revision));
}

function appliedTo(target: string | null, others: readonly OtherRun[]): OtherRun[] {
  return target === null ? [] : heldBy(`refs/heads/${target}`, others);
}

function isUnderWay({ state }: OtherRun): boolean {
  return state === "starting" || state === "running";
}

function rivalsOf(wanted: Wanted, others: readonly OtherRun[]): OtherRun[] {
  return others.filter((run) => run.target === wanted.target && hasSameTasks(run, wanted.tasks));
}

/** The run that a start goes on with, or null if it needs a new one. `others` are newest first. */
export function runToJoin(wanted: Wanted, others: readonly OtherRun[]): Result<Joining | null> {
  const rivals = rivalsOf(wanted, others);
  const isApplied = among(appliedTo(wanted.target, others).flatMap(({ built }) => built));
  // Going on with such a run would land again what another has applied since.
  const isOvertaken = (run: OtherRun): boolean => run.tasks.some(isApplied);
  const rival =
    rivals.find(isUnderWay) ??
    rivals.find((run) => run.state === "unfinished" && !isOvertaken(run));
  if (!rival) return ok(null);

  const run = rival.id;
  if (rival.state === "starting") {
    const message = `These tasks are already starting, as run ${run}. Waiting for its first check.`;
    return ok({ how: "wait", run, message });
  }
  if (rival.state === "running") {
    if (toBuild(wanted.tasks).every(among(rival.tasks))) {
      const message = `Run ${run} is already building these tasks. Following it, with the settings that it has. ${AGAIN}`;
      return ok({ how: "follow", run, message });
    }
    const shared = idsOf(toBuild(wanted.tasks).filter(among(rival.tasks)));
    const hint = `Run this again once it has ended, or have it read its plan again with \`weft resume ${run}\`. ${AGAIN}`;
    return refuse(
      "already-running",
      `Run ${run} is building some of these tasks: ${shared}.`,
      hint,
    );
  }
  const stillAsked = new Set(rival.built.filter(among(wanted.tasks)).map(({ id }) => id));
  const unasked = rival.built.filter(({ id }) => !stillAsked.has(id));
  if (unasked.length > 0) {
    const message = `Run ${run} left some of these tasks unfinished, but it also built tasks that have since been changed or left out: ${idsOf(unasked)}.`;
    const hint = `To go on with all that it built, run \`weft resume ${run}\`. ${AGAIN}`;
    return refuse("unfinished-run", message, hint);
  }
  const message = `Run ${run} began these tasks and has not been applied. Resuming it, with all that it built. ${AGAIN}`;
  return ok({ how: "resume", run, message });
}

/** Why a run should not resume, if another has its tasks by now. */
export function resumeFault(wanted: Wanted, others: readonly OtherRun[]): Refusal | null {
  const anyway = "To resume this one all the same, pass --again.";
  const open = toBuild(wanted.tasks);
  const landed = appliedTo(wanted.target, others).find(({ built }) => open.some(among(built)));
  if (landed) {
    const message = `Run ${landed.id} has already applied these tasks to ${wanted.target}: ${idsOf(open.filter(among(landed.built)))}.`;
    const hint = `Run the plan again to build only what is left. ${anyway}`;
    return { code: "already-applied", message, hint };
  }
  const busy = rivalsOf(wanted, others).find(isUnderWay);
  if (!busy) return null;
  const hint = `Follow that run with \`weft wait ${busy.id}\`, or stop it first. ${anyway}`;
  return { code: "already-running", message: `Run ${busy.id} is building the same tasks.`, hint };
}

/** The newest run that is building these tasks, began them, or applied them to some branch. */
export function latestOf(tasks: readonly Task[], others: readonly OtherRun[]): OtherRun | null {
  const counts = (run: OtherRun): boolean =>
    run.state === "applied" ? appliedTo(run.target, [run]).length > 0 : run.state !== "dropped";
  return others.find((run) => counts(run) && hasSameTasks(run, tasks)) ?? null;
}
