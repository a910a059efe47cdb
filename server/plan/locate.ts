import { basename, dirname, join } from "node:path";
import { detectFormat, holdsWeftTask } from "@/lib/plan/formats/detect";
import type { PlanFormat } from "@/lib/plan/plan";
import type { PlanFile } from "@/lib/plan/reading";
import { pathsIn } from "./folder";

/** Which files make the plan. A null format is still to be told from the one file's text. */
export interface Located {
  format: PlanFormat | null;
  paths: string[];
}

const MARKDOWN = /\.(md|markdown)$/i;
const TASK_FILE = /^(?!weft\.json$).*\.json$/i;
const BACKLOG_FILE = /^[a-z]+-\d.*\.md$/i;

const TASK_LISTS: PlanFormat[] = ["spec-kit", "kiro", "openspec", "headings", "checklist"];

/** Where each tool keeps its one file, seen from a folder that a user might name. */
const SINGLE_FILES: { formats: PlanFormat[]; folder: string; name: RegExp }[] = [
  { formats: TASK_LISTS, folder: ".", name: /^tasks\.md$/i },
  { formats: ["taskmaster"], folder: ".", name: /^tasks\.json$/i },
  { formats: ["taskmaster"], folder: "tasks", name: /^tasks\.json$/i },
  { formats: ["beads"], folder: ".", name: /^(issues|beads)\.jsonl$/i },
];

/** The plan in a folder. `peek` gives a file's text, or nothing when it cannot be read. */
export async function locateIn(
  folder: string,
  format: PlanFormat | undefined,
  peek: (path: string) => string,
): Promise<Located> {
  const json = await pathsIn(folder, TASK_FILE);
  if (format === "weft") return { format, paths: json };
  if (format === "backlog") return { format, paths: await backlogFiles(folder, MARKDOWN) };
  for (const path of format ? [] : json.slice(0, 5)) {
    if (holdsWeftTask(peek(path))) return { format: "weft", paths: json };
  }
  for (const { formats, folder: inside, name } of SINGLE_FILES) {
    const [path] = await pathsIn(join(folder, inside), name);
    if (path && (!format || formats.includes(format)))
      return { format: format ?? null, paths: [path] };
  }
  if (!format && (await backlogFiles(folder, BACKLOG_FILE)).length > 0) {
    return { format: "backlog", paths: await backlogFiles(folder, MARKDOWN) };
  }
  const prd = json.find((path) => /^prd\.json$/i.test(basename(path)));
  if (prd && (format ?? "ralph") === "ralph") return { format: format ?? null, paths: [prd] };
  return { format: format ?? "weft", paths: format ? [] : json };
}

/**
 * The format of the file that lies at `path`. Only its place tells an OpenSpec change from other
 * task lists.
 */
export async function formatOf(file: PlanFile, path: string): Promise<PlanFormat | null> {
  const format = detectFormat(file);
  if (!format || !TASK_LISTS.includes(format) || !/^tasks\.md$/i.test(basename(path)))
    return format;
  const isChange =
    /\/openspec\/changes\//i.test(path) ||
    ((await pathsIn(dirname(path), /^proposal\.md$/i)).length > 0 &&
      (await pathsIn(dirname(path), /^(spec|requirements)\.md$/i)).length === 0);
  return isChange ? "openspec" : format;
}

/** Tasks move to `completed` or to the archive, and open ones still depend on them. */
async function backlogFiles(folder: string, name: RegExp): Promise<string[]> {
  const folders =
    basename(folder) === "tasks"
      ? [folder, join(dirname(folder), "completed")]
      : [folder, join(folder, "tasks"), join(folder, "completed")];
  const home = basename(folder) === "tasks" ? dirname(folder) : folder;
  const archived = await pathsIn(join(home, "archive", "tasks"), BACKLOG_FILE);
  const own = await Promise.all(folders.map((each) => pathsIn(each, name)));
  const nested = own.slice(1).flat();
  // The tool's own folder also holds pages that are not tasks.
  const current = basename(folder) !== "tasks" && nested.length > 0 ? nested : own.flat();
  return current.length > 0 ? [...current, ...archived] : [];
}

/** The other tool's own settings, which say how its plan is to be read. */
export function toolSettingsPath(format: PlanFormat, planFile: string): string | null {
  const home = dirname(dirname(planFile));
  if (format === "taskmaster")
    return basename(home) === ".taskmaster" ? join(home, "state.json") : null;
  return format === "backlog" ? join(home, "config.yml") : null;
}
