import clsx from "clsx";
import { ChevronRight, MessageSquarePlus } from "lucide-react";
import type { ReactNode } from "react";
import { useRun } from "@/components/run/context";
import { Badge } from "@/components/ui/badge";
import { IconButton } from "@/components/ui/button";
import { Checkbox } from "@/components/ui/toggle";
import type { DiffFile } from "@/lib/review/files";
import { repositoryOf } from "@/lib/run/lockstep/places";
import { isJointRound } from "@/lib/run/lockstep/queries";
import { useOutline, useReview } from "./context";
import { CommentCount, StatusIcon } from "./file-tree";

export const HEADER_HEIGHT = 40;

export function Counts({
  additions,
  deletions,
}: Pick<DiffFile, "additions" | "deletions">): ReactNode {
  return (
    <span className="flex shrink-0 gap-1.5 font-mono text-xs empty:hidden">
      {additions > 0 && <span className="text-success">+{additions.toLocaleString("en")}</span>}
      {deletions > 0 && <span className="text-danger">−{deletions.toLocaleString("en")}</span>}
    </span>
  );
}

function modeChange({ status, oldMode, mode }: DiffFile): string | null {
  if (status === "deleted" || oldMode === mode) return null;
  if (mode === "100755") return "Executable";
  if (mode === "120000") return "Link";
  if (mode === "160000") return "Submodule";
  return status === "added" ? null : `Mode ${oldMode} → ${mode}`;
}

export function FileHeader({
  file,
  current,
  collapsed,
  onToggle,
  onViewed,
  onComment,
}: {
  file: DiffFile;
  /** The keys act on this file. */
  current: boolean;
  collapsed: boolean;
  onToggle(): void;
  onViewed(viewed: boolean): void;
  onComment(): void;
}): ReactNode {
  const { isOpen } = useReview();
  const { isViewed } = useOutline();
  const { path, oldPath, status } = file;
  const mode = modeChange(file);
  const folder = path.slice(0, path.lastIndexOf("/") + 1);
  const { run } = useRun();
  const repository = isJointRound(run) && repositoryOf(run, { file: path });
  return (
    <fieldset
      aria-label={path}
      aria-current={current || undefined}
      style={{ height: HEADER_HEIGHT }}
      className="flex min-w-0 items-center gap-2 border-y bg-sunken pr-3 pl-1.5 font-sans text-ink text-sm aria-[current]:shadow-[inset_3px_0_var(--color-accent)]"
    >
      <button
        type="button"
        aria-expanded={!collapsed}
        title={status === "renamed" ? `${oldPath} → ${path}` : path}
        onClick={onToggle}
        className="flex h-7 min-w-0 items-center gap-1.5 rounded-md px-1.5 hover:bg-hover"
      >
        <ChevronRight
          aria-hidden
          className={clsx("size-3.5 shrink-0 text-faint", !collapsed && "rotate-90")}
        />
        <StatusIcon status={status} />
        <span className="flex min-w-0 whitespace-pre font-mono text-xs max-sm:flex-col max-sm:text-left max-sm:leading-3.5">
          {repository && (
            <span className="overflow-hidden text-ellipsis text-muted sm:hidden">{repository}</span>
          )}
          <span className="shrink-[100000] overflow-hidden text-ellipsis text-muted max-sm:hidden">
            {status === "renamed" && `${oldPath} → `}
            {folder}
          </span>
          <span className="overflow-hidden text-ellipsis font-medium">
            {path.slice(folder.length)}
          </span>
        </span>
      </button>
      <span className="flex gap-2 empty:hidden max-sm:hidden">
        {mode && <Badge>{mode}</Badge>}
        {file.folded === "generated" && <Badge>Generated</Badge>}
      </span>
      <Counts {...file} />
      <span className="flex-1" />
      <CommentCount path={path} />
      {isOpen && (
        <IconButton
          size="sm"
          label="Comment on this file"
          icon={MessageSquarePlus}
          onClick={onComment}
        />
      )}
      <div className="shrink-0 text-xs leading-5">
        <Checkbox label="Viewed" checked={isViewed(file)} onChange={onViewed} />
      </div>
    </fieldset>
  );
}
