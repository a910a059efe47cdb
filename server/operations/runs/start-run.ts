import path from "node:path";
import { z } from "zod";
import type { Plan } from "@/lib/plan/plan";
import { otherRunText } from "@/lib/plan/report";
import { latestOf, runToJoin } from "@/lib/plan/same-tasks";
import { orThrow } from "@/lib/refusal";
import { ensureDriver } from "@/server/driver/background";
import { type Directions, newBranchFor } from "@/server/driver/start/route";
import type { QueueLook } from "@/server/executors/executor";
import type { Repository } from "@/server/git/repository";
import { type Context, defineOperation } from "@/server/operations/define";
import type { ProjectPart } from "@/server/project/settings";
import { statusOf } from "@/server/store/open-run";
import {
  type Begun,
  beginRun,
  type StartingSettings,
  startFields,
  startingSettings,
} from "./begin-run";
import { specPathOf } from "./read-inputs";
import { selectionSchema } from "./run-input";
import { planToRun, withUsableExecutors } from "./run-plan";

const input = z.strictObject({
  plan: z.string().min(1).describe("A task folder or a plan file."),
  spec: z
    .string()
    .min(1)
    .nullish()
    .describe("By default, the one found beside the plan; null for none."),
  selection: selectionSchema.default({}),
  ...startFields,
});

type Given = z.output<typeof input>;

interface Reading extends StartingSettings {
  found: Awaited<ReturnType<typeof planToRun>>;
  plan: Plan;
}

/** The tasks and settings that a run would start with. Reading them runs nothing. */
export async function readForStart(
  repository: Repository,
  planPath: string,
  given: Pick<Given, "selection" | "settings"> & Directions & { project?: ProjectPart },
  queue: QueueLook | null = null,
): Promise<Reading> {
  const found = await planToRun(repository, planPath, given.selection, given);
  const overrides = { ...found.settings, ...given.settings };
  const { loaded, settings } = await startingSettings(repository, overrides, queue, given.project);
  const plan = await withUsableExecutors(repository, found.plan, settings, given.settings, {
    onQueue: queue !== null,
  });
  return { found, loaded, settings, plan };
}

/** A new branch, unless a run has these tasks already: a fresh name would build them again. */
async function branchToPropose(
  repository: Repository,
  id: string,
  planPath: string,
  given: Given,
): Promise<string> {
  const { plan, others, specPath } = await planToRun(repository, planPath, given.selection, given);
  const paths = [given.spec ?? specPath ?? "", planPath]
    .filter(Boolean)
    .map((file) => path.relative(repository.cwd, path.resolve(repository.cwd, file)));
  const topic = { paths, heading: plan.tasks.find(({ done }) => !done)?.title };
  return latestOf(plan.tasks, others)?.target ?? newBranchFor(repository, id, topic);
}

function begin(given: Given, context: Context): Promise<Begun> {
  const { selection, spec } = given;
  const planPath = path.resolve(context.cwd, given.plan);
  return beginRun(given, context, async ({ repository, id, queue }) => {
    const needsBranch = given.pr && given.into === undefined;
    const into = needsBranch ? await branchToPropose(repository, id, planPath, given) : given.into;
    const { found, ...reading } = await readForStart(
      repository,
      planPath,
      { ...given, into },
      queue,
    );
    const { route, others } = found;
    const { tasks, warnings } = reading.plan;
    const joining = given.id ? null : orThrow(runToJoin({ tasks, target: route.target }, others));
    if (joining) {
      const finished = tasks.flatMap(({ id, done }) => (done ? id : []));
      // Whoever runs the files of a plan that waits for approval has approved it.
      const origin = { planPath, selection };
      return { ...joining, resumption: { spec, origin, finished, approvePlan: true } };
    }
    const elsewhere = latestOf(tasks, others);
    if (elsewhere && elsewhere.target !== route.target) warnings.unshift(otherRunText(elsewhere));
    const specPath = specPathOf(spec, found.specPath, context);
    return { how: "create", ...reading, route, origin: { planPath, specPath, selection } };
  });
}

export const startRun = defineOperation({
  name: "start-run",
  cli: "run",
  mcp: "start_run",
  paths: ["plan", "spec"],
  description:
    "Checks a plan and the set-up, then runs the plan in the background. If another run has the same tasks for the same target, it returns that run, resumed if it had stopped; `selection.again` starts a new one.",
  scope: "repository",
  readOnly: false,
  input,
  async handler(given, context) {
    const handle = await begin(given, context);
    await ensureDriver(handle);
    return statusOf(handle);
  },
});

/** The same without a driver, for a terminal that drives the run itself. */
export const startRunHere = { ...startRun, handler: begin };
