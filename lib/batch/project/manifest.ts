import { z } from "zod";
import { badConfig, configObject } from "@/lib/config/weft-json";
import { problemsOf, textSchema, textsSchema } from "@/lib/schema";

export const MANIFEST_FILE = "project.json";
export const CONTRACT_FILE = "contract.md";
const MOST_REPOSITORIES = 50;

const repositorySchema = z.object(
  {
    name: textSchema
      .max(100, "must have at most 100 characters")
      .regex(/^[\w-]*$/, 'may hold only the letters A to Z, digits, "_" and "-"'),
    path: textSchema,
    plan: textSchema.optional(),
    spec: textSchema.optional(),
    setup: textsSchema("a command").optional(),
  },
  'must be an object with a "name" and a "path"',
);

/** graph-execution's file. `plan`, `spec` and `setup` are Weft's additions. */
export const manifestSchema = z.object({
  name: textSchema.max(200, "must have at most 200 characters").optional(),
  repos: z
    .array(repositorySchema, 'must be a list of {"name", "path"}')
    .min(2, "must list at least two repositories; for one, use `weft run`")
    .max(MOST_REPOSITORIES, `must list at most ${MOST_REPOSITORIES} repositories`),
});

export type Manifest = z.output<typeof manifestSchema>;

/** Names become folders, which a Mac does not tell apart by case. */
function repeatedNames({ repos }: Manifest): string[] {
  return repos.flatMap(({ name }, index) => {
    const twin = repos
      .slice(0, index)
      .find((each) => each.name.toLowerCase() === name.toLowerCase());
    if (!twin) return [];
    return twin.name === name
      ? `Two repositories are named "${name}".`
      : `The names "${twin.name}" and "${name}" differ only in case.`;
  });
}

export function readManifest(file: string, text: string): Manifest {
  const parsed = manifestSchema.safeParse(configObject(file, text));
  const problems = parsed.success ? repeatedNames(parsed.data) : problemsOf(parsed.error);
  if (!parsed.success || problems.length > 0) throw badConfig(file, problems);
  return parsed.data;
}
