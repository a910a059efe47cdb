import { printable } from "@/lib/printable";
import { firstLine } from "@/lib/words";

/** The written title, or else the first line of the text, as one plain line. */
export function titleOf(content: string, written = ""): string {
  const plain = (text: string, most: number): string =>
    firstLine(printable(text.trimStart().slice(0, 1000)).replace(/[^\S\n]+/g, " "), most);
  return plain(written, 200) || plain(content.trimStart().replace(/^#{1,6}\s+/, ""), 80);
}
