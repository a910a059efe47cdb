import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { refuseFaults } from "@/lib/refusal";
import type { Intent } from "@/lib/run/accept";
import { liveJobs } from "@/lib/run/fleet/fleet";
import type { RunStatus } from "@/lib/view/status";
import { ensureDriver } from "@/server/driver/background";
import { providerFault } from "@/server/driver/start/preflight";
import { hasQueueUrl, noQueueUrl } from "@/server/executors/queue-choice";
import { defineOperation } from "@/server/operations/define";
import { requestId, runId } from "@/server/operations/runs/run-input";
import { isDriverAlive, openRun, type RunHandle, statusOf } from "@/server/store/open-run";
import { send } from "@/server/store/send";

const aboutTask = { run: runId, task: z.string().min(1), requestId };

/** Sends an intent, and starts a driver if the run can now move. */
export async function steer(
  handle: RunHandle,
  intent: Intent,
  request?: string,
): Promise<RunStatus> {
  send(handle.log, intent, request);
  if (["running", "interrupted"].includes(statusOf(handle).state)) await ensureDriver(handle);
  return statusOf(handle);
}

export const stopRun = defineOperation({
  name: "stop-run",
  description: "Stops every agent and gate, keeping their edits. Returns once they have stopped.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ run: runId }),
  async handler({ run }, { cwd }) {
    const handle = await openRun(cwd, run);
    const found = handle.log.read();
    if (found.fleet && liveJobs(found).length > 0 && !isDriverAlive(handle)) {
      // Remote agents outlive their driver, and it takes one to stop them and save their edits.
      if (!hasQueueUrl()) throw noQueueUrl(found.id);
      await (await import("@/server/driver/driver")).drive(handle, AbortSignal.abort());
    }
    // Asked again and again, since a driver that is only just starting clears the request.
    while (isDriverAlive(handle)) {
      send(handle.log, { type: "stop" });
      await delay(100);
    }
    return statusOf(handle);
  },
});

export const skipTask = defineOperation({
  name: "skip-task",
  description: "Stops a task, and goes on without it and the tasks that depend on it.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject(aboutTask),
  handler: async ({ run, task, requestId }, { cwd }) =>
    steer(await openRun(cwd, run), { type: "skip", work: task }, requestId),
});

export const answerTask = defineOperation({
  name: "answer-task",
  description: "Answers a task that asked for help. Its agent goes on from its edits.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ ...aboutTask, answer: z.string().trim().min(1).max(100_000) }),
  handler: async ({ run, task, answer, requestId }, { cwd }) =>
    steer(await openRun(cwd, run), { type: "answer", work: task, answer }, requestId),
});

export const retryTask = defineOperation({
  name: "retry-task",
  description:
    "Gives a failed, blocked or skipped task fresh attempts, with another agent if named.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    ...aboutTask,
    provider: z.string().min(1).optional(),
    model: z.string().min(1).optional(),
  }),
  async handler({ run, task, provider, model, requestId }, { cwd }) {
    const handle = await openRun(cwd, run);
    const { settings } = handle.log.read();
    if (provider) refuseFaults([await providerFault(handle.repository, settings, provider)]);
    const agent = provider || model ? { provider, model } : null;
    return steer(handle, { type: "retry", work: task, agent }, requestId);
  },
});
