import { z } from "zod";
import { orThrow, Refused } from "@/lib/refusal";
import { type ChangedFile, imageType, MOST_SHOWN_BYTES } from "@/lib/review/files";
import { withMark } from "@/lib/review/progress";
import { type Span, spanOf } from "@/lib/review/scope";
import { isApprovable } from "@/lib/run/review/accept";
import { git } from "@/server/git/git";
import { defineOperation } from "@/server/operations/define";
import { runId } from "@/server/operations/runs/run-input";
import { blobAt, blobText, changedFiles, hunksOf } from "@/server/review/changed-files";
import { shownCommit } from "@/server/review/comment-place";
import { diffFiles } from "@/server/review/diff";
import { Follower } from "@/server/review/follow";
import { changeProgress, readProgress } from "@/server/review/progress";
import { anchorIn, threadsOf } from "@/server/review/threads";
import { openRun, type RunHandle } from "@/server/store/open-run";

export const commitId = z
  .string()
  .regex(/^[0-9a-fA-F]{4,64}$/, "must be a commit's id, in full or its first characters")
  .toLowerCase();

export const filePath = z
  .string()
  .min(1)
  .max(4096)
  .regex(/^[^\0]*$/, "must be a path");
export const lineNumber = z.int().min(1);
export const MOST_COMMENT_CHARACTERS = 100_000;

const span = {
  run: runId,
  from: commitId.optional().describe("By default, where the result starts from."),
  to: commitId.optional().describe("By default, the result."),
};

const scope = {
  ...span,
  task: z.string().min(1).optional().describe("Only this task's commit."),
  sinceReview: z.boolean().optional().describe("Only what changed since your last review."),
};

function chosenSpan({ log }: RunHandle, given: z.output<z.ZodObject<typeof scope>>): Span {
  const run = log.read();
  const { from, to } = orThrow(spanOf(run, given));
  return { from: shownCommit(run, given.from ?? from), to: shownCommit(run, given.to ?? to) };
}

export const reviewDiff = defineOperation({
  name: "review-diff",
  cli: "review diff",
  mcp: "review_diff",
  description: "The files that a run changed, with hunks for all but large and generated ones.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject(scope),
  async handler(given, { cwd }) {
    const handle = await openRun(cwd, given.run);
    const chosen = chosenSpan(handle, given);
    return { ...chosen, files: await diffFiles(handle.repository, handle.log.read(), chosen) };
  },
});

async function changedFile(handle: RunHandle, chosen: Span, name: string): Promise<ChangedFile> {
  const file = (await changedFiles(handle.repository, chosen)).find(({ path }) => path === name);
  if (file) return file;
  const hint = "Run `weft review show` to see the changed files.";
  throw new Refused("unknown-file", `${name} is not among these changes.`, hint);
}

const reviewImage = defineOperation({
  name: "review-image",
  paths: ["path"],
  description:
    "A changed picture of a run, before and after, as data URLs; null where there is none.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({ ...span, path: filePath }),
  async handler(given, { cwd }) {
    const handle = await openRun(cwd, given.run);
    const chosen = chosenSpan(handle, given);
    const file = await changedFile(handle, chosen, given.path);
    const imageAt = async (commit: string, path: string): Promise<string | null> => {
      const blob = await blobAt(handle.repository, commit, path);
      if (!blob || blob.bytes > MOST_SHOWN_BYTES || !imageType(path)) return null;
      const data = await git(handle.repository, ["cat-file", "blob", blob.id], {
        encoding: "base64",
      });
      return `data:${imageType(path)};base64,${data}`;
    };
    return {
      before: await imageAt(chosen.from, file.oldPath),
      after: await imageAt(chosen.to, file.path),
    };
  },
});

export const reviewFile = defineOperation({
  name: "review-file",
  paths: ["path"],
  description: "One changed file of a run: its hunks, and its whole text before and after.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({ ...span, path: filePath }),
  async handler(given, { cwd }) {
    const handle = await openRun(cwd, given.run);
    const { repository } = handle;
    const chosen = chosenSpan(handle, given);
    const file = await changedFile(handle, chosen, given.path);
    const textAt = async (commit: string, path: string): Promise<string> => {
      const blob = await blobAt(repository, commit, path);
      if (!blob) return "";
      if (blob.bytes <= MOST_SHOWN_BYTES && !file.binary) return blobText(repository, blob.id);
      const message = `${path} is binary or over ${MOST_SHOWN_BYTES / 1e6} MB, so it is not shown.`;
      throw new Refused("too-big", message, `Check out ${handle.log.read().branch} to look at it.`);
    };
    const before = await textAt(chosen.from, file.oldPath);
    const after = await textAt(chosen.to, file.path);
    const hunks = (await hunksOf(repository, chosen, [file])).get(file.path) ?? "";
    return { before, after, hunks };
  },
});

export const reviewThreads = defineOperation({
  name: "review-threads",
  description:
    "A run's comments and findings where their lines are now, each with the fixer's note, the verdict and the change.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject(scope),
  async handler(given, { cwd }) {
    const handle = await openRun(cwd, given.run);
    const chosen = chosenSpan(handle, given);
    const run = handle.log.read();
    const threads = await threadsOf(handle.repository, run, chosen);
    return { run: run.id, commit: run.tip, approvable: isApprovable(run), ...chosen, threads };
  },
});

const reviewProgress = defineOperation({
  name: "review-progress",
  description: "Your unfinished comments on a run, and the files you marked as viewed.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({ run: runId }),
  handler: async ({ run }, { cwd }) => readProgress(await openRun(cwd, run)),
});

const draftPlace = z.strictObject({
  commit: commitId,
  file: filePath,
  line: lineNumber.optional(),
  endLine: lineNumber.optional(),
  oldSide: z.boolean().optional(),
});

const draftSchema = z.strictObject({
  text: z.string().max(MOST_COMMENT_CHARACTERS),
  liveCheck: z.boolean().optional(),
  place: draftPlace.optional(),
});

const reviewAnchor = defineOperation({
  name: "review-anchor",
  description: "Where lines of an earlier commit are in a diff; null if their file is not in it.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({ ...span, place: draftPlace }),
  async handler({ place, ...given }, { cwd }) {
    const handle = await openRun(cwd, given.run);
    const follower = new Follower(handle.repository);
    return anchorIn(follower, chosenSpan(handle, given), { ...place, line: place.line ?? null });
  },
});

const saveReviewDraft = defineOperation({
  name: "save-review-draft",
  description: "Keeps an unfinished comment under a key of your choosing; null forgets it.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    run: runId,
    key: z.string().min(1).max(5000),
    draft: draftSchema.nullable(),
  }),
  async handler({ run, key, draft }, { cwd }) {
    changeProgress(await openRun(cwd, run), ({ drafts }) => ({
      drafts: [...drafts.filter((each) => each.key !== key), ...(draft ? [{ key, draft }] : [])],
    }));
    return { saved: true };
  },
});

const markViewed = defineOperation({
  name: "mark-viewed",
  paths: ["path"],
  description: "Marks one version of a changed file as viewed, or takes the mark away.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    run: runId,
    path: filePath,
    blob: commitId,
    oldBlob: commitId.optional().describe("Only the change from this version was viewed."),
    viewed: z.boolean(),
  }),
  async handler({ run, viewed, ...mark }, { cwd }) {
    changeProgress(await openRun(cwd, run), (progress) => ({
      viewed: withMark(progress.viewed, mark, viewed),
    }));
    return { saved: true };
  },
});

export const reviewViewOperations = [
  reviewDiff,
  reviewFile,
  reviewImage,
  reviewThreads,
  reviewProgress,
  reviewAnchor,
  saveReviewDraft,
  markViewed,
] as const;
