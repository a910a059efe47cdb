import { useQueries } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { read } from "@/components/api";
import { type Refusal, refusalOf } from "@/lib/refusal";
import { useOutline, useReview } from "./context";
import { type Drawn, FileItem } from "./items";
import { type Note, useNotes } from "./notes";

export interface DrawnFile extends Drawn {
  source: FileItem;
  notes: Note[];
  loading: boolean;
  refusal: Refusal | undefined;
}

export interface DrawnFiles {
  /** By path, in the order of the tree. */
  drawn: ReadonlyMap<string, DrawnFile>;
  /** Null leaves it to the viewed mark. */
  setCollapsed(path: string, collapsed: boolean | null): void;
  load(path: string): void;
}

/** Each file as the viewer should draw it now, with its notes. */
export function useDrawnFiles(): DrawnFiles {
  const { workspace, run, span, files } = useReview();
  const { isViewed } = useOutline();
  const [collapsed, setCollapsedFiles] = useState<ReadonlyMap<string, boolean | null>>(new Map());
  const [unfolded, setUnfolded] = useState<ReadonlySet<string>>(new Set());
  const sources = useMemo(() => files.map((file) => new FileItem(file)), [files]);
  const notes = useNotes();

  const wanted = sources
    .filter((source) => {
      const { path, binary, folded } = source.file;
      if (binary || folded === "huge") return false;
      return unfolded.has(path) || source.outside(notes.get(path) ?? []).length > 0;
    })
    .map(({ file }) => file.path);
  const texts = useQueries({
    queries: wanted.map((path) => ({
      queryKey: ["review-file", workspace, { run, ...span, path }],
      queryFn: () => read("review-file", { run, ...span, path }, { workspace }),
      staleTime: Infinity,
    })),
  });

  const drawn = new Map(
    sources.map((source): [string, DrawnFile] => {
      const { path } = source.file;
      const text = texts[wanted.indexOf(path)];
      const own = notes.get(path) ?? [];
      const isCollapsed = collapsed.get(path) ?? isViewed(source.file);
      const status = {
        loading: text?.isFetching ?? false,
        refusal: text?.error ? refusalOf(text.error) : undefined,
      };
      return [
        path,
        { ...source.draw(own, text?.data, isCollapsed), source, notes: own, ...status },
      ];
    }),
  );
  return {
    drawn,
    setCollapsed: (path, value) => setCollapsedFiles((known) => new Map(known).set(path, value)),
    load(path) {
      setUnfolded((known) => new Set(known).add(path));
      void texts[wanted.indexOf(path)]?.refetch();
    },
  };
}
