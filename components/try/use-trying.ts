import { useQueryClient } from "@tanstack/react-query";
import { type InputOf, useAction, useOperation } from "@/components/api";
import { isUnanswered } from "@/components/api/http";
import { useRun } from "@/components/run/context";
import { useColorScheme } from "@/components/shell/theme";
import { urls } from "@/components/shell/urls";
import { toastError } from "@/components/ui/toast";
import type { TryoutStatus } from "@/server/operations/review/try-result";

export const LOOK_EVERY_MS = 1000;

/** The manager passes nothing on to a preview, so only a browser on its machine can reach one. */
export function isOnManagersMachine(): boolean {
  return ["127.0.0.1", "localhost", "[::1]"].includes(location.hostname);
}

export interface Trying {
  status: TryoutStatus | undefined;
  isLoading: boolean;
  /** Opens the terminal, and the preview if its command is approved. Call it from a click. */
  begin(): void;
  restartPreview(): void;
  /** Call it from a click. */
  approvePreview(digest: string): void;
}

export function useTrying(): Trying {
  const { workspace, run } = useRun();
  const queries = useQueryClient();
  const scheme = useColorScheme();
  const about = { run: run.id };
  const { data: status, isLoading } = useOperation("tryout", about, { workspace });
  const show = (next: TryoutStatus): void =>
    void queries.setQueryData(["tryout", workspace, about], next);
  const open = useAction("open-tryout", {
    workspace,
    refreshes: ["tryout", "terminals"],
    onSuccess: show,
    // Any other refusal is part of the tryout's status.
    onError: (error) => isUnanswered(error) && toastError(error),
  });
  const approve = useAction("approve-commands", { workspace, refreshes: [], onError: toastError });
  const start = (preview?: InputOf<"open-tryout">["preview"]): void =>
    open.mutate({ ...about, scheme, preview });

  /** A browser lets only a click open a tab, so one opens now and waits for the preview. */
  function openWaitingTab(): void {
    if (isOnManagersMachine()) window.open(urls.preview(workspace, run.id), "_blank", "noopener");
  }

  function begin(): void {
    if (status?.tryout?.state === "open" || status?.tryout?.state === "preparing") return;
    const hasPreview = status && "approved" in status.offer && status.offer.approved;
    if (status) show({ ...status, tryout: { state: "preparing", progress: "" } });
    start(hasPreview ? "start" : undefined);
    if (hasPreview) openWaitingTab();
  }

  return {
    status,
    isLoading,
    begin,
    restartPreview: () => start("restart"),
    approvePreview(digest) {
      approve.mutateAsync({ digest }).then(
        () => start("restart"),
        () => {},
      );
      openWaitingTab();
    },
  };
}
