"use client";

import { Network, Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useOperation } from "@/components/api";
import { urls } from "@/components/shell/urls";
import { Button, LinkButton } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { SkeletonRows } from "@/components/ui/loading";
import { RefusalPanel } from "@/components/ui/notice";
import { PageBody } from "@/components/ui/page";
import { RunRows } from "./run-rows";

const REFRESH_MS = 3_000;
const PAGE = 50;

/** One workspace's runs, newest first, however they were started. It fills a tab. */
export function RunList({ workspace }: { workspace: string }): ReactNode {
  const [shown, setShown] = useState(PAGE);
  const { data: runs, error } = useOperation(
    "run-cards",
    {},
    { workspace, refetchInterval: REFRESH_MS },
  );
  if (runs?.length === 0) {
    return (
      <EmptyState
        icon={Network}
        title="No runs yet"
        className="flex-1"
        description="Give Weft a spec and its tasks. Runs that you start in a workspace from a terminal appear here too."
      >
        <LinkButton href={urls.start(workspace)} icon={Play}>
          Start the first run
        </LinkButton>
      </EmptyState>
    );
  }
  return (
    <PageBody>
      {error && <RefusalPanel refusal={error.refusal} />}
      {!runs && !error && <SkeletonRows />}
      {runs && <RunRows runs={runs.slice(0, shown).map((run) => ({ ...run, workspace }))} />}
      {runs && runs.length > shown && (
        <Button onClick={() => setShown(shown + PAGE)} className="self-center">
          Show older runs
        </Button>
      )}
    </PageBody>
  );
}
