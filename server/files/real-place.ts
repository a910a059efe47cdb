import { realpathSync } from "node:fs";
import path from "node:path";

/**
 * An absolute path with its links resolved, as far as it exists. Asking first whether it exists
 * would not do, as other runs remove their worktrees.
 */
export function realPlace(place: string): string {
  try {
    return realpathSync(place);
  } catch {
    return path.join(realPlace(path.dirname(place)), path.basename(place));
  }
}
