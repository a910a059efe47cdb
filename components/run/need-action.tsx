import { FileDiff, MessageSquareReply } from "lucide-react";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { urls } from "@/components/shell/urls";
import { Button, LinkButton } from "@/components/ui/button";
import { CopyableCommand } from "@/components/ui/copy";
import type { Need, NeedKind } from "@/lib/run/obstacles";
import { holdOf } from "@/lib/run/queries";
import { isApprovable } from "@/lib/run/review/accept";
import { nodeOfWork } from "@/lib/view/graph-nodes";
import { useRun } from "./context";
import { FollowUpButton } from "./follow-up";
import { ReplanButton } from "./plan/plan-actions";
import { RaiseBudgetButton, RaiseTokensButton, ResumeButton, SwitchAgentButton } from "./resume";
import { RetryButton } from "./steer-task";

/** A need, or where the run stands when that is no need. */
export type Actionable = Pick<Need, "task" | "move" | "next"> & { kind: NeedKind | null };

/** The controls that do in the browser what `next` does in a terminal. */
export function NeedAction({ kind, task, move, next }: Actionable): ReactNode {
  const { workspace, run, readOnly, openNode, openTab } = useRun();
  const isReviewing = useSearchParams().get("tab") === "review";
  if (readOnly) return null;
  const work = run.work.get(task ?? "");
  const open = (): void => work && openNode(nodeOfWork(work));
  const seeFindings = run.findings.size > 0 && (
    <Button size="sm" onClick={() => openTab("findings")}>
      See findings
    </Button>
  );
  const review = (variant: "primary" | "secondary"): ReactNode => (
    <Button size="sm" variant={variant} icon={FileDiff} onClick={() => openTab("review")}>
      Review
    </Button>
  );

  if (kind === "failure") {
    return (
      <>
        {work ? (
          <Button size="sm" onClick={open}>
            See why
          </Button>
        ) : (
          seeFindings
        )}
        {!isReviewing && isApprovable(run) && review("secondary")}
        {work?.phase === "failed" && <RetryButton work={work} />}
      </>
    );
  }
  switch (move?.to) {
    case undefined:
    case "wait":
    // The header has Add task.
    case "add-task":
      return null;
    case "follow-up":
      return <FollowUpButton number={move.number} />;
    case "answer":
      return (
        <Button size="sm" variant="primary" icon={MessageSquareReply} onClick={open}>
          Answer
        </Button>
      );
    case "approve-plan":
      return (
        <>
          <ReplanButton />
          <ResumeButton label="Approve the plan" also={{ approvePlan: true }} />
        </>
      );
    case "raise-batch-budget":
    case "see-batch":
      return (
        <LinkButton size="sm" variant="primary" href={urls.batch(workspace, move.batch)}>
          Open the batch
        </LinkButton>
      );
    case "raise-limit":
      return (
        <LinkButton size="sm" variant="primary" href={urls.settings()}>
          Change the limits
        </LinkButton>
      );
    case "approve":
    case "request-changes":
      if (isReviewing) return null;
      return (
        <>
          {seeFindings}
          {review("primary")}
        </>
      );
    case "resume":
      if (move.with === "budget") return <RaiseBudgetButton />;
      if (move.with === "tokens") return <RaiseTokensButton />;
      if (holdOf(run, "forge")) {
        return (
          <>
            <ResumeButton label="End without one" variant="secondary" also={{ pr: false }} />
            <ResumeButton />
          </>
        );
      }
      return move.with === "provider" ? <SwitchAgentButton /> : <ResumeButton />;
    case "take":
    case "submit":
    case "retry":
    case "skip":
      return (
        <Button size="sm" variant="primary" onClick={open}>
          Go to the task
        </Button>
      );
    case "sync":
      return (
        <Button size="sm" variant="primary" onClick={() => openTab("pull-request")}>
          See the feedback
        </Button>
      );
    // These are done in a terminal.
    case "start":
    case "land":
    case "merge-branch":
    case "commit":
    case "start-worker":
      return next && <CopyableCommand command={next} />;
  }
}
