import { shellWord } from "@/lib/words";

/** Words that say what to build, rather than a path with a space in it. */
export function isSentence(text: string): boolean {
  const [first = "", ...rest] = text.trim().split(/\s+/);
  const isPath = first.includes("/") || (rest.length === 1 && /\/|\.(json|md)$/.test(text));
  return rest.length > 0 && !isPath;
}

export function sentenceHint(text: string): string {
  return `To have it planned and built, run \`weft do ${shellWord(text)}\`.`;
}
