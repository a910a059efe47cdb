import clsx from "clsx";
import {
  Check,
  ChevronRight,
  type LucideIcon,
  MessageSquare,
  SquareArrowRight,
  SquareDot,
  SquareMinus,
  SquarePlus,
} from "lucide-react";
import { type KeyboardEvent, type ReactNode, useMemo, useState } from "react";
import { Input } from "@/components/ui/field";
import { VirtualList } from "@/components/ui/virtual-list";
import type { DiffFile } from "@/lib/review/files";
import type { Thread } from "@/lib/review/thread";
import { type TreeRow, treeRows } from "@/lib/review/tree";
import { counted } from "@/lib/words";
import { useOutline, useReview } from "./context";

const STATUS_LOOKS: Record<DiffFile["status"], { icon: LucideIcon; color: string }> = {
  added: { icon: SquarePlus, color: "text-success" },
  deleted: { icon: SquareMinus, color: "text-danger" },
  modified: { icon: SquareDot, color: "text-warning" },
  renamed: { icon: SquareArrowRight, color: "text-accent" },
};

export function StatusIcon({ status }: Pick<DiffFile, "status">): ReactNode {
  const { icon: Icon, color } = STATUS_LOOKS[status];
  return <Icon role="img" aria-label={status} className={clsx("size-3.5 shrink-0", color)} />;
}

/** Whether it still asks something of the reader. */
export function isLive({ stage, source }: Thread): boolean {
  return stage !== "resolved" && (stage !== "fixed" || source === "human");
}

export function CommentCount({ path }: { path: string }): ReactNode {
  const { threads } = useReview();
  const count = threads.filter((thread) => thread.anchor?.file === path && isLive(thread)).length;
  if (count === 0) return null;
  return (
    <span
      title={counted(count, "comment")}
      className="flex shrink-0 items-center gap-0.5 text-muted text-xs tabular-nums"
    >
      <MessageSquare aria-hidden className="size-3" />
      {count}
    </span>
  );
}

interface TreeProps {
  current: string | null;
  onChoose(path: string): void;
  onLeave(): void;
}

export const FILTER_LABEL = "Filter files";
const TREE_LABEL = "Changed files";

export function FileTree({ current, onChoose, onLeave }: TreeProps): ReactNode {
  const { files } = useReview();
  const outline = useOutline();
  const [filter, setFilter] = useState("");
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const rows = useMemo(() => {
    const wanted = filter.trim().toLowerCase();
    const matching = files.filter(({ path }) => path.toLowerCase().includes(wanted));
    return treeRows(matching, wanted ? new Set() : closed);
  }, [files, filter, closed]);

  function choose({ id, file }: TreeRow<DiffFile>): void {
    if (file) onChoose(file.path);
    else
      setClosed(
        new Set(closed.has(id) ? [...closed].filter((each) => each !== id) : [...closed, id]),
      );
  }

  function onFilterKey(event: KeyboardEvent): void {
    const first = rows.find(({ file }) => file);
    if (event.key === "Enter" && first) choose(first);
    else if (event.key === "Escape") onLeave();
    else if (event.key === "ArrowDown")
      document.querySelector<HTMLElement>(`ul[aria-label="${TREE_LABEL}"] button`)?.focus();
    else return;
    if (event.key === "Escape") setFilter("");
    event.preventDefault();
  }

  // The tree is one stop for Tab, and the arrows move within it.
  const entry = rows.find(({ id }) => id === current) ?? rows[0];
  return (
    <>
      <div className="p-2">
        <Input
          type="search"
          aria-label={FILTER_LABEL}
          placeholder={FILTER_LABEL}
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
          onKeyDown={onFilterKey}
        />
      </div>
      {rows.length === 0 && <p className="px-4 py-2 text-muted">No file matches.</p>}
      <VirtualList label={TREE_LABEL} reveal={entry?.id} items={rows} rowHeight={28}>
        {(row) => {
          const isViewed = row.file !== null && outline.isViewed(row.file);
          return (
            <button
              type="button"
              title={row.id}
              tabIndex={row === entry ? 0 : -1}
              aria-current={row.id === current || undefined}
              aria-expanded={row.file ? undefined : !closed.has(row.id)}
              onClick={() => choose(row)}
              style={{ paddingLeft: 8 + Math.min(row.depth, 8) * 12 }}
              className="mx-2 flex h-7 w-[calc(100%-1rem)] items-center gap-1.5 rounded-md pr-2 text-left -outline-offset-2 hover:bg-hover aria-[current]:bg-accent-soft aria-[current]:font-medium"
            >
              {row.file ? (
                <StatusIcon status={row.file.status} />
              ) : (
                <ChevronRight
                  aria-hidden
                  className={clsx(
                    "size-3.5 shrink-0 text-faint",
                    !closed.has(row.id) && "rotate-90",
                  )}
                />
              )}
              <span className={clsx("flex-1 truncate", (isViewed || !row.file) && "text-muted")}>
                {row.name}
              </span>
              {row.file && <CommentCount path={row.file.path} />}
              {isViewed && (
                <Check role="img" aria-label="viewed" className="size-3.5 shrink-0 text-success" />
              )}
            </button>
          );
        }}
      </VirtualList>
    </>
  );
}
