import { stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { MANIFEST_FILE } from "@/lib/batch/project/manifest";
import { holdsWeftTask } from "@/lib/plan/formats/detect";
import type { PlanFormat } from "@/lib/plan/plan";
import { tryGit } from "@/server/git/git";
import { peek, shownPath } from "./inspect";
import { formatOf } from "./locate";
import { specBeside } from "./spec";

export interface FoundFile {
  path: string;
  modifiedAt: number;
}

export interface FoundPlan extends FoundFile {
  format: PlanFormat;
  /** The spec beside it. */
  spec: string | null;
}

const MOST_FOUND = 50;
const MOST_FOLDERS_OPENED = 300;
const SINGLE_FILE =
  /(^|\/)(tasks\.(md|json)|(plan|prd)\.json|\.beads\/issues\.jsonl|\.ruah\/workflows\/[^/]+\.md)$/i;
/** Names that people give to a plan in plain Markdown. */
const MARKDOWN_PLAN = /(^|[/_@-])(plan|todo|tasks|checklist)\.md$|(^|\/)plans\/[^/]+\.md$/i;
const BACKLOG_FILE = /(^|\/)\.?backlog\/tasks\/[^/]+\.md$/i;
const SPEC =
  /(^|[/_. -])(prd|spec|specification|requirements)([_. -][^/]*)?\.md$|(^|[/_-])(prd|spec)\.txt$|(^|\/)(specs|prds)\/[^/]+\.md$/i;
const ELSEWHERE =
  /(^|\/)(node_modules|vendor|fixtures|testdata|templates|\.vscode|openspec\/changes\/archive)\//;
/** Plans are often kept out of git, so these places are searched even when they are ignored. */
const USUAL_PLACES = [
  "tasks",
  "specs",
  ".agents",
  ".taskmaster",
  ".kiro",
  ".beads",
  ".ruah/workflows",
  "backlog",
  "openspec/changes",
  "scripts/ralph",
  "prd.json",
  "docs/plans",
  "docs/superpowers/plans",
  ":(icase)plan.md",
  ":(icase)todo.md",
  "PRD.md",
];

interface Found {
  plans: FoundPlan[];
  specs: FoundFile[];
  /** The folders of features across several repositories. */
  projects: string[];
}

/** The plans and likely specs in a checkout, most recent first, with paths relative to it. */
export async function findPlans(root: string): Promise<Found> {
  const paths = await candidateFiles(root);
  const dated = async (path: string): Promise<FoundFile[]> => {
    const found = await stat(join(root, path)).catch(() => null);
    return found ? [{ path, modifiedAt: Math.round(found.mtimeMs) }] : [];
  };
  const plans: FoundPlan[] = [];
  for (const { path, format, files } of await plansAmong(root, paths)) {
    const times = (await Promise.all(files.map(dated))).flat().map((file) => file.modifiedAt);
    const spec = await specBeside(format, join(root, dirname(files[0] ?? path)));
    const modifiedAt = times.reduce((latest, time) => Math.max(latest, time), 0);
    if (times.length > 0)
      plans.push({ path, format, modifiedAt, spec: spec ? shownPath(spec, root) : null });
  }
  const specs = await Promise.all(paths.filter((path) => SPEC.test(path)).map(dated));
  return {
    plans: newestOf(plans),
    specs: newestOf(specs.flat()),
    projects: projectsAmong(root, paths),
  };
}

/** Other tools have a project.json too, which lists no repositories. */
function projectsAmong(root: string, paths: readonly string[]): string[] {
  return paths
    .filter((path) => basename(path) === MANIFEST_FILE)
    .slice(0, MOST_FOLDERS_OPENED)
    .filter((path) => /"repos"\s*:/.test(peek(join(root, path))))
    .map(dirname);
}

function newestOf<File extends FoundFile>(files: readonly File[]): File[] {
  return files.toSorted((a, b) => b.modifiedAt - a.modifiedAt).slice(0, MOST_FOUND);
}

async function candidateFiles(root: string): Promise<string[]> {
  const kinds = ["json", "jsonl", "md", "txt"].map((kind) => `:(icase)*.${kind}`);
  const lists = await Promise.all([
    tryGit({ cwd: root }, [
      "ls-files",
      "-z",
      "--cached",
      "--others",
      "--exclude-standard",
      "--",
      ...kinds,
    ]),
    tryGit({ cwd: root }, ["ls-files", "-z", "--others", "--", ...USUAL_PLACES]),
  ]);
  const paths = new Set(lists.flatMap(({ stdout }) => stdout.split("\0")));
  return [...paths].filter((path) => path !== "" && !ELSEWHERE.test(path));
}

interface Candidate {
  path: string;
  format: PlanFormat;
  files: string[];
}

async function singleFilePlans(root: string, paths: readonly string[]): Promise<Candidate[]> {
  const ofTools = paths.filter((path) => SINGLE_FILE.test(path));
  // Beside a tool's tasks.md, a plan.md is the design.
  const homes = new Set(ofTools.filter((path) => /\.md$/i.test(path)).map(dirname));
  const plain = paths.filter(
    (path) =>
      MARKDOWN_PLAN.test(path) &&
      !SINGLE_FILE.test(path) &&
      (dirname(path) === "." || !homes.has(dirname(path))),
  );
  const found: Candidate[] = [];
  for (const path of [...ofTools, ...plain].slice(0, MOST_FOLDERS_OPENED)) {
    const text = peek(join(root, path));
    const format = await formatOf({ path, text }, join(root, path));
    if (format && (format !== "weft" || isTaskText(text)))
      found.push({ path, format, files: [path] });
  }
  return found;
}

async function plansAmong(root: string, paths: readonly string[]): Promise<Candidate[]> {
  const byFolder = (wanted: RegExp): Map<string, string[]> => {
    const folders = new Map<string, string[]>();
    for (const path of paths.filter((each) => wanted.test(each))) {
      if (!folders.get(dirname(path))?.push(path)) folders.set(dirname(path), [path]);
    }
    return folders;
  };
  const singles = await singleFilePlans(root, paths);
  const backlogs = [...byFolder(BACKLOG_FILE)].map(([path, files]) => ({
    path,
    format: "backlog" as const,
    files,
  }));
  const taken = new Set(singles.map(({ path }) => path));
  const isLikely = (folder: string): number => Number(/task|plan/i.test(folder));
  const folders = [...byFolder(/\.json$/i)]
    .filter(([folder]) => folder !== ".")
    .toSorted(([a], [b]) => isLikely(b) - isLikely(a))
    .slice(0, MOST_FOLDERS_OPENED)
    .filter(([folder, files]) =>
      files
        .slice(0, 3)
        .some((file) => !taken.has(file) && mayBeTask(folder, peek(join(root, file)))),
    )
    .map(([path, files]) => ({ path, format: "weft" as const, files }));
  return [...singles, ...backlogs, ...folders];
}

/** In a folder named `tasks`, half a task counts too, so that its fault is shown. */
function mayBeTask(folder: string, text: string): boolean {
  return /(^|\/)tasks$/i.test(folder) ? /"(id|content)"/.test(text) : isTaskText(text);
}

function isTaskText(text: string): boolean {
  return holdsWeftTask(text) && /"id"\s*:/.test(text);
}
