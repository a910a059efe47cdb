import { availableAgent, isBackoff } from "@/lib/run/attempts/agent-choice";
import { headline } from "@/lib/run/attempts/failure";
import type { RunEvent } from "@/lib/run/events";
import { gateCommandsOf, isOverBudget } from "@/lib/run/policy";
import { hasBegun, nameOf, nextWorkId, workUnderWay } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { gateOfCandidate, gateState, type WantedGate } from "@/lib/run/train/gates";
import { firstLine } from "@/lib/words";
import { chosen, narrowing } from "./choice";
import { candidatesIn } from "./progress";
import { judgeOf, openContestOf, whyOnlyOnce } from "./queries";
import type { CandidateEvent } from "./types";

/** For work that is about to start: the contest that takes the place of its attempt, if any. */
export function contestOpening(
  run: Run,
  work: Work,
): Extract<CandidateEvent, { type: "contest-opened" }> | null {
  const isNew = !hasBegun(work) && work.saved === null;
  const usual = isNew ? (work.task.candidates ?? run.settings.candidates) : 1;
  const length = work.wish?.count ?? usual;
  if (length < 2 || whyOnlyOnce(run, work)) return null;
  const candidates = Array.from({ length }, (_, index) => nextWorkId(run, "candidate", index));
  return { type: "contest-opened", work: work.id, candidates };
}

function contestedTasks(run: Run): Work[] {
  return workUnderWay(run).filter(openContestOf);
}

/** Each is gated as it is, on the commit that it began from. The train gates the winner again. */
export function candidateGates(run: Run): WantedGate[] {
  return contestedTasks(run)
    .flatMap((task) => candidatesIn(run, task, "gating"))
    .flatMap((work): WantedGate[] => {
      const gate = gateState(run, gateOfCandidate(run, work));
      if (gate.kind !== "due" || !work.saved) return [];
      const commands = gateCommandsOf(run, work);
      const { alone } = gate;
      return [{ purpose: "candidate", work: work.id, commit: work.saved.head, commands, alone }];
    });
}

/** It may stand still for hours, so it is not waited for once another has passed. */
function isHeldUp(run: Run, work: Work, now: number): boolean {
  if (work.phase !== "pending") return work.phase === "blocked";
  const { until, batch } = run.ceilings.agents ?? {};
  if (isOverBudget(run) || until !== undefined || batch !== undefined) return true;
  const found = availableAgent(run, work, now);
  return !found.agent && !isBackoff(found.pause.reason);
}

function cancelled({ id }: Work, reason: string): RunEvent {
  return { type: "work-cancelled", work: id, reason };
}

function withoutVerdict(run: Run, task: Work, { setback }: Work): RunEvent[] {
  const cause = setback ? ` ${firstLine(headline(setback), 300)}` : "";
  const why = `The judge gave no verdict, so the first that passed was taken.${cause}`;
  const text = `${nameOf(task)}: its judge failed, so nobody compared its candidates.`;
  return [...narrowing(run, task, why), { type: "noticed", text, work: null }];
}

function nextInContest(run: Run, task: Work, now: number): RunEvent[] {
  const onlyOnce = whyOnlyOnce(run, task);
  if (onlyOnce) return narrowing(run, task, `The task now ${onlyOnce}, so only one goes on.`);

  const judge = judgeOf(run, openContestOf(task));
  const unfinished = candidatesIn(run, task, "waiting", "working", "asks", "gating");
  if (!unfinished.every((each) => isHeldUp(run, each, now)) || (judge && unfinished.length > 0)) {
    return judge ? [cancelled(judge, "What it was comparing has changed.")] : [];
  }
  const [first, second] = candidatesIn(run, task, "passed");
  if (!first) {
    const why = "None passed, so the task goes on from the one that came furthest.";
    return unfinished.length > 0 ? [] : narrowing(run, task, why);
  }
  if (!second) {
    const how = gateCommandsOf(run, task).length > 0 ? "passed the gate" : "finished with edits";
    return [chosen(run, first, "gate", `It is the only one that ${how}.`)];
  }
  if (judge) return judge.phase === "failed" ? withoutVerdict(run, task, judge) : [];
  return [
    ...unfinished.map((each) => cancelled(each, "Others passed, so it was not waited for.")),
    { type: "judge-assigned", work: task.id, judge: nextWorkId(run, "judge") },
  ];
}

/** The next step of the first contest that has one. */
export function scheduleContests(run: Run, now: number): RunEvent[] {
  for (const task of contestedTasks(run)) {
    const events = nextInContest(run, task, now);
    if (events.length > 0) return events;
  }
  return [];
}
