import { useEffect, useState, useSyncExternalStore } from "react";
import { ApiError, stream, workspacePath } from "@/components/api";
import { type Refusal, refusalOf } from "@/lib/refusal";
import type { Recorded } from "@/lib/run/events";
import { fold } from "@/lib/run/fold";
import type { Run } from "@/lib/run/state";
import type { RunLine } from "@/server/web/run-routes";

const RETRY_MS = 1_000;

export interface RunFeed {
  run: Run | null;
  events: readonly Recorded[];
  driverAlive: boolean;
  actions: RunLine["actions"];
  /** Why the page is not live just now. What it last knew stays on screen. */
  trouble: Refusal | null;
}

export function runPath(workspace: string, run: string, rest: string): string {
  return workspacePath(workspace, `runs/${encodeURIComponent(run)}/${rest}`);
}

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

/** Folds a run's events as they come, and after any break asks for those after the last it has. */
class Follower {
  feed: RunFeed = { run: null, events: [], driverAlive: false, actions: {}, trouble: null };

  async follow(
    path: string,
    signal: AbortSignal,
    onChange: (feed: RunFeed) => void,
  ): Promise<void> {
    const update = (change: Partial<RunFeed>): void => {
      this.feed = { ...this.feed, ...change };
      onChange(this.feed);
    };
    while (!signal.aborted) {
      try {
        for await (const line of stream<RunLine>(
          `${path}?after=${this.feed.run?.seq ?? 0}`,
          signal,
        )) {
          if (signal.aborted) return;
          const { run, events } = this.feed;
          update({
            run: fold(run, line.events),
            events: line.events.length > 0 ? [...events, ...line.events] : events,
            driverAlive: line.driverAlive,
            actions: line.actions,
            trouble: null,
          });
        }
      } catch (error) {
        if (signal.aborted) return;
        update({ trouble: refusalOf(error) });
        const isGone =
          error instanceof ApiError &&
          ["no-run", "unknown-run", "no-workspace", "link-expired"].includes(error.refusal.code);
        if (isGone) return;
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

/** Give the calling component a key, so that another run gets a fresh feed. */
export function useRunFeed(workspace: string, run: string): RunFeed {
  const [follower] = useState(() => new Follower());
  const [feed, setFeed] = useState(follower.feed);
  // A browser allows six connections to one host, so a tab that nobody sees gives its own back.
  const hidden = useSyncExternalStore(
    onVisibilityChange,
    () => document.hidden,
    () => true,
  );
  useEffect(() => {
    if (hidden) return;
    const leaving = new AbortController();
    void follower.follow(runPath(workspace, run, "events"), leaving.signal, setFeed);
    return () => leaving.abort();
  }, [follower, workspace, run, hidden]);
  return feed;
}
