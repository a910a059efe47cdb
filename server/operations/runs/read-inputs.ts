import { existsSync } from "node:fs";
import path from "node:path";
import type { TestCase } from "@/lib/plan/plan";
import { Refused } from "@/lib/refusal";
import type { Inputs, Origin } from "@/lib/run/state";
import type { Context } from "@/server/operations/define";
import { readSpecText } from "@/server/plan/spec";
import { readText, whyUnreadable } from "@/server/plan/text";
import { readContract, readJointCases } from "@/server/project/read";

/** Null asks for no spec at all. */
export function specPathOf(
  given: string | null | undefined,
  otherwise: string | null,
  { cwd }: Context,
): string | null {
  if (given === undefined) return otherwise;
  return given === null ? null : path.resolve(cwd, given);
}

async function readSpec(specPath: string): Promise<Inputs["spec"]> {
  try {
    return { name: path.basename(specPath), text: await readSpecText(specPath) };
  } catch (error) {
    if (error instanceof Refused)
      throw new Refused("bad-spec", `The spec ${error.message}`, error.refusal.hint);
    const cause = whyUnreadable(error);
    throw new Refused("bad-spec", `The spec ${specPath} ${cause}`, "Name a text file as the spec.");
  }
}

/** Copies the spec and the guides in from the user's checkout, committed or not. */
export async function readInputs(
  root: string,
  specPath: string | null,
  cases: TestCase[],
  { checkFile }: Pick<Context, "checkFile"> = {},
): Promise<Inputs> {
  const guides = ["REVIEW.md", "TESTING.md"].map((name) => path.join(root, name));
  for (const file of specPath === null ? guides : [specPath, ...guides]) await checkFile?.(file);
  const guide = async (file: string): Promise<string | null> =>
    existsSync(path.join(root, file)) ? readText(path.join(root, file)) : null;
  return {
    spec: specPath === null ? null : await readSpec(specPath),
    reviewGuide: await guide("REVIEW.md"),
    testingGuide: await guide("TESTING.md"),
    cases,
  };
}

/** A project's run also has the contract, and its joint round the guides and cases of the project's folder. */
export async function readRunInputs(
  root: string,
  { specPath, project }: Pick<Origin, "specPath" | "project">,
  cases: TestCase[],
  context: Pick<Context, "checkFile">,
): Promise<Inputs> {
  if (!project) return readInputs(root, specPath, cases, context);
  const { folder, own } = project;
  const contract = await readContract(folder);
  if (own !== null) return { ...(await readInputs(root, specPath, cases, context)), contract };
  return { ...(await readInputs(folder, specPath, await readJointCases(folder))), contract };
}
