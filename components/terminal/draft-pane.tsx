"use client";

import clsx from "clsx";
import { ChevronDown, ChevronRight, FileText } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useOperation } from "@/components/api";
import { PlanGraph } from "@/components/graph/plan-graph";
import { Badge } from "@/components/ui/badge";
import { Button, IconButton } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { SkeletonRows } from "@/components/ui/loading";
import { Markdown } from "@/components/ui/markdown";
import { Notice, RefusalPanel } from "@/components/ui/notice";
import { Picker } from "@/components/ui/picker";
import { Popover } from "@/components/ui/popover";
import { Ticked } from "@/components/ui/ticked";
import { type Fault, placeText } from "@/lib/plan/reading";
import { inBrowserWords } from "@/lib/view/browser-words";
import { counted } from "@/lib/words";

const MOST_FAULTS_SHOWN = 50;
/** A file may lie in a folder that is not watched. */
const refetchInterval = 4000;

export interface FileChoice {
  path: string | null;
  others: readonly string[];
  choose(path: string): void;
}

/** Offers the files that were found, and takes the path of any other. */
function FileChooser({ title, file }: { title: string; file: FileChoice }): ReactNode {
  const [open, setOpen] = useState(false);
  const [text, setText] = useState("");
  const typed = text.trim();
  const found = [...new Set([file.path ?? [], file.others].flat())].filter((path) =>
    path.toLowerCase().includes(typed.toLowerCase()),
  );
  const choices = [...new Set([...found, ...(typed ? [typed] : [])])].map((path) => ({
    key: path,
    content: (
      <span className="wrap-anywhere">
        {!found.includes(path) && "Show "}
        <code className="text-xs">{path}</code>
      </span>
    ),
    onChoose() {
      file.choose(path);
      setOpen(false);
      setText("");
    },
  }));
  const trigger = (
    <Button variant="ghost" size="sm" className="-ml-1 min-w-0 shrink! font-normal!">
      <span className={clsx("truncate", file.path && "font-mono")}>{file.path ?? "Choose"}</span>
      <ChevronDown aria-hidden className="size-3.5 shrink-0" />
    </Button>
  );
  return (
    <Popover
      label={`Choose the ${title.toLowerCase()}`}
      trigger={trigger}
      open={open}
      onOpenChange={setOpen}
    >
      <Picker
        label="Path"
        placeholder="Find, or type a path"
        text={text}
        onTextChange={setText}
        choices={choices}
      />
    </Popover>
  );
}

function Part({
  title,
  file,
  badge,
  children,
}: {
  title: string;
  file: FileChoice;
  badge?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  const [isOpen, setOpen] = useState(true);
  return (
    <section
      aria-label={title}
      className={clsx("flex min-h-10 flex-col", isOpen && children && "flex-1")}
    >
      <div className="flex h-10 shrink-0 items-center gap-2 border-b pr-3 pl-1.5">
        <IconButton
          size="sm"
          label={`${isOpen ? "Fold" : "Unfold"} the ${title.toLowerCase()}`}
          icon={isOpen ? ChevronDown : ChevronRight}
          disabled={!children}
          onClick={() => setOpen(!isOpen)}
        />
        <h2 className="-ml-1.5 font-medium">{title}</h2>
        <FileChooser title={title} file={file} />
        <span className="ml-auto flex">{badge}</span>
      </div>
      {isOpen && children}
    </section>
  );
}

function SpecText({ workspace, path }: { workspace: string; path: string }): ReactNode {
  const { data, error } = useOperation("read-document", { path }, { workspace, refetchInterval });
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <div tabIndex={0} className="min-h-0 flex-1 overflow-y-auto px-5 py-4 -outline-offset-2">
      {error && <RefusalPanel refusal={error.refusal} />}
      {!error && (data ? <Markdown text={data.text} /> : <SkeletonRows />)}
    </div>
  );
}

function Faults({ faults }: { faults: readonly Fault[] }): ReactNode {
  return (
    <ul
      aria-label="Faults"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
      tabIndex={0}
      className="max-h-[40%] shrink-0 space-y-1 overflow-y-auto border-b bg-danger-soft px-4 py-2 -outline-offset-2"
    >
      {faults.slice(0, MOST_FAULTS_SHOWN).map(({ file, line, message }) => (
        <li key={`${file}:${line}:${message}`} className="wrap-anywhere">
          <span className="mr-2 font-mono text-danger text-xs">{placeText({ file, line })}</span>
          <Ticked text={message} />
        </li>
      ))}
    </ul>
  );
}

function Tasks({ workspace, plan }: { workspace: string; plan: FileChoice }): ReactNode {
  const { data, error } = useOperation(
    "check-plan",
    { plan: plan.path ?? "" },
    { workspace, refetchInterval },
  );
  const badge = data && (
    <Badge tone={data.faults.length > 0 ? "danger" : "success"}>
      {data.faults.length > 0
        ? counted(data.faults.length, "fault")
        : counted(data.tasks.length, "task")}
    </Badge>
  );
  return (
    <Part title="Tasks" file={plan} badge={badge}>
      {error && <RefusalPanel refusal={error.refusal} className="m-3" />}
      {!error && !data && <SkeletonRows className="p-4" />}
      {data && data.faults.length > 0 && <Faults faults={data.faults} />}
      {data?.question && <Notice title={inBrowserWords(data.question)} className="m-3" />}
      {data && data.tasks.length > 0 && <PlanGraph tasks={data.tasks} />}
    </Part>
  );
}

/** The spec and the tasks as they are being written. */
export function DraftPane({
  workspace,
  spec,
  plan,
}: {
  workspace: string;
  spec: FileChoice;
  plan: FileChoice;
}): ReactNode {
  return (
    <>
      <Part title="Spec" file={spec}>
        {spec.path ? (
          <SpecText key={spec.path} workspace={workspace} path={spec.path} />
        ) : (
          <EmptyState
            icon={FileText}
            title="No spec yet"
            description="A Markdown file that is saved in this workspace opens here, and follows each save."
            className="min-h-0 flex-1 overflow-hidden"
          />
        )}
      </Part>
      {plan.path ? <Tasks workspace={workspace} plan={plan} /> : <Part title="Tasks" file={plan} />}
    </>
  );
}
