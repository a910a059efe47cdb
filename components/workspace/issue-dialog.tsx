"use client";

import { CircleDot } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction, useOperation } from "@/components/api";
import { Dialog } from "@/components/ui/dialog";
import { EmptyState } from "@/components/ui/empty-state";
import { Awaiting, Spinner } from "@/components/ui/loading";
import { RefusalPanel } from "@/components/ui/notice";
import { type Choice, Picker } from "@/components/ui/picker";
import { toast } from "@/components/ui/toast";
import type { Refusal } from "@/lib/refusal";

export function IssuePicker({
  workspace,
  busyWith,
  failure,
  onChoose,
}: {
  workspace: string;
  busyWith?: number;
  /** Why the last choice came to nothing. */
  failure?: Refusal;
  onChoose(issue: number): void;
}): ReactNode {
  const [text, setText] = useState("");
  const issues = useOperation("forge-issues", {}, { workspace });
  const choice = (number: number, title: string, author = ""): Choice => ({
    key: String(number),
    onChoose: () => onChoose(number),
    content: (
      <>
        <CircleDot aria-hidden className="size-3.5 shrink-0 text-success" />
        <span className="text-muted tabular-nums">#{number}</span>
        <span className="min-w-0 flex-1 truncate font-medium">{title}</span>
        <span className="text-muted text-xs">{author}</span>
        {busyWith === number && <Spinner />}
      </>
    ),
  });
  const search = text.trim().toLowerCase();
  const typedNumber = Number(/^#?(\d+)$/.exec(search)?.[1]);
  const choices = (issues.data ?? [])
    .filter(({ number, title }) => number === typedNumber || title.toLowerCase().includes(search))
    .toSorted((a, b) => Number(b.number === typedNumber) - Number(a.number === typedNumber))
    .map(({ number, title, author }) => choice(number, title, author));
  if (typedNumber && choices[0]?.key !== String(typedNumber)) {
    choices.push(choice(typedNumber, "Use the issue with this number"));
  }
  const refusal = failure ?? issues.error?.refusal;

  return (
    <Picker
      label="Find an issue"
      placeholder="Title or number"
      text={text}
      onTextChange={setText}
      choices={choices}
      className="max-h-96 min-h-48"
    >
      {issues.isPending && <Awaiting who="the forge" className="p-2" />}
      {refusal && <RefusalPanel refusal={refusal} />}
      {issues.data && choices.length === 0 && (
        <EmptyState
          icon={CircleDot}
          title={search ? "No recent issue matches" : "No open issues"}
          description="Type a number to use any issue."
        />
      )}
    </Picker>
  );
}

export function IssueDialog({
  workspace,
  onClose,
}: {
  workspace: string;
  onClose(): void;
}): ReactNode {
  const start = useAction("forge-issue-spec", {
    workspace,
    onSuccess({ path, created }) {
      toast(created ? `Wrote \`${path}\`.` : `\`${path}\` exists, and was left as it is.`, {
        detail: "Ask an agent in a terminal to finish it with `to-spec`.",
      });
      onClose();
    },
  });

  return (
    <Dialog
      open
      onOpenChange={onClose}
      size="md"
      title="Start a spec from an issue"
      description="The issue becomes the spec's first draft, and the pull request closes it."
    >
      <IssuePicker
        workspace={workspace}
        busyWith={start.isPending ? start.variables.issue : undefined}
        failure={start.error?.refusal}
        onChoose={(issue) => start.mutate({ issue })}
      />
    </Dialog>
  );
}
