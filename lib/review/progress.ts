/** What a reader has typed and not yet added as a comment, a reply or an edit. */
export interface CommentDraft {
  text: string;
  liveCheck?: boolean;
  /** Where a new comment goes; a draft for a reply or an edit has none. */
  place?: { commit: string; file: string; line?: number; endLine?: number; oldSide?: boolean };
}

/** How far a person is with a review. It is theirs alone, and no part of the run's log. */
export interface ReviewProgress {
  drafts: { key: string; draft: CommentDraft }[];
  viewed: ViewedMark[];
}

/** It holds only for the change between two versions of a file; with no `oldBlob`, from any. */
export interface ViewedMark {
  path: string;
  blob: string;
  oldBlob?: string;
}

export function isSameChange(one: ViewedMark, other: ViewedMark): boolean {
  const isSameStart = !one.oldBlob || !other.oldBlob || one.oldBlob === other.oldBlob;
  return one.blob === other.blob && one.path === other.path && isSameStart;
}

export function withMark(marks: ViewedMark[], mark: ViewedMark, isViewed: boolean): ViewedMark[] {
  const others = marks.filter((each) => !isSameChange(each, mark));
  return isViewed ? [...others, mark] : others;
}
