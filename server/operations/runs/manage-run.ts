import { z } from "zod";
import { orThrow, Refused, refuseFaults } from "@/lib/refusal";
import { findWork } from "@/lib/run/acceptors";
import { asShown } from "@/lib/run/candidates/progress";
import { allAttemptsOf, candidateBehind } from "@/lib/run/candidates/queries";
import { contestStatus } from "@/lib/view/candidates";
import { attemptError, taskState } from "@/lib/view/status";
import { providerFault, providersInUse } from "@/server/driver/start/preflight";
import { keptOn, savedPatch } from "@/server/inspect/job";
import { defineOperation } from "@/server/operations/define";
import { aboutTask, runWithTask } from "@/server/operations/tasks/find";
import { transcriptFile } from "@/server/process/transcript";
import { logFolder } from "@/server/store/files";
import { openRun, statusOf } from "@/server/store/open-run";
import { existingOpenRun, refresh } from "./open-run";
import { runId, waitSeconds, withinSeconds } from "./run-input";
import { steer, until } from "./steer";

export const waitForRun = defineOperation({
  name: "wait-for-run",
  cli: "wait",
  mcp: "wait_for_run",
  description:
    "Waits until a run is done, has failed or needs someone, and gives its status. While `state` is still `running`, call it again.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({ run: runId, timeout_seconds: waitSeconds }),
  async handler({ run, timeout_seconds }, { cwd, signal }) {
    const handle = await openRun(cwd, run);
    await until(handle, () => false, withinSeconds(timeout_seconds, signal));
    return statusOf(handle);
  },
});

export const requestReview = defineOperation({
  name: "request-review",
  cli: "review request",
  mcp: "request_review",
  description:
    "Has all that has landed in the open run gated as a whole, reviewed and tested, and what is found fixed. It returns at once.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({}),
  async handler(_input, context) {
    const handle = await existingOpenRun(context.cwd);
    await refresh(handle, context);
    const { settings, landings } = handle.log.read();
    if (landings.length === 0) {
      throw new Refused("nothing-to-do", "Nothing has landed yet.", "Ask again once a task has.");
    }
    const providers = settings.review ? providersInUse(settings, []) : [];
    refuseFaults(
      await Promise.all(providers.map((name) => providerFault(handle.repository, settings, name))),
    );
    await steer(handle, context, [{ type: "request-review" }]);
    return statusOf(handle);
  },
});

export const inspectTask = defineOperation({
  name: "inspect-task",
  cli: "task show",
  mcp: "inspect_task",
  description:
    "A task's attempts, each with its files, the ref that keeps its edits and its log, and its gates with their output. All of it outlasts the worktrees.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({
    ...aboutTask,
    patch: z.boolean().default(false).describe("Include each attempt's patch."),
  }),
  async handler(given, { cwd, signal }) {
    const handle = await runWithTask(cwd, given);
    const { repository, log } = handle;
    const run = log.read();
    const work = orThrow(findWork(run, given.task));
    const logOf = (job: string): string => transcriptFile(logFolder(repository, run.id, job));
    const inspecting = allAttemptsOf(run, work).map(async (attempt) => {
      const { id, role, provider, holder, edits, outcome } = attempt;
      const diff = given.patch && (await savedPatch(handle, attempt, signal));
      return {
        id,
        role,
        candidate: candidateBehind(run, attempt)?.candidate?.number.toString() ?? null,
        by: holder ?? provider ?? "command",
        outcome: outcome?.kind ?? null,
        error: attemptError(attempt),
        ref: await keptOn(handle, attempt),
        files: edits?.files ?? [],
        log: logOf(id),
        ...diff,
      };
    });
    const gates = [...run.gates.values()]
      .filter(
        (gate) =>
          run.work.get(gate.work ?? "")?.task.id === work.id && gate.result?.kind !== "dropped",
      )
      .map(({ id, commit, commands, result }) => ({
        id,
        commit,
        commands,
        result,
        log: logOf(id),
      }));
    const attempts = await Promise.all(inspecting);
    const { candidates, choice } = contestStatus(run, work);
    const isKept = (ref: string | null): boolean => attempts.some((each) => each.ref === ref);
    return {
      run: run.id,
      id: work.id,
      title: work.task.title,
      content: work.task.content,
      state: taskState(asShown(run, work)),
      summary: work.summary,
      commit: work.commit,
      gateSkipped: work.skipGate,
      attempts,
      gates,
      candidates: candidates.map((each) => (isKept(each.ref) ? each : { ...each, ref: null })),
      choice,
    };
  },
});

export const manageOperations = [waitForRun, requestReview, inspectTask] as const;
