import { z } from "zod";
import { isPlainGlob, leavesRepository, TANGLED_GLOB } from "@/lib/plan/task-schema";
import { closedObject, textSchema, textsSchema } from "@/lib/schema";

const MOST_REVIEWERS = 50;
const MOST_INSTRUCTIONS = 20_000;
const TOO_LONG = `is past the limit of ${MOST_INSTRUCTIONS} characters`;

const globs = textsSchema("a glob")
  .refine((all) => all.every(isPlainGlob), TANGLED_GLOB)
  .refine(
    (all) => all.every((glob) => glob !== "!" && !leavesRepository(glob.replace(/^!/, ""))),
    "must hold globs that start at the repository's root and stay inside it",
  );

const shared = {
  files: globs
    .optional()
    .describe("It reads only the changes to these, and is skipped if there are none."),
  blockAt: z
    .enum(["major", "blocker", "never"], 'must be "major", "blocker" or "never"')
    .optional()
    .describe("The mildest finding that goes to the fixer; by default major."),
  provider: textSchema.optional().describe("Its agent; by default the reviewer's."),
  model: textSchema.optional().describe("Its model."),
};

function idSchema(pattern: RegExp, rule: string, reserved: string[]): z.ZodString {
  return textSchema
    .max(32, "is past the limit of 32 characters")
    .regex(pattern, rule)
    .refine((id) => !reserved.includes(id), `must not be one of ${reserved.join(", ")}`);
}

function listOf<Entry>(
  entry: z.ZodType<Entry>,
  uniqueKeys: (keyof Entry & string)[],
): z.ZodType<Entry[]> {
  return z
    .array(entry, "must be a list of reviewers")
    .max(MOST_REVIEWERS, `is past the limit of ${MOST_REVIEWERS} reviewers`)
    .superRefine((entries, context) => {
      for (const key of uniqueKeys) {
        const values = entries.map((each) => String(each[key]).toLowerCase());
        const index = values.findIndex((value, at) => values.indexOf(value) !== at);
        const message = "is the same as an earlier reviewer's";
        if (index !== -1) context.addIssue({ code: "custom", path: [index, key], message });
      }
    });
}

/** The `reviewers` of weft.json. */
export const reviewersSchema = listOf(
  closedObject({
    id: idSchema(/^\w[\w.-]*$/, "must be one word, such as security", ["code", "tester"]),
    instructions: textSchema.max(MOST_INSTRUCTIONS, TOO_LONG).describe("What it looks for."),
    ...shared,
  }),
  ["id"],
);

const RESERVED_IN_FILE = ["reviewer", "fixer", "gate", "gate-fixer", "merge", "human", "validate"];

const fileEntry = closedObject({
  id: idSchema(
    /^[a-z0-9]+(-[a-z0-9]+)*$/,
    "must be lowercase words joined by hyphens",
    RESERVED_IN_FILE,
  ),
  type: z.enum(["diff", "tester"], 'must be "diff" or "tester"'),
  name: textSchema.trim().max(60, "is past the limit of 60 characters"),
  repoFile: textSchema.regex(/^[^/\\]+\.md$/i, "must name a .md file at the repository's root"),
  instructions: z.string("must be text").max(MOST_INSTRUCTIONS, TOO_LONG).default(""),
  enabled: z.boolean("must be true or false").default(true),
  ...shared,
})
  .refine(({ id, type }) => (id === "tester") === (type === "tester"), {
    path: ["type"],
    error: 'must be "tester" for the id "tester", and "diff" for any other',
  })
  .refine(({ files = [] }) => !files.some((glob) => /[[\]{}]/.test(glob)), {
    path: ["files"],
    error: "may use only *, ** and ?, and a leading !",
  });

/** graph-execution's reviewers file. */
export const reviewersFileSchema = closedObject({
  reviewers: listOf(fileEntry, ["id", "repoFile"]),
});
