"use client";

import { FolderGit2, FolderX, House, type LucideIcon, Plus, Settings } from "lucide-react";
import Link from "next/link";
import { usePathname, useSearchParams } from "next/navigation";
import { type ComponentProps, type ReactNode, useState } from "react";
import { useOperation } from "@/components/api";
import { type ListedRun, needCount, useOverview } from "@/components/home/use-overview";
import { Badge, StatusDot } from "@/components/ui/badge";
import { IconButton } from "@/components/ui/button";
import { Logo } from "@/components/ui/logo";
import { AddWorkspaceDialog } from "@/components/workspace/add-workspace";
import { ThemeMenu } from "./theme";
import { urls } from "./urls";

function NavLink({
  icon: Icon,
  label,
  current,
  children,
  ...link
}: ComponentProps<typeof Link> & { icon: LucideIcon; label: string; current: boolean }): ReactNode {
  return (
    <Link
      {...link}
      aria-current={current ? "page" : undefined}
      className="flex h-8 touch:h-10 min-w-0 shrink-0 grow items-center gap-2 rounded-md px-2 font-medium text-muted -outline-offset-2 hover:bg-hover hover:text-ink aria-[current]:bg-hover aria-[current]:text-ink"
    >
      <Icon aria-hidden className="size-4 shrink-0" strokeWidth={1.75} />
      <span className="flex-1 truncate">{label}</span>
      {children}
    </Link>
  );
}

function NeedsMe({ runs }: { runs: readonly ListedRun[] }): ReactNode {
  const count = needCount(runs);
  if (count === 0) return null;
  return (
    <Badge tone="warning" className="tabular-nums">
      {count}
      <span className="sr-only"> waiting for you</span>
    </Badge>
  );
}

function Activity({ runs }: { runs: readonly ListedRun[] }): ReactNode {
  if (!runs.some(({ state }) => state === "running")) return null;
  return (
    <span className="flex px-1.5">
      <StatusDot tone="accent" pulse />
      <span className="sr-only">running</span>
    </span>
  );
}

export function Sidebar({ onNavigate }: { onNavigate?(): void }): ReactNode {
  const path = usePathname();
  const query = useSearchParams();
  const openWorkspace = query.get(path.startsWith("/workspace") ? "id" : "workspace");
  // The CLI adds workspaces too.
  const workspaces = useOperation("workspaces", {}, { refetchInterval: 5_000 }).data;
  const runs = useOverview().data?.runs ?? [];
  const [adding, setAdding] = useState(false);
  return (
    <nav aria-label="Main" className="flex h-full flex-col p-2">
      <div className="flex h-12 shrink-0 items-center gap-2 px-1.5 font-semibold text-base tracking-tight">
        <Logo />
        Weft
      </div>
      <div>
        <NavLink
          href={urls.home()}
          icon={House}
          label="Home"
          current={path === "/"}
          onClick={onNavigate}
        >
          <NeedsMe runs={runs} />
        </NavLink>
      </div>
      <div className="mt-4 flex items-center justify-between pl-2 font-medium text-faint text-xs">
        Workspaces
        <IconButton size="sm" label="Add a workspace" icon={Plus} onClick={() => setAdding(true)} />
      </div>
      <ul className="relative min-h-0 flex-1 space-y-px overflow-y-auto">
        {workspaces?.length === 0 && <li className="px-2 py-1.5 text-faint">None yet</li>}
        {workspaces?.map(({ id, label, path: folder, missing }) => {
          const own = runs.filter(({ workspace }) => workspace === id);
          return (
            <li key={id}>
              <NavLink
                href={urls.workspace(id)}
                icon={missing ? FolderX : FolderGit2}
                label={label}
                title={missing ? `${folder} is gone` : folder}
                current={id === openWorkspace}
                onClick={onNavigate}
              >
                <Activity runs={own} />
                <NeedsMe runs={own} />
              </NavLink>
            </li>
          );
        })}
      </ul>
      <div className="flex gap-1 pt-2">
        <NavLink
          href={urls.settings()}
          icon={Settings}
          label="Settings"
          current={path.startsWith("/settings")}
          onClick={onNavigate}
        />
        <ThemeMenu />
      </div>
      <AddWorkspaceDialog open={adding} onOpenChange={setAdding} onEnter={onNavigate} />
    </nav>
  );
}
