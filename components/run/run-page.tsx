"use client";

import { Layers, SearchX } from "lucide-react";
import { useSearchParams } from "next/navigation";
import { type ReactNode, useMemo, useState } from "react";
import { useOperation } from "@/components/api";
import { isViewer } from "@/components/api/token";
import { PullRequestButton } from "@/components/pull-request/pull-request-button";
import { urls } from "@/components/shell/urls";
import { TryButton } from "@/components/try/try-button";
import { Badge } from "@/components/ui/badge";
import { LinkButton } from "@/components/ui/button";
import { useNow } from "@/components/ui/clock";
import { EmptyState } from "@/components/ui/empty-state";
import { Skeleton, Spinner } from "@/components/ui/loading";
import { Page, PageHeader } from "@/components/ui/page";
import { Tabs } from "@/components/ui/tabs";
import { Ticked } from "@/components/ui/ticked";
import type { Refusal } from "@/lib/refusal";
import { isJointRound } from "@/lib/run/lockstep/queries";
import type { Run } from "@/lib/run/state";
import { runGraph } from "@/lib/view/graph-run";
import { runCard } from "@/lib/view/run-card";
import { Banner } from "./banner";
import { RunContext, type RunView } from "./context";
import { AddTaskButton } from "./edit-task";
import { NodePanel } from "./panel/node-panel";
import { RunBadge, UngatedBadge } from "./run-state";
import { ShareButton } from "./share";
import { StopButton } from "./steer-run";
import { defaultTab, pressingTab, RUN_TABS } from "./tabs";
import { RunTotals } from "./totals";
import { type RunFeed, useRunFeed } from "./use-run-feed";

const NO_RUN_NAMED: Refusal = {
  code: "no-run",
  message: "This link names no run.",
  hint: "Choose one from Home.",
};

export function RunPage(): ReactNode {
  const query = useSearchParams();
  const workspace = query.get("workspace");
  const run = query.get("run");
  if (!workspace || !run) return <Unavailable refusal={NO_RUN_NAMED} />;
  return <FollowedRun key={`${workspace}/${run}`} workspace={workspace} id={run} />;
}

function Unavailable({ refusal }: { refusal: Refusal }): ReactNode {
  return (
    <Page>
      <PageHeader title="Run" />
      <EmptyState
        icon={SearchX}
        title={refusal.message}
        description={<Ticked text={refusal.hint} />}
        className="flex-1"
      >
        {!isViewer() && <LinkButton href={urls.home()}>Go to Home</LinkButton>}
      </EmptyState>
    </Page>
  );
}

function FollowedRun({ workspace, id }: { workspace: string; id: string }): ReactNode {
  const feed = useRunFeed(workspace, id);
  if (feed.run) return <LoadedRun workspace={workspace} {...feed} run={feed.run} />;
  if (feed.trouble) return <Unavailable refusal={feed.trouble} />;
  return (
    <Page>
      <PageHeader title="Run" />
      <div className="flex h-12 items-center border-b px-5">
        <Skeleton className="h-4 w-64" />
      </div>
      <div className="flex h-10 items-center border-b px-5">
        <Skeleton className="h-4 w-80" />
      </div>
      <div className="grid flex-1 place-items-center bg-sunken">
        <Spinner label="Loading the run" />
      </div>
    </Page>
  );
}

/** Changes the query without a round trip; Next's router hears of it. */
function navigate(change: Record<string, string | null>): void {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(change)) {
    if (value === null) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  if (url.href !== location.href) history.pushState(null, "", url);
}

function openNode(node: string | null, job: string | null = null): void {
  navigate({ node, job });
}

function openTab(tab: string): void {
  navigate({ tab });
}

function LoadedRun({
  workspace,
  run,
  events,
  driverAlive,
  actions,
  trouble,
}: RunFeed & { workspace: string; run: Run }): ReactNode {
  const query = useSearchParams();
  const readOnly = isViewer();
  const workspaces = useOperation("workspaces", { unlisted: true }, { enabled: !readOnly });
  const name = workspaces.data?.find(({ id }) => id === workspace)?.label;

  // With no driver no event comes, so only the clock can change where the run stands.
  const tick = useNow(driverAlive ? null : 5_000);
  const card = useMemo(
    () => runCard(run, { now: Date.now(), driverAlive }),
    [run, driverAlive, tick],
  );
  const graph = useMemo(() => runGraph(run, card, actions), [run, card, actions]);
  const opened = graph.nodes.find(({ id }) => id === query.get("node"));
  const node = opened?.id ?? null;
  const view = useMemo(
    (): RunView => ({
      workspace,
      run,
      events,
      driverAlive,
      readOnly,
      card,
      graph,
      node,
      openNode,
      openTab,
    }),
    [workspace, run, events, driverAlive, readOnly, card, graph, node],
  );

  const tabs = RUN_TABS.flatMap(({ countOf, labelOf, steers, ...each }) => {
    const label = labelOf ? labelOf(run) : each.label;
    return label === null || (steers && readOnly) ? [] : { ...each, label, count: countOf?.(run) };
  });
  // Chosen once, so that the graph is not taken from someone who watches the run end.
  const [usual] = useState(() => defaultTab(card, query.has("node")));
  const tab = tabs.find(({ id }) => id === query.get("tab")) ?? pressingTab(card) ?? usual;
  const ofBatch = card.batch && !readOnly ? urls.batch(workspace, card.batch) : null;
  const crumbs = [
    // A project's joint run is in a repository of Weft's own, which nobody visits.
    ...(name && !isJointRound(run)
      ? [{ label: name, href: urls.workspace(workspace, { tab: "runs" }) }]
      : []),
    ...(ofBatch ? [{ label: "Batch", href: ofBatch }] : []),
  ];
  return (
    <RunContext value={view}>
      <Page>
        <PageHeader
          title={card.title}
          crumbs={crumbs}
          actions={
            <>
              <RunTotals className="max-lg:hidden" />
              {ofBatch && (
                <LinkButton icon={Layers} href={ofBatch} className="sm:hidden">
                  Batch
                </LinkButton>
              )}
              {!readOnly && <ShareButton />}
              {!readOnly && card.state !== "done" && run.planning?.stage !== "writing" && (
                <AddTaskButton />
              )}
              {!readOnly && driverAlive && <StopButton />}
              {!readOnly && <TryButton />}
              {!readOnly && !isJointRound(run) && <PullRequestButton />}
            </>
          }
        >
          <RunBadge card={card} />
          {card.ungated && <UngatedBadge />}
          {readOnly && <Badge>Read-only</Badge>}
        </PageHeader>
        <Banner trouble={trouble} tab={tab.id} />
        <RunTotals className="border-b px-4 py-2 md:px-5 lg:hidden" />
        <div className="flex min-h-0 flex-1">
          <Tabs
            label="Views of the run"
            tabs={tabs}
            value={tab.id}
            onChange={openTab}
            className={opened && "max-lg:invisible"}
          >
            <tab.View />
          </Tabs>
          {opened && <NodePanel key={opened.id} node={opened} job={query.get("job")} />}
        </div>
      </Page>
    </RunContext>
  );
}
