import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { naturalOrder } from "@/lib/natural-order";

/** The paths in a folder whose names match, with 2 before 10. None if there is no such folder. */
export async function pathsIn(folder: string, name: RegExp): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names
    .filter((each) => !each.startsWith(".") && name.test(each))
    .sort(naturalOrder)
    .map((each) => join(folder, each));
}
