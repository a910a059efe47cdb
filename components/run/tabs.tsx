import {
  ChartGantt,
  FileDiff,
  Flag,
  GitPullRequest,
  Info,
  List,
  ListTree,
  Network,
  Play,
  ScrollText,
} from "lucide-react";
import { type ComponentType, type ReactNode, useMemo } from "react";
import { GraphView } from "@/components/graph/graph-view";
import { PullRequestView } from "@/components/pull-request/pull-request-view";
import { ReportView } from "@/components/report/report-view";
import { ReviewTab } from "@/components/review/review-tab";
import { TryTab } from "@/components/try/try-tab";
import type { Tab } from "@/components/ui/tabs";
import { hasResult } from "@/lib/run/queries";
import { findingsOnRecord } from "@/lib/run/review/outcome";
import type { Run } from "@/lib/run/state";
import { withoutFinished } from "@/lib/view/graph-unfinished";
import type { RunCard } from "@/lib/view/run-card";
import { useRun } from "./context";
import { DetailsView } from "./details";
import { FindingsView } from "./findings";
import { ListView } from "./list";
import { PlanTab } from "./plan/plan-tab";
import { TimelineView } from "./timeline";

/** A view of the run. It takes no props, and reads the run with `useRun`. */
interface RunTab extends Tab {
  View: ComponentType;
  /** It holds controls, so a read-only link does not offer it. */
  steers?: boolean;
  countOf?(run: Run): number;
  /** Its label for this run, or null while it has nothing to show. */
  labelOf?(run: Run): string | null;
}

function LiveGraph(): ReactNode {
  const { run, graph, node, openNode } = useRun();
  const drawn = useMemo(() => withoutFinished(graph, run.tasks), [graph, run.tasks]);
  return <GraphView graph={drawn} chosen={node} onChoose={openNode} />;
}

const REPORT: RunTab = { id: "report", label: "Report", icon: ScrollText, View: ReportView };
const GRAPH: RunTab = { id: "graph", label: "Graph", icon: Network, View: LiveGraph };
const LIST: RunTab = { id: "list", label: "List", icon: List, View: ListView };

const PLAN: RunTab = {
  id: "plan",
  label: "Plan",
  icon: ListTree,
  View: PlanTab,
  labelOf: ({ planning }) => planning && "Plan",
};

export const RUN_TABS: RunTab[] = [
  REPORT,
  PLAN,
  GRAPH,
  LIST,
  { id: "timeline", label: "Timeline", icon: ChartGantt, View: TimelineView },
  {
    id: "findings",
    label: "Findings",
    icon: Flag,
    View: FindingsView,
    countOf: (run) => findingsOnRecord(run).filter(({ state }) => state === "open").length,
  },
  { id: "review", label: "Review", icon: FileDiff, View: ReviewTab, steers: true },
  {
    id: "try",
    label: "Try",
    icon: Play,
    View: TryTab,
    steers: true,
    labelOf: (run) => (hasResult(run) ? "Try" : null),
  },
  {
    id: "pull-request",
    label: "Pull request",
    icon: GitPullRequest,
    View: PullRequestView,
    steers: true,
    labelOf: ({ pullRequest }) =>
      pullRequest && (pullRequest.forge === "gitlab" ? "Merge request" : "Pull request"),
  },
  { id: "details", label: "Details", icon: Info, View: DetailsView },
];

/** A plan that waits for approval is shown, unless the address names another tab. */
export function pressingTab({ waitingFor }: RunCard): RunTab | null {
  return waitingFor === "plan" ? PLAN : null;
}

/** A run that has ended opens on its report, unless the address names a node. */
export function defaultTab({ state }: RunCard, namesNode: boolean): RunTab {
  if ((state === "done" || state === "failed") && !namesNode) return REPORT;
  // A phone has no room for the graph.
  return matchMedia("(width < 40rem)").matches ? LIST : GRAPH;
}
