import { call } from "@/components/api";
import {
  type CommentDraft,
  isSameChange,
  type ReviewProgress,
  type ViewedMark,
  withMark,
} from "@/lib/review/progress";
import { Outbox } from "./outbox";

const SAVE_AFTER_MS = 400;

export type DraftPlace = NonNullable<CommentDraft["place"]>;

export function keyOfPlace({ commit, file, line, endLine, oldSide }: DraftPlace): string {
  return JSON.stringify([commit, file, oldSide ? "old" : "new", line, endLine]);
}

/** What only changes when a draft opens or closes, or a file is marked: not on every keystroke. */
export interface Outline {
  /** The drafts of new comments on a file or its lines. */
  placed: { key: string; place: DraftPlace }[];
  open: ReadonlySet<string>;
  isViewed(file: ViewedMark): boolean;
}

function isWritten(draft: CommentDraft | null | undefined): boolean {
  return Boolean(draft?.text.trim());
}

/**
 * Drafts and viewed marks. They live outside the widgets, which unmount when scrolled away, and
 * are saved on the server.
 */
export class ProgressStore {
  outline: Outline;
  /** The box or the thread that takes the focus once. With a `caret`, it only takes it back. */
  wantsFocus: { key: string; caret?: number } | null = null;
  private readonly drafts: Map<string, CommentDraft>;
  private viewed: ViewedMark[];
  private readonly unsavedDrafts: Outbox<CommentDraft | null>;
  private readonly unsavedMarks: Outbox<ViewedMark & { viewed: boolean }>;
  private readonly listeners = new Set<() => void>();

  constructor(workspace: string, run: string, saved: ReviewProgress) {
    this.unsavedDrafts = new Outbox(`weft.review.v1.${workspace}.${run}`, (key, draft) =>
      call("save-review-draft", { run, key, draft }, { workspace }),
    );
    this.unsavedMarks = new Outbox(`weft.viewed.v1.${workspace}.${run}`, (_key, mark) =>
      call("mark-viewed", { run, ...mark }, { workspace }),
    );
    this.drafts = new Map(saved.drafts.map(({ key, draft }) => [key, draft]));
    this.viewed = saved.viewed;
    this.outline = this.currentOutline();
    for (const [key, draft] of this.unsavedDrafts.waiting()) this.showDraft(key, draft);
    for (const mark of this.unsavedMarks.waiting().values()) this.showMark(mark);
  }

  /** Saves, and follows the other tabs, until the returned function is called. */
  connect(): () => void {
    const leaving = new AbortController();
    this.unsavedDrafts.open(leaving.signal, (key, draft) => this.showDraft(key, draft));
    this.unsavedMarks.open(leaving.signal, (_key, mark) => this.showMark(mark));
    return () => leaving.abort();
  }

  subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  draft(key: string): CommentDraft | undefined {
    return this.drafts.get(key);
  }

  countWritten(): number {
    return [...this.drafts.values()].filter(isWritten).length;
  }

  /** Opens a box for it, keeping whatever was typed there before. */
  open(key: string, draft: CommentDraft): void {
    this.wantsFocus = { key };
    this.showDraft(key, { ...(this.drafts.get(key) ?? draft) });
  }

  set(key: string, draft: CommentDraft | null): void {
    // A box that was empty all along says nothing of what another browser saved under its key.
    if (isWritten(draft)) this.unsavedDrafts.put(key, draft, SAVE_AFTER_MS);
    else if (isWritten(this.drafts.get(key))) this.forget(key);
    this.showDraft(key, draft);
  }

  /** Changes what is kept, and not what is on screen. */
  forget(key: string): void {
    this.unsavedDrafts.put(key, null);
  }

  setViewed({ path, oldBlob, blob }: ViewedMark, viewed: boolean): void {
    const mark = { path, oldBlob, blob, viewed };
    this.unsavedMarks.put(`${oldBlob}..${blob} ${path}`, mark);
    this.showMark(mark);
  }

  private showDraft(key: string, draft: CommentDraft | null): void {
    const opensOrCloses = this.drafts.has(key) !== (draft !== null);
    if (draft) this.drafts.set(key, draft);
    else this.drafts.delete(key);
    if (opensOrCloses) this.outline = this.currentOutline();
    this.notify();
  }

  private showMark({ viewed, ...mark }: ViewedMark & { viewed: boolean }): void {
    this.viewed = withMark(this.viewed, mark, viewed);
    this.outline = { ...this.currentOutline(), placed: this.outline.placed };
    this.notify();
  }

  private currentOutline(): Outline {
    const marks = new Map<string, ViewedMark[]>();
    for (const mark of this.viewed) marks.set(mark.path, [...(marks.get(mark.path) ?? []), mark]);
    return {
      placed: [...this.drafts].flatMap(([key, { place }]) => (place ? { key, place } : [])),
      open: new Set(this.drafts.keys()),
      isViewed: (file) => marks.get(file.path)?.some((mark) => isSameChange(mark, file)) ?? false,
    };
  }

  private notify(): void {
    for (const listener of this.listeners) listener();
  }
}
