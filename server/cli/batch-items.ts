import { textsInList } from "@/lib/batch/list";
import { orThrow } from "@/lib/refusal";
import type { GivenItem } from "@/server/operations/batches/gather-items";
import { readGiven } from "./given-text";

async function itemsOfList(file: string): Promise<GivenItem[]> {
  const markdown = await readGiven(file, "Give --file a Markdown list.");
  return orThrow(textsInList(markdown, file === "-" ? "The input" : file)).map((text) => ({
    text,
  }));
}

/** In the order of the command line, which the parser does not keep between kinds. */
export async function itemsNamed(
  plans: readonly string[],
  { file = [], issue = [] }: { file?: string[]; issue?: number[] },
): Promise<GivenItem[]> {
  const words = process.argv;
  const placesOf = (flag: string): number[] =>
    words.flatMap((word, place) => (word === flag || word.startsWith(`${flag}=`) ? place : []));
  const [lists, issues] = [placesOf("--file"), placesOf("--issue")];
  const placed: { place: number; items: GivenItem[] }[] = [];
  for (const plan of plans) placed.push({ place: words.indexOf(plan, 3), items: [{ plan }] });
  for (const [index, name] of file.entries())
    placed.push({ place: lists[index] ?? 0, items: await itemsOfList(name) });
  for (const [index, number] of issue.entries())
    placed.push({ place: issues[index] ?? 0, items: [{ issue: number }] });
  return placed.sort((a, b) => a.place - b.place).flatMap(({ items }) => items);
}
