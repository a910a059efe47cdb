import clsx from "clsx";
import { Check, ChevronRight, Clock, Info } from "lucide-react";
import { memo, type ReactNode, useState } from "react";
import { Markdown } from "@/components/ui/markdown";
import { readableTail } from "@/lib/agents/excerpt";
import type { Block } from "@/lib/view/transcript-blocks";

/** What a program printed, without its colour codes. */
export function Output({ text, className }: { text: string; className?: string }): ReactNode {
  return (
    <pre
      className={clsx(
        "wrap-anywhere whitespace-pre-wrap rounded-md border bg-sunken px-3 py-2 text-xs/4.5",
        className,
      )}
    >
      {readableTail(text, Infinity)}
    </pre>
  );
}

/** A person's message to the agent, and how far it has come. */
export function Said({
  text,
  progress,
  isPending,
}: {
  text: string;
  progress: string;
  isPending?: boolean;
}): ReactNode {
  const Icon = isPending ? Clock : Check;
  return (
    <div className="my-1 flex max-w-[85%] flex-col items-end gap-1 self-end">
      <p
        className={clsx(
          "wrap-anywhere whitespace-pre-wrap rounded-lg border px-3 py-1.5",
          isPending ? "border-line-strong border-dashed" : "border-transparent bg-accent-soft",
        )}
      >
        {text}
      </p>
      <p className="flex gap-1 text-faint text-xs">
        <Icon aria-hidden className="mt-0.5 size-3 shrink-0" />
        {progress}
      </p>
    </div>
  );
}

/** One line until it is opened; what it holds is not drawn before then. */
function Folded({
  name,
  summary,
  failed,
  children,
}: {
  name: string;
  summary?: string;
  failed?: boolean;
  children: ReactNode;
}): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <div className="-my-0.5">
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="flex h-6 w-full items-center gap-1.5 rounded text-left text-xs hover:bg-hover"
      >
        <ChevronRight
          aria-hidden
          className={clsx("size-3.5 shrink-0 text-faint", open && "rotate-90")}
        />
        <span className="max-w-1/2 shrink-0 truncate font-medium text-muted">{name}</span>
        <code className="flex-1 truncate text-faint">{summary}</code>
        {failed && <span className="pr-1 font-medium text-danger">Failed</span>}
      </button>
      {open && <div className="mt-1 mb-1.5 ml-5 flex flex-col gap-1.5">{children}</div>}
    </div>
  );
}

function BlockBody(block: Block): ReactNode {
  switch (block.type) {
    case "text":
      return <Markdown text={block.text} />;
    case "output":
      return <Output text={block.text} />;
    case "command":
      return (
        <pre className="wrap-anywhere whitespace-pre-wrap font-medium text-xs">
          <span className="select-none text-faint">$ </span>
          {block.text}
        </pre>
      );
    case "notice":
      return (
        <p className="wrap-anywhere flex gap-1.5 whitespace-pre-wrap text-muted text-xs">
          <Info aria-hidden className="mt-px size-3.5 shrink-0" />
          {block.text}
        </p>
      );
    case "message":
      return <Said text={block.text} progress="The agent got this message." />;
    case "report":
      return (
        <Folded name="Report to Weft">
          <Output text={block.text} />
        </Folded>
      );
    case "tool":
      return (
        <Folded name={block.name} summary={block.summary} failed={block.failed}>
          {block.input && <Output text={block.input} className="text-muted" />}
          {block.output !== null && <Output text={block.output || "No output."} />}
        </Folded>
      );
  }
}

export const BlockView = memo(BlockBody);
