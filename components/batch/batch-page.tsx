"use client";

import { FileText, ListChecks, Play, RotateCw, SlidersHorizontal, Square } from "lucide-react";
import { useSearchParams } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useAction, useOperation } from "@/components/api";
import { useQueryState } from "@/components/shell/query-state";
import { urls } from "@/components/shell/urls";
import { Button } from "@/components/ui/button";
import { CopyButton } from "@/components/ui/copy";
import { SkeletonRows } from "@/components/ui/loading";
import { Markdown } from "@/components/ui/markdown";
import { RefusalPanel } from "@/components/ui/notice";
import { Card, Page, PageBody, PageHeader, Section } from "@/components/ui/page";
import { Tabs } from "@/components/ui/tabs";
import { toastError } from "@/components/ui/toast";
import { needsSomeone } from "@/lib/batch/report";
import { type BatchStatus, type ItemStatus, tallyOf } from "@/lib/batch/status";
import { withoutCollapsing } from "@/lib/forge/markdown";
import { inBrowserWords } from "@/lib/view/browser-words";
import { counted, dollars, shortSha } from "@/lib/words";
import { ItemRows } from "./item-rows";
import { LimitsDialog } from "./limits-dialog";
import { BatchBadge, ItemsBar } from "./look";
import { NeedyItems } from "./needy-items";

const REFRESH_MS = 1_500;

const TABS = [
  { id: "items", label: "Items", icon: ListChecks },
  { id: "report", label: "Report", icon: FileText },
];

interface About {
  workspace: string;
  batch: BatchStatus;
}

function factsOf({ costUsd, budgetUsd, concurrency, base }: BatchStatus): string[] {
  const spent =
    budgetUsd === null ? dollars(costUsd) : `${dollars(costUsd ?? 0)} of ${dollars(budgetUsd)}`;
  return [
    ...(costUsd === null && budgetUsd === null ? [] : [spent]),
    `${counted(concurrency, "agent")} at once`,
    `from ${shortSha(base)}`,
  ];
}

function Summary({ batch }: Pick<About, "batch">): ReactNode {
  return (
    <section aria-label="Where the batch stands" className="flex flex-col gap-2.5">
      <div className="flex flex-wrap items-baseline gap-x-4 gap-y-0.5">
        <p className="flex-1 basis-60 font-medium">{tallyOf(batch.items)}</p>
        <p className="text-faint text-xs tabular-nums">{factsOf(batch).join(" · ")}</p>
      </div>
      <ItemsBar items={batch.items} />
      {batch.remark && <p className="wrap-anywhere text-muted">{inBrowserWords(batch.remark)}</p>}
    </section>
  );
}

function Items({ workspace, batch, onLimits }: About & { onLimits(): void }): ReactNode {
  const retry = useAction("resume-batch", { workspace, onError: toastError });
  const needy = batch.items.filter(needsSomeone);
  const others = batch.items.filter((item) => !needsSomeone(item));
  const failed = needy.filter(({ state }) => state === "failed").length;
  return (
    <PageBody>
      <Summary batch={batch} />
      {needy.length > 0 && (
        <Section
          title="Needs you"
          actions={
            failed > 1 && (
              <Button
                size="sm"
                icon={RotateCw}
                busy={retry.isPending}
                onClick={() => retry.mutate({ batch: batch.id })}
              >
                Try all {failed} again
              </Button>
            )
          }
        >
          <NeedyItems
            workspace={workspace}
            batch={batch.id}
            items={needy}
            onRaiseBudget={onLimits}
          />
        </Section>
      )}
      {others.length > 0 && (
        <Section title={needy.length > 0 ? "Other items" : "Items"}>
          <ItemRows workspace={workspace} items={others} />
        </Section>
      )}
      {batch.notices.length > 0 && (
        <Section title="Remarks">
          <Card>
            <ul className="divide-y text-muted">
              {batch.notices.map((text) => (
                <li key={text} className="wrap-anywhere px-4 py-2.5">
                  {text}
                </li>
              ))}
            </ul>
          </Card>
        </Section>
      )}
    </PageBody>
  );
}

function Report({ workspace, batch }: About): ReactNode {
  const { data, error } = useOperation("batch-report", { batch: batch.id }, { workspace });
  return (
    <PageBody>
      {error && <RefusalPanel refusal={error.refusal} />}
      {!data && !error && <SkeletonRows />}
      {data && (
        <div className="flex items-start gap-2">
          <Markdown text={withoutCollapsing(data.markdown)} className="min-w-0 flex-1" />
          <CopyButton text={data.markdown} label="Copy as Markdown" />
        </div>
      )}
    </PageBody>
  );
}

/** It is held by something that a resume looks at again: a stop, a login or the batch's limits. */
function waitsForResume({ state, withdrawn, waitingFor }: ItemStatus): boolean {
  if (withdrawn !== null) return false;
  if (state === "waiting") return waitingFor === null || waitingFor === "login";
  return state === "pending" || state === "interrupted";
}

function Steering({ workspace, batch, onLimits }: About & { onLimits(): void }): ReactNode {
  const stop = useAction("stop-batch", { workspace, onError: toastError });
  const resume = useAction("resume-batch", { workspace, onError: toastError });
  const { id, state, pid, items } = batch;
  const isOn = pid !== null || items.some((item) => item.state === "running");
  const canResume =
    pid === null &&
    (state === "interrupted" || (state !== "running" && items.some(waitsForResume)));
  return (
    <>
      {state !== "done" && (
        <Button icon={SlidersHorizontal} onClick={onLimits}>
          Limits
        </Button>
      )}
      {isOn && (
        <Button icon={Square} busy={stop.isPending} onClick={() => stop.mutate({ batch: id })}>
          Stop
        </Button>
      )}
      {canResume && (
        <Button
          variant="primary"
          icon={Play}
          busy={resume.isPending}
          onClick={() => resume.mutate({ batch: id, items: [] })}
        >
          Resume
        </Button>
      )}
    </>
  );
}

export function BatchPage(): ReactNode {
  const query = useSearchParams();
  const [workspace, id] = [query.get("workspace") ?? "", query.get("batch") ?? ""];
  const [tab, setTab] = useQueryState("tab");
  const [isLimiting, setLimiting] = useState(false);
  const name = useOperation("workspaces", {}).data?.find(
    (listed) => listed.id === workspace,
  )?.label;
  const { data: batch, error } = useOperation(
    "batch-status",
    { batch: id },
    { workspace, refetchInterval: ({ state }) => (state.error?.status ? false : REFRESH_MS) },
  );
  const about = batch && { workspace, batch, onLimits: () => setLimiting(true) };
  return (
    <Page>
      <PageHeader
        title={batch?.title ?? "Batch"}
        crumbs={name ? [{ label: name, href: urls.workspace(workspace, { tab: "batches" }) }] : []}
        actions={about && <Steering {...about} />}
      >
        {batch && <BatchBadge batch={batch} />}
      </PageHeader>
      {error && <RefusalPanel refusal={error.refusal} className="m-3" />}
      {!batch && !error && (
        <PageBody>
          <SkeletonRows />
        </PageBody>
      )}
      {about && (
        <Tabs
          label="Views of the batch"
          tabs={TABS}
          value={tab === "report" ? tab : "items"}
          onChange={setTab}
        >
          {tab === "report" ? <Report {...about} /> : <Items {...about} />}
        </Tabs>
      )}
      {batch && isLimiting && (
        <LimitsDialog workspace={workspace} batch={batch} onClose={() => setLimiting(false)} />
      )}
    </Page>
  );
}
