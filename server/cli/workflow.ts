import path from "node:path";
import { dependantsOf } from "@/lib/plan/graph";
import type { Task } from "@/lib/plan/plan";
import { printable } from "@/lib/printable";
import { Refused } from "@/lib/refusal";
import { claimsClash } from "@/lib/run/graph/file-claims";
import { listed, shellWord } from "@/lib/words";
import { createWorkflow, findWorkflow, listWorkflows } from "@/server/compat/ruah/workflows";
import { perform } from "@/server/operations/define";
import { runStatusOperation } from "@/server/operations/runs/inspect-run";
import { loadPlan } from "@/server/plan/load";
import { openRun } from "@/server/store/open-run";
import { resume as resumeRun, start } from "./commands/run";
import { cliContext, type JsonOption, present } from "./edge";
import { showLogs } from "./logs";
import { presentStatus } from "./outcome";
import type { RunOptions } from "./run-options";
import { showPlan } from "./views/plan";
import { oneLine, widest } from "./views/style";

export interface WorkflowRunOptions extends RunOptions {
  dryRun?: boolean;
  strictLocks?: boolean;
  debugExec?: boolean;
}

async function fileOf(name: string): Promise<string> {
  return path.relative(process.cwd(), (await findWorkflow(process.cwd(), name)).path);
}

function refuseOverlaps(tasks: readonly Task[]): void {
  const follows = (one: Task, other: Task): boolean =>
    dependantsOf(tasks, other.id).includes(one.id);
  const pairs = tasks.flatMap((one, index) =>
    tasks
      .slice(index + 1)
      .filter((other) => claimsClash(one, other) && !follows(one, other) && !follows(other, one))
      .map((other) => `${one.id} and ${other.id}`),
  );
  if (pairs.length === 0) return;
  const hint = "Narrow their files, or leave out --strict-locks and they take turns.";
  throw new Refused("claimed", `These tasks claim overlapping files: ${listed(pairs)}.`, hint);
}

export async function run(name: string, options: WorkflowRunOptions): Promise<void> {
  const file = await fileOf(name);
  if (options.strictLocks) refuseOverlaps((await loadPlan(path.resolve(file), {})).plan.tasks);
  if (options.dryRun) return showPlan(file, { json: options.json, candidates: options.candidates });
  await start(file, options);
  const latest = (await findWorkflow(process.cwd(), name)).run;
  if (!options.debugExec || options.json || options.detach || !latest) return;
  for (const work of (await openRun(process.cwd(), latest.id)).log.read().work.values()) {
    if (work.kind === "task" && work.attempts.length > 0)
      await showLogs(work.id, { run: latest.id });
  }
}

export async function plan(name: string, options: JsonOption): Promise<void> {
  await showPlan(await fileOf(name), options);
}

export async function explain(name: string, options: JsonOption): Promise<void> {
  const latest = (await findWorkflow(process.cwd(), name)).run;
  const context = cliContext();
  if (latest)
    return presentStatus(options, await perform(runStatusOperation, { run: latest.id }, context));
  context.progress("It has not been run. This is what would run:");
  await plan(name, options);
}

export async function resume(name: string, options: RunOptions): Promise<void> {
  const latest = (await findWorkflow(process.cwd(), name)).run;
  if (latest) return resumeRun(latest.id, options);
  const hint = `Start it with \`weft workflow run ${shellWord(name)}\`.`;
  throw new Refused("no-run", `The workflow "${name}" has not been run.`, hint);
}

export async function list(options: JsonOption): Promise<void> {
  present(options, await perform(listWorkflows, {}, cliContext()), ({ workflows }) => {
    const width = widest(
      workflows.map(({ name }) => name),
      40,
    );
    const lines = workflows.map(({ name, run }) => {
      const latest = run
        ? `${run.state}, ${run.tasksDone}/${run.tasksTotal} (run ${run.id})`
        : "not run";
      return `${oneLine(name).padEnd(width)}  ${latest}`;
    });
    return lines.join("\n") || "No workflows yet. Write one with `weft workflow create NAME`.";
  });
}

export async function create(
  name: string,
  options: JsonOption & { force?: boolean },
): Promise<void> {
  const created = await perform(createWorkflow, { name, force: options.force }, cliContext());
  present(options, created, () =>
    printable(`Wrote ${created.path}.\nNext: weft workflow plan ${name}`),
  );
}
