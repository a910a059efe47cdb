import clsx from "clsx";
import {
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleHelp,
  CirclePause,
  CircleSlash,
  CircleX,
  FlaskConical,
  GitMerge,
  GitPullRequestArrow,
  ListChecks,
  ListTree,
  LoaderCircle,
  type LucideIcon,
  ScanSearch,
  ShieldCheck,
  Split,
  UserCheck,
  Wrench,
} from "lucide-react";
import type { ReactNode } from "react";
import { TONE_TEXT, type Tone } from "@/components/ui/tone";
import type { GraphNode, NodeKind, NodeState } from "@/lib/view/graph";

export const STATE_LOOK: Record<NodeState, { tone: Tone; icon: LucideIcon }> = {
  pending: { tone: "neutral", icon: CircleDashed },
  running: { tone: "accent", icon: LoaderCircle },
  landing: { tone: "accent", icon: LoaderCircle },
  waiting: { tone: "warning", icon: CircleHelp },
  stopped: { tone: "neutral", icon: CirclePause },
  failed: { tone: "danger", icon: CircleX },
  skipped: { tone: "neutral", icon: CircleSlash },
  partial: { tone: "warning", icon: CircleAlert },
  done: { tone: "success", icon: CircleCheck },
};

const KIND_ICONS: Record<Exclude<NodeKind, "task">, LucideIcon> = {
  planner: ListTree,
  resolver: Split,
  validate: ShieldCheck,
  proof: ListChecks,
  reviewer: ScanSearch,
  tester: FlaskConical,
  fixer: Wrench,
  merge: GitMerge,
  approval: UserCheck,
  apply: GitPullRequestArrow,
};

export function StateIcon({
  state,
  className,
}: {
  state: NodeState;
  className?: string;
}): ReactNode {
  const { tone, icon: Icon } = STATE_LOOK[state];
  return (
    <Icon
      aria-hidden
      className={clsx(
        "size-4 shrink-0",
        TONE_TEXT[tone],
        Icon === LoaderCircle && "animate-spin",
        className,
      )}
    />
  );
}

/** A task's id, or the icon of a step that Weft adds. */
export function NodeTag({ node }: { node: Pick<GraphNode, "id" | "kind" | "tag"> }): ReactNode {
  if (node.kind === "task") {
    return (
      // A tracker's ids differ only at the end, so a long one is cut at the start.
      <span
        dir="rtl"
        title={node.tag ?? node.id}
        className="max-w-18 shrink-0 truncate rounded bg-ink/6 px-1 font-mono text-2xs text-muted"
      >
        <bdi dir="ltr">{node.tag ?? node.id}</bdi>
      </span>
    );
  }
  const Icon = KIND_ICONS[node.kind];
  return <Icon aria-hidden className="size-3.5 shrink-0 text-faint" />;
}
