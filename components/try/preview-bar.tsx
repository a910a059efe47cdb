import { Globe, LogOut, Logs, Play, RotateCw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { CommandList } from "@/components/start/commands";
import { Badge } from "@/components/ui/badge";
import { Button, IconButton } from "@/components/ui/button";
import { ExternalLink } from "@/components/ui/external-link";
import { Spinner } from "@/components/ui/loading";
import { Notice } from "@/components/ui/notice";
import { Ticked } from "@/components/ui/ticked";
import type { TryoutStatus } from "@/server/operations/review/try-result";
import type { OpenTryout } from "@/server/try/browser-tryouts";
import { Failure } from "./failure";
import { Output } from "./output";
import { isOnManagersMachine, useTrying } from "./use-trying";

interface Props {
  offer: TryoutStatus["offer"];
  preview: OpenTryout["preview"];
}

function Standing({ offer, preview }: Props): ReactNode {
  if (preview?.state === "serving") {
    return (
      <>
        <Badge tone="success" className="max-sm:sr-only">
          Running
        </Badge>
        {isOnManagersMachine() ? (
          <ExternalLink href={preview.url} className="font-medium text-accent">
            {preview.url}
          </ExternalLink>
        ) : (
          <span>at {preview.url} on the manager's machine</span>
        )}
      </>
    );
  }
  if (preview?.state === "starting") {
    return (
      <>
        <Spinner label="Starting" className="size-3.5!" />
        <span className="truncate">Waiting for it to answer…</span>
      </>
    );
  }
  if (preview) return <Badge tone="danger">Failed</Badge>;
  if ("command" in offer) return "Not started";
  const { message, hint } = offer.refusal;
  return (
    <span className="wrap-anywhere">
      <Ticked text={`${message} ${hint}`} />
    </span>
  );
}

/** How the preview stands, with the controls for it and for leaving. */
export function PreviewBar({ offer, preview, onLeave }: Props & { onLeave(): void }): ReactNode {
  const { restartPreview, approvePreview } = useTrying();
  const [showsOutput, setShowsOutput] = useState(false);
  const command = "command" in offer ? offer : null;
  const hasFailed = preview?.state === "failed";
  return (
    <section aria-label="Preview" className="flex max-h-3/5 shrink-0 flex-col border-b">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1.5 px-3 py-1.5">
        <div
          role="status"
          className="flex min-w-0 flex-1 basis-32 items-center gap-2 text-muted text-xs"
        >
          <Globe aria-hidden className="size-3.5 shrink-0" />
          <span className="font-medium text-ink max-sm:sr-only">Preview</span>
          <Standing offer={offer} preview={preview} />
        </div>
        <div className="ml-auto flex items-center gap-1.5">
          {preview && !hasFailed && (
            <IconButton
              size="sm"
              label={showsOutput ? "Hide the preview's output" : "Show the preview's output"}
              icon={Logs}
              className={showsOutput ? "bg-hover" : undefined}
              onClick={() => setShowsOutput(!showsOutput)}
            />
          )}
          {command?.approved && (
            <Button size="sm" icon={preview ? RotateCw : Play} onClick={restartPreview}>
              {preview ? "Restart" : "Start"}
            </Button>
          )}
          <Button size="sm" icon={LogOut} onClick={onLeave}>
            Leave
          </Button>
        </div>
      </div>
      <div className="flex min-h-0 flex-col gap-2 overflow-y-auto px-3 pb-2 empty:hidden">
        {command && !command.approved && (
          <Notice
            tone="warning"
            title="Approve the preview command"
            action={
              <Button size="sm" variant="primary" onClick={() => approvePreview(command.digest)}>
                Approve and start
              </Button>
            }
          >
            <p className="mb-1.5">
              It comes from the repository, and this run was not started with it.
            </p>
            <CommandList commands={[{ kind: "preview", command: command.command, owners: [] }]} />
          </Notice>
        )}
        {hasFailed && <Failure text={`${preview.message}\n${preview.output}`} />}
        {preview && !hasFailed && showsOutput && (
          <Output text={preview.output} className="max-h-40" />
        )}
      </div>
    </section>
  );
}
