import { type Move, moveOf } from "@/lib/run/moves";
import type { Run, Work } from "@/lib/run/state";
import type { Failure } from "./failure";

/** The likeliest way on for work that has spent its attempts. */
export interface Advice {
  text: string;
  move: Move | null;
}

const ANOTHER_AGENT = "Retry it, with another agent or model if it fails in the same way again.";
const BY_HAND = "Take it over, and settle the conflict yourself.";

const TEXTS: Partial<Record<Failure["reason"], string>> = {
  "gate-failed":
    "Retry it if the task caused the failure. If the gate itself is wrong, correct it and resume: Weft reruns it on the saved edits, and pays no agent for that.",
  "setup-failed": "Mend `setup` in weft.json, or what it needs, and resume.",
  "timed-out": "Retry it, and it goes on from its edits. A task this large may need splitting.",
  "no-change": "Skip it if nothing needs changing. Otherwise say more in its text, and retry it.",
  "outside-claims": "Add those files to the ones that the task owns, and retry it.",
  secret: "Retry it, or take it over and remove the key yourself.",
  fault: "This was not the agent's doing. Mend the cause, and retry it.",
  conflict: BY_HAND,
  "conflict-markers": BY_HAND,
};

/** The shell's codes for a program that is missing or cannot be run. */
const NOT_STARTED = /exited with code 12[67]\b/;

export function adviceFor(run: Run, work: Work): Advice {
  const { setback } = work;
  if (setback?.reason === "gate-failed" && NOT_STARTED.test(setback.cause)) {
    const text = "The gate could not start a program. Install it or mend `validate`, and resume.";
    return { text, move: { to: "resume" } };
  }
  const usual = work.task.command === undefined ? ANOTHER_AGENT : "Mend its command, and retry it.";
  const text = (setback && TEXTS[setback.reason]) ?? usual;
  if (setback?.reason === "setup-failed") return { text, move: { to: "resume" } };
  return { text, move: text === BY_HAND ? { to: "take", task: work.id } : moveOf(run, work) };
}
