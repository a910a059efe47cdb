"use client";

import { useQueries } from "@tanstack/react-query";
import { Layers, Plus } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { read, useOperation } from "@/components/api";
import { StateIcon } from "@/components/graph/node-look";
import { urls } from "@/components/shell/urls";
import { LinkButton } from "@/components/ui/button";
import { Ago } from "@/components/ui/clock";
import { EmptyState } from "@/components/ui/empty-state";
import { SkeletonRows } from "@/components/ui/loading";
import { RefusalPanel } from "@/components/ui/notice";
import { Card, PageBody, Section } from "@/components/ui/page";
import { needsSomeone, rowsOf } from "@/lib/batch/report";
import type { BatchStatus } from "@/lib/batch/status";
import { dollars } from "@/lib/words";
import { BatchBadge, ItemsBar, lookOfBatch } from "./look";

const REFRESH_MS = 3_000;

type Row = BatchStatus & { workspace: string; workspaceName?: string };

export function BatchRows({ batches }: { batches: readonly Row[] }): ReactNode {
  return (
    <Card className="@container overflow-hidden">
      <ul className="divide-y">
        {batches.map((batch) => (
          <li key={batch.id}>
            <Link
              href={urls.batch(batch.workspace, batch.id)}
              className="flex items-center gap-4 px-4 py-3 -outline-offset-2 hover:bg-sunken"
            >
              <StateIcon state={lookOfBatch(batch).state} className="mt-0.5 -mr-1 self-start" />
              <div className="min-w-0 flex-1">
                <div className="flex items-center gap-2">
                  <span className="truncate font-medium">{batch.title}</span>
                  <BatchBadge batch={batch} />
                </div>
                <p className="wrap-anywhere mt-0.5 line-clamp-2 text-muted text-xs">
                  {batch.workspaceName && (
                    <span className="font-medium">{batch.workspaceName} · </span>
                  )}
                  {batch.message}
                </p>
              </div>
              <ItemsBar batch={batch} className="@max-xl:hidden w-28 shrink-0" />
              <span className="@max-2xl:hidden w-16 text-right text-faint text-xs tabular-nums">
                {batch.costUsd !== null && dollars(batch.costUsd)}
              </span>
              <span className="@max-md:hidden w-14 text-right text-faint text-xs">
                <Ago at={Date.parse(batch.updatedAt)} />
              </span>
            </Link>
          </li>
        ))}
      </ul>
    </Card>
  );
}

/** One workspace's batches, newest first. It fills a tab. */
export function BatchList({ workspace }: { workspace: string }): ReactNode {
  const { data, error } = useOperation(
    "list-batches",
    {},
    { workspace, refetchInterval: REFRESH_MS },
  );
  const create = (
    <LinkButton href={urls.newBatch(workspace)} icon={Plus}>
      New batch
    </LinkButton>
  );
  if (data?.batches.length === 0) {
    return (
      <EmptyState
        icon={Layers}
        title="No batches yet"
        className="flex-1"
        description="Pick plans or issues, or write a list. Deliver each by itself, all together, or one feature across repositories."
      >
        {create}
      </EmptyState>
    );
  }
  return (
    <PageBody>
      {error && <RefusalPanel refusal={error.refusal} />}
      {!data && !error && <SkeletonRows />}
      {data && (
        <Section title="Batches" actions={create}>
          <BatchRows batches={data.batches.map((batch) => ({ ...batch, workspace }))} />
        </Section>
      )}
    </PageBody>
  );
}

/** Something of it failed that no run can report, such as a start or a pull request. */
export function hasOwnFault(batch: BatchStatus): boolean {
  return rowsOf(batch).some(
    (item) =>
      needsSomeone(item) && item.needs.length === 0 && item.next === `weft resume ${batch.id}`,
  );
}

/** For Home: every workspace's batches that go on, wait, or were cut off. */
export function useUnfinishedBatches(): Row[] {
  const present = useOperation("workspaces", {}).data?.filter(({ missing }) => !missing) ?? [];
  const lists = useQueries({
    queries: present.map(({ id: workspace }) => ({
      queryKey: ["list-batches", workspace, {}],
      queryFn: () => read("list-batches", {}, { workspace }),
      refetchInterval: REFRESH_MS,
    })),
  });
  const rows = present.flatMap(({ id: workspace, label: workspaceName }, index) =>
    (lists[index]?.data?.batches ?? [])
      .filter(({ state, stopped }, age) =>
        state === "failed" || stopped ? age === 0 : state !== "done",
      )
      .map((batch): [string, Row] => [
        batch.id,
        { ...batch, workspace, workspaceName: batch.project ? undefined : workspaceName },
      ]),
  );
  return [...new Map(rows).values()];
}
