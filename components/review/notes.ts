import { useQueries } from "@tanstack/react-query";
import { read } from "@/components/api";
import type { SideLine } from "@/lib/review/hunks";
import type { Thread } from "@/lib/review/thread";
import { useOutline, useReview } from "./context";
import type { DraftPlace } from "./progress-store";

interface AnchoredDraft {
  key: string;
  place: DraftPlace;
  anchor: Thread["anchor"];
}

type Subject = { thread: Thread } | { draft: AnchoredDraft };

/** A thread or a draft, under the last of its lines. Line 0 is the top of the file. */
export type Note = SideLine & Subject;

/** The drafts, each where its lines are in the diff on screen. Git follows those of another commit. */
function useAnchoredDrafts(): AnchoredDraft[] {
  const { workspace, run, span, files } = useReview();
  const { placed } = useOutline();
  const isOfSpan = ({ commit, oldSide }: DraftPlace): boolean =>
    commit === (oldSide ? span.from : span.to);
  const followed = useQueries({
    queries: placed.map(({ place }) => ({
      queryKey: ["review-anchor", workspace, { run, ...span, place }],
      queryFn: () => read("review-anchor", { run, ...span, place }, { workspace }),
      enabled: !isOfSpan(place),
      staleTime: Infinity,
    })),
  });
  return placed.map(({ key, place }, index) => {
    if (!isOfSpan(place)) return { key, place, anchor: followed[index]?.data ?? null };
    const { line = null, endLine, oldSide } = place;
    const file = files.find(({ path, oldPath }) => (oldSide ? oldPath : path) === place.file);
    return { key, place, anchor: file ? { file: file.path, line, endLine } : null };
  });
}

/** The notes of each file that has any, from top to bottom. */
export function useNotes(): Map<string, Note[]> {
  const { threads } = useReview();
  const drafts = useAnchoredDrafts();
  const notes = new Map<string, Note[]>();
  function add(anchor: Thread["anchor"], note: { oldSide?: boolean } & Subject): void {
    if (!anchor) return;
    const line = anchor.endLine ?? anchor.line ?? 0;
    const all = [...(notes.get(anchor.file) ?? []), { ...note, line }];
    notes.set(
      anchor.file,
      all.sort((a, b) => a.line - b.line),
    );
  }
  for (const thread of threads) add(thread.anchor, { thread, oldSide: thread.oldSide });
  for (const draft of drafts) add(draft.anchor, { draft, oldSide: draft.place.oldSide });
  return notes;
}

/** Its place with the lines that it is drawn under. One whose lines have changed keeps its own. */
export function shownPlace({ place, anchor }: AnchoredDraft): DraftPlace {
  return anchor?.line ? { ...place, line: anchor.line, endLine: anchor.endLine } : place;
}
