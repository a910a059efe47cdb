import { z } from "zod";
import { orThrow, Refused, refuseFaults } from "@/lib/refusal";
import { emit, withWork } from "@/lib/run/acceptors";
import { attemptRef, attemptsOf, workOf } from "@/lib/run/queries";
import { attemptError, taskState } from "@/lib/view/status";
import { providerFault } from "@/server/driver/start/preflight";
import { patchBetween } from "@/server/inspect/patch";
import { defineOperation } from "@/server/operations/define";
import { transcriptFile } from "@/server/process/transcript";
import { logFolder } from "@/server/store/files";
import { openRun, type RunHandle, statusOf } from "@/server/store/open-run";
import { act, existingOpenRun, openRunIfAny, refresh, until } from "./open-run";
import { runId, waitSeconds, withinSeconds } from "./run-input";

/** The run that a task is looked for in: the one named, else the open run if it has it. */
export async function runWithTask(cwd: string, task: string, run?: string): Promise<RunHandle> {
  const open = run === undefined ? await openRunIfAny(cwd) : null;
  return open?.log.read().work.has(task) ? open : openRun(cwd, run);
}

export const waitForRun = defineOperation({
  name: "wait-for-run",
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
    const roles = settings.review ? (["reviewer", "tester", "fixer"] as const) : [];
    const providers = new Set(
      roles.map((role) => settings.roles[role]?.provider ?? settings.provider),
    );
    refuseFaults(
      await Promise.all(
        [...providers].map((name) => providerFault(handle.repository, settings, name)),
      ),
    );
    await act(handle, () => [{ type: "request-review" }]);
    return statusOf(handle);
  },
});

export const inspectTask = defineOperation({
  name: "inspect-task",
  description:
    "A task's attempts, each with its files, the ref that keeps its edits and its log, and its gates with their output. All of it outlasts the worktrees.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({
    run: runId,
    task: z.string().min(1),
    patch: z.boolean().default(false).describe("Include each attempt's patch."),
  }),
  async handler(given, { cwd, signal }) {
    const { repository, log } = await runWithTask(cwd, given.task, given.run);
    const run = log.read();
    orThrow(withWork(run, given.task, () => emit()));
    const work = workOf(run, given.task);
    const logOf = (job: string): string => transcriptFile(logFolder(repository, run.id, job));
    const attempts = attemptsOf(run, work).map(async (attempt) => {
      const { id, role, provider, holder, edits, outcome } = attempt;
      const diff =
        given.patch && edits && (await patchBetween(repository, edits.base, edits.head, signal));
      return {
        id,
        role,
        by: holder ?? provider ?? "command",
        outcome: outcome?.kind ?? null,
        error: attemptError(attempt),
        ref: edits && attemptRef(run, id),
        files: edits?.files ?? [],
        log: logOf(id),
        ...diff,
      };
    });
    const gates = [...run.gates.values()]
      .filter((gate) => gate.work === work.id && gate.result?.kind !== "dropped")
      .map(({ id, commit, commands, result }) => ({
        id,
        commit,
        commands,
        result,
        log: logOf(id),
      }));
    return {
      run: run.id,
      id: work.id,
      title: work.task.title,
      content: work.task.content,
      state: taskState(work),
      summary: work.summary,
      commit: work.commit,
      gateSkipped: work.skipGate,
      attempts: await Promise.all(attempts),
      gates,
    };
  },
});

export const manageOperations = [waitForRun, requestReview, inspectTask] as const;
