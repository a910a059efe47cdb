import { type ReactNode, useEffect, useEffectEvent } from "react";
import { Dialog } from "@/components/ui/dialog";

const SHORTCUTS: [keys: string[], does: string][] = [
  [["j", "k"], "Next and previous file"],
  [["n", "p"], "Next and previous comment"],
  [["]", "["], "Select the next or previous line"],
  [["}", "{"], "Extend the selection"],
  [["c"], "Comment on the selected lines, or on the file"],
  [["v"], "Mark the file as viewed"],
  [["x"], "Collapse or expand the file"],
  [["l"], "Load a large or generated file's diff"],
  [["s"], "Switch between split and unified"],
  [["/"], "Filter the files"],
  [["Ctrl", "Enter"], "Add the comment you are writing"],
  [["?"], "Show this list"],
];

const TAKES_KEYS = "input, textarea, select, [role=dialog], [role=menu]";

/** The keys that scroll, each with the other controls that have a use for it. */
const SCROLL_KEYS: Record<string, string> = {
  PageDown: "nav",
  PageUp: "nav",
  ArrowDown: "nav, [aria-haspopup]",
  ArrowUp: "nav",
  " ": "button:not([role=tab], [aria-pressed=true]), summary, [role=button]",
};

export function focusDiff(): void {
  document
    .querySelector<HTMLElement>("[aria-label=Diff] .diff-view")
    ?.focus({ preventScroll: true });
}

/** The browser scrolls what has the focus, so these keys first give it to the diff. */
export function useScrollKeys(): void {
  useEffect(() => {
    function listener(event: KeyboardEvent): void {
      const [target] = event.composedPath();
      const users = SCROLL_KEYS[event.key];
      if (!users || !(target instanceof Element)) return;
      if (!target.closest(`${TAKES_KEYS}, aside, ${users}`)) focusDiff();
    }
    document.addEventListener("keydown", listener, { capture: true });
    return () => document.removeEventListener("keydown", listener, { capture: true });
  }, []);
}

/** Runs the action of a plain key, unless the key is meant for a field, a menu or a dialog. */
export function useShortcuts(actions: Record<string, () => void>): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent): void => {
    const [target] = event.composedPath();
    const isTaken = target instanceof Element && target.closest(TAKES_KEYS);
    // Some layouts need AltGr, which reads as Ctrl and Alt, for the brackets.
    const isChord = event.metaKey || (event.ctrlKey && !event.altKey);
    const action = Object.hasOwn(actions, event.key) ? actions[event.key] : undefined;
    if (!action || isTaken || isChord || event.defaultPrevented) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKeyDown(event);
    document.addEventListener("keydown", listener);
    return () => document.removeEventListener("keydown", listener);
  }, []);
}

export function ShortcutsDialog({ open, onClose }: { open: boolean; onClose(): void }): ReactNode {
  return (
    <Dialog open={open} onOpenChange={onClose} title="Keyboard shortcuts">
      <dl className="flex flex-col gap-2">
        {SHORTCUTS.map(([keys, does]) => (
          <div key={does} className="flex items-center justify-between gap-4">
            <dt>{does}</dt>
            <dd className="flex gap-1">
              {keys.map((key) => (
                <kbd
                  key={key}
                  className="min-w-5.5 rounded border border-line-strong bg-sunken px-1.5 text-center font-mono text-xs leading-5"
                >
                  {key}
                </kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
