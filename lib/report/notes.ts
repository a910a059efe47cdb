import { commandFor, type Move } from "@/lib/run/moves";
import { decisionsOf, followUpsOf } from "@/lib/run/notes/notes";
import { nameOf, workOf } from "@/lib/run/queries";
import type { Run } from "@/lib/run/state";
import { firstLine, shortened } from "@/lib/words";
import { type Line, line } from "./line";

const MOST_DETAIL_CHARACTERS = 1000;

export function decisionLines(run: Run): Line[] {
  return decisionsOf(run).map(({ task, text }) => {
    const title = firstLine(text, 200);
    const more = { detail: title === text ? null : text, facts: [nameOf(workOf(run, task))] };
    return line("plain", "Decided", title, { of: "task", id: task }, more);
  });
}

export function followUpLines(run: Run): Line[] {
  return followUpsOf(run).map(({ task, title, content, addedAs }, index) => {
    if (addedAs !== undefined) {
      const facts = [`as task ${addedAs}`];
      return line("plain", "Added", title, { of: "task", id: addedAs }, { facts });
    }
    const move: Move = { to: "follow-up", number: index + 1 };
    const more = {
      detail: content === title ? null : shortened(content, MOST_DETAIL_CHARACTERS),
      facts: [nameOf(workOf(run, task))],
      action: { kind: null, task: null, move, next: commandFor(run, move) },
    };
    return line("plain", "Proposed", title, { of: "task", id: task }, more);
  });
}
