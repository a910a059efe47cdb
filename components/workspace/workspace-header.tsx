"use client";

import {
  ArrowDown,
  ArrowUp,
  ArrowUpRight,
  CircleDot,
  Clipboard,
  Ellipsis,
  Play,
  Plug,
  RefreshCw,
  Trash2,
} from "lucide-react";
import { type ReactNode, useState } from "react";
import { McpTokenDialog } from "@/components/access/grant-dialog";
import { type OutputOf, useAction } from "@/components/api";
import { urls } from "@/components/shell/urls";
import { Button, IconButton, LinkButton } from "@/components/ui/button";
import { Skeleton } from "@/components/ui/loading";
import { Menu, MenuItem, MenuSeparator } from "@/components/ui/menu";
import { PageHeader } from "@/components/ui/page";
import { toast, toastError } from "@/components/ui/toast";
import { Tooltip } from "@/components/ui/tooltip";
import { FORGE_WORDS } from "@/lib/forge/forge";
import { counted } from "@/lib/words";
import type { ListedWorkspace } from "@/server/workspaces/registry";
import { BranchPicker } from "./branch-picker";
import { Changes } from "./changes";
import { IssueDialog } from "./issue-dialog";
import { RemoveDialog } from "./remove-dialog";

type Status = OutputOf<"workspace-status">;

function Upstream({ workspace, status }: { workspace: string; status: Status }): ReactNode {
  const { ahead, behind, upstream } = status;
  const update = useAction("workspace-fast-forward", { workspace, onError: toastError });
  if (behind > 0 && ahead === 0) {
    return (
      <Tooltip content={`Fast-forward to ${upstream}`}>
        <Button
          size="sm"
          icon={ArrowDown}
          busy={update.isPending}
          onClick={() => update.mutate({})}
        >
          Pull {behind}
        </Button>
      </Tooltip>
    );
  }
  if (ahead === 0) return null;
  return (
    <span className="flex items-center gap-1 whitespace-nowrap text-muted text-xs max-sm:hidden">
      <ArrowUp aria-hidden className="size-3" />
      {ahead} ahead{behind > 0 && `, ${behind} behind`}
    </span>
  );
}

function FetchButton({ workspace }: { workspace: string }): ReactNode {
  const fetch = useAction("workspace-fetch", {
    workspace,
    onError: toastError,
    onSuccess: ({ behind, upstream }) =>
      toast("Fetched origin.", {
        detail: behind > 0 ? `${upstream} has ${counted(behind, "new commit")}.` : undefined,
      }),
  });
  return (
    <Button
      size="sm"
      variant="ghost"
      icon={RefreshCw}
      busy={fetch.isPending}
      onClick={() => fetch.mutate({})}
    >
      Fetch
    </Button>
  );
}

export function WorkspaceHeader({
  workspace,
  status,
  onLeaving,
}: {
  workspace: ListedWorkspace;
  status: Status | undefined;
  onLeaving(isLeaving: boolean): void;
}): ReactNode {
  const { id, label: name, path } = workspace;
  const [dialog, setDialog] = useState<"issue" | "mcp" | "remove" | null>(null);
  const close = (): void => setDialog(null);
  const forge = status?.forge;

  const actions = (
    <>
      {forge && (
        <Button icon={CircleDot} onClick={() => setDialog("issue")}>
          <span className="max-sm:sr-only">From issue</span>
        </Button>
      )}
      <LinkButton variant="primary" icon={Play} href={urls.start(id)}>
        Start run
      </LinkButton>
      <Menu trigger={<IconButton label="Workspace actions" icon={Ellipsis} />}>
        <MenuItem
          icon={Clipboard}
          onSelect={() =>
            navigator.clipboard.writeText(path).then(() => toast(`Copied \`${path}\`.`), toastError)
          }
        >
          Copy path
        </MenuItem>
        {forge && (
          <MenuItem
            icon={ArrowUpRight}
            onSelect={() =>
              window.open(`${forge.connection.webUrl}/${forge.fullName}`, "_blank", "noreferrer")
            }
          >
            Open on {FORGE_WORDS[forge.connection.kind].name}
          </MenuItem>
        )}
        <MenuItem icon={Plug} onSelect={() => setDialog("mcp")}>
          Connect an agent over HTTP
        </MenuItem>
        <MenuSeparator />
        <MenuItem icon={Trash2} danger onSelect={() => setDialog("remove")}>
          Remove workspace
        </MenuItem>
      </Menu>
    </>
  );
  const tools = status ? (
    <>
      <BranchPicker workspace={id} status={status} />
      <Upstream workspace={id} status={status} />
      <Changes status={status} />
      {status.hasOrigin && <FetchButton workspace={id} />}
    </>
  ) : (
    <Skeleton className="h-7 w-24" />
  );
  return (
    <>
      <PageHeader title={name} actions={actions} tools={tools} />
      {dialog === "issue" && <IssueDialog workspace={id} onClose={close} />}
      <McpTokenDialog workspace={id} open={dialog === "mcp"} onOpenChange={close} />
      {dialog === "remove" && (
        <RemoveDialog workspace={workspace} onClose={close} onLeaving={onLeaving} />
      )}
    </>
  );
}
