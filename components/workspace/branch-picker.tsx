"use client";

import { Check, ChevronDown, Cloud, GitBranch, GitBranchPlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction, useOperation } from "@/components/api";
import { Button } from "@/components/ui/button";
import { SkeletonRows } from "@/components/ui/loading";
import { Notice, RefusalPanel } from "@/components/ui/notice";
import { type Choice, Picker } from "@/components/ui/picker";
import { Popover } from "@/components/ui/popover";
import { shortSha } from "@/lib/words";
import type { CheckoutStatus } from "@/server/workspaces/status";

const MOST_SHOWN = 100;
const ICON = "size-3.5 shrink-0 text-faint";

interface Props {
  workspace: string;
  status: CheckoutStatus;
}

function Branches({ workspace, status, onDone }: Props & { onDone(): void }): ReactNode {
  const [text, setText] = useState("");
  const branches = useOperation("workspace-branches", {}, { workspace });
  const change = useAction("workspace-switch", { workspace, onSuccess: onDone });
  const typed = text
    .trim()
    .replace(/\s+/g, "-")
    .replace(/^origin\//, "");
  const choices: Choice[] = (branches.data ?? [])
    .filter(({ name }) => name.toLowerCase().includes(typed.toLowerCase()))
    .toSorted((one, other) => Number(other.name === typed) - Number(one.name === typed))
    .slice(0, MOST_SHOWN)
    .map(({ name, remoteOnly }) => {
      const Icon = remoteOnly ? Cloud : GitBranch;
      return {
        key: name,
        onChoose: () => change.mutate({ branch: name }),
        content: (
          <>
            <Icon aria-hidden className={ICON} />
            <span className="min-w-0 flex-1 truncate">{name}</span>
            {remoteOnly && <span className="text-faint text-xs">origin</span>}
            {name === status.branch && <Check aria-label="current" className="size-3.5" />}
          </>
        ),
      };
    });
  if (branches.data && typed && choices[0]?.key !== typed) {
    choices.push({
      key: " new",
      onChoose: () => change.mutate({ branch: typed, create: true }),
      content: (
        <>
          <GitBranchPlus aria-hidden className={ICON} />
          <span className="min-w-0 truncate">
            Create <span className="font-medium">{typed}</span> from {status.branch ?? "here"}
          </span>
        </>
      ),
    });
  }
  const refusal = (change.error ?? branches.error)?.refusal;
  if (refusal?.code === "stray-commits" && change.variables) {
    const asked = change.variables;
    return (
      <>
        <Notice tone="warning" title={refusal.message}>
          {refusal.hint}
        </Notice>
        <div className="flex flex-wrap justify-end gap-2">
          <Button
            size="sm"
            variant="danger"
            onClick={() => change.mutate({ ...asked, stray: "leave" })}
          >
            Leave it behind
          </Button>
          <Button
            autoFocus
            size="sm"
            variant="primary"
            onClick={() => change.mutate({ ...asked, stray: "keep" })}
          >
            Keep it and switch
          </Button>
        </div>
      </>
    );
  }
  return (
    <Picker
      label="Find or create a branch"
      placeholder="Find or create a branch"
      text={text}
      onTextChange={setText}
      choices={choices}
    >
      {branches.isPending && <SkeletonRows className="p-2" />}
      {refusal && <RefusalPanel refusal={refusal} />}
    </Picker>
  );
}

export function BranchPicker(props: Props): ReactNode {
  const [open, setOpen] = useState(false);
  const { branch, commit } = props.status;
  const name = branch ?? `Detached at ${shortSha(commit ?? "")}`;
  const trigger = (
    <Button size="sm" icon={GitBranch} aria-label={`Branch: ${name}`} className="min-w-0 shrink!">
      <span className="max-w-48 truncate">{name}</span>
      <ChevronDown aria-hidden className={ICON} />
    </Button>
  );
  return (
    <Popover label="Branches" trigger={trigger} open={open} onOpenChange={setOpen}>
      <Branches {...props} onDone={() => setOpen(false)} />
    </Popover>
  );
}
