import { z } from "zod";
import { USERS_AND_AGENTS } from "@/lib/run/actors";
import { defineOperation } from "@/server/operations/define";
import { statusOf } from "@/server/store/open-run";
import { refuseMissingAgents } from "./edit-run";
import { runWithTask, steeringTask, steerTask } from "./find";
import { skip } from "./life-cycle";

export const skipTask = defineOperation({
  name: "skip-task",
  cli: "skip",
  mcp: "skip_task",
  callers: USERS_AND_AGENTS,
  description: "Stops a task, and goes on without it and the tasks that depend on it.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject(steeringTask),
  async handler(given, context) {
    const handle = await runWithTask(context.cwd, given);
    await skip(handle, context, given.task, given);
    return statusOf(handle);
  },
});

export const answerTask = defineOperation({
  name: "answer-task",
  cli: "answer",
  mcp: "answer_task",
  description: "Answers a task that asked for help. Its agent goes on from its edits.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ ...steeringTask, answer: z.string().trim().min(1).max(100_000) }),
  handler: (given, context) =>
    steerTask(given, context, () => [{ type: "answer", work: given.task, answer: given.answer }]),
});

export const retryTask = defineOperation({
  name: "retry-task",
  cli: "retry",
  mcp: "retry_task",
  description:
    "Gives a failed, blocked or skipped task fresh attempts, with another agent if named.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    ...steeringTask,
    provider: z.string().min(1).optional(),
    model: z.string().min(1).optional(),
  }),
  handler: ({ provider, model, ...given }, context) =>
    steerTask(given, context, async (handle) => {
      if (provider) await refuseMissingAgents(handle, [{ provider }]);
      return [
        { type: "retry", work: given.task, agent: provider || model ? { provider, model } : null },
      ];
    }),
});
