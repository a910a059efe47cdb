import type { Graph } from "@/lib/compat/ramune/graph";
import { isObject } from "@/lib/json";

/** Each list's part of a page. Every byte of a reply goes into an agent's context. */
const PAGE_SIZE = 20;

const PAST = ["done", "cancelled", "aborted", "fixed", "resolved"];

function isPast(item: unknown): boolean {
  if (!isObject(item)) return true;
  // A failed run, unlike a failed task, is often left for good.
  return (
    ("branch" in item && item.state === "failed") ||
    PAST.includes(String(item.state ?? item.status))
  );
}

/** The first page has all that is unfinished. What is past comes newest first, a page at a time. */
function part(items: unknown[], page: number): { shown: unknown[]; pages: number } {
  const past = items.flatMap((item, index) => (isPast(item) ? index : [])).reverse();
  const onPage = new Set(past.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE));
  const shown = items.filter((item, index) => onPage.has(index) || (page === 1 && !isPast(item)));
  return { shown, pages: Math.ceil(past.length / PAGE_SIZE) };
}

/** One page of a reply whose lists grow for as long as the repository is used. Any other is whole. */
export function pageOf(reply: object, page: number): object {
  if (!isObject(reply)) return reply;
  const growing =
    reply.kind === "open" ? ["tasks", "steps", "findings", "notices"] : ["nodes", "runs"];
  const paged: Record<string, unknown> = { ...reply };
  let pages = 1;
  for (const key of growing) {
    const items = reply[key];
    if (!Array.isArray(items)) continue;
    // Runs are the one list that is newest first already.
    const inOrder = (list: unknown[]): unknown[] => (key === "runs" ? list.toReversed() : list);
    const found = part(inOrder(items), page);
    paged[key] = inOrder(found.shown);
    pages = Math.max(pages, found.pages);
  }
  if (pages === 1 && page === 1) return reply;
  if (Array.isArray(paged.nodes)) paged.nodes = withEndOfPage(paged.nodes);
  return { ...paged, page, pages };
}

/** The graph's last node depends on every task that nothing else does, and those pile up too. */
function withEndOfPage(nodes: Graph["nodes"]): Graph["nodes"] {
  const shown = new Set(nodes.map(({ id }) => id));
  return nodes.map((node) =>
    node.kind === "boundary" ? { ...node, deps: node.deps.filter((id) => shown.has(id)) } : node,
  );
}
