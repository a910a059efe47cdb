import { isUnchanged } from "@/lib/forge/outcome";
import type { ChangedFile } from "@/lib/review/files";
import { type Hunk, touches } from "@/lib/review/hunks";
import { linesAt } from "@/lib/review/place";
import type { Span } from "@/lib/review/scope";
import { type FixChange, isDeleted, stageOf, type Thread } from "@/lib/review/thread";
import { workWhere } from "@/lib/run/queries";
import { liveCheckId } from "@/lib/run/review/cases";
import { isDismissed } from "@/lib/run/review/outcome";
import type { Finding, Run } from "@/lib/run/state";
import type { GitPlace } from "@/server/git/git";
import { Follower, type Placed } from "./follow";

/** A thread shows a short change in full; the diff itself has the rest. */
const MOST = { files: 3, changedLines: 2000, characters: 8000 };

function joined(hunks: Hunk[]): string {
  return hunks.map(({ text }) => text).join("");
}

async function fixChange(
  follower: Follower,
  run: Run,
  finding: Finding,
): Promise<FixChange | null> {
  const fixes = workWhere(
    run,
    ({ kind, phase, findings }) =>
      kind === "fix" && phase === "done" && findings.includes(finding.id),
  );
  if (fixes.length === 0) return null;
  const landed = run.landings.filter(({ work }) => fixes.some(({ id }) => id === work));
  const span = { from: landed[0]?.parent ?? run.tip, to: landed.at(-1)?.commit ?? run.tip };
  const changes = (await follower.changes(span)) ?? [];
  const before = await follower.followToResult(finding, span.from);
  const own = changes.find(({ oldPath, path }) => [oldPath, path].includes(before.file ?? ""));
  const hunksIn = async (file: ChangedFile): Promise<Hunk[]> =>
    file.additions + file.deletions > MOST.changedLines ? [] : follower.hunksIn(span, file, 3);

  const lines = before.outdated || before.oldSide ? null : linesAt(before);
  const near = own && lines ? (await hunksIn(own)).filter((hunk) => touches(hunk, lines)) : [];
  const candidates = own ? [own] : changes;
  const files: FixChange["files"] = [];
  for (const file of candidates.slice(0, MOST.files)) {
    const hunks = joined(near.length > 0 ? near : await hunksIn(file));
    if (hunks !== "" && hunks.length <= MOST.characters) files.push({ path: file.path, hunks });
  }
  const where = near.length > 0 ? "lines" : own ? "file" : "elsewhere";
  return { where, files, more: candidates.length - files.length };
}

export async function anchorIn(
  follower: Follower,
  span: Span,
  finding: Placed,
): Promise<Thread["anchor"]> {
  if (finding.file === null) return null;
  const there = await follower.follow(finding, finding.oldSide ? span.from : span.to);
  const file = (await follower.changes(span))?.find(
    ({ path, oldPath }) => (finding.oldSide ? oldPath : path) === there.file,
  );
  if (!file) return null;
  if (there.outdated) return { file: file.path, line: null };
  return { file: file.path, line: there.line, endLine: there.endLine };
}

/** Every comment and finding, with its place in the result and in the diff of `span`. */
export async function threadsOf(place: GitPlace, run: Run, span: Span): Promise<Thread[]> {
  const follower = new Follower(place);
  const results = run.rounds.flatMap(({ cases }) => cases);
  const threads: Thread[] = [];
  for (const finding of run.findings.values()) {
    if (isDeleted(finding)) continue;
    const unchanged = isUnchanged(run, finding);
    threads.push({
      ...(await follower.followToResult(finding, run.tip)),
      stage: stageOf(finding),
      dismissed: isDismissed(finding),
      unchanged,
      anchor: await anchorIn(follower, span, finding),
      // What the same pass changed for other findings is not its fix.
      change: unchanged ? null : await fixChange(follower, run, finding),
      check: results.findLast(({ id }) => id === liveCheckId(finding)) ?? null,
    });
  }
  return threads;
}
