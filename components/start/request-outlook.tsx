import { GitBranch, Hammer, ListTree, type LucideIcon, ScanSearch, UserCheck } from "lucide-react";
import type { ReactNode } from "react";
import type { RequestValue } from "./request";

type Stage = [icon: LucideIcon, title: string, text: string];

const PLAN: Stage = [
  ListTree,
  "A planner reads the repository",
  "It writes a spec, tasks and a test plan, or asks you its questions.",
];
const APPROVE: Stage = [
  UserCheck,
  "You approve a larger plan",
  "Edit it, or ask for another. A job of one task starts at once.",
];
const REST: Stage[] = [
  [Hammer, "Agents build it", "Each commit lands only if your checks pass on it."],
  [ScanSearch, "The whole is reviewed and tried", "What a reviewer or a tester finds is fixed."],
  [GitBranch, "The result reaches its branch", "Until then, none of your files changes."],
];

/** Stands where a plan's graph would, since there is none yet. */
export function RequestOutlook({ planning = "shown" }: Pick<RequestValue, "planning">): ReactNode {
  const first = { shown: [PLAN, APPROVE], unseen: [PLAN], none: [] }[planning];
  return (
    <section
      aria-label="What will happen"
      className="grid flex-1 place-items-center bg-sunken p-8 max-lg:hidden"
    >
      <ol className="flex max-w-md flex-col gap-6">
        {[...first, ...REST].map(([Icon, title, text]) => (
          <li key={title} className="flex gap-3.5">
            <span className="grid size-9 shrink-0 place-items-center rounded-lg border bg-surface shadow-card">
              <Icon aria-hidden className="size-4 text-muted" />
            </span>
            <p>
              <span className="block font-medium">{title}</span>
              <span className="text-muted">{text}</span>
            </p>
          </li>
        ))}
      </ol>
    </section>
  );
}
