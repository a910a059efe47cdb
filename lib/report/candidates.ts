import { nameOf, userTasks } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { type CandidateStatus, contestStatus } from "@/lib/view/candidates";
import { shortened } from "@/lib/words";
import { type Line, line, sourceOf } from "./line";

const MOST_DETAIL_CHARACTERS = 1000;

function linesOfTask(run: Run, task: Work): Line[] {
  const { candidates, choice } = contestStatus(run, task);
  if (!choice) return [];
  const lineOf = ({ id, provider, progress, trouble, attempt, ref }: CandidateStatus): Line => {
    const isWinner = id === choice.winner;
    const label = !isWinner ? "Not chosen" : choice.by === "judge" ? "Judged best" : "Taken";
    const detail = isWinner ? choice.why : trouble;
    const source = attempt ? ({ of: "job", id: attempt } as const) : sourceOf(task);
    return line("plain", label, `${nameOf(task)}, candidate ${id}`, source, {
      detail: detail && shortened(detail, MOST_DETAIL_CHARACTERS),
      facts: [provider, progress.toLowerCase(), !isWinner && ref && `kept on ${ref}`].flatMap(
        (fact) => fact || [],
      ),
    });
  };
  const winnerFirst = ({ id }: CandidateStatus): number => Number(id !== choice.winner);
  return candidates.toSorted((a, b) => winnerFirst(a) - winnerFirst(b)).map(lineOf);
}

export function candidateLines(run: Run): Line[] {
  return userTasks(run).flatMap((task) => linesOfTask(run, task));
}
