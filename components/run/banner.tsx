import clsx from "clsx";
import { FileDiff, MessageSquareReply, WifiOff } from "lucide-react";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { STATE_LOOK, StateIcon } from "@/components/graph/node-look";
import { Button } from "@/components/ui/button";
import { CopyableCommand } from "@/components/ui/copy";
import { Ticked } from "@/components/ui/ticked";
import { TONE_SOFT } from "@/components/ui/tone";
import type { Refusal } from "@/lib/refusal";
import { workWhere } from "@/lib/run/queries";
import { isApprovable } from "@/lib/run/review/accept";
import type { Work } from "@/lib/run/state";
import { nodeOfWork } from "@/lib/view/graph-nodes";
import { counted } from "@/lib/words";
import { useRun } from "./context";
import { RaiseBudgetButton, ResumeButton, SwitchAgentButton } from "./resume";
import { lookOfRun, RunMessage } from "./run-state";
import { RetryButton } from "./steer-task";

const STRIP =
  "flex min-h-12 shrink-0 flex-wrap items-center gap-x-4 gap-y-2 border-b px-4 py-2 md:px-5";

/** Always says what the run is doing or waiting for, beside the button that moves it. */
export function Banner({ trouble }: { trouble: Refusal | null }): ReactNode {
  const { card, readOnly } = useRun();
  if (trouble) {
    return (
      <div role="alert" className={clsx(STRIP, TONE_SOFT.warning)}>
        <WifiOff aria-hidden className="size-4 shrink-0 text-warning" />
        <p className="-ml-1.5 flex-1">
          <span className="font-medium">Not live. {trouble.message}</span>{" "}
          <span className="text-muted">
            <Ticked text={trouble.hint} />
          </span>
        </p>
      </div>
    );
  }
  const { state } = lookOfRun(card);
  return (
    <section
      aria-label="Where the run stands"
      className={clsx(STRIP, state !== "running" && TONE_SOFT[STATE_LOOK[state].tone])}
    >
      <div className="flex min-w-0 flex-1 basis-64 gap-2.5">
        <StateIcon state={state} className="mt-0.5" />
        <p
          role="status"
          className={clsx(
            "wrap-anywhere font-medium",
            card.waitingFor === "answer" ? "line-clamp-2" : "line-clamp-4",
          )}
        >
          <RunMessage card={card} />
        </p>
      </div>
      <div className="flex min-w-0 flex-wrap items-center gap-2 empty:hidden">
        {!readOnly && <NextStep />}
      </div>
    </section>
  );
}

function AnswerButton({ work, label = "Answer" }: { work: Work; label?: string }): ReactNode {
  const { openNode } = useRun();
  return (
    <Button
      size="sm"
      variant="primary"
      icon={MessageSquareReply}
      onClick={() => openNode(nodeOfWork(work))}
    >
      {label}
    </Button>
  );
}

function ReviewButton({ variant = "primary" }: { variant?: "primary" | "secondary" }): ReactNode {
  const { openTab } = useRun();
  return (
    <Button size="sm" variant={variant} icon={FileDiff} onClick={() => openTab("review")}>
      Review
    </Button>
  );
}

function FailedButton(): ReactNode {
  const { run, openNode } = useRun();
  const failed = workWhere(run, ({ phase }) => phase === "failed");
  const [first] = failed;
  if (!first) return null;
  return (
    <Button size="sm" variant="danger" onClick={() => openNode(nodeOfWork(first))}>
      {counted(failed.length, "task")} failed
    </Button>
  );
}

/** Other work goes on, but these need not wait for it to end. */
function Meanwhile(): ReactNode {
  const [asker] = workWhere(useRun().run, ({ phase }) => phase === "blocked");
  return (
    <>
      <FailedButton />
      {asker && <AnswerButton work={asker} label="Answer a question" />}
    </>
  );
}

function NextStep(): ReactNode {
  const { run, card, openNode, openTab } = useRun();
  const work = run.work.get(card.work ?? "");
  const isReviewing = useSearchParams().get("tab") === "review";
  const seeFindings = run.findings.size > 0 && (
    <Button size="sm" onClick={() => openTab("findings")}>
      See findings
    </Button>
  );

  if (card.state === "running") return <Meanwhile />;
  if (card.state === "interrupted") return <ResumeButton />;
  if (card.state === "failed") {
    return (
      <>
        {work ? (
          <Button size="sm" onClick={() => openNode(nodeOfWork(work))}>
            See why
          </Button>
        ) : (
          seeFindings
        )}
        {!isReviewing && isApprovable(run) && <ReviewButton variant="secondary" />}
        {work?.phase === "failed" && <RetryButton work={work} />}
        <ResumeButton />
      </>
    );
  }
  switch (card.move?.to) {
    case undefined:
    case "wait":
    // The header has Add task.
    case "add-task":
      return null;
    case "answer":
      return (
        <>
          <FailedButton />
          {work && <AnswerButton work={work} />}
        </>
      );
    case "approve":
    case "request-changes":
      if (isReviewing) return null;
      return (
        <>
          {seeFindings}
          <ReviewButton />
        </>
      );
    case "resume":
      if (card.move.with === "budget") return <RaiseBudgetButton />;
      return card.move.with === "provider" ? <SwitchAgentButton /> : <ResumeButton />;
    case "take":
    case "submit":
    case "retry":
    case "skip":
      return work && <AnswerButton work={work} label="Go to the task" />;
    // These are done in a terminal.
    case "start":
    case "land":
    case "merge-branch":
    case "commit":
    case "start-worker":
      return card.next && <CopyableCommand command={card.next} />;
  }
}
