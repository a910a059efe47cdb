import type { ReactNode } from "react";
import { StateIcon } from "@/components/graph/node-look";
import { Badge } from "@/components/ui/badge";
import { Markdown } from "@/components/ui/markdown";
import { Notice } from "@/components/ui/notice";
import { Card } from "@/components/ui/page";
import { Ticked } from "@/components/ui/ticked";
import type { TestCase } from "@/lib/plan/plan";
import { casesOf, isEvidenceFor } from "@/lib/run/review/cases";
import { LIVE_TEST, workOfCheck } from "@/lib/run/review/checks";
import type { CaseResult, Round } from "@/lib/run/state";
import { useRun } from "./context";
import { CommandsRun, EvidenceFiles, useEvidence } from "./evidence";

const RESULTS = {
  pass: { state: "done", tone: "success", label: "Passed" },
  fail: { state: "failed", tone: "danger", label: "Failed" },
  blocked: { state: "waiting", tone: "warning", label: "Blocked" },
} as const;

/** The test plan with a round's results. */
export function Cases({ round }: { round: Round | undefined }): ReactNode {
  const { run } = useRun();
  const tester = workOfCheck(run, round, LIVE_TEST);
  const attempt = tester?.attempts.at(-1);
  const files = useEvidence(attempt);
  const planned = casesOf(run);
  const results = round?.cases ?? [];
  const ids = new Set([...planned, ...results].map(({ id }) => id));
  const others = files.filter(({ name }) => !results.some((result) => isEvidenceFor(result, name)));

  return (
    <div className="flex flex-col gap-3">
      {round?.couldNotRun && (
        <Notice tone="warning" title="The tester could not run the product">
          <Ticked text={round.couldNotRun} />
        </Notice>
      )}
      {tester?.summary && !round?.couldNotRun && !round?.nothingToRun && (
        <Notice title="The tester's summary">
          <Ticked text={tester.summary} />
        </Notice>
      )}
      {round?.nothingToRun && (
        <Notice tone="warning" title="The tester found nothing to run">
          {tester?.summary} Nothing here was tried live. A TESTING.md tells it how to start your
          app.
        </Notice>
      )}
      {ids.size === 0 && !round?.nothingToRun && !round?.couldNotRun && (
        <p className="text-muted">There is no test plan, so the tester works from the spec.</p>
      )}
      {[...ids].map((id) => {
        const result = results.find((each) => each.id === id);
        return (
          <Case key={id} id={id} planned={planned.find((each) => each.id === id)} result={result}>
            {attempt && (
              <EvidenceFiles
                attempt={attempt}
                files={files.filter(({ name }) => result && isEvidenceFor(result, name))}
              />
            )}
          </Case>
        );
      })}
      {round?.commands && <CommandsRun commands={round.commands} />}
      {attempt && others.length > 0 && (
        <>
          <p className="mt-1 font-medium text-faint text-xs">
            {ids.size > 0 ? "More evidence" : "Evidence"}
          </p>
          <EvidenceFiles attempt={attempt} files={others} />
        </>
      )}
    </div>
  );
}

function Case({
  id,
  planned,
  result,
  children,
}: {
  id: string;
  planned: TestCase | undefined;
  result: CaseResult | undefined;
  children: ReactNode;
}): ReactNode {
  const look = result && RESULTS[result.result];
  return (
    <Card className="flex gap-2.5 px-4 py-3">
      <StateIcon state={look?.state ?? "pending"} className="mt-0.5" />
      <div className="flex min-w-0 flex-1 flex-col gap-2">
        <div className="flex items-start gap-2">
          <p className="wrap-anywhere flex-1 font-medium">{planned?.title ?? id}</p>
          {planned?.priority === "must" && <Badge>Must</Badge>}
          <Badge tone={look?.tone}>{look?.label ?? "Not run"}</Badge>
        </div>
        {result?.evidence && <Markdown text={result.evidence} />}
        {children}
        {planned && (
          <details className="wrap-anywhere text-muted text-xs">
            <summary className="w-fit rounded hover:text-ink">Steps and what is expected</summary>
            <ol className="mt-1.5 list-decimal space-y-0.5 pl-5">
              {planned.steps.map((step, index) => (
                <li key={index}>{step}</li>
              ))}
            </ol>
            <p className="mt-1.5">Expected: {planned.expected}</p>
          </details>
        )}
      </div>
    </Card>
  );
}
