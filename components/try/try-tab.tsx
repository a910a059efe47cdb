"use client";

import { Play, SquareTerminal } from "lucide-react";
import dynamic from "next/dynamic";
import { type ReactNode, useState } from "react";
import { useAction, useOperation } from "@/components/api";
import { useRun } from "@/components/run/context";
import { Button } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { SkeletonRows, Spinner } from "@/components/ui/loading";
import { RefusalPanel } from "@/components/ui/notice";
import { toastError } from "@/components/ui/toast";
import type { TryoutStatus } from "@/server/operations/review/try-result";
import type { OpenTryout } from "@/server/try/browser-tryouts";
import { Failure } from "./failure";
import { PreviewBar } from "./preview-bar";
import { LOOK_EVERY_MS, useTrying } from "./use-trying";

const TerminalView = dynamic(
  async () => (await import("@/components/terminal/terminal-view")).TerminalView,
  { ssr: false },
);

export function TryTab(): ReactNode {
  const { workspace, run } = useRun();
  const about = { run: run.id };
  const { data, error } = useOperation("tryout", about, {
    workspace,
    refetchInterval: LOOK_EVERY_MS,
  });
  const close = useAction("close-tryout", { workspace, onError: toastError });
  const leave = (): void => close.mutate(about);
  // A tryout ends with the manager, so what was last heard of it is not shown in its place.
  if (error) return <RefusalPanel refusal={error.refusal} className="m-4" />;
  if (!data) return <SkeletonRows className="p-5" />;

  const { offer, tryout } = data;
  if (tryout?.state === "preparing") {
    return (
      <div className="flex flex-1 flex-col items-center justify-center gap-3 p-6 text-center">
        <Spinner label="Preparing" />
        <p role="status" className="wrap-anywhere max-w-md text-muted">
          {tryout.progress || "Preparing a copy of the result."}
        </p>
        <Button size="sm" busy={close.isPending} onClick={leave}>
          Cancel
        </Button>
      </div>
    );
  }
  if (tryout?.state !== "open") return <Invitation status={data} />;
  return (
    <>
      <PreviewBar offer={offer} preview={tryout.preview} onLeave={leave} />
      {tryout.copy.setupFailure && <Failure text={tryout.copy.setupFailure} className="m-2" />}
      <Shell tryout={tryout} onClose={leave} />
    </>
  );
}

function Shell({ tryout, onClose }: { tryout: OpenTryout; onClose(): void }): ReactNode {
  const { workspace } = useRun();
  const [searching, setSearching] = useState(false);
  return (
    <TerminalView
      key={tryout.terminal.id}
      workspace={workspace}
      terminal={tryout.terminal}
      searching={searching}
      onSearch={setSearching}
      onLeave={() => document.querySelector<HTMLElement>("[role=tab][aria-selected=true]")?.focus()}
      onClose={onClose}
    />
  );
}

function Invitation({ status: { offer, tryout } }: { status: TryoutStatus }): ReactNode {
  const { begin } = useTrying();
  const withPreview = "command" in offer ? ", and the product running in a new tab" : "";
  const usual = `You get a terminal in a copy of the whole result, with its setup done${withPreview}. The copy keeps what you change in it until the run is cleaned.`;
  return (
    <>
      {tryout?.state === "refused" && <RefusalPanel refusal={tryout.refusal} className="m-4" />}
      <EmptyState
        icon={SquareTerminal}
        title={
          tryout?.state === "cleaned"
            ? "The run was cleaned, and its copy is gone"
            : "Try the result"
        }
        description={usual}
        className="flex-1"
      >
        <Button variant="primary" icon={Play} onClick={begin}>
          Try it
        </Button>
      </EmptyState>
    </>
  );
}
