import { keepPreviousData } from "@tanstack/react-query";
import { ChevronDown, ChevronUp, Network } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useMemo, useState } from "react";
import { useOperation } from "@/components/api";
import { GroupedGraph, type ShownGroup } from "@/components/graph/grouped-graph";
import { StateIcon } from "@/components/graph/node-look";
import { urls } from "@/components/shell/urls";
import { IconButton } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { Spinner } from "@/components/ui/loading";
import { rowsOf } from "@/lib/batch/report";
import type { ItemStatus } from "@/lib/batch/status";
import { inBrowserWords } from "@/lib/view/browser-words";
import { HEADING_HEIGHT, idInGroup } from "@/lib/view/graph-groups";
import {
  hasTasks,
  type ItemGraph,
  JOINT_TO_COME,
  openItems,
  repositoryFaces,
  withRepositories,
} from "@/lib/view/graph-item";
import { useBatch } from "./context";
import { ItemNote, ItemTitle, PullRequestLink } from "./item-rows";
import { lookOfItem } from "./look";

const REFRESH_MS = 1_500;
const CLOSED: ItemGraph = { nodes: [], edges: [] };

type ItemGroup = Omit<ShownGroup, "graph"> & { item: ItemStatus; graph: ItemGraph };

function groupOf(item: ItemStatus, graph: ItemGraph): ItemGroup {
  const state = lookOfItem(item);
  return { id: String(item.number), item, graph, state, leadsOn: state !== "skipped" };
}

function Heading({ group, onOpen }: { group: ItemGroup; onOpen(open: boolean): void }): ReactNode {
  const { item, state, graph } = group;
  const isOpen = graph.nodes.length > 0;
  return (
    <div style={{ height: HEADING_HEIGHT - 2 }} className="flex items-center gap-2 pr-1.5 pl-3">
      <StateIcon state={state} className="-mt-4" />
      <div className="min-w-0 flex-1">
        <ItemTitle item={item} />
        {item.pullRequest ? (
          <PullRequestLink {...item} />
        ) : (
          <p title={inBrowserWords(item.message)} className="truncate text-faint text-xs">
            <ItemNote item={item} />
          </p>
        )}
      </div>
      {hasTasks(item) && item.source.kind !== "joint" && (
        <IconButton
          size="sm"
          icon={isOpen ? ChevronUp : ChevronDown}
          label={`${isOpen ? "Hide" : "Show"} the tasks of ${item.title}`}
          onClick={() => onOpen(!isOpen)}
        />
      )}
    </div>
  );
}

/** A group for each item, which flow into the joint run if there is one. */
export function BatchGraph(): ReactNode {
  const { workspace, batch, workspaceOf } = useBatch();
  const router = useRouter();
  const [chosen, setChosen] = useState<Record<number, boolean>>({});
  const open = useMemo(() => openItems(batch, chosen), [batch, chosen]);
  const { data, isPending } = useOperation(
    "batch-graph",
    { batch: batch.id, items: open },
    { workspace, refetchInterval: REFRESH_MS, placeholderData: keepPreviousData },
  );
  const { groups, last } = useMemo(() => {
    const { items, joint, project } = batch;
    const graphOf = ({ number }: ItemStatus): ItemGraph | undefined =>
      open.includes(number) ? data?.graphs[number] : undefined;
    const whole = (joint && graphOf(joint)) ?? JOINT_TO_COME;
    return {
      groups: items.map((item) => groupOf(item, graphOf(item) ?? CLOSED)),
      last:
        joint && groupOf(joint, project ? withRepositories(whole, repositoryFaces(batch)) : whole),
    };
  }, [batch, data, open]);

  if (rowsOf(batch).length === 0) {
    const description = batch.label && `An issue appears here once it is labelled ${batch.label}.`;
    return (
      <EmptyState
        icon={Network}
        title="Nothing to build yet"
        description={description}
        className="flex-1 bg-sunken"
      />
    );
  }
  if (isPending) {
    return (
      <div className="grid flex-1 place-items-center bg-sunken">
        <Spinner label="Loading the graph" />
      </div>
    );
  }

  const all = new Map([...groups, ...(last ? [last] : [])].map((group) => [group.id, group]));
  function headingOf(id: string): ReactNode {
    const group = all.get(id);
    const onOpen = (isOpen: boolean): void => setChosen({ ...chosen, [id]: isOpen });
    return group && <Heading group={group} onOpen={onOpen} />;
  }
  function goTo(id: string): void {
    for (const { id: group, item, graph } of all.values()) {
      const node = graph.nodes.find((each) => idInGroup(group, each.id) === id);
      if (!node || item.run === null) continue;
      const place =
        node.kind === "approval" ? { tab: "review" } : { tab: "graph", node: node.opens };
      router.push(urls.run(workspaceOf(item.repository), item.run, place));
    }
  }
  return (
    <GroupedGraph label="Graph of the batch" {...{ groups, last, headingOf }} onChoose={goTo} />
  );
}
