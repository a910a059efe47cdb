import { useMutation, useQueryClient } from "@tanstack/react-query";
import { FileDiff } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useRef } from "react";
import { type ApiError, call, isUnanswered, read, useRequestIds } from "@/components/api";
import { Button } from "@/components/ui/button";
import { Textarea } from "@/components/ui/field";
import { RefusalPanel } from "@/components/ui/notice";
import { toastError } from "@/components/ui/toast";
import { Checkbox } from "@/components/ui/toggle";
import { linesOf } from "@/lib/review/hunks";
import { placeText } from "@/lib/review/place";
import type { CommentDraft } from "@/lib/review/progress";
import { splitSuggestions, withSuggestion } from "@/lib/review/suggestion";
import { useDraft, useReview } from "./context";
import type { DraftPlace } from "./progress-store";
import { useWantedFocus } from "./use-wanted-focus";

interface ComposerProps {
  draftKey: string;
  /** Names the box. */
  label: string;
  placeholder: string;
  submitLabel: string;
  submit(draft: CommentDraft, requestId: string): Promise<unknown>;
  /** The lines that a suggestion would replace, where there are any. */
  quote?(): Promise<string>;
  /** A reply may be empty, and asks for no live check. */
  isReply?: boolean;
}

/** A box for a comment, an edit or a reply. What is typed goes straight to the drafts. */
export function Composer(props: ComposerProps): ReactNode {
  const { draftKey, label, placeholder, submitLabel, submit, quote, isReply } = props;
  const { store, isOpen } = useReview();
  const draft = useDraft(draftKey);
  const queries = useQueryClient();
  const box = useRef<HTMLTextAreaElement>(null);
  const requestIdOf = useRequestIds();
  const sending = useMutation<unknown, ApiError, CommentDraft>({
    mutationFn: (sent) => submit(sent, requestIdOf(sent)),
    async onSuccess() {
      // Forgotten at once, so that a reload cannot offer it again; closed once its thread is here.
      store.forget(draftKey);
      await queries.invalidateQueries({ queryKey: ["review-threads"] });
      store.set(draftKey, null);
    },
  });
  useWantedFocus(draftKey, box);
  if (!draft) return null;

  const isEmpty = draft.text.trim() === "";
  const maySend = isOpen && !sending.isPending && (isReply || !isEmpty);
  const hasSuggestion = splitSuggestions(draft.text).suggestions.length > 0;
  const change = (edit: Partial<CommentDraft>): void =>
    store.set(draftKey, { ...draft, ...store.draft(draftKey), ...edit });

  async function suggest(): Promise<void> {
    const lines = await quote?.();
    store.wantsFocus = { key: draftKey };
    change({ text: withSuggestion(store.draft(draftKey)?.text ?? "", lines) });
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Escape" && isEmpty) store.set(draftKey, null);
    if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey) || !draft) return;
    event.preventDefault();
    if (maySend) sending.mutate(draft);
  }

  return (
    <div className="flex flex-col gap-2 p-3">
      <p className="wrap-anywhere font-medium text-muted text-xs">{label}</p>
      <Textarea
        ref={box}
        aria-label={label}
        placeholder={placeholder}
        value={draft.text}
        readOnly={sending.isPending}
        maxLength={100_000}
        rows={Math.min(16, Math.max(3, draft.text.split("\n").length))}
        spellCheck={!hasSuggestion}
        onChange={({ target }) => change({ text: target.value })}
        onKeyDown={onKeyDown}
        className={hasSuggestion ? "font-mono text-xs" : undefined}
      />
      {!isOpen && <p className="text-warning text-xs">The review closed before this was sent.</p>}
      {sending.error && <RefusalPanel refusal={sending.error.refusal} />}
      <div className="flex flex-wrap items-center gap-x-3 gap-y-2 text-xs leading-5">
        {quote && (
          <Button
            size="sm"
            icon={FileDiff}
            disabled={hasSuggestion}
            onClick={() => suggest().catch(toastError)}
          >
            Suggest a change
          </Button>
        )}
        {!isReply && (
          <div title="The tester tries it in the running product, as a test case.">
            <Checkbox
              label="Check it live"
              checked={draft.liveCheck ?? false}
              onChange={(liveCheck) => change({ liveCheck })}
            />
          </div>
        )}
        <div className="ml-auto flex gap-2">
          <Button size="sm" variant="ghost" onClick={() => store.set(draftKey, null)}>
            {isEmpty ? "Cancel" : "Discard"}
          </Button>
          <Button
            size="sm"
            variant="primary"
            busy={sending.isPending}
            disabled={!maySend}
            onClick={() => sending.mutate(draft)}
          >
            {submitLabel}
          </Button>
        </div>
      </div>
    </div>
  );
}

export const GENERAL_DRAFT = "general";
export const SUMMARY_DRAFT = "summary";

function labelOf(place: DraftPlace | undefined): string {
  if (!place) return "Comment on the whole result";
  const where = placeText({ ...place, line: place.line ?? null });
  return `Comment on ${where}${place.oldSide ? " (old version)" : ""}`;
}

export function NewComment({
  draftKey,
  place,
  shownAt = place,
}: {
  draftKey: string;
  place?: DraftPlace;
  /** Where its lines are in the diff on screen, if they have moved since. */
  shownAt?: DraftPlace;
}): ReactNode {
  const { workspace, run, span } = useReview();
  const first = place?.oldSide ? undefined : place?.line;
  async function quote(): Promise<string> {
    if (!place || first === undefined) return "";
    const shown = place.commit === span.to ? span : { to: place.commit };
    const { after } = await read("review-file", { run, ...shown, path: place.file }, { workspace });
    return linesOf(after)
      .slice(first - 1, place.endLine ?? first)
      .join("\n");
  }
  // A request whose reply was lost may have added the comment, so a new text is an edit of that.
  const unanswered = useRef<{ draft: CommentDraft; requestId: string }>(null);
  async function submit(draft: CommentDraft, requestId: string): Promise<void> {
    const add = ({ text, liveCheck }: CommentDraft, requestId: string) =>
      call("add-comment", { run, text, liveCheck, ...place, requestId }, { workspace });
    const earlier = unanswered.current ?? { draft, requestId };
    try {
      const { id } = await add(earlier.draft, earlier.requestId);
      if (earlier.requestId === requestId) return;
      const { text, liveCheck } = draft;
      if (id === null) await add(draft, requestId);
      else await call("edit-comment", { run, id, text, liveCheck }, { workspace });
    } catch (error) {
      unanswered.current = isUnanswered(error) ? earlier : null;
      throw error;
    }
  }
  return (
    <div className="rounded-lg border border-line-strong bg-raised shadow-card">
      <Composer
        draftKey={draftKey}
        label={labelOf(shownAt)}
        placeholder="What should change?"
        submitLabel="Add comment"
        quote={first === undefined ? undefined : quote}
        submit={submit}
      />
    </div>
  );
}
