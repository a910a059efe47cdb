"use client";

import { Layers, Network, SquareTerminal } from "lucide-react";
import { useSearchParams } from "next/navigation";
import { type ReactNode, useEffect, useState } from "react";
import { useOperation } from "@/components/api";
import { BatchList } from "@/components/batch/batch-list";
import { RunList } from "@/components/home/run-list";
import { useQueryState } from "@/components/shell/query-state";
import { WorkspaceTerminals } from "@/components/terminal/workspace-terminals";
import { SkeletonRows } from "@/components/ui/loading";
import { RefusalPanel } from "@/components/ui/notice";
import { Page, PageBody, PageHeader } from "@/components/ui/page";
import { Tabs } from "@/components/ui/tabs";
import type { ListedWorkspace } from "@/server/workspaces/registry";
import { NoWorkspace } from "./no-workspace";
import { Unavailable } from "./unavailable";
import { WorkspaceHeader } from "./workspace-header";

/** Agents in the terminals change the checkout without telling the page. */
const STATUS_INTERVAL_MS = 4000;

const TABS = [
  { id: "terminals", label: "Terminals", icon: SquareTerminal, View: WorkspaceTerminals },
  { id: "runs", label: "Runs", icon: Network, View: RunList },
  { id: "batches", label: "Batches", icon: Layers, View: BatchList },
] as const;

function Checkout({
  workspace,
  onGone,
}: {
  workspace: ListedWorkspace;
  onGone(): void;
}): ReactNode {
  const [chosenTab, setTab] = useQueryState("tab");
  const { id: tab, View } = TABS.find(({ id }) => id === chosenTab) ?? TABS[0];
  const [isLeaving, setLeaving] = useState(false);
  const status = useOperation(
    "workspace-status",
    {},
    {
      workspace: workspace.id,
      enabled: !isLeaving,
      refetchInterval: (query) => (query.state.error?.status ? false : STATUS_INTERVAL_MS),
    },
  );
  const refusal = status.error?.refusal;
  useEffect(() => {
    if (refusal) onGone();
  }, [refusal, onGone]);

  if (refusal?.code === "not-a-repository") {
    const hint = "Repair it in a terminal, or remove it from the list.";
    const onRetry = (): void => void status.refetch();
    return <Unavailable workspace={workspace} refusal={{ ...refusal, hint }} onRetry={onRetry} />;
  }
  return (
    <Page>
      <WorkspaceHeader workspace={workspace} status={status.data} onLeaving={setLeaving} />
      {refusal && <RefusalPanel refusal={refusal} className="m-3" />}
      <Tabs label="Views of the workspace" tabs={TABS} value={tab} onChange={setTab}>
        {!isLeaving && <View workspace={workspace.id} />}
      </Tabs>
    </Page>
  );
}

export function WorkspacePage(): ReactNode {
  const id = useSearchParams().get("id");
  const { data, error, isFetching, refetch } = useOperation("workspaces", { unlisted: true });
  const workspace = data?.find((listed) => listed.id === id);

  if (workspace?.missing) {
    const refusal = {
      message: "This workspace's folder is gone",
      hint: `Nothing is at \`${workspace.path}\`. Put the folder back, or remove the workspace and add it from where it is now.`,
    };
    return <Unavailable workspace={workspace} refusal={refusal} onRetry={() => void refetch()} />;
  }
  if (workspace) return <Checkout key={workspace.id} workspace={workspace} onGone={refetch} />;
  return (
    <Page>
      <PageHeader title="Workspace" />
      <PageBody>
        {isFetching && <SkeletonRows />}
        {!isFetching && error && <RefusalPanel refusal={error.refusal} />}
        {!isFetching && !error && <NoWorkspace />}
      </PageBody>
    </Page>
  );
}
