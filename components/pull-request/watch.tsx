"use client";

import { type ReactNode, useEffect } from "react";
import { useAction, useOperation } from "@/components/api";
import { useRun } from "@/components/run/context";
import { Notice, RefusalPanel } from "@/components/ui/notice";
import { Card } from "@/components/ui/page";
import { Switch } from "@/components/ui/toggle";
import { FORGE_WORDS } from "@/lib/forge/forge";
import { roundsLeft } from "@/lib/run/delivery/pull-request";
import type { PullRequest } from "@/lib/run/delivery/types";
import { counted } from "@/lib/words";
import { POLL_MS } from "./poll";

export function Watch({ link }: { link: PullRequest }): ReactNode {
  const { workspace, run } = useRun();
  const { request } = FORGE_WORDS[link.forge];
  const { data, refetch, isFetching } = useOperation(
    "pull-request-watcher",
    { run: run.id },
    { workspace, refetchInterval: POLL_MS },
  );
  const watch = useAction("pull-request-watch", { workspace, refreshes: ["pull-request-watcher"] });
  // A watch can also be started and ended in a terminal.
  useEffect(() => void refetch(), [link.watched, refetch]);

  if (link.successor) {
    return (
      <Notice
        title={`Run ${link.successor} has added to this ${request}, and looks after it now.`}
      />
    );
  }
  const isLost = link.watched && data?.watching === false && !isFetching && !watch.isPending;
  const rounds = `${roundsLeft(run)} of ${counted(run.settings.prRounds, "round")} left.`;
  return (
    <>
      <Card className="px-4 py-3">
        <Switch
          label={`Look after this ${request}`}
          hint={`Weft looks every minute, also with the browser closed. Failed checks, conflicts and comments by people with write access go to the agents, and each thread gets a reply. ${rounds}`}
          checked={watch.isPending ? watch.variables.on : link.watched && !isLost}
          onChange={(on) => watch.isPending || watch.mutate({ run: run.id, on })}
        />
      </Card>
      {watch.error && <RefusalPanel refusal={watch.error.refusal} />}
      {isLost && (
        <Notice tone="warning" title="Nothing is watching any more.">
          The process was ended, as it is when the machine restarts. Turn the switch on again.
        </Notice>
      )}
    </>
  );
}
