import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction } from "@/components/api";
import { StateIcon } from "@/components/graph/node-look";
import { AnswerBox } from "@/components/run/answer-form";
import { lookOfNeed, RunMessage } from "@/components/run/run-state";
import { urls } from "@/components/shell/urls";
import { Button, IconButton, LinkButton } from "@/components/ui/button";
import { Markdown } from "@/components/ui/markdown";
import { Card } from "@/components/ui/page";
import { toastError } from "@/components/ui/toast";
import type { Need, NeedKind } from "@/lib/run/obstacles";
import { RunRow } from "./run-rows";
import type { ListedRun } from "./use-overview";

const FIRST_SHOWN = 4;

const LINK_LABELS: Partial<Record<NeedKind, string>> = {
  plan: "See the plan",
  review: "Review",
  failure: "See why",
  claim: "Go to the task",
  "pull-request": "See the feedback",
};

/** Where it is dealt with. */
export function urlOfNeed({ workspace, id }: ListedRun, { kind, task }: Need): string {
  if (kind === "review") return urls.run(workspace, id, { tab: "review" });
  if (kind === "pull-request") return urls.run(workspace, id, { tab: "pull-request" });
  if (kind === "failure") return urls.run(workspace, id, { tab: "report" });
  if (kind === "limit") return urls.settings();
  return urls.run(workspace, id, { node: task });
}

export function NeedsYou({ runs }: { runs: readonly ListedRun[] }): ReactNode {
  return runs.map((run) => <RunNeeds key={`${run.workspace}/${run.id}`} run={run} />);
}

function RunNeeds({ run }: { run: ListedRun }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const dismissing = useAction("dismiss-needs", { workspace: run.workspace, onError: toastError });
  const dismiss = (needs: readonly Need[]): void =>
    dismissing.mutate({ run: run.id, keys: needs.map(({ key }) => key) });
  const shown = showsAll ? run.needs : run.needs.slice(0, FIRST_SHOWN);
  return (
    <Card className="@container overflow-hidden">
      <RunRow run={run} hasNeedsBelow />
      <ul aria-label={`What ${run.title} needs`}>
        {shown.map((need) => (
          <li key={need.key} className="flex items-start gap-3 border-t py-2.5 pr-2 pl-4">
            <StateIcon state={lookOfNeed(need.kind)} className="mt-1.5 touch:mt-2.5" />
            <NeedBody run={run} need={need} />
            <IconButton size="sm" label="Dismiss" icon={X} onClick={() => dismiss([need])} />
          </li>
        ))}
      </ul>
      {run.needs.length > FIRST_SHOWN && (
        <div className="flex justify-between border-t bg-sunken px-2 py-1.5">
          <Button size="sm" variant="ghost" onClick={() => setShowsAll(!showsAll)}>
            {showsAll ? "Show fewer" : `Show all ${run.needs.length}`}
          </Button>
          <Button size="sm" variant="ghost" onClick={() => dismiss(run.needs)}>
            Dismiss all
          </Button>
        </div>
      )}
    </Card>
  );
}

function NeedBody({ run, need }: { run: ListedRun; need: Need }): ReactNode {
  const { kind, task, message, question } = need;
  if (question !== null && task !== null) {
    return (
      <AnswerBox
        workspace={run.workspace}
        card={run}
        task={task}
        question={question}
        className="min-w-0 flex-1 pt-1 touch:pt-2 pb-1"
      >
        <div>
          <p className="mb-0.5 font-medium">{message.slice(0, message.length - question.length)}</p>
          <Markdown text={question} />
        </div>
      </AnswerBox>
    );
  }
  return (
    <div className="flex min-w-0 flex-1 flex-wrap items-start gap-x-4 gap-y-2">
      <p className="wrap-anywhere line-clamp-6 flex-1 basis-64 pt-1 touch:pt-2">
        <RunMessage message={message} kind={kind} />
      </p>
      <div className="flex gap-2">
        <LinkButton size="sm" href={urlOfNeed(run, need)}>
          {LINK_LABELS[kind] ?? "Open the run"}
        </LinkButton>
        {run.batch && (
          <LinkButton size="sm" href={urls.batch(run.workspace, run.batch)}>
            Open the batch
          </LinkButton>
        )}
      </div>
    </div>
  );
}
