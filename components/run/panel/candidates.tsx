import { ScrollText } from "lucide-react";
import { type ReactNode, useState } from "react";
import { StateIcon } from "@/components/graph/node-look";
import { Badge } from "@/components/ui/badge";
import { IconButton } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { Ticked } from "@/components/ui/ticked";
import type { CandidateState } from "@/lib/run/candidates/progress";
import type { Work } from "@/lib/run/state";
import { type CandidateStatus, choiceHeading, contestStatus } from "@/lib/view/candidates";
import { shortCostText } from "@/lib/view/cost";
import type { GraphNode } from "@/lib/view/graph";
import { useRun } from "../context";
import { agentText } from "../totals";
import { Changes } from "./changes";

const LOOKS: Record<CandidateState, GraphNode["state"]> = {
  waiting: "pending",
  working: "running",
  asks: "waiting",
  gating: "landing",
  passed: "done",
  failed: "failed",
  unchanged: "skipped",
  stopped: "stopped",
};

function Row({
  candidate,
  isWinner,
  isShown,
  onShow,
  onLog,
}: {
  candidate: CandidateStatus;
  isWinner: boolean;
  isShown: boolean;
  onShow(): void;
  onLog(attempt: string): void;
}): ReactNode {
  const { driverAlive } = useRun();
  const { id, state, progress, attempt, trouble, summary } = candidate;
  const isCutOff = !driverAlive && (state === "working" || state === "gating");
  const facts = [
    agentText(candidate),
    isCutOff ? "Interrupted" : progress,
    shortCostText(candidate),
  ];
  const said = trouble ?? summary;
  return (
    <li className="flex items-start rounded-lg border hover:bg-hover has-aria-pressed:border-line-strong has-aria-pressed:bg-hover">
      <button
        type="button"
        aria-pressed={isShown}
        onClick={onShow}
        className="flex min-w-0 flex-1 items-start gap-2.5 rounded-lg px-3 py-2 text-left -outline-offset-2"
      >
        <StateIcon state={isCutOff ? "stopped" : LOOKS[state]} className="mt-0.5" />
        <span className="flex min-w-0 flex-col gap-0.5">
          <span className="flex flex-wrap items-center gap-x-2">
            <span className="font-medium">Candidate {id}</span>
            {isWinner && <Badge tone="accent">Chosen</Badge>}
            <span className="text-muted text-xs">{facts.filter(Boolean).join(" · ")}</span>
          </span>
          {said && (
            <span className="wrap-anywhere line-clamp-2 text-muted text-xs">
              <Ticked text={said} />
            </span>
          )}
        </span>
      </button>
      {attempt && (
        <IconButton
          size="sm"
          label={`The log of candidate ${id}`}
          icon={ScrollText}
          onClick={() => onLog(attempt)}
          className="m-1"
        />
      )}
    </li>
  );
}

/** A task's candidates, the reason for the choice, and the diff of one of them. */
export function Candidates({
  task,
  onLog,
}: {
  task: Work;
  onLog(attempt: string): void;
}): ReactNode {
  const { run } = useRun();
  const { candidates, choice } = contestStatus(run, task);
  const [picked, pick] = useState<string | null>(null);
  const shown = candidates.find(({ id }) => id === (picked ?? choice?.winner)) ?? candidates[0];
  const attempt = run.attempts.get(shown?.attempt ?? "");
  return (
    <>
      <div className="flex max-h-3/5 shrink-0 flex-col gap-3 overflow-y-auto border-b p-3">
        {choice && (
          <Notice
            tone={choice.by === "default" ? "neutral" : "success"}
            title={choiceHeading(choice)}
          >
            <Ticked text={choice.why} />
          </Notice>
        )}
        <ul aria-label="Candidates" className="flex flex-col gap-1.5">
          {candidates.map((candidate) => (
            <Row
              key={candidate.id}
              candidate={candidate}
              isWinner={candidate.id === choice?.winner}
              isShown={candidate === shown}
              onShow={() => pick(candidate.id)}
              onLog={onLog}
            />
          ))}
        </ul>
      </div>
      {attempt && <Changes key={attempt.id} attempt={attempt} of={`Candidate ${shown?.id}`} />}
    </>
  );
}
