import type { IssueSummary } from "@/lib/forge/forge";
import { wordsOf } from "@/lib/run/planning/same-request";
import { firstLine } from "@/lib/words";
import type { Home, NewItem } from "./state";

export function issueItem(home: Home, issue: IssueSummary, label: string | null): NewItem {
  const { number, url, title } = issue;
  const source = { kind: "issue", number, url, label } as const;
  return { ...home, key: `issue ${number}`, title: firstLine(title), source };
}

export function textItem(home: Home, text: string): NewItem {
  const key = `text ${wordsOf(text)}`;
  return { ...home, key, title: firstLine(text), source: { kind: "text", text } };
}

/** The items that are taken, and a remark on each that is not. */
export interface Sifted {
  items: NewItem[];
  remarks: string[];
}

export function leftOutText({ title }: NewItem, holder: string): string {
  return `"${title}" is left out, because ${holder} has it.`;
}

export function withoutThoseHeld(
  items: readonly NewItem[],
  holderOf: (item: NewItem) => string | null,
): Sifted {
  const sifted: Sifted = { items: [], remarks: [] };
  for (const item of items) {
    const holder = holderOf(item);
    if (holder === null) sifted.items.push(item);
    else sifted.remarks.push(leftOutText(item, holder));
  }
  return sifted;
}
