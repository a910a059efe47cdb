import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import writeFileAtomic from "write-file-atomic";
import { isLockFile } from "@/lib/plan/claims";
import { dropsAddedLine } from "@/lib/run/attempts/dropped-lines";
import type { Snapshot } from "@/lib/run/attempts/ending";
import { isReadOnly } from "@/lib/run/attempts/roles";
import { attemptOf, attemptRef, attemptsOf, nameOf, workOf } from "@/lib/run/queries";
import type { Attempt, AttemptId, Edits, Placement, Run, Sha } from "@/lib/run/state";
import { listed } from "@/lib/words";
import { filesBetween, LITERAL_PATHS, PLAIN_DIFF } from "@/server/git/changes";
import { type GitPlace, git, tryGit } from "@/server/git/git";
import type { Sieve } from "@/server/git/junk";
import { withWholePointers } from "@/server/git/lfs";
import { commitTree } from "@/server/git/merge";
import { resolveCommit, setRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import type { Saved } from "@/server/git/snapshot";
import { discardFolder } from "@/server/git/worktree";
import { logFolder } from "@/server/store/files";
import type { RunHandle } from "@/server/store/open-run";
import { send } from "@/server/store/send";
import { keepEditedCopies, keptFolder } from "./copy-files";
import { jobFault } from "./faults";
import { type Occupant, prepare } from "./setup/prepare";
import { savingSieve } from "./sieve";
import { Slot } from "./slot";
import { keepSwallowed } from "./swallowed-files";
import type { CommandFailure, Job, Workshop } from "./workshop";

export type StartingPoint = Omit<Placement, "worktree">;

export async function startingPoint(
  workshop: Pick<Workshop, "repository" | "merge">,
  run: Run,
  { id, work, role, start }: Attempt,
): Promise<StartingPoint> {
  if (start.kind === "fresh") return { base: start.base, head: start.base, conflicts: [] };
  if (start.kind === "continue") {
    return { base: start.edits.base, head: start.edits.head, conflicts: [] };
  }
  const merged = await workshop.merge(start.edits, start.onto);
  const { conflicts } = merged;
  const tree = await withWholePointers(workshop.repository, merged, start.onto);
  const head = await commitTree(workshop.repository, tree, [start.onto], "Merged, to be resolved");
  // A read-only task goes on from this commit, and not from the edits that its attempt leaves.
  if (isReadOnly(workOf(run, work), role) && start.edits.files.length > 0) {
    await setRef(workshop.repository, attemptRef(run, `${id}-start`), head);
  }
  return { base: start.onto, head, conflicts };
}

/** Readies a slot for an attempt, with any earlier edits in it as uncommitted changes. */
export async function furnish(
  workshop: Workshop,
  job: Job,
  slot: Slot,
  { base, head, conflicts }: StartingPoint,
  occupant: Occupant = "agent",
): Promise<CommandFailure | null> {
  const { checkout } = job.run.origin;
  const prepareAt = (commit: Sha): Promise<CommandFailure | null> =>
    prepare(workshop, job, slot, commit, occupant);
  // Markers or a broken manifest can fail setup, and mending those is what the agent is for.
  if (head === base || conflicts.length > 0 || (await prepareAt(head))) {
    const failure = await prepareAt(base);
    if (failure) return failure;
    if (head !== base) {
      await slot.reset(head);
      job.surroundings.furnish(slot.folder);
      await slot.copyIn(checkout, await workshop.copyList(job.run));
    }
  }
  await slot.copyIn(checkout, await workshop.instructionFiles(job.run));
  if (head !== base) await slot.showAsEditsOf(base);
  return null;
}

/** The conflicted files in which the resolved commit lacks a line that one side had added. */
export async function droppedSides(
  repository: Repository,
  run: Run,
  attempt: Attempt,
  resolved: Sha,
): Promise<string[]> {
  const work = workOf(run, attempt.work);
  const start = attemptsOf(run, work).findLast((each) => each.start.kind === "merge")?.start;
  if (attempt.role !== "resolver" || start?.kind !== "merge") return [];
  const dropped: string[] = [];
  for (const file of work.conflicts.filter((conflict) => !isLockFile(conflict))) {
    const { stdout: text } = await tryGit(repository, ["cat-file", "blob", `${resolved}:${file}`]);
    for (const side of [start.onto, start.edits.head]) {
      const args = ["diff", ...PLAIN_DIFF, "-U0", start.edits.base, side, "--", file];
      const patch = await git(repository, args, { env: LITERAL_PATHS });
      if (dropsAddedLine(patch, text) && !dropped.includes(file)) dropped.push(file);
    }
  }
  return dropped;
}

/** Stands in for edits that git could not save: those known from before, and the cause. */
export async function unsaved(
  place: GitPlace,
  { base, head: known }: Pick<Edits, "base" | "head">,
  cause: string,
): Promise<Saved> {
  const head = await commitTree(place, `${known}^{tree}`, [base], "Edits saved by Weft");
  const edits = { base, head, files: await filesBetween(place, base, head) };
  const fault = `Its edits could not be saved: ${cause}`;
  return { edits, markers: [], nested: [], remarks: [], strayed: null, fault };
}

/**
 * Puts a slot's edits on a ref. Edited copies of the checkout's files, and new source files that git
 * ignores, go to `folder`. If git cannot
 * save it all, the slot's files are moved aside.
 */
export async function saveSlot(
  slot: Slot,
  { base, head, ref, sieve }: { base: Sha; head: Sha; ref: string; sieve: Sieve },
  { checkout, folder }: { checkout: string; folder: string },
): Promise<Saved> {
  const saved = await slot.save(base, ref, sieve).catch(async (error: unknown) => {
    const known = await unsaved(slot.worktree, { base, head }, jobFault(error));
    await setRef(slot.worktree, ref, known.edits.head);
    return known;
  });
  if (saved.fault) {
    for (const made of slot.madeBySetup) await discardFolder(path.join(slot.folder, made));
    saved.remarks.push(`git could not save all of its files. They are kept in ${slot.setAside()}.`);
    return saved;
  }
  const swallowed = await keepSwallowed(slot, base, folder).catch((error: unknown) => [
    `any new files that git ignores could not be kept: ${jobFault(error)}`,
  ]);
  saved.remarks.push(...swallowed);
  const copies = await keepEditedCopies(slot.copied, { checkout, worktree: slot.folder, folder });
  if (copies.length > 0) {
    saved.remarks.push(
      `its changes to ${listed(copies)} do not land, since what \`copy\` brings is never committed. They are kept in ${folder}.`,
    );
  }
  return saved;
}

function snapshotFile(repository: Repository, run: Run, attempt: Attempt): string {
  return path.join(logFolder(repository, run.id, attempt.id), "snapshot.json");
}

/**
 * Puts an attempt's edits on its ref, once: its slot may hold another job's files by the time
 * anyone asks again. Null if it never had a worktree, or that was deleted.
 */
export async function saveAttempt(
  repository: Repository,
  run: Run,
  attempt: Attempt,
  slot: Slot | null,
): Promise<Snapshot | null> {
  const file = snapshotFile(repository, run, attempt);
  if (existsSync(file)) return JSON.parse(readFileSync(file, "utf8")) as Snapshot;
  if (!attempt.placement) return null;
  const { base } = attempt.placement;
  const ref = attemptRef(run, attempt.id);
  if (!slot?.isIntact) {
    const head = await resolveCommit(repository, ref);
    if (!head) return null;
    const edits = { base, head, files: await filesBetween(repository, base, head) };
    return { edits, markers: [], nested: [], dropped: [], strayed: null };
  }
  const folder = keptFolder(path.dirname(file));
  const saved = await saveSlot(
    slot,
    {
      ...attempt.placement,
      ref,
      sieve: savingSieve(repository, run, attempt.id, attempt.placement),
    },
    { checkout: run.origin.checkout, folder },
  );
  const dropped = await droppedSides(repository, run, attempt, saved.edits.head);
  const snapshot = { ...saved, dropped };
  writeFileAtomic.sync(file, JSON.stringify(snapshot));
  return snapshot;
}

/** Tells of the files in an attempt's worktree that git has forgotten, once they are on a ref. */
export async function salvageAttempt({ repository, log }: RunHandle, id: AttemptId): Promise<void> {
  const run = log.read();
  const { placement, work } = attemptOf(run, id);
  if (!placement) return;
  const place = { base: placement.base, ref: attemptRef(run, `${id}-found`) };
  const remark = await Slot.salvage(repository, placement.worktree, place);
  if (remark) send(log, { type: "notice", text: `${nameOf(workOf(run, work))}: ${remark}`, work });
}
