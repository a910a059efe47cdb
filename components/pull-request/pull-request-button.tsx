"use client";

import { GitPullRequest, GitPullRequestCreate } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useOperation } from "@/components/api";
import { useRun } from "@/components/run/context";
import { Button } from "@/components/ui/button";
import { FORGE_WORDS } from "@/lib/forge/forge";
import { isPublishable } from "@/lib/run/delivery/pull-request";
import { CreateDialog } from "./create-dialog";

function Create(): ReactNode {
  const { workspace, run, openTab } = useRun();
  const [open, setOpen] = useState(false);
  const { data: origin } = useOperation("forge-origin", {}, { workspace });
  const link = run.pullRequest;
  if (!origin) return null;
  // An unconnected forge is known only by its host, which the refusal names.
  const guess = !origin.ok && origin.refusal.message.includes("gitlab") ? "gitlab" : "github";
  const kind = origin.ok ? origin.value.connection.kind : guess;
  const hasNewWork = !link || (link.ended && link.pushed !== run.tip);
  return (
    <>
      {link && (
        <Button icon={GitPullRequest} onClick={() => openTab("pull-request")}>
          {FORGE_WORDS[link.forge].short} {FORGE_WORDS[link.forge].sign}
          {link.number}
        </Button>
      )}
      {hasNewWork && isPublishable(run) && (
        <Button
          variant={origin.ok ? "primary" : "secondary"}
          icon={GitPullRequestCreate}
          onClick={() => setOpen(true)}
        >
          Create {FORGE_WORDS[kind].short}
        </Button>
      )}
      <CreateDialog kind={kind} open={open} onOpenChange={setOpen} />
    </>
  );
}

/** For the run's header: opens a pull request, and then leads to it. */
export function PullRequestButton(): ReactNode {
  const { run } = useRun();
  return run.applied && run.landings.length > 0 ? <Create /> : null;
}
