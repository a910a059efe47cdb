import { RotateCw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction } from "@/components/api";
import { StateIcon } from "@/components/graph/node-look";
import { AnswerBox } from "@/components/run/answer-form";
import { urls } from "@/components/shell/urls";
import { Button, LinkButton } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/dialog";
import { Markdown } from "@/components/ui/markdown";
import { Card, Section } from "@/components/ui/page";
import { Ticked } from "@/components/ui/ticked";
import { toastError } from "@/components/ui/toast";
import { askOf, needsSomeone, rowsOf } from "@/lib/batch/report";
import type { ItemStatus } from "@/lib/batch/status";
import { inBrowserWords } from "@/lib/view/browser-words";
import { useBatch } from "./context";
import { ItemTitle } from "./item-rows";

/** Without `items`, every item that failed. */
function RetryButton({ items, children }: { items?: number[]; children: ReactNode }): ReactNode {
  const { workspace, batch } = useBatch();
  const retry = useAction("resume-batch", { workspace, onError: toastError });
  return (
    <Button
      size="sm"
      icon={RotateCw}
      busy={retry.isPending}
      onClick={() => retry.mutate({ batch: batch.id, items })}
    >
      {children}
    </Button>
  );
}

function LeaveOutButton({ item }: { item: ItemStatus }): ReactNode {
  const { workspace, batch } = useBatch();
  const [isAsking, setAsking] = useState(false);
  const leave = useAction("resume-batch", { workspace, onSuccess: () => setAsking(false) });
  return (
    <>
      <Button size="sm" onClick={() => setAsking(true)}>
        Leave out
      </Button>
      <ConfirmDialog
        open={isAsking}
        onOpenChange={setAsking}
        title={`Go on without “${item.title}”?`}
        description="The others are joined and delivered without it, and the report names the gap. What was built for it is kept."
        confirmLabel="Leave it out"
        busy={leave.isPending}
        refusal={leave.error?.refusal}
        onConfirm={() => leave.mutate({ batch: batch.id, items: [], leaveOut: [item.number] })}
      />
    </>
  );
}

function NeedyItem({ item }: { item: ItemStatus }): ReactNode {
  const { batch, workspaceOf, openLimits } = useBatch();
  const { run, number, needs, state, waitingFor } = item;
  const workspace = workspaceOf(item.repository);
  const questions = needs.flatMap(({ task, question }) =>
    task && question ? { task, question } : [],
  );
  const isFailed = state === "failed";
  const isReview = waitingFor === "review";
  return (
    <li className="flex gap-3 px-4 py-3">
      <StateIcon state={isFailed ? "failed" : "waiting"} className="mt-0.5" />
      <div className="flex min-w-0 flex-1 flex-col gap-2">
        <div className="flex flex-wrap items-start gap-x-4 gap-y-2">
          <div className="min-w-0 flex-1 basis-60">
            <ItemTitle item={item} />
            {questions.length === 0 && (
              <p className="wrap-anywhere mt-0.5 line-clamp-6 whitespace-pre-line text-muted text-xs">
                <Ticked text={inBrowserWords(askOf(item).message)} />
              </p>
            )}
          </div>
          <div className="flex flex-wrap gap-2 empty:hidden">
            {run && questions.length === 0 && (
              <LinkButton
                size="sm"
                variant={isReview ? "primary" : "secondary"}
                href={urls.run(workspace, run, { tab: isReview ? "review" : null })}
              >
                {isFailed ? "See why" : isReview ? "Review" : "Open the run"}
              </LinkButton>
            )}
            {waitingFor === "budget" && (
              <Button size="sm" onClick={openLimits}>
                Raise the budget
              </Button>
            )}
            {isFailed && item.next !== null && (
              <RetryButton items={[number]}>Try again</RetryButton>
            )}
            {batch.joint?.leaveOut && batch.joint.heldBy.includes(number) && (
              <LeaveOutButton item={item} />
            )}
          </div>
        </div>
        {run &&
          questions.map((asked) => (
            <AnswerBox
              key={asked.task}
              workspace={workspace}
              card={{
                id: run,
                stopped: batch.stopped,
                state: state === "interrupted" ? state : "waiting",
              }}
              {...asked}
              className="rounded-lg bg-warning-soft p-3"
            >
              <Markdown text={asked.question} />
            </AnswerBox>
          ))}
      </div>
    </li>
  );
}

/** The items that failed or ask something, each with the controls that deal with it. */
export function NeedyItems(): ReactNode {
  const needy = rowsOf(useBatch().batch).filter(needsSomeone);
  if (needy.length === 0) return null;
  const failed = needy.filter(({ state }) => state === "failed").length;
  return (
    <Section
      title="Needs you"
      actions={failed > 1 && <RetryButton>Try all {failed} again</RetryButton>}
    >
      <Card>
        <ul className="divide-y">
          {needy.map((item) => (
            <NeedyItem key={item.number} item={item} />
          ))}
        </ul>
      </Card>
    </Section>
  );
}
