import { RotateCw } from "lucide-react";
import type { FormEvent, ReactNode } from "react";
import { useAction } from "@/components/api";
import { StateIcon } from "@/components/graph/node-look";
import { urls } from "@/components/shell/urls";
import { Button, LinkButton } from "@/components/ui/button";
import { Field, Textarea } from "@/components/ui/field";
import { Markdown } from "@/components/ui/markdown";
import { RefusalPanel } from "@/components/ui/notice";
import { Card } from "@/components/ui/page";
import { Ticked } from "@/components/ui/ticked";
import { toastError } from "@/components/ui/toast";
import { useKept } from "@/components/ui/use-kept";
import { askOf } from "@/lib/batch/report";
import type { ItemStatus } from "@/lib/batch/status";
import { inBrowserWords } from "@/lib/view/browser-words";
import { ItemTitle } from "./item-rows";

function Answer({
  workspace,
  run,
  task,
  question,
}: Record<"workspace" | "run" | "task" | "question", string>): ReactNode {
  const [answer, setAnswer] = useKept<string>(["batch-answer", run, task]);
  const answering = useAction("answer-task", { workspace, onSuccess: () => setAnswer(null) });
  function submit(event: FormEvent): void {
    event.preventDefault();
    answering.mutate({ run, task, answer: answer ?? "" });
  }
  return (
    <form onSubmit={submit} className="flex flex-col gap-3 rounded-lg bg-warning-soft p-3">
      <Markdown text={question} />
      <Field label="Your answer">
        <Textarea
          required
          rows={2}
          value={answer ?? ""}
          onChange={(event) => setAnswer(event.target.value)}
        />
      </Field>
      {answering.error && <RefusalPanel refusal={answering.error.refusal} />}
      <Button
        type="submit"
        size="sm"
        variant="primary"
        busy={answering.isPending}
        className="self-end"
      >
        Send answer
      </Button>
    </form>
  );
}

interface NeedyProps {
  workspace: string;
  batch: string;
  onRaiseBudget(): void;
}

function NeedyItem({
  workspace,
  batch,
  item,
  onRaiseBudget,
}: NeedyProps & { item: ItemStatus }): ReactNode {
  const { run, number, needs, state, waitingFor } = item;
  const retry = useAction("resume-batch", { workspace, onError: toastError });
  const questions = needs.flatMap(({ task, question }) =>
    run && task && question ? { run, task, question } : [],
  );
  const isFailed = state === "failed";
  const isReview = waitingFor === "review";
  return (
    <li className="flex gap-3 px-4 py-3">
      <StateIcon state={isFailed ? "failed" : "waiting"} className="mt-0.5" />
      <div className="flex min-w-0 flex-1 flex-col gap-2">
        <div className="flex flex-wrap items-start gap-x-4 gap-y-2">
          <div className="min-w-0 flex-1 basis-60">
            <ItemTitle workspace={workspace} item={item} />
            {questions.length === 0 && (
              <p className="wrap-anywhere mt-0.5 line-clamp-6 whitespace-pre-line text-muted text-xs">
                <Ticked text={inBrowserWords(askOf(item).message)} />
              </p>
            )}
          </div>
          <div className="flex gap-2 empty:hidden">
            {run && questions.length === 0 && (
              <LinkButton
                size="sm"
                href={urls.run(workspace, run, { tab: isReview ? "review" : null })}
              >
                {isFailed ? "See why" : isReview ? "Review" : "Open the run"}
              </LinkButton>
            )}
            {waitingFor === "budget" && (
              <Button size="sm" onClick={onRaiseBudget}>
                Raise the budget
              </Button>
            )}
            {isFailed && item.next !== null && (
              <Button
                size="sm"
                icon={RotateCw}
                busy={retry.isPending}
                onClick={() => retry.mutate({ batch, items: [number] })}
              >
                Try again
              </Button>
            )}
          </div>
        </div>
        {questions.map((asked) => (
          <Answer key={asked.task} workspace={workspace} {...asked} />
        ))}
      </div>
    </li>
  );
}

/** The items that failed or ask something, each with the control that deals with it. */
export function NeedyItems({
  items,
  ...shared
}: NeedyProps & { items: readonly ItemStatus[] }): ReactNode {
  return (
    <Card>
      <ul className="divide-y">
        {items.map((item) => (
          <NeedyItem key={item.number} item={item} {...shared} />
        ))}
      </ul>
    </Card>
  );
}
