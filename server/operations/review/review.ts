import { z } from "zod";
import { orThrow, Refused } from "@/lib/refusal";
import { splitSuggestions } from "@/lib/review/suggestion";
import type { Intent } from "@/lib/run/accept";
import { type CommentText, resultChanged } from "@/lib/run/review/accept";
import type { Run, Sha } from "@/lib/run/state";
import type { RunStatus } from "@/lib/view/status";
import { ensureDriver, untilNoDriver } from "@/server/driver/background";
import { branchRef, resolveCommit } from "@/server/git/refs";
import { defineOperation } from "@/server/operations/define";
import { requestId, runId } from "@/server/operations/runs/run-input";
import { steer } from "@/server/operations/tasks/steer-run";
import { commentPlace, shownCommit } from "@/server/review/comment-place";
import { openRun, type RunHandle, statusOf } from "@/server/store/open-run";
import { send } from "@/server/store/send";
import {
  commitId,
  filePath,
  lineNumber,
  MOST_COMMENT_CHARACTERS,
  reviewViewOperations,
} from "./review-views";

const words = z.string().max(MOST_COMMENT_CHARACTERS);
const aboutFinding = { run: runId, id: z.string().trim().min(1).toLowerCase(), requestId };

const commentText = {
  text: words.default("").describe("Markdown. A `suggestion` code block is a suggestion."),
  suggestion: words.optional().describe("The exact text to put in place of the lines."),
  liveCheck: z.boolean().optional().describe("The tester tries it, as a test case."),
};

function readComment(given: z.output<z.ZodObject<typeof commentText>>): CommentText {
  const { text, suggestions } = splitSuggestions(given.text);
  if (given.suggestion !== undefined) suggestions.push(given.suggestion);
  if (suggestions.length > 1) {
    const hint = "Keep one, and put the others in comments of their own.";
    throw new Refused("bad-comment", "A comment can hold only one suggestion.", hint);
  }
  return { text, suggestion: suggestions[0], liveCheck: given.liveCheck || undefined };
}

export const addComment = defineOperation({
  name: "add-comment",
  description:
    "Comments on a run's result, a file, a line or a range. It is sent when changes are requested.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    run: runId,
    ...commentText,
    file: filePath.optional(),
    line: lineNumber.optional(),
    endLine: lineNumber.optional(),
    oldSide: z.boolean().optional().describe("The lines are of the version before the change."),
    commit: commitId.optional().describe("The commit the lines are of; by default the result."),
    requestId,
  }),
  async handler(given, { cwd }) {
    const { repository, log } = await openRun(cwd, given.run);
    const place = await commentPlace(repository, log.read(), given, cwd);
    const comment = readComment(given);
    const run = send(log, { type: "comment", place, comment }, given.requestId);
    // The newest that matches, as a repeated request adds none.
    const added = [...run.findings.values()].findLast(
      ({ source, file, line, detail }) =>
        source === "human" &&
        file === place.file &&
        line === place.line &&
        (detail ?? "") === comment.text,
    );
    return { run: run.id, id: added?.id ?? null, ...place, ...comment };
  },
});

export const editComment = defineOperation({
  name: "edit-comment",
  description: "Changes a comment that has not been sent.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ ...aboutFinding, ...commentText }),
  async handler(given, { cwd }) {
    const handle = await openRun(cwd, given.run);
    const comment = readComment(given);
    send(handle.log, { type: "edit-comment", finding: given.id, comment }, given.requestId);
    return statusOf(handle);
  },
});

/** Like `steer`, but a run that a person stopped stays stopped. */
async function record(handle: RunHandle, intent: Intent, request?: string): Promise<RunStatus> {
  if (statusOf(handle).state !== "interrupted") return steer(handle, intent, request);
  send(handle.log, intent, request);
  return statusOf(handle);
}

export const resolveComment = defineOperation({
  name: "resolve-comment",
  description: "Closes a comment or a finding. A comment that was never sent is deleted.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject(aboutFinding),
  handler: async ({ run, id, requestId }, { cwd }) =>
    record(await openRun(cwd, run), { type: "resolve", finding: id }, requestId),
});

export const reopenComment = defineOperation({
  name: "reopen-comment",
  description: "Opens a comment or a finding again, to be sent with the next request for changes.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ ...aboutFinding, reply: words.trim().optional() }),
  handler: async ({ run, id, reply, requestId }, { cwd }) =>
    record(await openRun(cwd, run), { type: "reopen", finding: id, reply }, requestId),
});

export const requestChanges = defineOperation({
  name: "request-changes",
  description: "Sends the open comments and findings to the fixer, with fresh fix passes.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    run: runId,
    text: words.trim().optional().describe("One more general comment."),
    commit: commitId.optional().describe("The result you were shown."),
    requestId,
  }),
  async handler({ run: id, text, commit: shown, requestId }, { cwd }) {
    const handle = await openRun(cwd, id);
    const run = handle.log.read();
    const commit = shownCommit(run, shown ?? run.tip);
    return steer(handle, { type: "request-changes", commit, text }, requestId);
  },
});

/** No driver watches the branch of a run that waits, so someone may have moved it unseen. */
async function refuseIfBranchMoved(handle: RunHandle, run: Run, shown: Sha): Promise<void> {
  if (run.approval || run.dropped || run.applied?.commit === run.tip) return;
  const tip = await resolveCommit(handle.repository, branchRef(run.branch));
  if (tip === null || tip === run.tip) return;
  await ensureDriver(handle);
  orThrow(resultChanged(shown, tip));
}

export const approveRun = defineOperation({
  name: "approve-run",
  description: "Approves a run's result, so that it is applied. Open findings go on the record.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    run: runId,
    commit: commitId.optional().describe("The result you were shown; refused if it has changed."),
    despite: z
      .array(z.string())
      .optional()
      .describe("The open findings you accept; refused if another is open."),
    requestId,
  }),
  async handler({ run: id, commit: shown, despite, requestId }, { cwd }) {
    const handle = await openRun(cwd, id);
    const run = handle.log.read();
    const known = [run.tip, run.approval?.commit].find((each) => each?.startsWith(shown ?? ""));
    const commit = known ?? shown ?? run.tip;
    await refuseIfBranchMoved(handle, run, commit);
    return steer(handle, { type: "approve", commit, despite }, requestId);
  },
});

export const dropRun = defineOperation({
  name: "drop-run",
  description: "Gives a run's result up: its agents stop, nothing is applied, its branch is kept.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ run: runId }),
  async handler({ run }, { cwd, signal }) {
    const handle = await openRun(cwd, run);
    send(handle.log, { type: "drop" });
    // It is the driver that saves what agents left, and removes the worktrees.
    await ensureDriver(handle);
    await untilNoDriver(handle, signal);
    return statusOf(handle);
  },
});

export const reviewOperations = [
  ...reviewViewOperations,
  addComment,
  editComment,
  resolveComment,
  reopenComment,
  requestChanges,
  approveRun,
  dropRun,
] as const;
