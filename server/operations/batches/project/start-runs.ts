import { z } from "zod";
import type { StartedItem } from "@/lib/batch/carry-out";
import { isJoint } from "@/lib/batch/joint";
import { fixesSpec, projectSpec } from "@/lib/batch/project/joint-inputs";
import type { Plan } from "@/lib/plan/plan";
import type { Membership } from "@/lib/run/lockstep/types";
import { plannedChecks } from "@/lib/run/review/checks";
import { ensureDriver } from "@/server/driver/background";
import { routeOf } from "@/server/driver/start/route";
import { type Context, parseInput } from "@/server/operations/define";
import { beginRun, startFields, startingSettings } from "@/server/operations/runs/begin-run";
import { readForStart } from "@/server/operations/runs/start-run";
import { loadRunSettings } from "@/server/project/settings";
import type { BatchHandle } from "@/server/store/open-batch";
import type { ItemStart } from "../together";
import { ProjectRuns } from "./project-runs";

const startInput = z.strictObject(startFields);

/** Its tasks come later, with their edits. */
const NO_PLAN: Plan = { format: "weft", tasks: [], cases: [], warnings: [] };

/** What a repository's tester cannot run is left to the joint round's, if that has one. */
async function hasJointTester(
  project: Membership,
  overrides: z.output<typeof startInput>["settings"],
): Promise<boolean> {
  const { settings } = await loadRunSettings(project.folder, overrides, { ...project, own: null });
  return plannedChecks(settings).some(({ kind }) => kind === "test");
}

/** Makes the run of a repository, or the joint run, unless that exists. */
export async function startProjectRun(
  handle: BatchHandle,
  item: StartedItem,
  start: ItemStart,
  context: Context,
): Promise<void> {
  const runs = new ProjectRuns(handle);
  const entry = runs.project.repositories.find(({ path }) => path === item.repository);
  const project = { ...runs.project, batch: handle.log.id, own: entry?.name ?? null };
  // No worker could fetch the joint round's repository, which exists only here.
  const given = parseInput(startInput, isJoint(item) ? { ...start, queue: false } : start);
  const startsPart = !isJoint(item) && (await hasJointTester(project, given.settings));
  const { selection } = handle.log.read().recipe;
  const begun = await beginRun(given, { ...context, startsPart }, async ({ repository, queue }) => {
    if (item.source.kind === "plan") {
      const planPath = item.source.path;
      const { found, ...reading } = await readForStart(
        repository,
        planPath,
        { ...given, selection, project },
        queue,
      );
      const origin = { planPath, specPath: entry?.specPath ?? found.specPath, selection, project };
      return { how: "create", ...reading, route: found.route, origin };
    }
    return {
      how: "create",
      ...(await startingSettings(repository, given.settings, queue, project)),
      origin: { planPath: null, specPath: null, selection: {}, project },
      route: await routeOf(repository, given),
      plan: NO_PLAN,
      spec: entry ? fixesSpec(project, entry.name) : projectSpec(project, runs.built()),
    };
  });
  await ensureDriver(begun);
}
