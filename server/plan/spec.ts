import { existsSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { MOST_SPEC_BYTES } from "@/lib/plan/limits";
import type { PlanFormat } from "@/lib/plan/plan";
import { pathsIn } from "./folder";
import { readText, tooBig } from "./text";

const SPEC = /^(spec|prd)\.(md|markdown|txt)$/i;
const KIRO_SPEC = /^(requirements|bugfix)\.md$/i;
const PROPOSAL = /^proposal\.md$/i;
const OWN_SPECS: Partial<Record<PlanFormat, RegExp>> = { kiro: KIRO_SPEC, openspec: PROPOSAL };
const TASK_MASTER_SPEC = /^(?!example).*prd.*\.(md|txt)$/i;
const DESIGN = /^(plan|design|data-model)\.md$/i;

/** The spec of the plan whose files are in this folder. */
export async function specBeside(
  format: PlanFormat,
  folder: string,
  tag?: string,
): Promise<string | null> {
  const above = dirname(folder);
  const [ownKind] =
    format === "taskmaster"
      ? await taskMasterSpec(above, tag)
      : await pathsIn(folder, OWN_SPECS[format] ?? SPEC);
  const [inFolder] = await pathsIn(folder, SPEC);
  // Above a repository's top folder lie other people's files.
  const [besideFolder] = existsSync(join(folder, ".git")) ? [] : await pathsIn(above, SPEC);
  return ownKind ?? inFolder ?? besideFolder ?? null;
}

/** Of several PRDs, one is taken only if it clearly is the tag's or the main one. */
async function taskMasterSpec(home: string, tag: string | undefined): Promise<string[]> {
  const folders = ["docs", "scripts"].map((name) => pathsIn(join(home, name), TASK_MASTER_SPEC));
  const all = (await Promise.all(folders)).flat();
  const ofTag = all.filter((path) => tag !== undefined && basename(path).includes(tag));
  const plain = all.filter((path) => SPEC.test(basename(path)));
  return [ofTag, plain, all].find((paths) => paths.length === 1) ?? [];
}

/**
 * A spec's text. spec-kit, Kiro and OpenSpec keep the design in files beside it, which their tasks
 * refer to. Those follow the spec, since a worktree lacks them until they are committed.
 */
export async function readSpecText(path: string): Promise<string> {
  let text = await readText(path, MOST_SPEC_BYTES);
  for (const design of await designsOf(path)) {
    const name = relative(dirname(path), design);
    text += `\n\n---\n\nThe design that goes with this spec, from ${name}:\n\n${await readText(design, MOST_SPEC_BYTES)}`;
    if (Buffer.byteLength(text) > MOST_SPEC_BYTES)
      throw tooBig(`${path}, with the design files beside it,`, MOST_SPEC_BYTES);
  }
  return text;
}

async function designsOf(spec: string): Promise<string[]> {
  const [folder, name] = [dirname(spec), basename(spec)];
  const isOfKit =
    [SPEC, KIRO_SPEC, PROPOSAL].some((kind) => kind.test(name)) &&
    (await pathsIn(folder, /^tasks\.md$/i)).length > 0;
  if (!isOfKit) return [];
  // An OpenSpec change keeps its requirements in a folder for each capability.
  const capabilities = PROPOSAL.test(name) ? await pathsIn(join(folder, "specs"), /./) : [];
  const requirements = await Promise.all(capabilities.map((each) => pathsIn(each, SPEC)));
  return [...(await pathsIn(folder, DESIGN)), ...requirements.flat()];
}
