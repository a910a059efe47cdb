import { Refused } from "@/lib/refusal";
import { attemptRef } from "@/lib/run/queries";
import type { Attempt } from "@/lib/run/state";
import { resolveCommit } from "@/server/git/refs";
import { logFolder } from "@/server/store/files";
import type { RunHandle } from "@/server/store/open-run";
import { type Patch, patchBetween } from "./patch";

function noSuchJob(run: string, id: string): Refused {
  return new Refused(
    "no-job",
    `Run ${run} has no attempt or gate ${JSON.stringify(id)}.`,
    "`weft status --json` lists its attempts.",
  );
}

export function attemptNamed({ log }: RunHandle, id: string): Attempt {
  const attempt = log.read().attempts.get(id);
  if (attempt) return attempt;
  throw noSuchJob(log.id, id);
}

/** An id from a request becomes part of a path only if the run's log knows it. */
export function folderOfJob({ repository, log }: RunHandle, id: string): string {
  const { attempts, gates } = log.read();
  if (attempts.has(id) || gates.has(id)) return logFolder(repository, log.id, id);
  throw noSuchJob(log.id, id);
}

/** The ref that holds an attempt's edits, unless a forced clean has removed it. */
export async function keptOn(handle: RunHandle, { id, edits }: Attempt): Promise<string | null> {
  const ref = attemptRef(handle.log, id);
  return edits && (await resolveCommit(handle.repository, ref)) ? ref : null;
}

/** Null if it has no edits, or git has collected them since a forced clean. */
export async function savedPatch(
  { repository }: RunHandle,
  { edits }: Attempt,
  signal: AbortSignal,
): Promise<Patch | null> {
  if (!edits) return null;
  const ends = await Promise.all(
    [edits.base, edits.head].map((sha) => resolveCommit(repository, sha)),
  );
  return ends.includes(null) ? null : patchBetween(repository, edits.base, edits.head, signal);
}
