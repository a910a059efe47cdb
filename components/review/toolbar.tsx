import { Ellipsis, FolderTree, Keyboard, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useRun } from "@/components/run/context";
import { IconButton } from "@/components/ui/button";
import { Select } from "@/components/ui/field";
import { Progress } from "@/components/ui/loading";
import { Menu, MenuItem, MenuSeparator } from "@/components/ui/menu";
import { lastReviewed, reviewableWork, type Scope } from "@/lib/review/scope";
import { isRejectable } from "@/lib/run/delivery/reject";
import type { Run } from "@/lib/run/state";
import { shortSha } from "@/lib/words";
import { useOutline, useReview } from "./context";
import { ApproveButton, DropDialog, RequestChangesButton } from "./decide";
import { Counts } from "./file-header";
import { isLive } from "./file-tree";
import { ShortcutsDialog, useShortcuts } from "./shortcuts";

export type View = "files" | "comments";

interface ToolbarProps {
  /** The run as it was when what is on screen was its result. */
  shown: Run;
  view: View;
  onView(view: View): void;
  scope: Scope;
  onScope(scope: Scope): void;
  /** Null where there is no room for two columns. */
  split: boolean | null;
  onSplit(split: boolean): void;
  onTree(): void;
}

function Segments<Id extends string>({
  options,
  value,
  onChange,
}: {
  options: { id: Id; label: string; count?: number }[];
  value: Id;
  onChange(id: Id): void;
}): ReactNode {
  return (
    <div className="flex shrink-0 rounded-md bg-hover p-0.5">
      {options.map(({ id, label, count = 0 }) => (
        <button
          key={id}
          type="button"
          aria-pressed={value === id}
          onClick={() => onChange(id)}
          className="h-7 rounded-[5px] px-2.5 font-medium text-muted text-xs hover:text-ink aria-pressed:bg-surface aria-pressed:text-ink aria-pressed:shadow-card"
        >
          {label}{" "}
          {count > 0 && <span className="ml-0.5 font-normal text-muted tabular-nums">{count}</span>}
        </button>
      ))}
    </div>
  );
}

/** A scope as the address and the select hold it. */
export function scopeName({ task, sinceReview }: Scope): string {
  if (task !== undefined) return `task:${task}`;
  return sinceReview ? "since" : "all";
}

export function scopeNamed(name: string | null): Scope {
  return name?.startsWith("task:") ? { task: name.slice(5) } : { sinceReview: name === "since" };
}

function ScopeSelect({
  shown,
  scope,
  onScope,
}: Pick<ToolbarProps, "shown" | "scope" | "onScope">): ReactNode {
  return (
    <Select
      aria-label="Changes to show"
      className="w-24 max-w-48 flex-1"
      value={scopeName(scope)}
      onChange={({ target }) => onScope(scopeNamed(target.value))}
    >
      <option value="all">All changes</option>
      <option value="since" disabled={lastReviewed(shown) === null}>
        Since your last review
      </option>
      <optgroup label="One commit">
        {reviewableWork(shown).map(({ id, label }) => (
          <option key={id} value={`task:${id}`}>
            {label}
          </option>
        ))}
      </optgroup>
    </Select>
  );
}

function Totals(): ReactNode {
  const { files } = useReview();
  const { isViewed } = useOutline();
  const seen = files.filter(isViewed).length;
  const sum = (key: "additions" | "deletions"): number =>
    files.reduce((total, file) => total + file[key], 0);
  return (
    <div className="flex @max-5xl:hidden items-center gap-2 pl-1 text-muted text-xs tabular-nums">
      <Counts additions={sum("additions")} deletions={sum("deletions")} />
      <Progress
        label="Files viewed"
        value={seen / (files.length || 1)}
        className="ml-2 @max-6xl:hidden w-12"
      />
      <span className="@max-6xl:ml-1 whitespace-nowrap">
        {seen} of {files.length} viewed
      </span>
    </div>
  );
}

export function Toolbar(props: ToolbarProps): ReactNode {
  const { shown, view, split, onSplit, onTree } = props;
  const { run } = useRun();
  const { isOpen, files, threads } = useReview();
  const [dialog, setDialog] = useState<"shortcuts" | "drop" | null>(null);
  useShortcuts({ "?": () => setDialog("shortcuts"), s: () => split !== null && onSplit(!split) });
  return (
    <div className="@container z-10 shrink-0 border-b">
      <div className="flex flex-wrap items-center gap-2 px-3 py-2">
        <div className="flex min-w-0 flex-auto items-center gap-2">
          <Segments
            options={[
              { id: "files", label: "Files", count: files.length },
              { id: "comments", label: "Comments", count: threads.filter(isLive).length },
            ]}
            value={view}
            onChange={props.onView}
          />
          {view === "files" && (
            <>
              <ScopeSelect {...props} />
              <IconButton label="File tree" icon={FolderTree} onClick={onTree} />
              {split !== null && (
                <Segments
                  options={[
                    { id: "unified", label: "Unified" },
                    { id: "split", label: "Split" },
                  ]}
                  value={split ? "split" : "unified"}
                  onChange={(id) => onSplit(id === "split")}
                />
              )}
              <Totals />
            </>
          )}
        </div>
        <div className="ml-auto flex items-center gap-2">
          <code title="The commit you are reviewing" className="text-faint text-xs">
            {shortSha(shown.tip)}
          </code>
          {isOpen && <RequestChangesButton commit={shown.tip} />}
          {isOpen && <ApproveButton commit={shown.tip} />}
          <Menu trigger={<IconButton size="sm" label="More" icon={Ellipsis} />}>
            <MenuItem icon={Keyboard} onSelect={() => setDialog("shortcuts")}>
              Keyboard shortcuts
            </MenuItem>
            {isOpen && run.policy.name === "sealed" && (!run.applied || isRejectable(run)) && (
              <>
                <MenuSeparator />
                <MenuItem danger icon={Trash2} onSelect={() => setDialog("drop")}>
                  {run.applied ? "Reject these changes" : "Drop run"}
                </MenuItem>
              </>
            )}
          </Menu>
        </div>
      </div>
      <ShortcutsDialog open={dialog === "shortcuts"} onClose={() => setDialog(null)} />
      <DropDialog open={dialog === "drop"} onClose={() => setDialog(null)} />
    </div>
  );
}
