"use client";

import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { type Action, useAction, useOperation } from "@/components/api";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { SkeletonRows } from "@/components/ui/loading";
import { RefusalPanel } from "@/components/ui/notice";
import { Card, Section } from "@/components/ui/page";
import { Ticked } from "@/components/ui/ticked";
import { toast, toastError } from "@/components/ui/toast";
import type { Tone } from "@/components/ui/tone";
import type { Client, FileState, ManagedFile } from "@/server/install/clients";

const CLIENT_NAMES: Record<Client, string> = {
  claude: "Claude Code",
  codex: "Codex",
  opencode: "OpenCode",
  qwen: "Qwen Code",
  gemini: "Gemini CLI",
  copilot: "Copilot CLI",
  antigravity: "Antigravity",
};

const LOOKS: Record<FileState, { label: string; tone: Tone }> = {
  missing: { label: "not installed", tone: "neutral" },
  outdated: { label: "update available", tone: "warning" },
  current: { label: "installed", tone: "success" },
  edited: { label: "edited by you", tone: "accent" },
};

export function isDue({ state }: ManagedFile): boolean {
  return state === "missing" || state === "outdated";
}

export function useInstallSkills(): Action<"install-for-user"> {
  return useAction("install-for-user", {
    refreshes: ["installed-for-user"],
    onError: toastError,
    onSuccess: () =>
      toast("The skills are installed.", { detail: "Agents find them when they next start." }),
  });
}

function folderOf({ path }: ManagedFile): string {
  return path.split("/").slice(0, -2).join("/");
}

function FolderRow({ folder, files }: { folder: string; files: ManagedFile[] }): ReactNode {
  const install = useInstallSkills();
  const clients = files[0]?.clients ?? [];
  const names = clients.map((client) => CLIENT_NAMES[client]).join(", ");
  const isUniform = files.every(({ state }) => state === files[0]?.state);
  return (
    <li className="flex min-h-16 flex-wrap items-center gap-x-3 gap-y-2 px-4 py-3">
      <div className="min-w-0 flex-1 basis-40">
        <p className="font-medium">{names}</p>
        <p title={folder} className="truncate font-mono text-faint text-xs">
          {folder}
        </p>
      </div>
      {(isUniform ? files.slice(0, 1) : files).map(({ name, state }) => (
        <Badge
          key={name}
          tone={LOOKS[state].tone}
          className={state === "missing" ? "max-sm:hidden" : undefined}
        >
          <span className={isUniform ? "first-letter:uppercase" : undefined}>
            {!isUniform && `${name}: `}
            {LOOKS[state].label}
          </span>
        </Badge>
      ))}
      {files.some(isDue) && (
        <Button
          size="sm"
          aria-label={`Install for ${names}`}
          busy={install.isPending}
          onClick={() => install.mutate({ what: "skills", target: clients[0] })}
        >
          Install
        </Button>
      )}
    </li>
  );
}

export function Skills(): ReactNode {
  const { data: files, error } = useOperation("installed-for-user", { what: "skills" });
  const install = useInstallSkills();
  const folders = [...new Set(files?.map(folderOf))];
  return (
    <Section
      title="Skills"
      description={
        <Ticked text="`to-spec` interviews you and writes a spec; `to-tasks` turns it into tasks; `orchestrate` hands work to Weft over MCP. A copy you have edited is never overwritten." />
      }
      actions={
        files?.some(isDue) && (
          <Button
            icon={Download}
            busy={install.isPending}
            onClick={() => install.mutate({ what: "skills" })}
          >
            Install skills
          </Button>
        )
      }
    >
      {error && <RefusalPanel refusal={error.refusal} />}
      {!error && (
        <Card>
          {!files && <SkeletonRows className="p-4" />}
          <ul className="divide-y empty:hidden">
            {folders.map((folder) => (
              <FolderRow
                key={folder}
                folder={folder}
                files={files?.filter((file) => folderOf(file) === folder) ?? []}
              />
            ))}
          </ul>
        </Card>
      )}
    </Section>
  );
}
