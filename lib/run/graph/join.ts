import { refuse } from "@/lib/refusal";
import { type Decision, emit } from "@/lib/run/acceptors";
import { narrowing } from "@/lib/run/candidates/choice";
import type { RunEvent } from "@/lib/run/events";
import { after } from "@/lib/run/fold";
import {
  dependenciesOf,
  destinationOf,
  hasBegun,
  isSettled,
  joinedTo,
  lastAttemptOf,
  nameOf,
  workOf,
} from "@/lib/run/queries";
import type { Control, Run, Work } from "@/lib/run/state";
import { ifSound, replacing } from "./soundness";

/** Where on the run's branch its edits begin. Work with none will begin at the tip. */
function heightOf(run: Run, { saved }: Work): number {
  return saved ? run.landings.findIndex(({ commit }) => commit === saved.base) : Infinity;
}

/** After a reset of the branch, the later of two tasks may begin on the other's dropped commit. */
function mayBeginOn(run: Run, later: Work, earlier: Work): boolean {
  const endOf = (work: Work): number => lastAttemptOf(run, work)?.endedAt ?? Infinity;
  const isOffBranch = heightOf(run, later) === -1 && later.saved?.base !== run.base;
  return isOffBranch && later.saved?.base !== earlier.saved?.base && endOf(earlier) < endOf(later);
}

/** The guest's edits are merged into the host's, which must have all that the guest builds on. */
function hostFirst(run: Run, one: Work, other: Work): [Work, Work] {
  if (dependenciesOf(run, other).includes(one)) return [one, other];
  const isSwapped =
    dependenciesOf(run, one).includes(other) ||
    heightOf(run, other) > heightOf(run, one) ||
    mayBeginOn(run, one, other);
  return isSwapped ? [other, one] : [one, other];
}

/** What only the gate turned away needs no agent before the two are tried together. */
function restart({ id, phase, setback, outdated }: Work): RunEvent[] {
  const failedAlone = setback?.reason === "gate-failed" && ["pending", "failed"].includes(phase);
  if (phase === "landing" || (failedAlone && !outdated))
    return [{ type: "work-readied", work: id }];
  return phase === "failed" ? [{ type: "work-reopened", work: id, agent: null }] : [];
}

function faultIn(run: Run, one: Work, other: Work): string | null {
  if (one === other) return "A task cannot be joined to itself.";
  const over = [one, other].find((work) => isSettled(work) || run.announced?.work === work.id);
  if (over) return `${nameOf(over)} ${over.phase === "cancelled" ? "was skipped" : "has landed"}.`;
  const isAlike = destinationOf(run, one) === destinationOf(run, other);
  return isAlike ? null : `${nameOf(one)} and task ${other.id} do not land in the same place.`;
}

/** Makes one a subtask of the other that passes no gate by itself, so that they land as one commit. */
export function join(run: Run, one: Work, other: Work): Decision {
  if (joinedTo(run, one).includes(other) || joinedTo(run, other).includes(one)) return emit();
  const fault = faultIn(run, one, other);
  if (fault)
    return refuse("wrong-state", fault, "Name two unfinished tasks with the same parent, or none.");
  const why = "The task was joined to another, so only one goes on.";
  const narrowed = [one, other].flatMap((work) => narrowing(run, work, why));
  if (narrowed.length > 0) {
    const next = after(run, narrowed);
    const joined = join(next, workOf(next, one.id), workOf(next, other.id));
    return joined.ok ? emit(...narrowed, ...joined.value) : joined;
  }
  const [host, guest] = hostFirst(run, one, other);
  const dependencies = guest.task.dependencies.filter((id) => id !== host.id);
  const task = { ...guest.task, parent: host.id, dependencies };
  const hostLacks = dependenciesOf(run, guest).some(
    (needed) => needed !== host && !dependenciesOf(run, host).includes(needed),
  );
  const startsFromHost = guest.saved === null || guest.outdated;
  const mustCatchUp = hostLacks && startsFromHost && hasBegun(host);
  const control: Control = { ...guest.control, lands: "auto" };
  const text = `Tasks ${one.id} and ${other.id} were joined, and land as one commit.`;
  return ifSound(
    run,
    replacing(run, [task]),
    [task],
    [
      { type: "task-edited", task },
      { type: "task-joined", work: guest.id },
      { type: "control-changed", work: guest.id, control, skipGate: false },
      { type: "control-changed", work: host.id, control: host.control, skipGate: false },
      ...restart(guest),
      ...restart(host),
      ...(mustCatchUp ? [{ type: "work-outdated", work: host.id } as const] : []),
      { type: "noticed", text, work: null },
    ],
  );
}
