import clsx from "clsx";
import type { ReactNode } from "react";

/** The end of a program's output. It is laid out from the bottom, so its last line is in view. */
export function Output({ text, className }: { text: string; className?: string }): ReactNode {
  return (
    <div
      role="log"
      aria-label="Output"
      aria-live="off"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
      className={clsx(
        "flex shrink-0 flex-col-reverse overflow-y-auto rounded-md border bg-sunken px-2.5 py-1.5 text-left",
        className,
      )}
    >
      <pre
        className={clsx(
          "wrap-anywhere whitespace-pre-wrap text-xs",
          text ? "text-ink" : "text-faint",
        )}
      >
        {text || "No output."}
      </pre>
    </div>
  );
}
