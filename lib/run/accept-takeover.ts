import type { TaskId } from "@/lib/plan/plan";
import { refuse } from "@/lib/refusal";
import { wrongPhase } from "./accept-steering";
import { type Acceptors, type Decision, emit, withWork } from "./acceptors";
import { PERSON } from "./attempts/agent-session";
import { attemptStarted } from "./attempts/starts";
import type { RunEvent } from "./events";
import { fold, record } from "./fold";
import { startObstacle } from "./obstacles";
import { MANUAL } from "./outside";
import { attemptOf, isReview, isSettled, nameOf, workOf } from "./queries";
import type { Run, Work } from "./state";

/** While an agent is at work this only stops it. Sent again after that, it starts the claim. */
export type TakeoverIntent = { type: "take-over"; work: TaskId };

function takeOver(run: Run, work: Work, now: number): Decision {
  if (isReview(work)) {
    const hint = "Review the result yourself with `weft review`.";
    return refuse("not-a-task", `${nameOf(work)} cannot be taken over.`, hint);
  }
  if (isSettled(work) || run.announced?.work === work.id) return wrongPhase(work, "unfinished");
  const holder = work.current === null ? null : attemptOf(run, work.current).holder;
  if (holder === PERSON) return emit();
  if (holder !== null) {
    const hint = "Let them finish, or skip the task.";
    return refuse("claimed", `${nameOf(work)} is claimed by ${holder}.`, hint);
  }
  const { id, skipGate } = work;
  const held: RunEvent = { type: "control-changed", work: id, control: MANUAL, skipGate };
  if (work.current !== null) return emit(held);

  const events: RunEvent[] = [held, { type: "work-reopened", work: id, agent: null }];
  const next = fold(run, record(run, events, now));
  const refusal = startObstacle(next, workOf(next, id));
  if (refusal) return { ok: false, refusal };
  const by = { provider: null, model: null, holder: PERSON };
  return emit(...events, attemptStarted(next, workOf(next, id), by));
}

export const takeoverAcceptors: Acceptors<TakeoverIntent> = {
  "take-over": (run, { work }, now) => withWork(run, work, (found) => takeOver(run, found, now)),
};
