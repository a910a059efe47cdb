import { GitBranch, GitMerge, GitPullRequest, GitPullRequestClosed } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { StateIcon } from "@/components/graph/node-look";
import { RunMessage } from "@/components/run/run-state";
import { urls } from "@/components/shell/urls";
import { ExternalLink } from "@/components/ui/external-link";
import { Card } from "@/components/ui/page";
import { stateWord } from "@/lib/batch/report";
import type { ItemStatus } from "@/lib/batch/status";
import { dollars } from "@/lib/words";
import { useBatch } from "./context";
import { lookOfItem } from "./look";

const PULL_REQUEST_LOOK = {
  open: { icon: GitPullRequest, label: "Open", className: "text-success" },
  merged: { icon: GitMerge, label: "Merged", className: "text-accent" },
  closed: { icon: GitPullRequestClosed, label: "Closed", className: "text-muted" },
};

export function PullRequestLink({ pullRequest, pullRequestState }: ItemStatus): ReactNode {
  if (!pullRequest || !pullRequestState) return null;
  const { icon: Icon, label, className } = PULL_REQUEST_LOOK[pullRequestState];
  const sign = pullRequest.includes("/merge_requests/") ? "!" : "#";
  return (
    <span className="flex shrink-0 items-center gap-1.5 text-xs">
      <Icon aria-hidden className={`size-3.5 ${className}`} />
      <ExternalLink href={pullRequest}>
        {label} {sign}
        {pullRequest.split("/").at(-1)}
      </ExternalLink>
    </span>
  );
}

/** Its title leads to its run, once it has one. */
export function ItemTitle({ item }: { item: ItemStatus }): ReactNode {
  const { workspaceOf } = useBatch();
  const { source, run, title, repository } = item;
  return (
    <div className="flex min-w-0 items-baseline gap-2">
      {run ? (
        <Link
          href={urls.run(workspaceOf(repository), run)}
          title={title}
          className="truncate rounded font-medium hover:underline"
        >
          {title}
        </Link>
      ) : (
        <span title={title} className="truncate font-medium">
          {title}
        </span>
      )}
      {source.kind === "issue" && (
        <ExternalLink href={source.url} className="shrink-0 text-muted text-xs tabular-nums">
          #{source.number}
        </ExternalLink>
      )}
      <span className="sr-only">{stateWord(item)}</span>
    </div>
  );
}

export function ItemNote({ item }: { item: ItemStatus }): ReactNode {
  const { state, withdrawn, message, target, waitingFor } = item;
  const isOnBranch = state === "done" && withdrawn === null && target && message.includes(target);
  if (!isOnBranch)
    return <RunMessage message={message} kind={waitingFor === "answer" ? waitingFor : null} />;
  return (
    <>
      <GitBranch aria-label="On the branch" className="mr-1 inline size-3 align-[-1px]" />
      {target}
    </>
  );
}

export function ItemRows({ items }: { items: readonly ItemStatus[] }): ReactNode {
  return (
    <Card className="@container overflow-hidden">
      <ul className="divide-y">
        {items.map((item) => (
          <li
            key={item.number}
            data-state={item.state}
            className="flex items-center gap-4 px-4 py-2.5"
          >
            <StateIcon state={lookOfItem(item)} className="mt-0.5 -mr-1 self-start" />
            <div className="min-w-0 flex-1">
              <ItemTitle item={item} />
              <p className="wrap-anywhere mt-0.5 @2xl:line-clamp-1 line-clamp-2 text-muted text-xs">
                <ItemNote item={item} />
              </p>
            </div>
            <PullRequestLink {...item} />
            {item.costUsd !== null && (
              <span className="@max-xl:hidden w-12 text-right text-faint text-xs tabular-nums">
                {dollars(item.costUsd)}
              </span>
            )}
          </li>
        ))}
      </ul>
    </Card>
  );
}
