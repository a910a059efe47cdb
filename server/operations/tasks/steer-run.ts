import { z } from "zod";
import { ROLES } from "@/lib/config/settings";
import { Refused } from "@/lib/refusal";
import { USERS_AND_AGENTS } from "@/lib/run/actors";
import { candidatesSchema } from "@/lib/schema";
import { defineOperation } from "@/server/operations/define";
import { steer } from "@/server/operations/runs/steer";
import { openRun, statusOf } from "@/server/store/open-run";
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

export const tellAgent = defineOperation({
  name: "tell-agent",
  cli: "tell",
  mcp: "tell_agent",
  description:
    "Says something to a task's agent, or to every agent in a role, now or when it next starts. The task's text stays, and no attempt is spent. The status's `messages` say whether it arrived.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    ...steeringTask,
    task: steeringTask.task.optional(),
    role: z
      .enum(ROLES, `must be one of ${ROLES.join(", ")}`)
      .optional()
      .describe("In place of a task."),
    text: z.string().trim().min(1).max(20_000),
  }),
  async handler({ task, role, text, ...given }, context) {
    if (task !== undefined && role === undefined) {
      return steerTask({ ...given, task }, context, () => [
        { type: "tell", to: { work: task }, text },
      ]);
    }
    if (task !== undefined || role === undefined) {
      throw new Refused("bad-input", "A message is for a task or for a role.", "Name just one.");
    }
    const handle = await openRun(context.cwd, given.run);
    await steer(handle, context, [{ type: "tell", to: { role }, text }], given);
    return statusOf(handle);
  },
});

export const retryTask = defineOperation({
  name: "retry-task",
  cli: "retry",
  mcp: "retry_task",
  description:
    "Gives a failed, blocked or skipped task fresh attempts, with another agent if named. With `candidates`, it is built afresh that many times, and the best that passes lands.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    ...steeringTask,
    provider: z.string().min(1).optional(),
    model: z.string().min(1).optional(),
    candidates: candidatesSchema.optional(),
    candidateProviders: z
      .array(z.string().min(1))
      .min(1)
      .optional()
      .describe("The providers that the candidates take in turn, in place of `provider`."),
  }),
  handler: (
    { provider, model, candidates: count, candidateProviders: providers, ...given },
    context,
  ) =>
    steerTask(given, context, async (handle) => {
      if (providers && (provider || (count ?? 1) < 2)) {
        const message = "The candidates' providers are for a retry with two candidates or more.";
        throw new Refused("bad-input", message, "Give --candidates N, and leave out --provider.");
      }
      const usual = (count ?? 1) > 1 ? handle.log.read().settings.candidateProviders : [];
      const named = provider ? [provider] : (providers ?? usual);
      await refuseMissingAgents(
        handle,
        named.map((each) => ({ provider: each })),
      );
      const agent = provider || model ? { provider, model } : null;
      const candidates = count === undefined ? undefined : { count, providers };
      return [{ type: "retry", work: given.task, agent, candidates }];
    }),
});
