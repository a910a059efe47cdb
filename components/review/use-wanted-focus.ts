import { type RefObject, useEffect, useLayoutEffect } from "react";
import { useReview } from "./context";

/** The viewer gives a note its place some frames after React makes it. */
const MOST_FRAMES = 30;

/** Focuses a thread or a box when the store asks for `key`, and a box again if it is drawn anew. */
export function useWantedFocus(key: string, element: RefObject<HTMLElement | null>): void {
  const { store } = useReview();
  useEffect(() => {
    const wanted = store.wantsFocus;
    const target = element.current;
    if (wanted?.key !== key || !target) return;
    const { caret } = wanted;
    const isBox = target instanceof HTMLTextAreaElement;
    let frames = 0;
    let frame = requestAnimationFrame(function take() {
      if (caret === undefined || document.activeElement === document.body) {
        target.focus({ preventScroll: !isBox || caret !== undefined });
        if (document.activeElement !== target && ++frames < MOST_FRAMES) {
          frame = requestAnimationFrame(take);
          return;
        }
      }
      store.wantsFocus = null;
      if (!isBox) return;
      // At the end of the text, but inside a suggestion's block.
      const at = caret ?? target.value.replace(/\n`{3,}$/, "").length;
      target.setSelectionRange(at, at);
    });
    return () => cancelAnimationFrame(frame);
  });

  useLayoutEffect(() => {
    const box = element.current;
    return () => {
      if (box instanceof HTMLTextAreaElement && box === document.activeElement && store.draft(key))
        store.wantsFocus = { key, caret: box.selectionEnd };
    };
  }, [key, element, store]);
}
