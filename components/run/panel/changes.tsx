import { FileDiff } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { useOperation } from "@/components/api";
import { DiffView } from "@/components/diff/diff-view";
import { EmptyState } from "@/components/ui/empty-state";
import { SkeletonRows } from "@/components/ui/loading";
import { Notice, RefusalPanel } from "@/components/ui/notice";
import type { Attempt } from "@/lib/run/state";
import { useRun } from "../context";
import { Copyable } from "../details";

const REFRESH_MS = 2_000;

/** With `of`, it says whose edits these are and which ref keeps them. */
export function Changes({ attempt, of }: { attempt: Attempt; of?: string }): ReactNode {
  const { workspace, run } = useRun();
  const live = attempt.endedAt === null;
  const { data, error, refetch } = useOperation(
    "attempt-diff",
    { run: run.id, attempt: attempt.id },
    { workspace, refetchInterval: live && REFRESH_MS },
  );
  useEffect(() => {
    if (!live) void refetch();
  }, [live, refetch]);

  if (!data)
    return error ? (
      <RefusalPanel refusal={error.refusal} className="m-4" />
    ) : (
      <SkeletonRows className="p-4" />
    );
  if (data.patch === "" && !data.truncated) {
    return (
      <EmptyState
        icon={FileDiff}
        title={live ? "No changes yet" : "No changes"}
        description={
          live
            ? "Edits appear here as the agent makes them."
            : "This attempt left every file as it was."
        }
        className="flex-1"
      />
    );
  }
  return (
    <>
      {of && data.ref && (
        <div className="flex shrink-0 flex-wrap items-center gap-x-2 border-b px-4 py-1 text-muted text-xs">
          {of} is kept on <Copyable text={data.ref} />
        </div>
      )}
      {data.truncated && (
        <Notice
          tone="warning"
          title="This diff is over 5 MB, so its last files are left out."
          className="m-3"
        />
      )}
      <DiffView patch={data.patch} />
    </>
  );
}
