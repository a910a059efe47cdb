"use client";

import type { ReactNode } from "react";
import { useOperation } from "@/components/api";
import { urls } from "@/components/shell/urls";
import { Page, PageHeader } from "@/components/ui/page";
import { BeforeTheForm, useNamedWorkspace } from "@/components/workspace/named-workspace";
import { BatchForm } from "./batch-form";

export function NewBatchPage(): ReactNode {
  const named = useNamedWorkspace();
  const { id, workspace } = named;
  const here = { workspace: id, enabled: workspace !== undefined };
  const origin = useOperation("forge-origin", {}, here);
  const config = useOperation("run-settings", {}, here);
  const href = urls.workspace(id, { tab: "batches" });
  return (
    <Page>
      <PageHeader title="New batch" crumbs={workspace ? [{ label: workspace.label, href }] : []} />
      {origin.data && config.data ? (
        <BatchForm
          key={id}
          workspace={id}
          isConnected={origin.data.ok}
          settings={config.data.settings}
        />
      ) : (
        <BeforeTheForm named={named} error={origin.error ?? config.error} />
      )}
    </Page>
  );
}
