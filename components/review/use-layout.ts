import { useState, useSyncExternalStore } from "react";
import { useRun } from "@/components/run/context";
import type { FilesViewProps } from "./files-view";

const SPLIT_KEY = "weft.review.split";
const ROOMY = "(width >= 64rem)";

function onResize(listener: () => void): () => void {
  const query = matchMedia(ROOMY);
  query.addEventListener("change", listener);
  return () => query.removeEventListener("change", listener);
}

export interface Layout {
  /** Null where there is no room for two columns. */
  split: boolean | null;
  tree: FilesViewProps["tree"];
  setSplit(split: boolean): void;
  toggleTree(): void;
}

export function useLayout(): Layout {
  const isWide = useSyncExternalStore(onResize, () => matchMedia(ROOMY).matches);
  // A node's panel takes half of the page.
  const isRoomy = useRun().node === null && isWide;
  const [split, setSplit] = useState(() => localStorage.getItem(SPLIT_KEY) === "true");
  const [isBeside, setBeside] = useState(true);
  const [isOver, setOver] = useState(false);
  return {
    split: isRoomy ? split : null,
    tree: isRoomy ? (isBeside ? "beside" : null) : isOver ? "over" : null,
    setSplit(value) {
      localStorage.setItem(SPLIT_KEY, String(value));
      setSplit(value);
    },
    toggleTree: () => (isRoomy ? setBeside(!isBeside) : setOver(!isOver)),
  };
}
