import type { ReactNode } from "react";
import type { RunCommand } from "@/lib/run/commands";
import { listed } from "@/lib/words";

const KINDS: Record<RunCommand["kind"], string> = {
  setup: "Setup",
  gate: "Gate",
  advisory: "Advisory",
  "commit-check": "Commit check",
  notify: "Notify",
  preview: "Preview",
  provider: "Agent",
  task: "Task",
  "task-gate": "Gate of task",
};

/** Characters that would hide or reorder part of a command are spelt out. */
function visible(command: string): string {
  return command.replace(
    /[^\P{C}\n\t]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`,
  );
}

/** Every command in full, since the user is asked to vouch for them. */
export function CommandList({ commands }: { commands: readonly RunCommand[] }): ReactNode {
  return (
    <ul
      aria-label="Commands"
      className="shrink-0 divide-y rounded-md border bg-sunken text-xs empty:hidden"
    >
      {commands.map(({ kind, command, owners }, index) => (
        <li
          key={index}
          className="wrap-anywhere grid grid-cols-[5.5rem_minmax(0,1fr)] gap-2 px-2.5 py-1.5"
        >
          <span className="text-faint">
            {KINDS[kind]} {listed(owners, 3)}
          </span>
          <code className="whitespace-pre-wrap">{visible(command)}</code>
        </li>
      ))}
    </ul>
  );
}
