"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { FileCheck, FileDiff } from "lucide-react";
import dynamic from "next/dynamic";
import { type ReactNode, useEffect, useMemo, useState, useSyncExternalStore } from "react";
import { type ApiError, type OutputOf, read, useOperation } from "@/components/api";
import { useRun } from "@/components/run/context";
import { useQueryState } from "@/components/shell/query-state";
import { Button } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { SkeletonRows } from "@/components/ui/loading";
import { Notice, RefusalPanel } from "@/components/ui/notice";
import { orThrow } from "@/lib/refusal";
import { spanOf } from "@/lib/review/scope";
import { inTreeOrder } from "@/lib/review/tree";
import { isApprovable, whyNotReviewable } from "@/lib/run/review/accept";
import type { Run } from "@/lib/run/state";
import { shortSha } from "@/lib/words";
import { CommentsView } from "./comments-view";
import { type Review, ReviewContext } from "./context";
import { ProgressStore } from "./progress-store";
import { scopeName, scopeNamed, Toolbar, type View } from "./toolbar";
import { useLayout } from "./use-layout";

const LOADING = <SkeletonRows className="p-5" />;

const FilesView = dynamic(async () => (await import("./files-view")).FilesView, {
  ssr: false,
  loading: () => LOADING,
});

export function ReviewTab(): ReactNode {
  const { workspace, run } = useRun();
  const progress = useOperation(
    "review-progress",
    { run: run.id },
    { workspace, gcTime: 0, staleTime: Infinity },
  );
  const [store, setStore] = useState<ProgressStore | null>(null);
  if (progress.data && !store) setStore(new ProgressStore(workspace, run.id, progress.data));
  if (run.tip === run.base && run.rounds.length === 0) {
    return (
      <EmptyState
        icon={FileDiff}
        title="Nothing to review yet"
        description="The result's diff appears here as tasks land."
        className="flex-1"
      />
    );
  }
  if (store) return <LoadedReview store={store} />;
  return progress.error ? <Failed query={progress} /> : LOADING;
}

function Failed({ query }: { query: { error: ApiError | null; refetch(): unknown } }): ReactNode {
  const retry = (
    <Button size="sm" onClick={() => query.refetch()}>
      Try again
    </Button>
  );
  return (
    query.error && <RefusalPanel refusal={query.error.refusal} action={retry} className="m-4" />
  );
}

/**
 * A result stays on screen, even if the run moves on, once it is the reader's to decide on and for
 * as long as they write on its lines.
 */
function useShownRun(isWriting: boolean): [Run, () => void] {
  const { run, card } = useRun();
  const isToDecide = (card.state === "waiting" || card.state === "failed") && isApprovable(run);
  const [held, setHeld] = useState<Run | null>(null);
  const isWanted = isToDecide || isWriting;
  const [wasToDecide, setWasToDecide] = useState(false);
  const hasDecided = held !== null && held.humanReviews !== run.humanReviews;
  const isNeedless = held?.tip === run.tip && !isWanted && !wasToDecide;
  function release(): void {
    setHeld(null);
    setWasToDecide(false);
  }
  if (hasDecided || isNeedless) release();
  else if (!held && isWanted) setHeld(run);
  else if (isToDecide && !wasToDecide) setWasToDecide(true);
  return [held && !hasDecided && held.tip !== run.tip ? held : run, release];
}

/** After a fix, what became of the comments is the first thing to read. */
function firstView(run: Run): View {
  const isAnswered = [...run.findings.values()].some(
    ({ source, submitted, state }) => source === "human" && submitted && state !== "resolved",
  );
  return isAnswered && !run.applied ? "comments" : "files";
}

function LoadedReview({ store }: { store: ProgressStore }): ReactNode {
  const { workspace, run } = useRun();
  const [usualView] = useState(() => firstView(run));
  const [chosenView, setView] = useQueryState("view");
  const view = chosenView === "files" || chosenView === "comments" ? chosenView : usualView;
  const [chosenScope, setScope] = useQueryState("scope");
  const chosen = scopeNamed(chosenScope);
  const hasBoxes = useSyncExternalStore(store.subscribe, () => store.outline.placed.length > 0);
  const [shown, showLatest] = useShownRun(hasBoxes && view === "files");
  const [target, setTarget] = useState<string | null>(null);
  useEffect(() => store.connect(), [store]);
  const layout = useLayout();

  const scope = spanOf(shown, chosen).ok ? chosen : {};
  const input = { run: run.id, ...orThrow(spanOf(shown, scope)) };
  const diff = useOperation("review-diff", input, {
    workspace,
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
  // Part of the key, as a plain refetch would settle for an older answer that is still on its way.
  const revision = useMemo(() => run.seq, [run.findings, run.rounds]);
  const threads = useQuery<OutputOf<"review-threads">, ApiError>({
    queryKey: ["review-threads", workspace, input, revision],
    queryFn: ({ signal }) => read("review-threads", input, { workspace, signal }),
    placeholderData: keepPreviousData,
  });

  const files = useMemo(() => inTreeOrder(diff.data?.files ?? []), [diff.data]);
  const { from = "", to = "" } = diff.data ?? {};
  const span = useMemo(() => ({ from, to }), [from, to]);
  const isOpen = whyNotReviewable(run) === null;
  const list = threads.data?.threads;
  const review = useMemo(
    (): Review => ({ workspace, run: run.id, span, files, threads: list ?? [], store, isOpen }),
    [workspace, run.id, span, files, list, store, isOpen],
  );

  const failed = [diff, threads].find(({ error, data }) => error && !data);
  if (!diff.data || !threads.data) return failed ? <Failed query={failed} /> : LOADING;
  const isStale = [diff.data, threads.data].some(
    (data) => data.from !== input.from || data.to !== input.to,
  );
  return (
    <ReviewContext value={review}>
      <Toolbar
        shown={shown}
        view={view}
        onView={(next) => {
          setTarget(null);
          setView(next);
        }}
        scope={scope}
        onScope={(next) => setScope(scopeName(next))}
        split={layout.split}
        onSplit={layout.setSplit}
        onTree={layout.toggleTree}
      />
      {shown !== run && (
        <Notice
          tone="warning"
          title={`The result changed from ${shortSha(shown.tip)} to ${shortSha(run.tip)} while you were reading.`}
          action={
            <Button size="sm" className="-my-1" onClick={showLatest}>
              Show the latest
            </Button>
          }
          className="m-2"
        />
      )}
      {view === "comments" && (
        <CommentsView
          onShow={({ id }) => {
            setTarget(id);
            setView("files");
          }}
        />
      )}
      {view === "files" && isStale && LOADING}
      {view === "files" && !isStale && files.length === 0 && (
        <EmptyState icon={FileCheck} title="No file changed" className="flex-1" />
      )}
      {view === "files" && !isStale && files.length > 0 && (
        <FilesView
          key={`${from}..${to}`}
          split={layout.split ?? false}
          tree={layout.tree}
          onCloseTree={layout.toggleTree}
          target={target}
        />
      )}
    </ReviewContext>
  );
}
