import type { KeyboardEvent } from "react";

/** For a Textarea, in which Enter alone begins a new line. */
export function submitOnCommandEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key === "Enter" && (event.metaKey || event.ctrlKey))
    event.currentTarget.form?.requestSubmit();
}
