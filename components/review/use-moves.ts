import type { SelectedLineRange } from "@pierre/diffs";
import type { CodeViewHandle } from "@pierre/diffs/react";
import { type RefObject, useEffect, useRef, useState } from "react";
import type { SideLine } from "@/lib/review/hunks";
import { useOutline, useReview } from "./context";
import { FILTER_LABEL, isLive } from "./file-tree";
import { keyOfPlace } from "./progress-store";
import { linesChosen, stepped } from "./selection";
import { focusDiff, useScrollKeys, useShortcuts } from "./shortcuts";
import type { DrawnFiles } from "./use-drawn-files";

export type Viewer = RefObject<CodeViewHandle<SideLine, undefined> | null>;

export interface Moves {
  /** The file that was last gone to, or that is at the top after scrolling. */
  current: string | null;
  onScroll(top: number): void;
  goToFile(path: string): void;
  goToThread(id: string): void;
  comment(path: string, range: SelectedLineRange | null): void;
  setViewed(path: string, viewed: boolean): void;
  toggle(path: string): void;
}

const SCROLL_KEYS = /^(Arrow|Page|Home|End|Tab|Enter| )/;

/** False from a jump until the reader scrolls by hand, so a jump's own scrolling chooses no file. */
function useReadersScroll(): RefObject<boolean> {
  const isReaders = useRef(true);
  useEffect(() => {
    const leaving = new AbortController();
    const take = (event: Event): void => {
      if (!(event instanceof KeyboardEvent) || SCROLL_KEYS.test(event.key))
        isReaders.current = true;
    };
    for (const type of ["wheel", "pointerdown", "keydown"]) {
      document.addEventListener(type, take, {
        capture: true,
        passive: true,
        signal: leaving.signal,
      });
    }
    return () => leaving.abort();
  }, []);
  return isReaders;
}

/** Where the reader is in the diff, and what they can do there by pointer or by key. */
export function useMoves(viewer: Viewer, { drawn, setCollapsed, load }: DrawnFiles): Moves {
  const { span, store, isOpen } = useReview();
  const outline = useOutline();
  const paths = [...drawn.keys()];
  const [current, setCurrent] = useState(paths[0] ?? null);
  const isReadersScroll = useReadersScroll();
  useScrollKeys();
  const lastThread = useRef<string | null>(null);
  const here = drawn.get(current ?? "");
  const topOf = (path: string | null): number =>
    viewer.current?.getInstance()?.getTopForItem(path ?? "") ?? 0;

  function onScroll(top: number): void {
    if (!isReadersScroll.current) return;
    setCurrent(paths.findLast((path) => topOf(path) <= top + 8) ?? paths[0] ?? null);
  }

  /** Scrolls once the viewer has been told of any file that opens or closes for it. */
  function goTo(path: string, { line, oldSide }: SideLine = { line: 0 }): void {
    isReadersScroll.current = false;
    setCurrent(path);
    requestAnimationFrame(() => {
      const side = oldSide ? "deletions" : "additions";
      if (line === 0) viewer.current?.scrollTo({ type: "item", id: path, align: "start" });
      else
        viewer.current?.scrollTo({
          type: "line",
          id: path,
          lineNumber: line,
          side,
          align: "start",
          offset: 80,
        });
    });
  }

  function goToFile(path: string | undefined): void {
    if (path === undefined) return;
    lastThread.current = null;
    viewer.current?.clearSelectedLines();
    focusDiff();
    goTo(path);
  }

  const threads = [...drawn].flatMap(([path, { notes, slotOf }]) =>
    notes.flatMap((note) => ("thread" in note ? { path, slot: slotOf(note), ...note.thread } : [])),
  );

  function goToThread(id: string | undefined): void {
    const thread = threads.find((each) => each.id === id);
    if (!thread) return;
    lastThread.current = thread.id;
    store.wantsFocus = { key: thread.id };
    setCollapsed(thread.path, false);
    goTo(thread.path, thread.slot);
  }

  function stepThread(by: 1 | -1): void {
    const live = threads.filter(isLive);
    const last = live.findIndex(({ id }) => id === lastThread.current);
    const ahead = live.findIndex(({ path }) => paths.indexOf(path) >= paths.indexOf(current ?? ""));
    const next = last >= 0 ? last + by : Math.max(ahead, 0) + Math.min(by, 0);
    goToThread(live.at(next % live.length)?.id);
  }

  function comment(path: string, range: SelectedLineRange | null): void {
    const target = drawn.get(path);
    if (!target || !isOpen) return;
    const lines = range && target.hunks.length > 0 ? linesChosen(target.hunks, range) : null;
    const place = lines?.oldSide
      ? { commit: span.from, file: target.source.file.oldPath, ...lines }
      : { commit: span.to, file: path, ...lines };
    if (lines) target.source.reach({ ...lines, line: lines.endLine ?? lines.line });
    else goTo(path);
    setCollapsed(path, false);
    store.open(keyOfPlace(place), { text: "", place });
  }

  /** A file that closes while its header is stuck to the top would leave the reader far below it. */
  function keepInView(path: string): void {
    if (topOf(path) < (viewer.current?.getInstance()?.getScrollTop() ?? 0)) goTo(path);
  }

  function setViewed(path: string, isViewed: boolean): void {
    const target = drawn.get(path);
    if (!target) return;
    keepInView(path);
    setCollapsed(path, null);
    store.setViewed(target.source.file, isViewed);
  }

  function toggle(path: string): void {
    keepInView(path);
    setCollapsed(path, !drawn.get(path)?.item.collapsed);
  }

  function stepLine(by: 1 | -1, extend: boolean): void {
    const selected = viewer.current?.getSelectedLines();
    const id = selected?.id ?? current ?? "";
    const range = stepped(drawn.get(id)?.hunks ?? [], selected?.range ?? null, { by, extend });
    if (!range) return;
    setCollapsed(id, false);
    viewer.current?.setSelectedLines({ id, range });
    viewer.current?.scrollTo({
      type: "line",
      id,
      lineNumber: range.end,
      side: range.endSide,
      align: "nearest",
    });
  }

  const index = paths.indexOf(current ?? "");
  useShortcuts({
    j: () => goToFile(paths[index + 1]),
    k: () => goToFile(paths[Math.max(0, index - 1)]),
    n: () => stepThread(1),
    p: () => stepThread(-1),
    "]": () => stepLine(1, false),
    "[": () => stepLine(-1, false),
    "}": () => stepLine(1, true),
    "{": () => stepLine(-1, true),
    c() {
      const selected = viewer.current?.getSelectedLines();
      comment(selected?.id ?? current ?? "", selected?.range ?? null);
    },
    Escape: () => viewer.current?.clearSelectedLines(),
    v: () => here && setViewed(here.item.id, !outline.isViewed(here.source.file)),
    x: () => here && toggle(here.item.id),
    l() {
      if (here?.source.file.folded !== "large" && here?.source.file.folded !== "generated") return;
      setCollapsed(here.item.id, false);
      load(here.item.id);
    },
    "/": () => document.querySelector<HTMLElement>(`[aria-label="${FILTER_LABEL}"]`)?.focus(),
  });
  return { current, onScroll, goToFile, goToThread, comment, setViewed, toggle };
}
