import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import path from "node:path";
import { attemptOf, attemptRef, isApplied, isSettled, nameOf, workOf } from "@/lib/run/queries";
import { standing } from "@/lib/run/standing";
import type { Run } from "@/lib/run/state";
import { counted } from "@/lib/words";
import { foldersIn } from "@/server/files/folders";
import { sizeOf } from "@/server/files/size";
import { git, tryGit } from "@/server/git/git";
import { branchRef, checkoutOf, isAncestor, resolveCommit, setRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { discardFolder } from "@/server/git/worktree";
import { dataFolder } from "@/server/paths";
import {
  deskFolder,
  leftOutFolder,
  logFolder,
  runFolder,
  worktreesFolder,
} from "@/server/store/files";
import { openStore } from "@/server/store/store";
import { ResultCopy } from "@/server/try/copy";
import { rescueHeld } from "@/server/workshop/held-edits";
import { savingSieve } from "@/server/workshop/sieve";
import { Slot } from "@/server/workshop/slot";
import { isForGates } from "@/server/workshop/slot-pool";

/** Something that a run left on the disk or in git. */
export interface Leftover {
  kind: "worktree" | "branch" | "edits" | "logs" | "record" | "installs" | "project";
  name: string;
  bytes: number;
  /** Why it stays unless the clean is forced; null when nothing is lost with it. */
  precious: string | null;
  /** Saves what would be lost with it, and gives a remark if there was any. */
  rescue?(): Promise<string | null>;
  remove(): Promise<void>;
}

const GONE = { recursive: true, force: true } as const;

export async function worktree(
  repository: Repository,
  folder: string,
  precious: string | null = null,
): Promise<Leftover> {
  const remove = (): Promise<void> => Slot.remove(repository, folder);
  return { kind: "worktree", name: folder, bytes: await sizeOf(folder), precious, remove };
}

export function whyNeeded(run: Run, folder: string): string | null {
  const attempts = [...run.attempts.values()].filter((a) => a.placement?.worktree === folder);
  const last = attempts.at(-1);
  if (!last) return null;
  const work = workOf(run, last.work);
  if (last.outcome === null) {
    return `${nameOf(work)} has unsaved edits in it. \`weft resume ${run.id}\` goes on from them.`;
  }
  return last.holder !== null && !isSettled(work)
    ? `${nameOf(work)} was claimed there by ${last.holder}, and has not landed.`
    : null;
}

/** Someone may have gone into a worktree after its agent, and edited there by hand. */
async function saveStrayEdits(
  repository: Repository,
  run: Run,
  folder: string,
): Promise<string | null> {
  const slot = Slot.open(folder);
  const last = [...run.attempts.values()].findLast((a) => a.placement?.worktree === folder);
  const head = slot && (await resolveCommit(slot.worktree, "HEAD"));
  const ref = attemptRef(run, `${path.basename(folder)}-${Date.now()}`);
  if (!slot)
    return Slot.salvage(repository, folder, { base: last?.placement?.base ?? run.base, ref });
  if (last?.holder) {
    const remark = await rescueHeld(repository, slot, run, last);
    return remark && `${nameOf(workOf(run, last.work))}: ${remark}`;
  }
  if (!head) return null;
  const start = last?.placement ?? { base: head, head };
  const sieve = savingSieve(repository, run, last?.id ?? path.basename(folder), start);
  const { edits } = await slot.save(head, ref, sieve);
  const known = [head, last?.edits?.head, ...[...run.gates.values()].map(({ commit }) => commit)];
  const trees = [edits.head, ...known].flatMap((commit) => (commit ? `${commit}^{tree}` : []));
  const input = trees.join("\n");
  const found = await git(repository, ["cat-file", "--batch-check=%(objectname)"], { input });
  const [saved = "", ...others] = found.split("\n");
  const isChanged = !others.includes(saved);
  if (!isChanged) await git(repository, ["update-ref", "-d", ref]);
  const aside = (await refsOf(repository, run)).filter((each) => each.startsWith(`${ref}-`));
  const remarks = [
    isChanged && `Files that were changed in it are kept on ${ref}.`,
    aside.length > 0 && `Its stashes and other branches are kept on ${aside.join(", ")}.`,
  ];
  return remarks.filter(Boolean).join(" ") || null;
}

async function slots(repository: Repository, run: Run): Promise<Leftover[]> {
  const copy = new ResultCopy(repository, run.id);
  return Promise.all(
    foldersIn(worktreesFolder(repository, run.id)).map(async (folder) => {
      const found = await worktree(repository, folder, whyNeeded(run, folder));
      if (isForGates(folder)) return found;
      const rescue = (): Promise<string | null> => saveStrayEdits(repository, run, folder);
      if (folder !== copy.folder) return { ...found, rescue };
      const remove = async (): Promise<void> => void (await copy.close());
      return { ...found, rescue: () => copy.close(rescue), remove };
    }),
  );
}

/** The copies that were made for a person to look at a task in a terminal. */
async function copies(repository: Repository, run: Run): Promise<Leftover[]> {
  const folders = foldersIn(path.join(dataFolder(), "copies")).filter((folder) =>
    path.basename(folder).startsWith(`${run.id}-`),
  );
  const saved = [...run.attempts.values()].flatMap((a) => [a.edits?.head, a.placement?.head]);
  return Promise.all(
    folders.map(async (cwd) => {
      const place = { cwd, gitDir: path.join(cwd, ".git") };
      const { code, stdout } = await tryGit(place, ["status", "--porcelain", "-unormal"]);
      const isUntouched =
        code === 0 && stdout === "" && saved.includes((await resolveCommit(place, "HEAD")) ?? "");
      return worktree(repository, cwd, isUntouched ? null : "You edited in this copy of a task.");
    }),
  );
}

async function whyBranchStays(
  repository: Repository,
  run: Run,
  tip: string,
): Promise<string | null> {
  if (!isFinished(run)) return "The run is not finished.";
  if (run.pullRequest && !run.pullRequest.ended) return "Its pull request is open.";
  const target = run.target === run.branch ? null : branchRef(run.target);
  const isDelivered =
    tip === run.base ||
    (target !== null &&
      (await resolveCommit(repository, target)) !== null &&
      (await isAncestor(repository, tip, target)));
  return isDelivered ? null : "It has commits that the target lacks.";
}

function isFinished(run: Run): boolean {
  return standing(run, { now: Date.now(), driverAlive: false }).state === "done";
}

/** Keeps the result's commits readable once its branch is gone. */
function resultRef(run: Run): string {
  return attemptRef(run, "result");
}

export async function removeRunBranch(
  repository: Repository,
  run: Run,
  at?: string,
): Promise<void> {
  const ref = branchRef(run.branch);
  const tip = at ?? (await resolveCommit(repository, ref));
  if (tip === null) return;
  await setRef(repository, resultRef(run), tip);
  await git(repository, ["update-ref", "-d", ref, tip]);
}

async function branch(repository: Repository, run: Run): Promise<Leftover[]> {
  const ref = branchRef(run.branch);
  const tip = await resolveCommit(repository, ref);
  if (tip === null || (await checkoutOf(repository, run.branch)) !== null) return [];
  const remove = (): Promise<void> => removeRunBranch(repository, run, tip);
  const precious = await whyBranchStays(repository, run, tip);
  return [{ kind: "branch", name: run.branch, bytes: 0, precious, remove }];
}

async function refsOf(repository: Repository, run: Run): Promise<string[]> {
  const listing = await git(repository, [
    "for-each-ref",
    "--format=%(refname)",
    attemptRef(run, ""),
  ]);
  return listing.split("\n").filter((ref) => ref !== "" && ref !== resultRef(run));
}

async function deleteRefs(repository: Repository, refs: string[]): Promise<void> {
  const input = refs.map((ref) => `delete ${ref}\n`).join("");
  await git(repository, ["update-ref", "--stdin"], { input });
}

async function history(repository: Repository, run: Run): Promise<Leftover[]> {
  const found: Leftover[] = [];
  const refs = await refsOf(repository, run);
  if (refs.length > 0) {
    found.push({
      kind: "edits",
      name: `${counted(refs.length, "ref")} under ${attemptRef(run, "")}`,
      bytes: 0,
      precious: "They hold each attempt's edits.",
      async remove() {
        await deleteRefs(repository, await refsOf(repository, run));
      },
    });
  }
  const leftOut = leftOutFolder(repository, run.id);
  if (existsSync(leftOut)) {
    found.push({
      kind: "edits",
      name: leftOut,
      bytes: await sizeOf(leftOut),
      precious: "It holds the files that were left out of commits.",
      remove: () => discardFolder(leftOut),
    });
  }
  const logs = foldersIn(runFolder(repository, run.id));
  if (logs.length > 0) {
    found.push({
      kind: "logs",
      name: logFolder(repository, run.id, ""),
      bytes: await sizeOf(...logs),
      precious: "They hold the transcripts, the evidence and the gates' output.",
      async remove() {
        const desks = [...run.attempts.keys()].map((id) => deskFolder(repository, run.id, id));
        for (const folder of [...logs, ...desks]) await discardFolder(folder);
      },
    });
  }
  return found;
}

/** An applied run's record stays for good: it is how a plan's finished tasks are known. */
function record(repository: Repository, run: Run): Leftover[] {
  if (isFinished(run) && isApplied(run)) return [];
  const remove = async (): Promise<void> => {
    openStore(repository).forget(run.id);
    await deleteRefs(repository, [resultRef(run), ...(await refsOf(repository, run))]);
    await rm(runFolder(repository, run.id), GONE);
  };
  return [{ kind: "record", name: run.id, bytes: 0, precious: "A resume needs it.", remove }];
}

/** Who is at work in the run from outside, if anyone. */
export function claimant(run: Run): string | null {
  return run.liveAttempts.map((id) => attemptOf(run, id).holder).find(Boolean) ?? null;
}

/** In the order in which they can be removed. */
export async function leftoversOf(repository: Repository, run: Run): Promise<Leftover[]> {
  const found = await Promise.all(
    [slots, copies, branch, history, record].map((list) => list(repository, run)),
  );
  return found.flat();
}
