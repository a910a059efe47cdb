import path from "node:path";
import type { Settings } from "@/lib/config/settings";
import type { AttemptId, Edits } from "@/lib/run/state";
import type { Sieve } from "@/server/git/junk";
import type { Repository } from "@/server/git/repository";
import { leftOutFolder } from "@/server/store/files";

type Facts = { id: string; settings: Pick<Settings, "allowFiles"> };
type Start = Pick<Edits, "base" | "head">;

/** For a look at a worktree, which leaves junk out and does no more. */
export function lookingSieve({ settings }: Facts, { base, head }: Start): Sieve {
  return { allowFiles: settings.allowFiles, known: [base, head], keptIn: null };
}

/** For the saving of an attempt's edits. */
export function savingSieve(
  repository: Repository,
  run: Facts,
  attempt: AttemptId,
  start: Start,
): Sieve {
  const keptIn = path.join(leftOutFolder(repository, run.id), attempt);
  return { ...lookingSieve(run, start), keptIn };
}
