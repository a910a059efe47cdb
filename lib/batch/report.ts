import { webLink } from "@/lib/forge/forge";
import { inert, table } from "@/lib/forge/markdown";
import { dollars, shortSha } from "@/lib/words";
import { isJoint } from "./joint";
import type { BatchStatus, ItemStatus } from "./status";

/** Its items, and then the run that joins them. */
export function rowsOf({ items, joint }: Pick<BatchStatus, "items" | "joint">): ItemStatus[] {
  return joint ? [...items, joint] : items;
}

export function stateWord(item: Pick<ItemStatus, "state" | "withdrawn" | "leftOut">): string {
  const { state, withdrawn, leftOut } = item;
  if (withdrawn !== null) return leftOut ? "left out" : "withdrawn";
  return state === "pending" ? "not started" : state;
}

export function needsSomeone({ state, needs, withdrawn }: ItemStatus): boolean {
  return withdrawn === null && (state === "failed" || needs.length > 0);
}

/** What the item asks of a person. While agents work on it, its own message is about them. */
export function askOf(item: ItemStatus): Pick<ItemStatus, "message" | "next"> {
  return item.next === null ? (item.needs[0] ?? item) : item;
}

function resultOf({ pullRequest, pullRequestState, target, state }: ItemStatus): string {
  if (webLink(pullRequest)) return `<${pullRequest}> (${pullRequestState})`;
  return state === "done" && target ? `\`${target}\`` : "";
}

function titleOf({ title, source }: ItemStatus): string {
  return inert(source.kind === "issue" ? `#${source.number} ${title}` : title);
}

/** `details` holds the report of each item that has a run, as Markdown, by the item's number. */
export function batchMarkdown(status: BatchStatus, details: ReadonlyMap<number, string>): string {
  const cost = status.costUsd === null ? "" : ` It cost ${dollars(status.costUsd)}.`;
  const rows = rowsOf(status).map((item) => [
    isJoint(item) ? "" : String(item.number),
    titleOf(item),
    stateWord(item),
    resultOf(item),
    item.costUsd === null ? "" : dollars(item.costUsd),
  ]);
  const needs = rowsOf(status)
    .filter(needsSomeone)
    .map((item) => {
      const { message, next } = askOf(item);
      return `- **${titleOf(item)}**: ${inert(message)}${next ? ` Next: \`${next}\`` : ""}`;
    });
  const { joint } = status;
  if (joint?.leaveOut) needs.push(`- Or go on without what failed: \`${joint.leaveOut}\``);
  const remarks = [
    ...status.items.flatMap((item) =>
      item.withdrawn === null ? [] : `${titleOf(item)}: ${inert(item.withdrawn)}`,
    ),
    ...status.notices.map((text) => inert(text)),
  ];
  const origin = status.project ? "" : ` It began on \`${shortSha(status.base)}\`.`;
  const sections = [
    `# ${inert(status.title)}`,
    `${inert(status.message)}${cost}`,
    `\`${status.id}\` ${status.state === "failed" ? "has" : "is"} ${status.state}.${origin}`,
    needs.length > 0 && `## Needs you\n\n${needs.join("\n")}`,
    rows.length > 0 && `## Items\n\n${table(["", "Item", "State", "Result", "Cost"], rows)}`,
    remarks.length > 0 && `## Notices\n\n${remarks.map((text) => `- ${text}`).join("\n")}`,
    ...[joint ?? [], status.items]
      .flat()
      .flatMap(({ number }) => details.get(number)?.trim() ?? []),
  ];
  return sections.filter(Boolean).join("\n\n");
}
