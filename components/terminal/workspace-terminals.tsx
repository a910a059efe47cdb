"use client";

import { useQueryClient } from "@tanstack/react-query";
import clsx from "clsx";
import { PanelRight, Search, Trash2 } from "lucide-react";
import dynamic from "next/dynamic";
import { Tabs } from "radix-ui";
import { type MouseEvent, type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { useAction, useOperation } from "@/components/api";
import { useQueryState } from "@/components/shell/query-state";
import { IconButton } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/dialog";
import { SkeletonRows } from "@/components/ui/loading";
import { RefusalPanel } from "@/components/ui/notice";
import { toastError } from "@/components/ui/toast";
import { useKept } from "@/components/ui/use-kept";
import type { TerminalInfo } from "@/server/terminals/registry";
import { FirstTerminal, iconOf, NewTerminal, useLauncher } from "./launcher";
import { useDrafts } from "./use-drafts";

const TerminalView = dynamic(async () => (await import("./terminal-view")).TerminalView, {
  ssr: false,
});
const DraftPane = dynamic(async () => (await import("./draft-pane")).DraftPane, { ssr: false });

/** A task may stop being the user's while its terminal is open. */
const TASK_CHECK_MS = 2000;

function TerminalTab({
  terminal,
  onMouseDown,
}: {
  terminal: TerminalInfo;
  onMouseDown(event: MouseEvent): void;
}): ReactNode {
  const Icon = iconOf(terminal.program);
  return (
    <Tabs.Trigger
      value={terminal.id}
      title={terminal.cwd}
      onMouseDown={onMouseDown}
      className="flex h-7 max-w-52 shrink-0 items-center gap-1.5 rounded-md px-2 font-medium text-muted text-xs -outline-offset-2 hover:text-ink aria-selected:bg-hover aria-selected:text-ink"
    >
      <Icon aria-hidden className="size-3.5 shrink-0" />
      <span className="truncate">{terminal.label}</span>
      {terminal.exitCode !== null && <span className="font-normal text-faint">ended</span>}
    </Tabs.Trigger>
  );
}

function focusChosenTab(): void {
  document.querySelector<HTMLElement>("[aria-label=Terminals] [aria-selected=true]")?.focus();
}

export function WorkspaceTerminals({ workspace }: { workspace: string }): ReactNode {
  const queries = useQueryClient();
  const { data: terminals, error } = useOperation(
    "terminals",
    {},
    {
      workspace,
      refetchInterval: ({ state }) =>
        state.data?.some(({ lapsed }) => lapsed === false) && TASK_CHECK_MS,
    },
  );
  const [chosenId, choose] = useQueryState("terminal");
  const [lastUsed, setLastUsed] = useKept<string>(["terminal", workspace]);
  const [shownId, setShownId] = useState<string | null>(null);
  const [searching, setSearching] = useState(false);
  const [closing, setClosing] = useState<TerminalInfo | null>(null);
  const drafts = useDrafts(workspace);
  const launcher = useLauncher(workspace, (opened) => {
    // Listed at once, so that the first keys cannot go to another terminal.
    queries.setQueryData<TerminalInfo[]>(["terminals", workspace, {}], (known = []) => [
      ...known.filter(({ id }) => id !== opened.id),
      opened,
    ]);
    choose(opened.id);
  });
  const close = useAction("close-terminal", { workspace, refreshes: [], onError: toastError });

  const running = terminals?.filter(({ exitCode }) => exitCode === null);
  const chosen =
    terminals?.find(({ id }) => id === chosenId) ??
    terminals?.find(({ id }) => id === shownId) ??
    running?.find(({ id }) => id === lastUsed) ??
    running?.at(-1) ??
    terminals?.at(-1);
  // It stays on screen when its program ends. Writing that to the URL could undo a newer choice.
  const settle = useEffectEvent((id: string) => {
    setLastUsed(id);
    setShownId(id);
  });
  useEffect(() => {
    if (chosen?.id) settle(chosen.id);
  }, [chosen?.id]);

  /** A tab that is clicked hands the keyboard to its terminal; a new one takes it as it opens. */
  function enter(event: MouseEvent, id: string): void {
    event.preventDefault();
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    if (id === chosen?.id) document.querySelector<HTMLElement>(".xterm textarea")?.focus();
    else choose(id);
  }
  const askToClose = (terminal: TerminalInfo): void =>
    terminal.exitCode === null ? setClosing(terminal) : close.mutate({ id: terminal.id });

  return (
    <div className="flex min-h-0 flex-1 flex-col lg:flex-row">
      <Tabs.Root
        value={chosen?.id ?? ""}
        onValueChange={choose}
        className="flex min-h-0 min-w-0 flex-1 flex-col"
      >
        <div className="flex h-10 shrink-0 items-center gap-0.5 border-b px-2 md:px-3">
          {chosen && (
            <Tabs.List
              aria-label="Terminals"
              className="flex min-w-0 gap-0.5 overflow-x-auto [scrollbar-width:none]"
            >
              {terminals?.map((terminal) => (
                <TerminalTab
                  key={terminal.id}
                  terminal={terminal}
                  onMouseDown={(event) => enter(event, terminal.id)}
                />
              ))}
            </Tabs.List>
          )}
          <NewTerminal launcher={launcher} />
          <span className="flex-1" />
          {chosen && (
            <>
              <IconButton
                size="sm"
                label="Find in the terminal"
                icon={Search}
                onClick={() => setSearching(true)}
              />
              <IconButton
                size="sm"
                label={`Close ${chosen.label}`}
                icon={Trash2}
                onClick={() => askToClose(chosen)}
              />
            </>
          )}
          <IconButton
            size="sm"
            label={drafts.isShown ? "Hide the spec" : "Show the spec"}
            icon={PanelRight}
            className={clsx(drafts.isShown && "bg-hover")}
            onClick={drafts.toggle}
          />
        </div>
        {!terminals && error && <RefusalPanel refusal={error.refusal} className="m-3" />}
        {!terminals && !error && <SkeletonRows className="p-4" />}
        {terminals?.length === 0 && <FirstTerminal launcher={launcher} />}
        {chosen && (
          <Tabs.Content value={chosen.id} tabIndex={-1} className="flex min-h-0 flex-1 flex-col">
            {drafts.isSettled && (
              <TerminalView
                key={chosen.id}
                workspace={workspace}
                terminal={chosen}
                searching={searching}
                onSearch={setSearching}
                onLeave={focusChosenTab}
                onClose={() => askToClose(chosen)}
              />
            )}
          </Tabs.Content>
        )}
      </Tabs.Root>
      {drafts.isShown && (
        <aside
          aria-label="Spec and tasks"
          className="flex min-h-0 min-w-0 flex-1 flex-col divide-y max-lg:border-t lg:max-w-[41%] lg:border-l"
        >
          <DraftPane workspace={workspace} spec={drafts.spec} plan={drafts.plan} />
        </aside>
      )}
      {launcher.dialog}
      {closing && (
        <ConfirmDialog
          open
          onOpenChange={() => setClosing(null)}
          title={`Close ${closing.label}?`}
          description="Whatever is running in it is stopped, except a Weft run. That goes on, and has Stop on its page."
          confirmLabel="Close terminal"
          danger
          onConfirm={() => {
            close.mutate({ id: closing.id });
            setClosing(null);
          }}
        />
      )}
    </div>
  );
}
