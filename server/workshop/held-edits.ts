// Someone is at work in these worktrees, so everything here goes through a copy of the index.

import { existsSync } from "node:fs";
import path from "node:path";
import type { Snapshot } from "@/lib/run/attempts/ending";
import { attemptRef, subtasksOf, workOf } from "@/lib/run/queries";
import type { Attempt, Edits, Placement, Run, Sha } from "@/lib/run/state";
import { listed } from "@/lib/words";
import { changesBetween, exists, filesBetween } from "@/server/git/changes";
import { git, type Worktree } from "@/server/git/git";
import { giveFiles, holdsRepositories, ownWork } from "@/server/git/held";
import { commitTree, mergeEdits } from "@/server/git/merge";
import { committedSince } from "@/server/git/messages";
import { currentBranch, resolveCommit, setRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { operationIn } from "@/server/git/under-way";
import { logFolder } from "@/server/store/files";
import { droppedSides, unsaved } from "./attempt-worktree";
import { keptFolder } from "./copy-files";
import { jobFault } from "./faults";
import { savingSieve } from "./sieve";
import { Slot } from "./slot";
import { keepSwallowed } from "./swallowed-files";

type Placed = Attempt & { placement: Placement };

/** What subtasks have landed in the work since its worktree was last read. */
function landedSince(run: Run, attempt: Attempt, received: Sha | null): Edits | null {
  const work = workOf(run, attempt.work);
  const startedWith = attempt.start.kind === "fresh" ? null : attempt.start.edits.head;
  const known = received ?? attempt.edits?.head ?? startedWith;
  if (!work.saved || !known || known === work.saved.head) return null;
  return subtasksOf(run, work).length > 0 ? { ...work.saved, base: known } : null;
}

/** The landed files that could not be written last time, as one commit on what was there. */
async function stillOwed(worktree: Worktree, ref: string): Promise<Edits | null> {
  const head = await resolveCommit(worktree, ref);
  const base = head && (await resolveCommit(worktree, `${head}^`));
  return head && base ? { base, head, files: await filesBetween(worktree, base, head) } : null;
}

async function read(
  repository: Repository,
  slot: Slot,
  run: Run,
  attempt: Placed,
  received: Sha | null,
): Promise<Omit<Snapshot, "dropped">> {
  const { worktree } = slot;
  const { base } = attempt.placement;
  const ref = attemptRef(run, attempt.id);
  const sieve = savingSieve(repository, run, attempt.id, attempt.placement);
  const owedRef = attemptRef(run, `${path.basename(slot.folder)}-owed`);
  const subtasks = subtasksOf(run, workOf(run, attempt.work));
  const tracked = subtasks.flatMap(({ commit, saved }) => (commit && saved?.files) || []);
  const owed = await stillOwed(worktree, owedRef);
  const gifts = [owed, landedSince(run, attempt, received)].filter((gift) => gift !== null);
  const coming = await Promise.all(
    gifts.map((gift) => changesBetween(worktree, gift.base, gift.head)),
  );
  const isNew = (file: string): boolean =>
    coming.flat().some((change) => change.path === file && !exists(change.before));
  // A file of the same name as one that is still to come is the holder's own.
  const found = await slot.read(base, {
    ref,
    sieve,
    tracked: tracked.filter((file) => !isNew(file)),
  });
  const own = await ownWork(worktree, found.edits);

  let { head, fault } = own;
  for (const gift of gifts) {
    const { tree, conflicts } = await mergeEdits(worktree, gift, head);
    head = await commitTree(worktree, tree, [own.head], "Landed by subtasks");
    found.markers.push(...conflicts);
  }
  if (head !== own.head) {
    const mayWrite = !fault && own.head === found.edits.head;
    const inTheWay = mayWrite ? await giveFiles(worktree, own.head, head) : null;
    if (inTheWay?.length === 0) {
      if (owed) await git(worktree, ["update-ref", "-d", owedRef]);
      return slot.read(base, { ref, sieve, tracked });
    }
    await setRef(worktree, owedRef, head);
    if (inTheWay) fault = `A subtask's files would overwrite your ${listed(inTheWay)}.`;
  }
  if (head === found.edits.head) return { ...found, fault: fault ?? found.fault };
  head = await commitTree(worktree, `${head}^{tree}`, [base], "Edits saved by Weft");
  await setRef(worktree, ref, head);
  const edits = { base, head, files: await filesBetween(worktree, base, head) };
  return { ...found, edits, fault: fault ?? found.fault };
}

/**
 * Puts a held worktree's edits on the attempt's ref, and gives it the subtasks that have landed.
 * `received` is the work's saved commit as of the last reading, if that went unrecorded.
 */
export async function readHeld(
  repository: Repository,
  run: Run,
  attempt: Attempt,
  received: Sha | null,
): Promise<Snapshot | null> {
  const { placement } = attempt;
  if (!placement || !existsSync(placement.worktree)) return null;
  try {
    const slot = Slot.reopen(repository, placement.worktree);
    if (!slot) throw new Error(`git no longer knows ${placement.worktree}, which has the files.`);
    const found = await read(repository, slot, run, { ...attempt, placement }, received);
    const dropped = await droppedSides(repository, run, attempt, found.edits.head);
    return { ...found, dropped, committed: await committedSince(slot.worktree, placement.base) };
  } catch (error) {
    const known = (attempt.edits && workOf(run, attempt.work).saved) || placement;
    return { ...(await unsaved(repository, known, jobFault(error))), dropped: [] };
  }
}

async function keepOnRefs(
  repository: Repository,
  slot: Slot,
  run: Run,
  { id, edits, placement }: Placed,
): Promise<{ remark: string | null; isWhole: boolean }> {
  const { worktree } = slot;
  const head = await resolveCommit(worktree, "HEAD");
  if (head && head !== placement.base && !(await currentBranch(worktree))) {
    await setRef(worktree, attemptRef(run, `${id}-commits`), head);
  }
  const ref = attemptRef(run, `${id}-late`);
  const late = await slot.read(placement.base, {
    ref,
    sieve: savingSieve(repository, run, id, placement),
  });
  const own = await ownWork(worktree, late.edits);
  const known = edits?.head ?? placement.head;
  const hasNews =
    (await operationIn(worktree)) || (await filesBetween(worktree, known, own.head))[0];
  if (!hasNews) await git(worktree, ["update-ref", "-d", ref]);
  const isWhole =
    !late.fault &&
    late.nested.length === 0 &&
    !(await holdsRepositories(worktree, slot.madeBySetup));
  const remark = `edits made after claim ${id} ended did not land. They are kept on ${ref}.`;
  const folder = keptFolder(logFolder(repository, run.id, id));
  const swallowed = isWhole ? await keepSwallowed(slot, placement.base, folder) : [];
  return { remark: [...(hasNews ? [remark] : []), ...swallowed].join(" ") || null, isWhole };
}

/**
 * Keeps all that removing a held worktree would lose, and says where, in words that follow the
 * task's name. If refs cannot hold it all, as with a repository inside, the folder is moved aside.
 */
export async function rescueHeld(
  repository: Repository,
  slot: Slot,
  run: Run,
  attempt: Attempt,
): Promise<string | null> {
  const { placement } = attempt;
  if (!placement) return null;
  const { remark, isWhole } = await keepOnRefs(repository, slot, run, {
    ...attempt,
    placement,
  }).catch((error: unknown) => ({
    remark: `its worktree was not read: ${jobFault(error)}`,
    isWhole: false,
  }));
  if (isWhole || !slot.isIntact) return remark;
  const kept = `worktree held more than git can save, such as a repository of its own, so its files are kept in ${slot.setAside()}.`;
  return remark ? `${remark} Its ${kept}` : `its ${kept}`;
}
