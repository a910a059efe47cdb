"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useAction, useOperation } from "@/components/api";
import { urls } from "@/components/shell/urls";
import { ConfirmDialog } from "@/components/ui/dialog";
import { SkeletonRows } from "@/components/ui/loading";
import { Notice } from "@/components/ui/notice";
import { Ticked } from "@/components/ui/ticked";
import { toast } from "@/components/ui/toast";
import { Checkbox } from "@/components/ui/toggle";
import type { ListedWorkspace } from "@/server/workspaces/registry";

export function RemoveDialog({
  workspace,
  onClose,
  onLeaving,
}: {
  workspace: ListedWorkspace;
  onClose(): void;
  /** True from the moment the page should stop reading the workspace. */
  onLeaving?(isLeaving: boolean): void;
}): ReactNode {
  const { id, label: name, path } = workspace;
  const router = useRouter();
  const [deleteFolder, setDeleteFolder] = useState(false);
  const check = useOperation("workspace-removal", { id }, { gcTime: 0 });
  const remove = useAction("workspace-remove", {
    refreshes: ["workspaces"],
    onSuccess() {
      toast(`Removed ${name}.`, { detail: deleteFolder ? "Its folder was deleted." : undefined });
      router.replace(urls.home());
    },
    onError() {
      onLeaving?.(false);
      void check.refetch();
    },
  });
  const { canDelete, unpushed = [], liveRuns = [] } = check.data ?? {};

  return (
    <ConfirmDialog
      open
      onOpenChange={onClose}
      title={`Remove ${name}?`}
      description={
        <Ticked
          text={`It leaves the list, and its terminals close. \`${path}\` ${deleteFolder ? "will be deleted" : "is left as it is"}.`}
        />
      }
      confirmLabel={deleteFolder ? "Remove and delete" : "Remove"}
      danger
      busy={remove.isPending}
      refusal={(remove.error ?? check.error)?.refusal}
      onConfirm={() => {
        onLeaving?.(true);
        remove.mutate({ id, deleteFolder, discard: unpushed });
      }}
    >
      {check.isPending && <SkeletonRows />}
      {unpushed.length > 0 && (
        <Notice
          tone={deleteFolder ? "danger" : "warning"}
          title={deleteFolder ? "This work will be lost" : "This work exists only in the folder"}
        >
          <ul className="list-disc pl-4">
            {unpushed.map((line) => (
              <li key={line}>{line}</li>
            ))}
          </ul>
        </Notice>
      )}
      {liveRuns.length > 0 && <Notice title="A run is under way here, and will go on." />}
      {canDelete && (
        <Checkbox
          label="Also delete the folder"
          hint="Weft cloned it. Its runs are deleted with it."
          checked={deleteFolder}
          disabled={liveRuns.length > 0}
          onChange={setDeleteFolder}
        />
      )}
    </ConfirmDialog>
  );
}
