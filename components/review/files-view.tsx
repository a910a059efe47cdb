"use client";

import type { CodeViewItem, FileDiffMetadata, SelectedLineRange } from "@pierre/diffs";
import type { CodeViewReactOptions } from "@pierre/diffs/react";
import { type ReactNode, useEffect, useEffectEvent, useMemo, useRef } from "react";
import { read } from "@/components/api";
import { CodeDiff } from "@/components/diff/code-diff";
import { Dialog } from "@/components/ui/dialog";
import { toastError } from "@/components/ui/toast";
import type { SideLine } from "@/lib/review/hunks";
import { NewComment } from "./composer";
import { useOutline, useReview } from "./context";
import { FileHeader, HEADER_HEIGHT } from "./file-header";
import { FileTree } from "./file-tree";
import { slotName } from "./items";
import { shownPlace } from "./notes";
import { Placeholder } from "./placeholder";
import { focusDiff } from "./shortcuts";
import { ThreadCard } from "./thread-card";
import { type DrawnFile, useDrawnFiles } from "./use-drawn-files";
import { useMoves, type Viewer } from "./use-moves";

/** The viewer's own "file" items only hold the notes of files without lines; their line is hidden. */
const VIEWER_CSS = `
  :host { --diffs-bg: var(--color-surface); }
  [data-utility-button] { background: var(--color-primary); color: white; }
  [data-diffs-header][data-sticky] { z-index: 5; }
  [data-file] [data-gutter-buffer] { visibility: hidden; }
  [data-file] :is([data-line], [data-column-number]) {
    visibility: hidden; height: 1px; min-height: 0; overflow: hidden;
  }`;

const BUTTON_LABELS = {
  "[data-expand-button]": "Show more lines",
  "[data-utility-button]": "Comment on this line",
};

/** The viewer's icon buttons come with no name, and those that expand take no key. */
function labelButtons(root: ShadowRoot): void {
  for (const [selector, label] of Object.entries(BUTTON_LABELS)) {
    for (const button of root.querySelectorAll<HTMLElement>(selector)) {
      if (button.ariaLabel) continue;
      button.ariaLabel = label;
      button.tabIndex = 0;
      button.onkeydown = ({ key }) => void (key === "Enter" && button.click());
    }
  }
}

const labelled = new WeakSet<ShadowRoot>();

/** The + is made only when the pointer or a selection comes to a line, long after the drawing. */
function keepButtonsLabelled({ shadowRoot: root }: HTMLElement): void {
  if (!root || labelled.has(root)) return;
  labelled.add(root);
  labelButtons(root);
  new MutationObserver(() => labelButtons(root)).observe(root, { childList: true, subtree: true });
}

export interface FilesViewProps {
  split: boolean;
  /** Where the tree is: beside the diff, over it, or nowhere. */
  tree: "beside" | "over" | null;
  onCloseTree(): void;
  /** The thread to start at. */
  target: string | null;
}

function Notes({
  file,
  slot,
  onLoad,
}: {
  file: DrawnFile;
  slot: SideLine;
  onLoad(): void;
}): ReactNode {
  const notes = file.notes.filter((note) => slotName(file.slotOf(note)) === slotName(slot));
  return (
    <div className="font-sans text-ink text-sm">
      {file.item.type === "file" && (
        <Placeholder
          file={file.source.file}
          loading={file.loading}
          refusal={file.refusal}
          onLoad={onLoad}
        />
      )}
      <div className="flex max-w-3xl flex-col gap-2 p-2 empty:hidden">
        {notes.map((note) =>
          "thread" in note ? (
            <ThreadCard
              key={note.thread.id}
              thread={note.thread}
              inline={slot.line === note.line}
            />
          ) : (
            <NewComment
              key={note.draft.key}
              draftKey={note.draft.key}
              place={note.draft.place}
              shownAt={shownPlace(note.draft)}
            />
          ),
        )}
      </div>
    </div>
  );
}

/** The tree and the diff. It needs a browser, so reach it through `next/dynamic`. */
export function FilesView({ split, tree, onCloseTree, target }: FilesViewProps): ReactNode {
  const { workspace, run, span, isOpen } = useReview();
  const { placed } = useOutline();
  const viewer: Viewer = useRef(null);
  const files = useDrawnFiles();
  const moves = useMoves(viewer, files);
  const { drawn } = files;

  // The viewer lays everything out again when its options change, so they must not on each render.
  const latest = useRef(moves);
  useEffect(() => {
    latest.current = moves;
  });
  const options = useMemo(
    (): CodeViewReactOptions<SideLine, undefined> => ({
      diffStyle: split ? "split" : "unified",
      itemMetrics: { diffHeaderHeight: HEADER_HEIGHT },
      layout: { paddingTop: 0, paddingBottom: 48, gap: 0 },
      unsafeCSS: VIEWER_CSS,
      diffIndicators: "classic",
      hunkSeparators: "line-info-basic",
      expansionLineCount: 20,
      onPostRender: keepButtonsLabelled,
      enableLineSelection: true,
      enableGutterUtility: isOpen,
      onGutterUtilityClick: (range: SelectedLineRange, { item }: { item: { id: string } }) =>
        latest.current.comment(item.id, range),
      async loadDiffFiles({ name, prevName = name }: FileDiffMetadata) {
        const reading = read("review-file", { run, ...span, path: name }, { workspace });
        reading.catch(toastError);
        const { before, after } = await reading;
        return {
          oldFile: { name: prevName, contents: before },
          newFile: { name, contents: after },
        };
      },
    }),
    [split, isOpen, workspace, run, span],
  );

  const targetFile = [...drawn.values()].find(({ notes }) =>
    notes.some((note) => "thread" in note && note.thread.id === target),
  );
  const isTargetDrawn = targetFile !== undefined && !targetFile.loading;
  const showTarget = useEffectEvent(() => target && moves.goToThread(target));
  useEffect(() => {
    if (isTargetDrawn) showTarget();
  }, [isTargetDrawn]);
  // The + stays at a selection, so one is kept only while its range's comment is being written.
  const draftCount = useRef(placed.length);
  useEffect(() => {
    const isRangeOpened = placed.length > draftCount.current && placed.at(-1)?.place.endLine;
    draftCount.current = placed.length;
    if (!isRangeOpened) viewer.current?.getInstance()?.clearSelectedLines();
  }, [placed]);

  function renderHeader({ id, collapsed = false }: CodeViewItem<SideLine>): ReactNode {
    const file = drawn.get(id)?.source.file;
    if (!file) return null;
    return (
      <FileHeader
        file={file}
        current={id === moves.current}
        collapsed={collapsed}
        onToggle={() => moves.toggle(id)}
        onViewed={(viewed) => moves.setViewed(id, viewed)}
        onComment={() => moves.comment(id, null)}
      />
    );
  }
  function renderNotes(
    { metadata }: { metadata: SideLine },
    _file: unknown,
    { id }: { id: string },
  ): ReactNode {
    const file = drawn.get(id);
    return file && <Notes file={file} slot={metadata} onLoad={() => files.load(id)} />;
  }

  return (
    <div className="flex min-h-0 flex-1">
      {tree === "beside" && (
        <nav aria-label="File tree" className="flex w-64 shrink-0 flex-col border-r">
          <FileTree current={moves.current} onChoose={moves.goToFile} onLeave={focusDiff} />
        </nav>
      )}
      <Dialog open={tree === "over"} onOpenChange={onCloseTree} title="Changed files">
        <div className="-mx-4 flex h-[60dvh] flex-col">
          <FileTree
            current={moves.current}
            onLeave={onCloseTree}
            onChoose={(path) => {
              onCloseTree();
              moves.goToFile(path);
            }}
          />
        </div>
      </Dialog>
      <section aria-label="Diff" className="isolate -mt-px flex min-w-0 flex-1 flex-col">
        <CodeDiff<SideLine>
          ref={viewer}
          items={[...drawn.values()].map(({ item }) => item)}
          options={options}
          onScroll={moves.onScroll}
          renderCustomHeader={renderHeader}
          renderAnnotation={renderNotes}
        />
      </section>
    </div>
  );
}
