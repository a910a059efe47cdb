"use client";

import { FileText, ListChecks, Network, SearchX } from "lucide-react";
import { useSearchParams } from "next/navigation";
import { type ReactNode, useEffect, useState } from "react";
import { useOperation } from "@/components/api";
import { useQueryState } from "@/components/shell/query-state";
import { urls } from "@/components/shell/urls";
import { LinkButton } from "@/components/ui/button";
import { CopyButton } from "@/components/ui/copy";
import { EmptyState } from "@/components/ui/empty-state";
import { SkeletonRows } from "@/components/ui/loading";
import { Markdown } from "@/components/ui/markdown";
import { RefusalPanel } from "@/components/ui/notice";
import { Page, PageBody, PageHeader, Section } from "@/components/ui/page";
import { Tabs } from "@/components/ui/tabs";
import { Ticked } from "@/components/ui/ticked";
import { needsSomeone, rowsOf } from "@/lib/batch/report";
import type { BatchStatus } from "@/lib/batch/status";
import { withoutCollapsing } from "@/lib/forge/markdown";
import { BatchGraph } from "./batch-graph";
import { BatchContext, useBatch } from "./context";
import { ItemRows } from "./item-rows";
import { JointResult } from "./joint-result";
import { LimitsDialog } from "./limits-dialog";
import { BatchBadge } from "./look";
import { NeedyItems } from "./needy-items";
import { Steering } from "./steering";
import { Remarks, Summary } from "./summary";

const REFRESH_MS = 1_500;

function GraphTab(): ReactNode {
  return (
    <>
      <Summary className="shrink-0 border-b px-4 py-3 md:px-5" />
      <div className="flex min-h-0 flex-1">
        <BatchGraph />
        <div className="relative flex w-96 shrink-0 flex-col gap-6 overflow-y-auto border-l p-4 empty:hidden max-lg:hidden">
          <NeedyItems />
          <JointResult />
          <Remarks />
        </div>
      </div>
    </>
  );
}

function ItemsTab(): ReactNode {
  const { items } = useBatch().batch;
  const others = items.filter((item) => !needsSomeone(item));
  return (
    <PageBody>
      <Summary />
      <NeedyItems />
      <JointResult />
      {others.length > 0 && (
        <Section title={others.length < items.length ? "Other items" : "Items"}>
          <ItemRows items={others} />
        </Section>
      )}
      <Remarks />
    </PageBody>
  );
}

function ReportTab(): ReactNode {
  const { workspace, batch } = useBatch();
  const { data, error, refetch } = useOperation("batch-report", { batch: batch.id }, { workspace });
  // It reads every run, so it follows the tally and not the clock.
  useEffect(() => void refetch({ cancelRefetch: false }), [batch.message, refetch]);
  return (
    <PageBody>
      {error && <RefusalPanel refusal={error.refusal} />}
      {!data && !error && <SkeletonRows />}
      {data && (
        <div>
          <div className="float-right ml-2">
            <CopyButton text={data.markdown} label="Copy as Markdown" />
          </div>
          <Markdown text={withoutCollapsing(data.markdown)} />
        </div>
      )}
    </PageBody>
  );
}

const GRAPH = { id: "graph", label: "Graph", icon: Network, View: GraphTab };
const ITEMS = { id: "items", label: "Items", icon: ListChecks, View: ItemsTab };
const TABS = [GRAPH, ITEMS, { id: "report", label: "Report", icon: FileText, View: ReportTab }];

function Views(): ReactNode {
  const [named, setTab] = useQueryState("tab");
  // A narrower screen has no room for the graph beside what needs a person.
  const [usual] = useState(() => (matchMedia("(width < 64rem)").matches ? ITEMS : GRAPH));
  const tab = TABS.find(({ id }) => id === named) ?? usual;
  return (
    <Tabs label="Views of the batch" tabs={TABS} value={tab.id} onChange={setTab}>
      <tab.View />
    </Tabs>
  );
}

/** The workspaces, looked up again when a run appears in a checkout that is none of them. */
function useWorkspacesOf(
  batch: BatchStatus | undefined,
): { id: string; label: string; path: string }[] {
  const { data = [], refetch } = useOperation("workspaces", { unlisted: true });
  const lacksOne = (batch ? rowsOf(batch) : []).some(
    ({ run, repository }) => run !== null && !data.some(({ path }) => path === repository),
  );
  const changedAt = batch?.updatedAt;
  useEffect(() => {
    if (lacksOne) void refetch({ cancelRefetch: false });
  }, [lacksOne, changedAt, refetch]);
  return data;
}

export function BatchPage(): ReactNode {
  const query = useSearchParams();
  const [workspace, id] = [query.get("workspace") ?? "", query.get("batch") ?? ""];
  const [isLimiting, setLimiting] = useState(false);
  const { data: batch, error } = useOperation(
    "batch-status",
    { batch: id },
    { workspace, refetchInterval: ({ state }) => (state.error?.status ? false : REFRESH_MS) },
  );
  const workspaces = useWorkspacesOf(batch);
  const named = workspaces.find((listed) => listed.id === workspace);
  // A project's joint run is in a repository of Weft's own, which nobody visits.
  const first = named?.path === batch?.joint?.repository && batch?.project?.repositories[0];
  const above = first ? workspaces.find(({ path }) => path === first.path) : named;
  const view = batch && {
    workspace,
    batch,
    workspaceOf: (root: string) => workspaces.find(({ path }) => path === root)?.id ?? workspace,
    openLimits: () => setLimiting(true),
  };
  return (
    <BatchContext value={view ?? null}>
      <Page>
        <PageHeader
          title={batch?.title ?? "Batch"}
          crumbs={
            above
              ? [{ label: above.label, href: urls.workspace(above.id, { tab: "batches" }) }]
              : []
          }
          actions={batch && <Steering />}
        >
          {batch && <BatchBadge batch={batch} />}
        </PageHeader>
        {error && batch && <RefusalPanel refusal={error.refusal} className="m-3" />}
        {error && !batch && (
          <EmptyState
            icon={SearchX}
            title={error.refusal.message}
            description={<Ticked text={error.refusal.hint} />}
            className="flex-1"
          >
            <LinkButton href={urls.home()}>Go to Home</LinkButton>
          </EmptyState>
        )}
        {!batch && !error && (
          <PageBody>
            <SkeletonRows />
          </PageBody>
        )}
        {batch && <Views />}
        {batch && isLimiting && <LimitsDialog onClose={() => setLimiting(false)} />}
      </Page>
    </BatchContext>
  );
}
