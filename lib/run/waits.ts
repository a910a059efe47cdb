import type { Refusal } from "@/lib/refusal";
import { listed } from "@/lib/words";
import { roleOf } from "./attempts/roles";
import { type Blocker, blockerOf } from "./blockers";
import { asShown, candidateText, tallyOf } from "./candidates/progress";
import { standInsOf } from "./candidates/queries";
import { nameOf, pendingMerge } from "./queries";
import type { Hold, Run, Work } from "./state";

export const WAITS_FOR_GATE = "waits for a free gate";

function holdText({ branch }: Run, { kind, message, isFault }: Hold): string {
  if (isFault) return `waits until git can move ${branch} (${message.split("\n")[0]})`;
  if (kind === "branch") return `waits until ${branch} is not checked out`;
  return kind === "signing" ? "waits for a signing key" : "waits for a login";
}

function choiceText(run: Run, work: Work): string {
  if (work.candidate) return candidateText(run, work).toLowerCase();
  const tally = tallyOf(run, work);
  return tally === null ? "waits for the judge" : `waits for its candidates (${tally})`;
}

/** A blocker in words that follow the work's name. */
export function blockerText(run: Run, work: Work, blocker: Blocker): string {
  switch (blocker.on) {
    case "plan":
      return run.planning?.stage === "writing"
        ? "waits for the new plan"
        : "waits for your approval";
    case "dependencies":
      return `waits for ${listed(blocker.ids, 5)}`;
    case "parent":
      return `waits for its parent, task ${blocker.work.id}`;
    case "files":
      return `waits for files that ${nameOf(blocker.work)} holds`;
    case "landing":
      return `lands after ${nameOf(blocker.work)}`;
    case "subtasks":
      return "waits for its subtasks";
    case "choice":
      return choiceText(run, work);
    case "attempts":
      return "has spent its attempts";
    case "start":
      return "waits for someone to start it";
    case "merge":
      return "waits to be merged";
    case "target":
      return pendingMerge(run)?.squashOnto
        ? "waits until the result is squashed"
        : `waits until ${run.target} is merged in`;
    case "branch":
      return `waits until the commits added to ${run.branch} pass the gate`;
    case "hold":
      return holdText(run, blocker.hold);
    case "provider":
      return `waits for ${blocker.provider} until ${new Date(blocker.pause.until).toLocaleTimeString()}`;
    case "budget":
      return "waits for more budget";
    case "recheck":
      return "waits until the saved edits have been gated again";
    case "agent":
      return `waits for a free ${roleOf(work)}`;
    case "gate":
      return WAITS_FOR_GATE;
    case "limit":
      return `waits for ${blocker.ceiling.why}`;
    case "worker":
      return work.phase === "landing" ? "waits for a worker to run its gate" : "waits for a worker";
    case "ahead":
      return "waits for the work ahead";
    case "conflict-ahead":
      return "conflicts with work ahead, and waits for it";
  }
}

/** For work that has no agent on it and is not finished: what it waits for, or where it is. */
export function waitOf(run: Run, work: Work, now: number): string | null {
  const next = standInsOf(run, work).find(({ phase }) => phase === "pending");
  if (next && asShown(run, work).phase === "pending") return waitOf(run, next, now);
  const blocker = blockerOf(run, work, now);
  if (blocker) return blockerText(run, work, blocker);
  if (work.phase === "pending") return "starting";
  if (work.phase !== "ready" && work.phase !== "landing") return null;
  const car = run.train.find((each) => each.work === work.id);
  if (car && !car.build) return "merging";
  const gate = run.gates.get(car?.gate ?? "");
  if (!gate || gate.result) return "landing";
  return gate.worker ? `at the gate on ${gate.worker}` : "at the gate";
}

/** With no driver, whatever could move waits for the same thing. */
export function waitForResume({ phase }: Work): string | null {
  return ["pending", "running", "ready", "landing"].includes(phase) ? "waits for a resume" : null;
}

const HINTS: Partial<Record<Blocker["on"], string>> = {
  dependencies: "Land those first. `weft task claimable` lists what can start now.",
  parent: "Start that task, or let its agent finish.",
  files: "Try again once that one has landed.",
};

/** For someone who asked to begin on work that is blocked. */
export function refusalFor(run: Run, work: Work, blocker: Blocker): Refusal {
  const question = blocker.on === "target" ? pendingMerge(run)?.question : null;
  return {
    code: blocker.on === "files" ? "claimed" : "not-ready",
    message: question ?? `${nameOf(work)} ${blockerText(run, work, blocker)}.`,
    hint: HINTS[blocker.on] ?? `Run \`weft status ${run.id}\` to see more.`,
  };
}
