import type { ChangedFile } from "@/lib/review/files";
import { followLines, type Hunk, parseHunks } from "@/lib/review/hunks";
import { type FollowedFinding, linesAt } from "@/lib/review/place";
import type { Span } from "@/lib/review/scope";
import type { Finding, Sha } from "@/lib/run/state";
import type { GitPlace } from "@/server/git/git";
import { resolveCommit } from "@/server/git/refs";
import { changedFiles, hunksOf } from "./changed-files";

/** A finding, or the draft of one. */
export type Placed = Pick<Finding, "commit" | "file" | "line" | "endLine" | "oldSide">;

function remembered<Value>(known: Map<string, Value>, key: string, find: () => Value): Value {
  const value = known.get(key) ?? find();
  known.set(key, value);
  return value;
}

/** Follows places from commit to commit, asking git about each pair and each file once. */
export class Follower {
  private readonly files = new Map<string, Promise<ChangedFile[] | null>>();
  private readonly hunks = new Map<string, Promise<Hunk[]>>();

  constructor(private readonly place: GitPlace) {}

  /** Null if git has pruned `from`, as it may after the run's branch was reset. */
  changes(span: Span): Promise<ChangedFile[] | null> {
    return remembered(this.files, `${span.from}..${span.to}`, async () =>
      span.from === span.to || (await resolveCommit(this.place, span.from))
        ? changedFiles(this.place, span)
        : null,
    );
  }

  hunksIn(span: Span, file: ChangedFile, context: number): Promise<Hunk[]> {
    return remembered(this.hunks, `${file.oldBlob}..${file.blob}/${context}`, async () =>
      parseHunks((await hunksOf(this.place, span, [file], context)).get(file.path) ?? ""),
    );
  }

  async follow<Item extends Placed>(finding: Item, to: Sha): Promise<Item & { outdated: boolean }> {
    const outdated = { ...finding, outdated: true };
    const moved = { ...finding, commit: to, outdated: false };
    if (finding.file === null) return moved;
    const span = { from: finding.commit, to };
    const changes = await this.changes(span);
    const file = changes?.find(({ oldPath }) => oldPath === finding.file);
    if (!file) return changes ? moved : outdated;
    if (file.status === "deleted") return outdated;
    const lines = linesAt(finding);
    if (!lines) return { ...moved, file: file.path };
    const isOpaque = file.binary || file.status === "added";
    const now = isOpaque ? null : followLines(await this.hunksIn(span, file, 0), lines);
    if (!now) return outdated;
    const endLine = now.last > now.first ? now.last : undefined;
    return { ...moved, file: file.path, line: now.first, endLine };
  }

  /** Lines on a diff's old side are of the past already, so they stay where they are. */
  async followToResult(finding: Finding, tip: Sha): Promise<FollowedFinding> {
    return finding.oldSide ? { ...finding, outdated: false } : this.follow(finding, tip);
  }
}

export async function followFindings(
  place: GitPlace,
  findings: readonly Finding[],
  tip: Sha,
): Promise<FollowedFinding[]> {
  const follower = new Follower(place);
  const followed: FollowedFinding[] = [];
  for (const finding of findings) followed.push(await follower.followToResult(finding, tip));
  return followed;
}
