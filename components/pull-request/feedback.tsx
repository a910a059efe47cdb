"use client";

import { MessageSquare, RefreshCw } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { type OutputOf, useAction, useOperation } from "@/components/api";
import { useRun } from "@/components/run/context";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { ExternalLink } from "@/components/ui/external-link";
import { Notice, RefusalPanel } from "@/components/ui/notice";
import { Card, Section } from "@/components/ui/page";
import type { Tone } from "@/components/ui/tone";
import type { Check } from "@/lib/forge/forge";
import { type FeedbackOutcome, outcomeOf } from "@/lib/forge/outcome";
import { takenItemOf } from "@/lib/run/delivery/referral";
import type { PullRequest } from "@/lib/run/delivery/types";
import { counted } from "@/lib/words";
import { FeedbackRow } from "./feedback-row";
import { POLL_MS } from "./poll";

const MOST_LISTED = 20;

const OUTCOMES: Record<FeedbackOutcome, { label: string; tone: Tone }> = {
  open: { label: "Open", tone: "warning" },
  fixed: { label: "Fixed", tone: "success" },
  unchanged: { label: "No change", tone: "neutral" },
  unjudged: { label: "Changed", tone: "accent" },
  "awaits-check": { label: "Waits for the check", tone: "accent" },
  "still-fails": { label: "Still fails", tone: "danger" },
  "set-aside": { label: "Set aside", tone: "neutral" },
};

const ANSWERS = { posted: "Replied", refused: "Could not reply" };

function syncText(synced: OutputOf<"pull-request-sync">): string {
  const { findings, pulledCommits, mergesBase, remaining, skipped, stillFailing, notes } = synced;
  const parts = [
    findings.length > 0 && `${counted(findings.length, "finding")} went to the fixer.`,
    pulledCommits && "Commits that others pushed were taken up.",
    mergesBase && "The base is being merged in.",
    remaining > 0 && `${remaining} more wait for the next sync.`,
    ...notes,
  ];
  const isQuiet = skipped.length + stillFailing.length === 0;
  return (
    parts.filter(Boolean).join(" ") ||
    (isQuiet ? "No new comments or failed checks." : "Nothing new was taken.")
  );
}

function Strangers({
  comments,
  onTake,
  leaveOut,
}: {
  comments: OutputOf<"pull-request-feedback">["skipped"];
  onTake(key: string): void;
  leaveOut(keys: string[]): ReactNode;
}): ReactNode {
  const more = comments.length - MOST_LISTED;
  return (
    <>
      <Notice
        tone="warning"
        title={`Left out ${counted(comments.length, "comment")} by people whose write access the forge did not confirm.`}
      >
        A comment becomes an instruction to an agent on this machine, so read it first.
      </Notice>
      <Card>
        <ul className="divide-y">
          {comments.slice(0, MOST_LISTED).map(({ key, author, url, body }) => (
            <FeedbackRow
              key={key}
              title={<ExternalLink href={url}>{author}</ExternalLink>}
              aside={
                <>
                  {leaveOut([key])}
                  <Button size="sm" onClick={() => onTake(key)}>
                    Take anyway
                  </Button>
                </>
              }
            >
              {/* As plain text and in full, since Markdown can hide words that an agent would read. */}
              <p className="whitespace-pre-wrap text-muted">{body}</p>
            </FeedbackRow>
          ))}
          {more > 0 && <li className="px-4 py-2.5 text-muted">And {more} more.</li>}
        </ul>
      </Card>
    </>
  );
}

export function Feedback({
  link,
  isOpen,
  checks,
}: {
  link: PullRequest;
  isOpen: boolean;
  checks: Pick<Check, "name" | "state">[];
}): ReactNode {
  const { workspace, run } = useRun();
  const sync = useAction("pull-request-sync", { workspace });
  const leave = useAction("pull-request-leave-out", { workspace });
  const { data, refetch } = useOperation(
    "pull-request-feedback",
    { run: run.id },
    { workspace, refetchInterval: isOpen && POLL_MS },
  );
  // A watch may have taken or found something.
  useEffect(() => void refetch({ cancelRefetch: false }), [link.taken, link.left, refetch]);
  const isUntaken = (key: string): boolean => isOpen && !link.taken.includes(key);
  const fresh = data?.feedback.filter(({ keys }) => keys.some(isUntaken)) ?? [];
  const skipped = data?.skipped.filter(({ key }) => isUntaken(key)) ?? [];
  const findings = [...run.findings.values()].filter(({ source }) => source === "forge");
  const refusal = (sync.error ?? leave.error)?.refusal;
  const leaveOut = (keys: string[]): ReactNode => (
    <Button size="sm" variant="ghost" onClick={() => leave.mutate({ run: run.id, keys })}>
      Leave out
    </Button>
  );

  return (
    <Section
      title="Feedback"
      description="Sync sends new comments and failed checks through the fixer, the gate and the review, then pushes the result and replies."
      actions={
        <Button
          variant="primary"
          icon={RefreshCw}
          busy={sync.isPending}
          disabled={!isOpen}
          onClick={() => sync.mutate({ run: run.id })}
        >
          Sync
        </Button>
      }
    >
      {refusal && <RefusalPanel refusal={refusal} />}
      <div role="status" className="empty:hidden">
        {sync.data && <Notice title={syncText(sync.data)} />}
      </div>
      {fresh.length + findings.length + skipped.length === 0 && !sync.data && (
        <Card className="flex h-10 items-center gap-2.5 px-4 text-muted">
          <MessageSquare aria-hidden className="size-4 text-faint" />
          {data ? "No comments or failed checks to act on." : "Nothing has been synced yet."}
        </Card>
      )}
      {fresh.length + findings.length > 0 && (
        <Card>
          <ul className="divide-y">
            {fresh.map(({ keys, title, file, line }) => (
              <FeedbackRow
                key={keys.join()}
                {...{ title, file, line }}
                aside={
                  <>
                    {leaveOut(keys)}
                    <Badge tone="accent">New</Badge>
                  </>
                }
              />
            ))}
            {findings.toReversed().map((finding) => {
              const { id, title, file, line, note } = finding;
              const item = takenItemOf(run, id);
              const outcome = outcomeOf(run, finding, checks);
              const isRetaken = fresh.some((each) => each.title === title);
              return (
                <FeedbackRow
                  key={id}
                  {...{ title, file, line }}
                  aside={
                    <>
                      {item?.answer && (
                        <span className="text-faint text-xs">{ANSWERS[item.answer]}</span>
                      )}
                      {isOpen && item && outcome === "still-fails" && !isRetaken && (
                        <>
                          {leaveOut(item.keys)}
                          <Button
                            size="sm"
                            onClick={() => sync.mutate({ run: run.id, retry: true })}
                          >
                            Try again
                          </Button>
                        </>
                      )}
                      <Badge tone={OUTCOMES[outcome].tone}>{OUTCOMES[outcome].label}</Badge>
                    </>
                  }
                >
                  {note && outcome !== "set-aside" && (
                    <p className="line-clamp-3 text-muted">{note}</p>
                  )}
                </FeedbackRow>
              );
            })}
          </ul>
        </Card>
      )}
      {skipped.length > 0 && (
        <Strangers
          comments={skipped}
          leaveOut={leaveOut}
          onTake={(key) => sync.mutate({ run: run.id, accepted: [key] })}
        />
      )}
    </Section>
  );
}
