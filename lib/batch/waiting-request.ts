import type { Refusal } from "@/lib/refusal";
import { isSameRequest } from "@/lib/run/planning/same-request";
import type { Request } from "@/lib/run/planning/types";
import type { Batch, Item } from "./state";

function asksFor({ source }: Item, request: Request): boolean {
  if (source.kind === "issue") return source.number === request.issue;
  return source.kind === "text" && isSameRequest({ text: source.text, issue: null }, request);
}

/** A batch may have the request as an item that has no run yet, and will still build it. */
export function waitingInBatch(
  request: Request,
  checkouts: readonly string[],
  batches: readonly Batch[],
): Refusal | null {
  const isIt = (item: Item): boolean =>
    !item.begun &&
    item.withdrawn === null &&
    checkouts.includes(item.repository) &&
    asksFor(item, request);
  const batch = batches.find(({ items }) => items.some(isIt));
  if (!batch) return null;
  return {
    code: "already-asked",
    message: `${batch.id} has this already, as an item that has yet to start.`,
    hint: `Run \`weft status ${batch.id}\` to see what it waits for. To pay for it once more, pass --again.`,
  };
}
