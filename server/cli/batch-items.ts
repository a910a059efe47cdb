import { textsInList } from "@/lib/batch/list";
import { MOST_FILE_BYTES } from "@/lib/plan/limits";
import { messageOf, orThrow, Refused } from "@/lib/refusal";
import type { GivenItem } from "@/server/operations/batches/gather-items";
import { readStdin, readText } from "@/server/plan/text";

async function itemsOfList(file: string): Promise<GivenItem[]> {
  const reading = file === "-" ? readStdin(MOST_FILE_BYTES) : readText(file);
  const markdown = await reading.catch((error: unknown) => {
    if (error instanceof Refused) throw error;
    const message = `${file} cannot be read: ${messageOf(error)}`;
    throw new Refused("bad-input", message, "Give --file a Markdown list.");
  });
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
