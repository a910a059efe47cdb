import { z } from "zod";
import { orThrow, Refused } from "@/lib/refusal";
import { splitSuggestions } from "@/lib/review/suggestion";
import type { Intent } from "@/lib/run/accept";
import { isRejectable } from "@/lib/run/delivery/reject";
import { type CommentText, resultChanged } from "@/lib/run/review/accept";
import type { Run, Sha } from "@/lib/run/state";
import type { RunStatus } from "@/lib/view/status";
import { ensureDriver, untilNoDriver } from "@/server/driver/background";
import { branchRef, resolveCommit } from "@/server/git/refs";
import { type Context, defineOperation } from "@/server/operations/define";
import { rejectFeedback } from "@/server/operations/forge/reject";
import { requestId, runId } from "@/server/operations/runs/run-input";
import { noStart, steer } from "@/server/operations/runs/steer";
import { commentPlace, shownCommit } from "@/server/review/comment-place";
import { openRun, type RunHandle, statusOf } from "@/server/store/open-run";
import { ask } from "@/server/store/send";
import {
  commitId,
  filePath,
  lineNumber,
  MOST_COMMENT_CHARACTERS,
  reviewViewOperations,
} from "./review-views";

const words = z.string().max(MOST_COMMENT_CHARACTERS);
const aboutFinding = { run: runId, id: z.string().trim().min(1).toLowerCase(), requestId, noStart };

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
  cli: "review comment",
  mcp: "add_comment",
  callers: ["person"],
  paths: ["file"],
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
  async handler(given, { cwd, actor }) {
    const { repository, log } = await openRun(cwd, given.run);
    const place = await commentPlace(repository, log.read(), given, cwd);
    const comment = readComment(given);
    const { run } = ask(log, actor, [{ type: "comment", place, comment }], given.requestId);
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
  callers: ["person"],
  description: "Changes a comment that has not been sent.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ ...aboutFinding, ...commentText }),
  async handler(given, { cwd, actor }) {
    const handle = await openRun(cwd, given.run);
    const comment = readComment(given);
    ask(handle.log, actor, [{ type: "edit-comment", finding: given.id, comment }], given.requestId);
    return statusOf(handle);
  },
});

/** A word about one finding is no reason to start a run that was stopped. */
async function record(
  given: { run?: string; requestId?: string; noStart?: boolean },
  context: Context,
  intent: Intent,
): Promise<RunStatus> {
  const handle = await openRun(context.cwd, given.run);
  const staysStopped = given.noStart || statusOf(handle).state === "interrupted";
  await steer(handle, context, [intent], { ...given, noStart: staysStopped });
  return statusOf(handle);
}

export const resolveComment = defineOperation({
  name: "resolve-comment",
  cli: "review resolve",
  callers: ["person"],
  description: "Closes a comment or a finding. A comment that was never sent is deleted.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject(aboutFinding),
  handler: (given, context) => record(given, context, { type: "resolve", finding: given.id }),
});

export const reopenComment = defineOperation({
  name: "reopen-comment",
  cli: "review reopen",
  callers: ["person"],
  description: "Opens a comment or a finding again, to be sent with the next request for changes.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ ...aboutFinding, reply: words.trim().optional() }),
  handler: (given, context) =>
    record(given, context, { type: "reopen", finding: given.id, reply: given.reply }),
});

export const requestChanges = defineOperation({
  name: "request-changes",
  cli: "review request-changes",
  mcp: "request_changes",
  callers: ["person"],
  description: "Sends the open comments and findings to the fixer, with fresh fix passes.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    run: runId,
    text: words.trim().optional().describe("One more general comment."),
    commit: commitId.optional().describe("The result you were shown."),
    requestId,
    noStart,
  }),
  async handler({ run: id, text, commit: shown, ...given }, context) {
    const handle = await openRun(context.cwd, id);
    const run = handle.log.read();
    const commit = shownCommit(run, shown ?? run.tip);
    await steer(handle, context, [{ type: "request-changes", commit, text }], given);
    return statusOf(handle);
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
  cli: "review approve",
  mcp: "approve_result",
  callers: ["person"],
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
    noStart,
  }),
  async handler({ run: id, commit: shown, despite, ...given }, context) {
    const handle = await openRun(context.cwd, id);
    const run = handle.log.read();
    const known = [run.tip, run.approval?.commit].find((each) => each?.startsWith(shown ?? ""));
    const commit = known ?? shown ?? run.tip;
    await refuseIfBranchMoved(handle, run, commit);
    await steer(handle, context, [{ type: "approve", commit, despite }], given);
    return statusOf(handle);
  },
});

export const dropRun = defineOperation({
  name: "drop-run",
  cli: "review drop",
  callers: ["person"],
  description:
    "Gives a run's result up: its agents stop, nothing is applied, its branch is kept. Once it has a pull request, only what feedback has led to since the last apply is given up.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ run: runId }),
  async handler({ run }, { cwd, actor, signal }) {
    const handle = await openRun(cwd, run);
    if (isRejectable(handle.log.read())) await rejectFeedback(handle, actor);
    else ask(handle.log, actor, [{ type: "drop" }]);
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
