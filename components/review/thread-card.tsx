import clsx from "clsx";
import {
  Bot,
  Check,
  ChevronRight,
  FlaskConical,
  Pencil,
  RotateCcw,
  Trash2,
  UserRound,
} from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { call, useAction } from "@/components/api";
import { SEVERITIES, sourceName } from "@/components/run/findings";
import { Output } from "@/components/run/transcript/blocks";
import { Badge } from "@/components/ui/badge";
import { Button, IconButton } from "@/components/ui/button";
import { Ago } from "@/components/ui/clock";
import { ConfirmDialog } from "@/components/ui/dialog";
import { Markdown } from "@/components/ui/markdown";
import { Ticked } from "@/components/ui/ticked";
import { toastError } from "@/components/ui/toast";
import type { Tone } from "@/components/ui/tone";
import { placeText } from "@/lib/review/place";
import { withSuggestion } from "@/lib/review/suggestion";
import { stageLabel, type Thread, type ThreadStage } from "@/lib/review/thread";
import { Composer } from "./composer";
import { useOutline, useReview } from "./context";
import { Framed, numbered, Snippet } from "./snippet";
import { ThreadHistory } from "./thread-history";
import { useWantedFocus } from "./use-wanted-focus";

const STAGE_TONES: Record<ThreadStage, Tone> = {
  pending: "warning",
  open: "accent",
  unjudged: "warning",
  fixed: "success",
  resolved: "neutral",
};

interface CardProps {
  thread: Thread;
  /** It sits right under its lines, so it need not quote them. */
  inline?: boolean;
  /** Shows it in the diff. */
  onShow?(): void;
}

export function draftKeysOf(id: string): { reply: string; edit: string } {
  return { reply: `reply:${id}`, edit: `edit:${id}` };
}

export function ThreadCard({ thread, inline = false, onShow }: CardProps): ReactNode {
  const { isOpen } = useReview();
  const { open } = useOutline();
  const isPersons = thread.source === "human";
  // What needs nothing more from the reader starts folded.
  const isSettled = thread.stage === "resolved" || (thread.stage === "fixed" && !isPersons);
  const [choice, setChoice] = useState<{ stage: ThreadStage; folded: boolean } | null>(null);
  const keys = draftKeysOf(thread.id);
  const isEditing = !thread.submitted && open.has(keys.edit);
  // An edit that was not saved before the comment was sent can still follow it as a reply.
  const replies = [keys.reply, ...(thread.submitted ? [keys.edit] : [])].filter((key) =>
    open.has(key),
  );
  const isReplying = replies.length > 0;
  const folded = choice?.stage === thread.stage ? choice.folded : isSettled && !isReplying;
  const card = useRef<HTMLElement>(null);
  useWantedFocus(thread.id, card);
  const Icon = isPersons || thread.source === "forge" ? UserRound : Bot;
  const place = placeText(thread);

  return (
    <article
      ref={card}
      tabIndex={-1}
      aria-label={`${isPersons ? "Comment" : "Finding"} ${thread.id}`}
      className="min-w-0 rounded-lg border border-line-strong bg-raised shadow-card"
    >
      <div className="flex min-h-9 flex-wrap items-center gap-x-2 gap-y-1 py-1 pr-2 pl-1.5 text-xs">
        <button
          type="button"
          aria-expanded={!folded}
          onClick={() => setChoice({ stage: thread.stage, folded: !folded })}
          className="flex h-6 shrink-0 items-center gap-1.5 rounded px-1 font-medium hover:bg-hover"
        >
          <ChevronRight aria-hidden className={clsx("size-3 text-faint", !folded && "rotate-90")} />
          <Icon aria-hidden className="size-3.5 text-muted" />
          {sourceName(thread)}
        </button>
        <span className="flex min-w-0 flex-1 basis-24 items-center gap-2 text-faint">
          {folded && <span className="truncate text-muted">{thread.title}</span>}
          {!folded && place && onShow && (
            <button
              type="button"
              onClick={onShow}
              className="truncate rounded font-mono text-accent hover:underline"
            >
              {place}
            </button>
          )}
          {!folded && place && !onShow && (!inline || thread.endLine) && (
            <code className="truncate">{place}</code>
          )}
          <span className="shrink-0 max-sm:hidden">
            {thread.id} · <Ago at={thread.raisedAt} />
          </span>
        </span>
        <Badges thread={thread} />
      </div>
      {!folded && (
        <>
          {isEditing ? <Edit thread={thread} /> : <Body thread={thread} inline={inline} />}
          <ThreadHistory thread={thread} inline={inline} />
          {replies.map((key) => (
            <Reply key={key} draftKey={key} thread={thread} />
          ))}
          {isOpen && !isReplying && !isEditing && thread.source !== "gate" && (
            <Actions thread={thread} />
          )}
        </>
      )}
    </article>
  );
}

function Badges({ thread }: { thread: Thread }): ReactNode {
  const { source, severity, stage, outdated, liveCheck } = thread;
  const { label, tone } = SEVERITIES[severity];
  return (
    <span className="flex flex-wrap gap-1.5 pl-1.5">
      {liveCheck && <Badge icon={FlaskConical}>Live check</Badge>}
      {outdated && <Badge title="Its lines have changed since it was written.">Outdated</Badge>}
      {source !== "human" && <Badge tone={stage === "open" ? tone : "neutral"}>{label}</Badge>}
      {(source === "human" || stage !== "open") && (
        <Badge tone={thread.unchanged ? "neutral" : STAGE_TONES[stage]}>{stageLabel(thread)}</Badge>
      )}
    </span>
  );
}

function Body({ thread, inline }: { thread: Thread; inline: boolean }): ReactNode {
  const { source, title, detail, quote, suggestion, line, anchor } = thread;
  const Text = source === "gate" ? Output : Markdown;
  const isUnderItsLines = inline && anchor?.line != null;
  return (
    <div className="flex flex-col gap-2 px-3 pb-2.5">
      {quote !== undefined && suggestion === undefined && !isUnderItsLines && (
        <Framed>
          <Snippet lines={numbered(quote, thread.oldSide ? "-" : " ", line)} />
        </Framed>
      )}
      {source !== "human" && (
        <p className="wrap-anywhere font-medium">
          <Ticked text={title} />
        </p>
      )}
      {detail && <Text text={detail} />}
      {suggestion !== undefined && (
        <Framed title="Suggested change">
          <Snippet
            lines={[
              ...numbered(quote ?? "", "-", line),
              ...(suggestion ? numbered(suggestion, "+", line) : []),
            ]}
          />
        </Framed>
      )}
    </div>
  );
}

function Edit({ thread: { id, quote, oldSide } }: { thread: Thread }): ReactNode {
  const { workspace, run } = useReview();
  return (
    <Composer
      draftKey={draftKeysOf(id).edit}
      label="Edit your comment"
      placeholder="What should change?"
      submitLabel="Save"
      quote={quote === undefined || oldSide ? undefined : async () => quote}
      submit={({ text, liveCheck }) =>
        call("edit-comment", { run, id, text, liveCheck }, { workspace })
      }
    />
  );
}

function Reply({
  draftKey,
  thread: { id, state },
}: {
  draftKey: string;
  thread: Thread;
}): ReactNode {
  const { workspace, run } = useReview();
  const usual = state === "open" ? "Your reply" : "What is still wrong?";
  return (
    <div className="border-t">
      <Composer
        isReply
        draftKey={draftKey}
        label={
          draftKey === draftKeysOf(id).edit
            ? "Your edit, not saved before the comment was sent"
            : usual
        }
        placeholder="The fixer reads this when you request changes."
        submitLabel={state === "open" ? "Reply" : "Reopen"}
        submit={({ text }, requestId) =>
          call("reopen-comment", { run, id, reply: text, requestId }, { workspace })
        }
      />
    </div>
  );
}

function Actions({ thread }: { thread: Thread }): ReactNode {
  const { workspace, run, store } = useReview();
  const { id, state, submitted, detail, suggestion, liveCheck } = thread;
  const [isDeleting, setDeleting] = useState(false);
  const resolve = useAction("resolve-comment", {
    workspace,
    refreshes: ["review-threads"],
    onError: toastError,
  });
  const row = "flex items-center gap-1.5 rounded-b-lg border-t bg-sunken px-2 py-1.5";
  if (!submitted) {
    const text = withSuggestion(detail ?? "", suggestion);
    return (
      <div className={row}>
        <p className="flex-1 pl-1 text-faint text-xs">Sent when you request changes</p>
        <IconButton
          size="sm"
          label="Edit"
          icon={Pencil}
          onClick={() => store.open(draftKeysOf(id).edit, { text, liveCheck })}
        />
        <IconButton size="sm" label="Delete" icon={Trash2} onClick={() => setDeleting(true)} />
        <ConfirmDialog
          open={isDeleting}
          onOpenChange={setDeleting}
          title="Delete this comment?"
          description={thread.title}
          confirmLabel="Delete"
          danger
          busy={resolve.isPending}
          onConfirm={() => resolve.mutate({ run, id })}
        />
      </div>
    );
  }
  const isMinor = thread.severity === "minor";
  return (
    <div className={row}>
      {state !== "resolved" && (
        <Button
          size="sm"
          icon={Check}
          busy={resolve.isPending}
          onClick={() => resolve.mutate({ run, id })}
        >
          Resolve
        </Button>
      )}
      {!(isMinor && state === "open") && (
        <Button
          size="sm"
          variant="ghost"
          icon={state === "open" ? undefined : RotateCcw}
          onClick={() => store.open(draftKeysOf(id).reply, { text: "" })}
        >
          {state === "open" ? "Reply" : "Reopen"}
        </Button>
      )}
      {isMinor && state === "open" && (
        <p className="pl-1 text-faint text-xs">
          Minor findings start no fix. Comment to have it fixed.
        </p>
      )}
    </div>
  );
}
