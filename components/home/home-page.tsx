"use client";

import { CircleCheck, Network, Play } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { type OutputOf, useOperation } from "@/components/api";
import { BatchRows, hasOwnFault, useUnfinishedBatches } from "@/components/batch/batch-list";
import { urls } from "@/components/shell/urls";
import { RequestBox } from "@/components/start/request-box";
import { Button, LinkButton } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { SkeletonRows } from "@/components/ui/loading";
import { Menu, MenuItem, MenuLabel } from "@/components/ui/menu";
import { RefusalPanel } from "@/components/ui/notice";
import { Card, Page, PageBody, PageHeader, Section } from "@/components/ui/page";
import { DemoButton } from "./demo-button";
import { NeedsYou } from "./needs-you";
import { NotificationsButton } from "./notifications";
import { RunRows } from "./run-rows";
import { type ListedRun, useOverview } from "./use-overview";
import { Welcome } from "./welcome";

const MOST_RECENT = 12;

export function HomePage(): ReactNode {
  const workspaces = useOperation("workspaces", {}).data;
  const { data, error } = useOverview();
  return (
    <Page>
      <PageHeader
        title="Home"
        actions={
          <>
            <NotificationsButton />
            <StartButton workspaces={workspaces?.filter(({ missing }) => !missing) ?? []} />
          </>
        }
      />
      <PageBody>
        <RequestBox workspaces={workspaces?.filter(({ missing }) => !missing) ?? []} />
        {error && <RefusalPanel refusal={error.refusal} />}
        {data?.problems.map(({ workspace, refusal }) => (
          <RefusalPanel
            key={workspace}
            refusal={refusal}
            action={
              <LinkButton size="sm" href={urls.workspace(workspace)}>
                Open the workspace
              </LinkButton>
            }
          />
        ))}
        {data && workspaces ? (
          workspaces.length === 0 && data.runs.length === 0 ? (
            <Welcome />
          ) : (
            <Runs runs={data.runs} />
          )
        ) : (
          !error && <SkeletonRows />
        )}
      </PageBody>
    </Page>
  );
}

function StartButton({ workspaces }: { workspaces: OutputOf<"workspaces"> }): ReactNode {
  const router = useRouter();
  const [first, second] = workspaces;
  if (!first) return null;
  if (!second)
    return (
      <LinkButton variant="primary" icon={Play} href={urls.start(first.id)}>
        New run
      </LinkButton>
    );
  return (
    <Menu
      trigger={
        <Button variant="primary" icon={Play}>
          New run
        </Button>
      }
    >
      <MenuLabel>In which workspace?</MenuLabel>
      {workspaces.map(({ id, label }) => (
        <MenuItem key={id} onSelect={() => router.push(urls.start(id))}>
          {label}
        </MenuItem>
      ))}
    </Menu>
  );
}

function Runs({ runs }: { runs: ListedRun[] }): ReactNode {
  const unfinished = useUnfinishedBatches();
  if (runs.length + unfinished.length === 0) {
    return (
      <EmptyState
        icon={Network}
        title="No runs yet"
        className="mt-[12vh]"
        description="Describe a change above, or watch the demo first. Runs that you start from a terminal, in any repository, appear here too."
      >
        <DemoButton />
      </EmptyState>
    );
  }
  const faulty = unfinished.filter(hasOwnFault);
  const batches = unfinished.filter((batch) => !faulty.includes(batch));
  const mine = runs.filter(({ needsMe }) => needsMe);
  const others = runs.filter(({ needsMe }) => !needsMe);
  const underWay = others.filter(({ state }) => state === "running" || state === "waiting");
  const recent = others.filter((run) => !underWay.includes(run)).slice(0, MOST_RECENT);
  return (
    <>
      <Section title="Needs you">
        {faulty.length > 0 && <BatchRows batches={faulty} />}
        <NeedsYou runs={mine} />
        {mine.length + faulty.length === 0 && (
          <Card className="flex items-center gap-3 px-4 py-3 text-muted">
            <CircleCheck aria-hidden className="size-4 text-faint" />
            Nothing is waiting for you.
          </Card>
        )}
      </Section>
      {batches.length > 0 && (
        <Section title="Batches">
          <BatchRows batches={batches} />
        </Section>
      )}
      {underWay.length > 0 && (
        <Section title="Under way">
          <RunRows runs={underWay} />
        </Section>
      )}
      {recent.length > 0 && (
        <Section title="Recent">
          <RunRows runs={recent} />
        </Section>
      )}
    </>
  );
}
