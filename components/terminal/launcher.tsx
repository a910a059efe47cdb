"use client";

import { Bot, ChevronDown, type LucideIcon, Plus, SquareTerminal } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction, useOperation } from "@/components/api";
import { isDue, useInstallSkills } from "@/components/settings/skills";
import { useColorScheme } from "@/components/shell/theme";
import { Button, IconButton } from "@/components/ui/button";
import { CopyableCommand } from "@/components/ui/copy";
import { Dialog } from "@/components/ui/dialog";
import { Menu, MenuItem } from "@/components/ui/menu";
import { Ticked } from "@/components/ui/ticked";
import { toastError } from "@/components/ui/toast";
import type { Program, ProgramName } from "@/server/terminals/programs";
import type { TerminalInfo } from "@/server/terminals/registry";

export interface Launcher {
  programs: Program[];
  /** Opens the program, or says how to install it. */
  launch(name: ProgramName): Promise<void>;
  dialog: ReactNode;
}

export function iconOf(program: ProgramName): LucideIcon {
  return program === "shell" ? SquareTerminal : Bot;
}

export function useLauncher(workspace: string, onOpened: (opened: TerminalInfo) => void): Launcher {
  const scheme = useColorScheme();
  const programs = useOperation("terminal-programs", {});
  const [missing, setMissing] = useState<Program | null>(null);
  const open = useAction("open-terminal", {
    workspace,
    refreshes: ["terminals"],
    onSuccess: onOpened,
    onError: toastError,
  });

  async function launch(name: ProgramName): Promise<void> {
    const ifMissing = (list: Program[] = []): Program | undefined =>
      list.find((program) => program.name === name && program.installCommand);
    // It may have been installed since the list was read.
    const absent = ifMissing(programs.data) && ifMissing((await programs.refetch()).data);
    setMissing(absent ?? null);
    if (!absent) open.mutate({ program: name, scheme });
  }

  const dialog = missing && (
    <Dialog
      open
      onOpenChange={() => setMissing(null)}
      title={`${missing.label} is not installed`}
      description="Run this in a shell, then choose it again."
      footer={
        <Button variant="primary" icon={SquareTerminal} onClick={() => launch("shell")}>
          Open a shell
        </Button>
      }
    >
      <CopyableCommand command={missing.installCommand ?? ""} />
    </Dialog>
  );
  return { programs: programs.data ?? [], launch, dialog };
}

export function NewTerminal({ launcher }: { launcher: Launcher }): ReactNode {
  return (
    <div className="flex shrink-0">
      <Button variant="ghost" size="sm" icon={Plus} onClick={() => launcher.launch("shell")}>
        <span className="max-sm:sr-only">New terminal</span>
      </Button>
      <Menu trigger={<IconButton size="sm" label="Choose what to run" icon={ChevronDown} />}>
        {launcher.programs.map(({ name, label, installCommand }) => (
          <MenuItem key={name} icon={iconOf(name)} onSelect={() => launcher.launch(name)}>
            {label}
            {installCommand && <span className="ml-2 text-faint text-xs">not installed</span>}
          </MenuItem>
        ))}
      </Menu>
    </div>
  );
}

function SkillsOffer(): ReactNode {
  const skills = useOperation("installed-for-user", { what: "skills" });
  const install = useInstallSkills();
  if (!skills.data?.some(isDue)) return null;
  return (
    <div className="mt-4 flex items-center gap-3 text-faint text-xs">
      <p className="flex-1">Your agents need Weft's skills for this.</p>
      <Button size="sm" busy={install.isPending} onClick={() => install.mutate({ what: "skills" })}>
        Install skills
      </Button>
    </div>
  );
}

/** Shown while the workspace has no terminal. */
export function FirstTerminal({ launcher }: { launcher: Launcher }): ReactNode {
  return (
    <div className="flex min-h-0 flex-1 overflow-y-auto p-6">
      <div className="m-auto w-full max-w-sm">
        <h2 className="font-semibold text-base">Start with the spec</h2>
        <p className="mt-1 text-muted">
          <Ticked text="Open an agent and ask it for `to-spec`, then `to-tasks`. What it writes appears beside the terminal." />
        </p>
        <div className="mt-4 min-h-71.75 divide-y overflow-hidden rounded-lg border shadow-card">
          {launcher.programs.map(({ name, label, installCommand }) => {
            const Icon = iconOf(name);
            return (
              <button
                key={name}
                type="button"
                onClick={() => launcher.launch(name)}
                className="flex h-10.25 w-full items-center gap-2.5 px-3 text-left -outline-offset-2 hover:bg-hover"
              >
                <Icon aria-hidden className="size-4 text-muted" />
                <span className="flex-1 font-medium">{label}</span>
                {installCommand && <span className="text-faint text-xs">How to install</span>}
              </button>
            );
          })}
        </div>
        <SkillsOffer />
      </div>
    </div>
  );
}
