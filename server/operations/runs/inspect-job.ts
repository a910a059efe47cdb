import { z } from "zod";
import { Refused } from "@/lib/refusal";
import { attemptRef } from "@/lib/run/queries";
import { resolveCommit } from "@/server/git/refs";
import { listEvidence } from "@/server/inspect/evidence";
import { attemptNamed, folderOfJob, keptOn, savedPatch } from "@/server/inspect/job";
import { readLogPage } from "@/server/inspect/log-page";
import { type Patch, patchBetween, patchSoFar } from "@/server/inspect/patch";
import { defineOperation } from "@/server/operations/define";
import { transcriptFile } from "@/server/process/transcript";
import { openRun } from "@/server/store/open-run";
import { Slot } from "@/server/workshop/slot";
import { runId } from "./run-input";

const offset = z.int().min(0).optional();
const aboutAttempt = z.strictObject({ run: runId, attempt: z.string() });

const jobLog = defineOperation({
  name: "job-log",
  description:
    "The last page of an attempt's or a gate's log between two byte offsets. Pass a page's `end` as `after` to follow, or its `start` as `before` to go back.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({ run: runId, job: z.string(), after: offset, before: offset }),
  handler: async ({ run, job, ...range }, { cwd }) =>
    readLogPage(transcriptFile(folderOfJob(await openRun(cwd, run), job)), range),
});

const attemptDiff = defineOperation({
  name: "attempt-diff",
  description:
    "An attempt's edits as a patch, with the `ref` that keeps them; while it runs, its edits so far.",
  scope: "repository",
  readOnly: true,
  input: aboutAttempt,
  async handler({ run, attempt }, { cwd, signal }): Promise<Patch & { ref?: string | null }> {
    const handle = await openRun(cwd, run);
    const { endedAt, placement, worker } = attemptNamed(handle, attempt);
    if (endedAt === null && placement && worker !== undefined) {
      // The last snapshot that its remote worker sent.
      const sent = await resolveCommit(handle.repository, attemptRef(handle.log, attempt));
      return patchBetween(handle.repository, placement.base, sent ?? placement.head, signal);
    }
    const slot = endedAt === null && placement && Slot.open(placement.worktree);
    if (slot) {
      const [soFar] = await Promise.allSettled([patchSoFar(slot.worktree, placement.base, signal)]);
      // If it ended meanwhile, its worktree may be another task's by now.
      if (attemptNamed(handle, attempt).endedAt === null) {
        if (soFar.status === "rejected") throw soFar.reason;
        return soFar.value;
      }
    }
    const ended = attemptNamed(handle, attempt);
    if (!ended.edits) return { patch: "", truncated: false };
    const saved = await savedPatch(handle, ended, signal);
    if (saved) return { ...saved, ref: await keptOn(handle, ended) };
    throw new Refused(
      "no-job",
      "This attempt's edits are no longer kept: `weft clean --force` removes them.",
      "What landed is in the run's result.",
    );
  },
});

const attemptEvidence = defineOperation({
  name: "attempt-evidence",
  description: "Lists the screenshots and logs that an attempt saved.",
  scope: "repository",
  readOnly: true,
  input: aboutAttempt,
  handler: async ({ run, attempt }, { cwd }) =>
    listEvidence(folderOfJob(await openRun(cwd, run), attempt)),
});

export const jobOperations = [jobLog, attemptDiff, attemptEvidence] as const;
