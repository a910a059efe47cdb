import { headline } from "@/lib/run/attempts/failure";
import { asShown } from "@/lib/run/candidates/progress";
import {
  commitOf,
  destinationOf,
  hasBegun,
  isSettled,
  lastAttemptOf,
  userTasks,
  workOf,
  workWhere,
} from "@/lib/run/queries";
import type { Standing } from "@/lib/run/standing";
import type { Run, Work } from "@/lib/run/state";
import { waitForResume, waitOf } from "@/lib/run/waits";
import { counted, firstLine, listed } from "@/lib/words";
import { DETAILS, type Gathered, type Line, line, sourceOf, titleOf } from "./line";

function builtLine(run: Run, work: Work, { diffstats }: Gathered): Line {
  const { commit, summary: detail } = work;
  const [title, source] = [titleOf(work), sourceOf(work)];
  if (commit === null) return line("plain", "No change", title, source, { detail });
  const diffstat = diffstats?.commits[commit];
  const parent = destinationOf(run, work);
  if (parent !== null) {
    const facts = [`lands with task ${parent}`];
    return line("plain", "Built", title, source, { detail, diffstat, facts });
  }
  const byHand = lastAttemptOf(run, work)?.by === "person";
  return line("good", "Landed", title, source, {
    detail,
    diffstat,
    commit: commitOf(run, work),
    facts: byHand ? ["by hand"] : [],
  });
}

export function built(run: Run, gathered: Gathered): Line[] {
  const finished = workWhere(
    run,
    ({ kind, phase }) => phase === "done" && (kind === "task" || kind === "fix"),
  );
  const wasDoneBefore = ({ task, commit }: Work): boolean => task.done && commit === null;
  const lines = finished
    .filter((work) => !wasDoneBefore(work))
    .map((work) => builtLine(run, work, gathered));
  const earlier = finished.filter(wasDoneBefore).map(({ id }) => id);
  if (earlier.length === 0) return lines;
  const title = `${counted(earlier.length, "task")} that this run did not build: ${listed(earlier)}`;
  return [...lines, line("plain", "Done before", title, DETAILS)];
}

export function unfinished(run: Run, { state }: Standing, now: number): Line[] {
  const lineOf = (work: Work): Line => {
    const [title, source] = [titleOf(work), sourceOf(work)];
    if (work.phase === "blocked") return line("warning", "Asks", title, source);
    if (work.phase === "failed") {
      // Otherwise the cause is told above, with what to do about it.
      const detail = run.dropped && work.setback ? firstLine(headline(work.setback), 300) : null;
      return line("bad", "Failed", title, source, { detail });
    }
    const isIdle = state === "interrupted" || run.dropped;
    const wait = isIdle ? waitForResume(work) : waitOf(run, workOf(run, work.id), now);
    const label = !hasBegun(work) ? "Not started" : isIdle ? "Stopped" : "Under way";
    return line("plain", label, title, source, { facts: wait ? [wait] : [] });
  };
  const untouchedLast = (work: Work): number => Number(!hasBegun(work));
  return userTasks(run)
    .filter((work) => !isSettled(work))
    .map((work) => asShown(run, work))
    .sort((a, b) => untouchedLast(a) - untouchedLast(b))
    .map(lineOf);
}
