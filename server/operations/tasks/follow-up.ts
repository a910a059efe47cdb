import { z } from "zod";
import { isApplied } from "@/lib/run/queries";
import { takeUpMovedTarget } from "@/server/driver/landing/target";
import { defineOperation } from "@/server/operations/define";
import { requestId, runId } from "@/server/operations/runs/run-input";
import { noStart, wake } from "@/server/operations/runs/steer";
import { isDriverAlive, openRun, statusOf } from "@/server/store/open-run";
import { ask } from "@/server/store/send";
import { refuseMissingAgents } from "./edit-run";

export const takeFollowUp = defineOperation({
  name: "take-follow-up",
  cli: "follow-up",
  mcp: "take_follow_up",
  description:
    "Makes a task of a follow-up that an agent proposed. A run that was applied goes on, from its target as that is now.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    run: runId,
    number: z.int().min(1).describe("Its place among the status's `followUps`, from 1."),
    requestId,
    noStart,
  }),
  async handler({ run, number, ...given }, context) {
    const handle = await openRun(context.cwd, run);
    await refuseMissingAgents(handle, [{}]);
    const before = handle.log.read();
    const steps = [{ type: "take-follow-up", number } as const];
    const isNew = ask(handle.log, context.actor, steps, given.requestId).events.length > 0;
    // The user may have worked on for days, and the task must start from what they have now.
    const isBehind = isApplied(before) && !before.policy.followsTarget && !isDriverAlive(handle);
    if (isNew && isBehind) await takeUpMovedTarget(handle);
    await wake(handle, context, given);
    return statusOf(handle);
  },
});
