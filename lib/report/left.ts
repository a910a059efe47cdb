import { failingParts } from "@/lib/gate/failing-parts";
import { adviceFor } from "@/lib/run/attempts/advice";
import { allNeeds } from "@/lib/run/needs";
import type { Need, NeedKind } from "@/lib/run/obstacles";
import { attemptRef, attemptsOf } from "@/lib/run/queries";
import type { Standing } from "@/lib/run/standing";
import type { Run, Work } from "@/lib/run/state";
import { firstLine } from "@/lib/words";
import { DETAILS, type Line, line, sourceOf } from "./line";

const OUTPUT_CHARACTERS = 1500;

const LABELS: Partial<Record<NeedKind, string>> = {
  answer: "Question",
  failure: "Failed",
  interrupted: "Interrupted",
  plan: "Plan",
  review: "Review",
};

function aboutFailure(run: Run, work: Work): Partial<Line> {
  const tail = work.setback && "tail" in work.setback ? work.setback.tail : "";
  const kept = attemptsOf(run, work).findLast(({ edits }) => edits?.files.length);
  const where = kept ? ` Its edits are kept on \`${attemptRef(run, kept.id)}\`.` : "";
  return {
    output: failingParts(tail, OUTPUT_CHARACTERS),
    detail: adviceFor(run, work).text + where,
  };
}

function needLine(run: Run, need: Need): Line {
  const { kind, task, message, question, move, next } = need;
  const work = run.work.get(task ?? "");
  const ofRun = move?.to === "approve" || move?.to === "request-changes";
  const source = work ? sourceOf(work) : ofRun ? ({ of: "run", id: "review" } as const) : DETAILS;
  const title = message.slice(0, message.length - (question?.length ?? 0)).trim();
  return line(kind === "failure" ? "bad" : "warning", LABELS[kind] ?? "Waiting", title, source, {
    detail: question,
    facts: work?.kind === "task" ? [firstLine(work.task.title, 60)] : [],
    action: { kind, task, move, next },
    ...(work?.phase === "failed" && aboutFailure(run, work)),
  });
}

const LAST_STEPS: Record<string, string> = {
  "merge-branch": "Merge the result when you want it.",
  commit: "Commit the changes in your checkout.",
  resume: "Resume the run to take it up again.",
};

/** Dismissed needs too: they are off the person's list, and still what the run waits for. */
export function leftForYou(run: Run, stands: Standing, now: number): Line[] {
  const lines = allNeeds(run, stands, now).map((need) => needLine(run, need));
  const { state, move, next } = stands;
  const isUnasked =
    state === "done" || run.dropped || (state === "interrupted" && run.stopRequested);
  const step = isUnasked && LAST_STEPS[move?.to ?? ""];
  const action = { kind: null, task: null, move, next };
  return step ? [...lines, line("plain", "Next", step, DETAILS, { action })] : lines;
}
