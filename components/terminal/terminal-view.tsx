"use client";

import "@xterm/xterm/css/xterm.css";
import "./terminal.css";
import clsx from "clsx";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { workspacePath } from "@/components/api";
import { useColorScheme } from "@/components/shell/theme";
import { Button } from "@/components/ui/button";
import { Spinner } from "@/components/ui/loading";
import { Notice, RefusalPanel } from "@/components/ui/notice";
import { Ticked } from "@/components/ui/ticked";
import type { TerminalInfo } from "@/server/terminals/registry";
import { Connection, type Status } from "./connection";
import { SearchBar } from "./search-bar";
import { TouchKeys } from "./touch-keys";
import { loadFont } from "./xterm";

interface TerminalViewProps {
  workspace: string;
  terminal: TerminalInfo;
  searching: boolean;
  onSearch(open: boolean): void;
  onLeave(): void;
  onClose(): void;
}

function StatusNotice({
  status,
  terminal,
  onClose,
}: { status: Status } & Pick<TerminalViewProps, "terminal" | "onClose">): ReactNode {
  switch (status.state) {
    case "lost":
      return (
        <Notice tone="warning" title="Reconnecting to the manager…" className="m-2">
          <Ticked text="Keys pressed now are not sent. If it has stopped, run `weft manager`." />
        </Notice>
      );
    case "refused":
      return <RefusalPanel refusal={status.refusal} className="m-2" />;
    case "exited":
      return (
        <Notice
          tone={status.code === 0 ? "neutral" : "warning"}
          title={`${terminal.label} ended${status.code === 0 ? "" : ` with code ${status.code}`}.`}
          className="m-2"
          action={
            <Button size="sm" className="-my-1" onClick={onClose}>
              Close
            </Button>
          }
        />
      );
    default:
      return null;
  }
}

export function TerminalView(props: TerminalViewProps): ReactNode {
  const { workspace, terminal, searching, onSearch, onLeave } = props;
  const element = useRef<HTMLDivElement>(null);
  const scheme = useColorScheme();
  const [connection, setConnection] = useState<Connection | null>(null);
  const [status, setStatus] = useState<Status>({ state: "connecting" });

  const connect = useEffectEvent((into: HTMLElement, path: string) => {
    const shortcuts = { find: () => onSearch(true), leave: onLeave };
    const made = new Connection(into, { path, scheme, onStatus: setStatus, ...shortcuts });
    const name = `${terminal.label}. Control Shift Up leaves the terminal.`;
    made.xterm.textarea?.setAttribute("aria-label", name);
    // Someone stepping through the tabs by keyboard, or busy in a dialog, keeps their place.
    if (!document.querySelector("[role=tab]:focus-visible, [role=dialog] :focus"))
      made.xterm.focus();
    setConnection(made);
    return made;
  });

  const path = workspacePath(workspace, `terminals/${terminal.id}`);
  useEffect(() => {
    let made: Connection | undefined;
    let isWanted = true;
    void loadFont().then(() => {
      if (isWanted && element.current) made = connect(element.current, path);
    });
    return () => {
      isWanted = false;
      made?.dispose();
    };
  }, [path]);
  useEffect(() => connection?.setScheme(scheme), [connection, scheme]);

  return (
    <div data-terminal={status.state} className="relative isolate flex min-h-0 flex-1 flex-col">
      {terminal.note && (
        <p
          role="status"
          className={clsx(
            "wrap-anywhere border-b px-3 py-1.5 text-xs",
            terminal.lapsed ? "bg-warning-soft font-medium text-warning" : "bg-sunken text-muted",
          )}
        >
          <Ticked text={terminal.note} />
        </p>
      )}
      {searching && connection && (
        <SearchBar connection={connection} onClose={() => onSearch(false)} />
      )}
      <div className="relative min-h-0 flex-1 overflow-hidden">
        <div ref={element} className="absolute inset-y-2 right-0 left-3" />
        {status.state === "connecting" && (
          <Spinner label="Connecting" className="absolute inset-0 m-auto" />
        )}
      </div>
      <StatusNotice status={status} terminal={terminal} onClose={props.onClose} />
      {connection && status.state === "live" && <TouchKeys xterm={connection.xterm} />}
    </div>
  );
}
