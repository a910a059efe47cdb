import path from "node:path";
import { git } from "./git";
import type { Repository } from "./repository";

/**
 * Gives a repository trees or blobs of another's, with no history and no lasting tie between the
 * two. An object that begins with `^` is one that it has already, with all that is in it.
 */
export async function copyObjects(
  from: Repository,
  to: Repository,
  objects: readonly string[],
): Promise<void> {
  if (objects.length === 0) return;
  const source = path.join(from.commonDir, "objects");
  const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${source.replace(/["\\]/g, "\\$&")}"` };
  const pack = path.join(to.commonDir, "objects", "pack", "pack");
  const args = ["pack-objects", "-q", "--revs", "--non-empty", "--no-use-bitmap-index", pack];
  await git(to, args, { env, input: `${objects.join("\n")}\n` });
}
