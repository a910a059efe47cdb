import { joined } from "@/lib/setup/steps";

const SAYS_NO_MEMORY =
  /heap out of memory|java\.lang\.OutOfMemoryError|^MemoryError|runtime: out of memory|memory allocation of \d+ bytes failed|Cannot allocate memory/m;

/** Weft's own stops have other causes, so this signal came from the system. */
const IS_KILLED = /killed by SIGKILL|exited with code 137/;

/** Adds to how a command ended, where that or its output shows that memory ran out. */
export function causeWithMemory(cause: string, output: string): string {
  if (IS_KILLED.test(cause)) return `${cause}, most likely for lack of memory`;
  return SAYS_NO_MEMORY.test(output) ? `${cause}, having run out of memory` : cause;
}

/** The paths above the repository that a command or a file names. `folder` is where they start. */
export function pathsOutside(text: string, folder = ""): string[] {
  const named = text.match(/(?<![\w./-])(\.\.\/)+[\w@][\w.@-]*/g) ?? [];
  return named.map((place) => joined(folder, place)).filter((place) => place.startsWith("../"));
}
