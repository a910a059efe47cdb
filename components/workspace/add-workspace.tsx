"use client";

import { BookMarked, FolderGit2, Link2 } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { type Action, useAction } from "@/components/api";
import { urls } from "@/components/shell/urls";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Field, Input } from "@/components/ui/field";
import { Progress } from "@/components/ui/loading";
import { Notice, RefusalPanel } from "@/components/ui/notice";
import { Tabs } from "@/components/ui/tabs";
import { toast, toastError } from "@/components/ui/toast";
import { parseRemote } from "@/lib/forge/address";
import type { Workspace } from "@/server/workspaces/registry";
import { FolderForm } from "./folder-form";
import { RepositoryPicker } from "./repository-picker";

const SOURCES = [
  { id: "forge", label: "Your repositories", icon: BookMarked },
  { id: "url", label: "Clone a URL", icon: Link2 },
  { id: "folder", label: "Local folder", icon: FolderGit2 },
] as const;

function CloneProgress({ clone }: { clone: Action<"workspace-clone"> }): ReactNode {
  const percent = /(\d+)%$/.exec(clone.progress ?? "")?.[1];
  return (
    <div className="m-auto flex w-full max-w-sm flex-col items-center gap-3 py-8 text-center">
      <p className="wrap-anywhere font-medium">
        Cloning {parseRemote(clone.variables?.url.trim() ?? "")?.path}
      </p>
      <Progress label="Clone" value={percent ? Number(percent) / 100 : null} className="w-full" />
      <p className="text-muted text-xs tabular-nums">{clone.progress ?? "Starting"}</p>
      {/* The second half of a double click on a repository may land here. */}
      <Button autoFocus onClick={(event) => event.detail < 2 && clone.cancel()}>
        Cancel
      </Button>
    </div>
  );
}

function UrlForm({ onClone }: { onClone(url: string): void }): ReactNode {
  const [url, setUrl] = useState("");
  return (
    <form
      className="flex flex-col gap-4"
      onSubmit={(event) => {
        event.preventDefault();
        onClone(url);
      }}
    >
      <Field
        label="Repository URL"
        hint="https or ssh. A connected forge's token is used; elsewhere, your own git sign-in."
      >
        <Input
          required
          autoFocus
          value={url}
          onChange={(event) => setUrl(event.target.value)}
          placeholder="https://github.com/owner/name.git"
          inputMode="url"
          autoCapitalize="off"
          spellCheck={false}
        />
      </Field>
      <Button type="submit" variant="primary" className="self-end">
        Clone
      </Button>
    </form>
  );
}

/** Closing it does not cancel a clone: a toast says how that ended. */
export function AddWorkspaceDialog({
  open,
  onOpenChange,
  onEnter,
}: {
  open: boolean;
  onOpenChange(open: boolean): void;
  onEnter?(): void;
}): ReactNode {
  const router = useRouter();
  const [source, setSource] = useState<(typeof SOURCES)[number]["id"]>("forge");

  function enter(workspace: Workspace): void {
    onOpenChange(false);
    clone.reset();
    router.push(urls.workspace(workspace.id));
    onEnter?.();
  }

  const clone = useAction("workspace-clone", {
    refreshes: ["workspaces"],
    onSuccess(workspace) {
      if (workspace.reused) return;
      if (open) enter(workspace);
      else toast(`Cloned ${workspace.name}.`);
    },
    onError: (error) => !open && toastError(error),
  });
  const start = (url: string): void => clone.mutate({ url, reuse: true });
  const refusal = clone.error?.refusal;

  return (
    <Dialog open={open} onOpenChange={onOpenChange} title="Add workspace" size="md">
      {clone.isPending && <CloneProgress clone={clone} />}
      <Tabs
        label="Source"
        tabs={SOURCES}
        value={source}
        onChange={(chosen) => {
          clone.reset();
          setSource(chosen);
        }}
        className={clone.isPending ? "hidden!" : "-mx-5 -mt-2"}
      >
        <div className="flex max-h-96 min-h-64 flex-col gap-3 overflow-y-auto px-5 pt-4 pb-0.5">
          {refusal && refusal.code !== "cancelled" && <RefusalPanel refusal={refusal} />}
          {clone.data?.reused && (
            <Notice title={`This repository is a workspace already: ${clone.data.name}.`}>
              <p>{clone.data.path}</p>
              <div className="mt-2 flex flex-wrap gap-2">
                <Button size="sm" variant="primary" onClick={() => enter(clone.data)}>
                  Open it
                </Button>
                <Button size="sm" onClick={() => clone.mutate({ url: clone.variables.url })}>
                  Clone it again
                </Button>
              </div>
            </Notice>
          )}
          {source === "forge" && <RepositoryPicker onChoose={start} />}
          {source === "url" && <UrlForm onClone={start} />}
          {source === "folder" && <FolderForm onAdded={enter} />}
        </div>
      </Tabs>
    </Dialog>
  );
}
