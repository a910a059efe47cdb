"use client";

import { FolderX, RefreshCw, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { Page, PageHeader } from "@/components/ui/page";
import { Ticked } from "@/components/ui/ticked";
import type { Refusal } from "@/lib/refusal";
import type { ListedWorkspace } from "@/server/workspaces/registry";
import { RemoveDialog } from "./remove-dialog";

/** A workspace whose folder is gone, or is no longer a repository. */
export function Unavailable({
  workspace,
  refusal,
  onRetry,
}: {
  workspace: ListedWorkspace;
  refusal: Pick<Refusal, "message" | "hint">;
  onRetry(): void;
}): ReactNode {
  const [removing, setRemoving] = useState(false);
  return (
    <Page>
      <PageHeader title={workspace.label} />
      <EmptyState
        icon={FolderX}
        title={refusal.message}
        description={<Ticked text={refusal.hint} />}
        className="flex-1"
      >
        <Button icon={RefreshCw} onClick={onRetry}>
          Check again
        </Button>
        <Button variant="danger" icon={Trash2} onClick={() => setRemoving(true)}>
          Remove workspace
        </Button>
      </EmptyState>
      {removing && <RemoveDialog workspace={workspace} onClose={() => setRemoving(false)} />}
    </Page>
  );
}
