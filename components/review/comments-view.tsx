import { MessageSquarePlus, MessagesSquare } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { PageBody, Section } from "@/components/ui/page";
import type { Thread } from "@/lib/review/thread";
import { GENERAL_DRAFT, NewComment } from "./composer";
import { useOutline, useReview } from "./context";
import { draftKeysOf, ThreadCard } from "./thread-card";

/** Every comment and finding with what became of it. A card keeps its place when it is closed. */
export function CommentsView({ onShow }: { onShow(thread: Thread): void }): ReactNode {
  const { threads, store, isOpen } = useReview();
  const { open } = useOutline();
  const [order] = useState(
    () => new Map(threads.map(({ id, stage }) => [id, Number(stage === "resolved")])),
  );
  const sorted = threads.toSorted((a, b) => (order.get(a.id) ?? 0) - (order.get(b.id) ?? 0));
  const groups = [
    { title: "Your comments", threads: sorted.filter(({ source }) => source === "human") },
    { title: "Findings", threads: sorted.filter(({ source }) => source !== "human") },
  ].filter((group) => group.threads.length > 0);
  // A draft is shown whatever became of the comment that it was for.
  const housed = new Set([
    GENERAL_DRAFT,
    ...threads.flatMap(({ id }) => Object.values(draftKeysOf(id))),
  ]);
  const drafts = [...open].filter((key) => !housed.has(key));

  return (
    <PageBody>
      {open.has(GENERAL_DRAFT) && <NewComment draftKey={GENERAL_DRAFT} />}
      {isOpen && !open.has(GENERAL_DRAFT) && (
        <Button
          icon={MessageSquarePlus}
          className="-mb-3 self-start"
          onClick={() => store.open(GENERAL_DRAFT, { text: "" })}
        >
          Add a general comment
        </Button>
      )}
      {drafts.length > 0 && (
        <Section title="Drafts" description="These are sent only once you add them.">
          {drafts.map((key) => (
            <NewComment key={key} draftKey={key} place={store.draft(key)?.place} />
          ))}
        </Section>
      )}
      {groups.map((group) => (
        <Section key={group.title} title={group.title}>
          {group.threads.map((thread) => (
            <ThreadCard
              key={thread.id}
              thread={thread}
              onShow={thread.anchor ? () => onShow(thread) : undefined}
            />
          ))}
        </Section>
      ))}
      {threads.length + open.size === 0 && (
        <EmptyState
          icon={MessagesSquare}
          title="No comments"
          description={isOpen && "Under Files, press the + beside a line, or drag it over several."}
        />
      )}
    </PageBody>
  );
}
