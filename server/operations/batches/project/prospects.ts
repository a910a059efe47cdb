import type { Settings } from "@/lib/config/settings";
import type { PlanSelection, Task } from "@/lib/plan/plan";
import { Refused } from "@/lib/refusal";
import { commandsOf, type RunCommand } from "@/lib/run/commands";
import type { Project } from "@/lib/run/lockstep/types";
import { headingOf } from "@/lib/view/run-card";
import { firstLine } from "@/lib/words";
import { withProvider } from "@/server/driver/start/preflight";
import { type Directions, type Route, routeOf } from "@/server/driver/start/route";
import type { Repository } from "@/server/git/repository";
import { readInputs } from "@/server/operations/runs/read-inputs";
import { readForStart } from "@/server/operations/runs/start-run";
import { about, allOrFaults } from "@/server/project/read";
import { loadRunSettings } from "@/server/project/settings";
import { repositoryOf } from "@/server/project/side-by-side";

/** What one repository's run would be started with. */
export interface Prospect {
  name: string;
  repository: Repository;
  route: Route;
  settings: Settings;
  /** Null if it has no tasks to build. */
  plan: { path: string; title: string; tasks: Task[] } | null;
  remarks: string[];
}

export interface Prospects {
  parts: Prospect[];
  joint: { settings: Settings; notes: string[] };
  /** All that the project could execute. A repository without tasks may yet be given a fix. */
  commands: RunCommand[];
}

type Given = Directions & { settings: Partial<Settings>; selection: PlanSelection };

async function prospectOf(
  project: Project,
  entry: Project["repositories"][number],
  given: Given,
): Promise<Prospect> {
  const { name, planPath } = entry;
  const repository = repositoryOf(entry);
  const membership = { ...project, own: name };
  const unchanged = async (remarks: string[]): Promise<Prospect> => {
    const { settings } = await loadRunSettings(entry.path, given.settings, membership);
    const route = await routeOf(repository, given);
    return { name, repository, route, settings: await withProvider(settings), plan: null, remarks };
  };
  if (planPath === null) return unchanged([]);
  try {
    const { found, loaded, settings, plan } = await readForStart(repository, planPath, {
      ...given,
      project: membership,
    });
    const { spec } = await readInputs(entry.path, entry.specPath ?? found.specPath, plan.cases);
    const title = firstLine(headingOf(spec?.text ?? "") ?? plan.tasks[0]?.title ?? "");
    const remarks = [...plan.warnings, ...loaded.notes, ...found.route.notes];
    return {
      name,
      repository,
      route: found.route,
      settings,
      plan: { path: planPath, title, tasks: plan.tasks },
      remarks,
    };
  } catch (error) {
    if (!(error instanceof Refused) || error.refusal.code !== "nothing-to-do") throw error;
    return unchanged(["All its tasks are done."]);
  }
}

/** Reads every plan and every settings file, and runs nothing. */
export async function prospectsOf(project: Project, given: Given): Promise<Prospects> {
  const parts = await allOrFaults(
    project.repositories.map((entry) => about(entry.name, prospectOf(project, entry, given))),
  );
  const loaded = await loadRunSettings(project.folder, given.settings, { ...project, own: null });
  const joint = { settings: await withProvider(loaded.settings), notes: loaded.notes };
  const all = [
    ...parts.flatMap(({ settings, plan }) => commandsOf(settings, plan?.tasks ?? [])),
    ...commandsOf(joint.settings, []),
  ];
  const commands = [...new Map(all.map((each) => [JSON.stringify(each), each])).values()];
  return { parts, joint, commands };
}
