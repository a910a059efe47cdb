import { statSync } from "node:fs";
import { realpath } from "node:fs/promises";
import path from "node:path";
import {
  CONTRACT_FILE,
  MANIFEST_FILE,
  type Manifest,
  readManifest,
} from "@/lib/batch/project/manifest";
import { readWeft } from "@/lib/plan/formats/weft";
import { MOST_SPEC_BYTES } from "@/lib/plan/limits";
import type { TestCase } from "@/lib/plan/plan";
import { type Refusal, Refused, refuseFaults } from "@/lib/refusal";
import type { Project, ProjectRepository } from "@/lib/run/lockstep/types";
import { listed } from "@/lib/words";
import { openRepository } from "@/server/git/repository";
import { pathsIn } from "@/server/plan/folder";
import { badPlan } from "@/server/plan/load";
import { readText } from "@/server/plan/text";

export const TEST_PLAN_FILE = "test-plan.json";

function fault(message: string, hint: string): Refused {
  return new Refused("bad-project", message, hint);
}

function isFolder(place: string): boolean {
  return statSync(place, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** The entry of that name, in whatever case it was saved. */
export async function entryIn(folder: string, name: string): Promise<string | null> {
  const all = await pathsIn(folder, /./);
  const isIt = (each: string): boolean => path.basename(each).toLowerCase() === name.toLowerCase();
  return all.find((each) => path.basename(each) === name) ?? all.find(isIt) ?? null;
}

async function fileIn(folder: string, name: string): Promise<string | null> {
  const found = await entryIn(folder, name);
  return found && statSync(found, { throwIfNoEntry: false })?.isFile() ? found : null;
}

/** Says which repository or folder a refusal is about, since each has files of the same names. */
export function about<Value>(name: string, action: Promise<Value>): Promise<Value> {
  return action.catch((error: unknown) => {
    if (!(error instanceof Refused)) throw error;
    throw new Refused(error.refusal.code, `${name}: ${error.message}`, error.refusal.hint);
  });
}

/** Waits for all, and throws their refusals as one, so that the user mends them in one go. */
export async function allOrFaults<Value>(actions: readonly Promise<Value>[]): Promise<Value[]> {
  const settled = await Promise.allSettled(actions);
  const faults = settled.map((each): Refusal | null => {
    if (each.status === "fulfilled") return null;
    if (each.reason instanceof Refused) return each.reason.refusal;
    throw each.reason;
  });
  refuseFaults(faults);
  return Promise.all(actions);
}

export async function readContract(folder: string): Promise<string> {
  const file = await fileIn(folder, CONTRACT_FILE);
  const text = file && (await readText(file, MOST_SPEC_BYTES));
  if (text?.trim()) return text;
  throw fault(
    file ? `${file} is empty.` : `${folder} has no ${CONTRACT_FILE}.`,
    `Write in ${CONTRACT_FILE} what the repositories must agree on, such as routes and their fields.`,
  );
}

export async function readJointCases(folder: string): Promise<TestCase[]> {
  const file = await fileIn(folder, TEST_PLAN_FILE);
  if (file === null) return [];
  const files = [{ path: file, text: await readText(file) }];
  const { cases, faults, unread } = readWeft({
    path: file,
    files,
    toolSettings: "",
    selection: {},
  });
  if (faults.length + unread.length > 0) throw badPlan([...unread, ...faults]);
  return cases;
}

async function checkoutAt(place: string): Promise<Pick<ProjectRepository, "path" | "gitFolder">> {
  const hint = `Correct its "path" in ${MANIFEST_FILE}. A relative one starts at that file's folder.`;
  if (!isFolder(place)) throw fault(`There is no folder ${place}.`, hint);
  const { cwd, commonDir } = await openRepository(place).catch((error: unknown) => {
    throw error instanceof Refused ? fault(error.message, hint) : error;
  });
  const [given, root, gitFolder] = await Promise.all([
    realpath(place),
    realpath(cwd),
    realpath(commonDir),
  ]);
  if (given !== root)
    throw fault(
      `${place} is a folder inside the checkout ${root}.`,
      "Name the root of each checkout.",
    );
  return { path: root, gitFolder };
}

async function planAndSpec(
  folder: string,
  { name, plan, spec }: Manifest["repos"][number],
): Promise<Pick<ProjectRepository, "planPath" | "specPath">> {
  const usualPlan = await entryIn(path.join(folder, "tasks"), name);
  const planPath = plan === undefined ? usualPlan : path.resolve(folder, plan);
  if (planPath === null) return { planPath, specPath: null };
  const usualSpec = await fileIn(path.join(folder, "specs"), `${name}.md`);
  const specPath = spec === undefined ? usualSpec : path.resolve(folder, spec);
  // A plan that lies elsewhere may have its spec beside it.
  if (specPath !== null || plan !== undefined) return { planPath, specPath };
  const missing = path.join(folder, "specs", `${name}.md`);
  throw fault(
    `It has tasks, but there is no ${missing}.`,
    "Write there what this repository is to get.",
  );
}

/** By the file system's own identity, which sees through links and letter case. */
function twins(repositories: readonly ProjectRepository[]): Refusal[] {
  const identities = repositories.map(({ gitFolder }) => {
    const { dev, ino } = statSync(gitFolder, { bigint: true });
    return `${dev} ${ino}`;
  });
  return repositories.flatMap(({ name, path: root }, index) => {
    const first = repositories[identities.indexOf(identities[index] ?? "")];
    if (!first || first.name === name) return [];
    const what =
      first.path === root ? `the same checkout, ${root}` : "checkouts of the same repository";
    return fault(
      `${first.name} and ${name} are ${what}.`,
      `List each repository once in ${MANIFEST_FILE}.`,
    ).refusal;
  });
}

async function refuseUnknownTasks(folder: string, { repos }: Manifest): Promise<void> {
  const names = repos.map(({ name }) => name);
  const isKnown = (place: string): boolean =>
    names.some((name) => name.toLowerCase() === path.basename(place).toLowerCase());
  const strays = (await pathsIn(path.join(folder, "tasks"), /./)).filter(
    (place) => !isKnown(place) && (isFolder(place) || /\.json$/i.test(place)),
  );
  if (strays.length === 0) return;
  throw fault(
    `These tasks are for no repository of the project: ${listed(strays)}.`,
    `Tasks go in tasks/NAME/, where NAME is one of ${listed(names, 50)}.`,
  );
}

/** `named` is the project's folder, or its project.json. Every fault is found, and nothing is run. */
export async function readProject(named: string): Promise<Project> {
  const isManifest = path.basename(named).toLowerCase() === MANIFEST_FILE && !isFolder(named);
  const place = isManifest ? path.dirname(named) : named;
  const file = await fileIn(place, MANIFEST_FILE);
  if (file === null) {
    throw fault(
      isFolder(place) ? `${place} has no ${MANIFEST_FILE}.` : `There is no folder ${place}.`,
      `Give --project the folder that holds ${MANIFEST_FILE}, ${CONTRACT_FILE}, tasks/ and specs/.`,
    );
  }
  const folder = await realpath(place);
  const manifest = readManifest(file, await readText(file));
  const repositoryOf = async (entry: Manifest["repos"][number]): Promise<ProjectRepository> => ({
    name: entry.name,
    ...(await checkoutAt(path.resolve(folder, entry.path))),
    ...(await planAndSpec(folder, entry)),
    setup: entry.setup ?? null,
  });
  const reading = allOrFaults(
    manifest.repos.map((entry) => about(entry.name, repositoryOf(entry))),
  );
  await allOrFaults<unknown>([
    reading.then((found) => refuseFaults(twins(found))),
    refuseUnknownTasks(folder, manifest),
    readContract(folder),
    readJointCases(folder),
  ]);
  const repositories = await reading;
  if (repositories.every(({ planPath }) => planPath === null)) {
    const hint = "Put the tasks of each repository that changes in tasks/NAME/.";
    throw fault(`No repository of ${folder} has tasks.`, hint);
  }
  return { name: manifest.name?.trim() ?? path.basename(folder), folder, repositories };
}
