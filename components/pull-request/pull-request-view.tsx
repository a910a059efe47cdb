"use client";

import { GitMerge, GitPullRequest, GitPullRequestClosed, GitPullRequestDraft } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useOperation } from "@/components/api";
import { useRun } from "@/components/run/context";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { ExternalLink } from "@/components/ui/external-link";
import { Skeleton, SkeletonRows } from "@/components/ui/loading";
import { Notice, RefusalPanel } from "@/components/ui/notice";
import { PageBody } from "@/components/ui/page";
import { FORGE_WORDS } from "@/lib/forge/forge";
import { isPublishable } from "@/lib/run/delivery/pull-request";
import type { PullRequest } from "@/lib/run/delivery/types";
import { shortSha } from "@/lib/words";
import { Checks } from "./checks";
import { CreateDialog } from "./create-dialog";
import { Feedback } from "./feedback";
import { POLL_MS } from "./poll";
import { Watch } from "./watch";

const STATES = {
  open: { icon: GitPullRequest, tone: "success" },
  draft: { icon: GitPullRequestDraft, tone: "neutral" },
  merged: { icon: GitMerge, tone: "accent" },
  closed: { icon: GitPullRequestClosed, tone: "danger" },
} as const;

function Panel({ link }: { link: PullRequest }): ReactNode {
  const { workspace, run } = useRun();
  const [creating, setCreating] = useState(false);
  const { name, sign } = FORGE_WORDS[link.forge];
  const { data, error, refetch, isFetching } = useOperation(
    "pull-request-status",
    { run: run.id },
    { workspace, refetchInterval: ({ state }) => state.data?.state === "open" && POLL_MS },
  );
  // A push starts new checks, and a watch may have seen them end.
  useEffect(() => void refetch({ cancelRefetch: false }), [link, run.findings, refetch]);
  const state = data && (data.state === "open" && data.draft ? "draft" : data.state);
  const code = "rounded bg-hover px-1 py-px text-ink text-xs";

  return (
    <PageBody narrow>
      <div className="flex flex-col gap-2">
        <div className="flex flex-wrap items-baseline gap-x-4 gap-y-1">
          <h2 className="wrap-anywhere min-w-0 flex-1 basis-64 font-semibold text-lg tracking-tight">
            {data?.title} <span className="font-normal text-faint">{sign + link.number}</span>
          </h2>
          <ExternalLink href={link.url} className="font-medium text-accent">
            Open on {name}
          </ExternalLink>
        </div>
        <div className="flex flex-wrap items-center gap-2 text-muted">
          {state && (
            <Badge {...STATES[state]} className="capitalize">
              {state}
            </Badge>
          )}
          {!state && !error && <Skeleton className="h-5 w-14" />}
          <p className="wrap-anywhere">
            <code className={code}>{link.head}</code> into{" "}
            <code className={code}>{data?.base ?? link.base}</code> ·{" "}
            {link.pushed === run.tip
              ? `has the run's latest result, ${shortSha(link.pushed)}`
              : "newer commits are not pushed yet"}
          </p>
        </div>
      </div>
      {data?.state !== "merged" && data?.state !== "closed" && <Watch link={link} />}
      {error && (
        <RefusalPanel
          refusal={error.refusal}
          action={
            <Button size="sm" busy={isFetching} onClick={() => refetch()}>
              Try again
            </Button>
          }
        />
      )}
      {data?.state === "closed" && isPublishable(run) && (
        <Notice
          title="It was closed without being merged."
          action={
            <Button size="sm" onClick={() => setCreating(true)}>
              Open another
            </Button>
          }
        >
          Reopen it on {name}, or open another from the same branch.
        </Notice>
      )}
      <CreateDialog kind={link.forge} open={creating} onOpenChange={setCreating} />
      {data?.state === "open" && data.conflicts && (
        <Notice tone="warning" title={`It conflicts with ${data.base}.`}>
          Sync merges {data.base} in, and an agent settles the conflicts.
        </Notice>
      )}
      {data?.notes.map((note) => (
        <Notice key={note} tone="warning" title={note} />
      ))}
      {data ? <Checks checks={data.checks} /> : !error && <SkeletonRows />}
      <Feedback isOpen={!data || data.state === "open"} checks={data?.checks ?? []} link={link} />
    </PageBody>
  );
}

export function PullRequestView(): ReactNode {
  const { pullRequest } = useRun().run;
  return pullRequest && <Panel link={pullRequest} />;
}
