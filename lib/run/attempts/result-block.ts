import { z } from "zod";
import { ALWAYS_KEPT, CLOSING_TAG, OPENING_TAG } from "@/lib/agents/final-text";
import { isObject, type JsonObject } from "@/lib/json";

const id = z.union([z.string(), z.number()]).transform(String);
const optionalText = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

function word<const Words extends readonly [string, ...string[]]>(
  words: Words,
): z.ZodType<Words[number]> {
  return z.string().trim().toLowerCase().pipe(z.enum(words));
}

const words = z.string().trim().min(1);
const repository = words.optional().catch(undefined);

/** Notes are an extra, so one of the wrong shape is passed over and costs no attempt. */
function notes<Note>(note: z.ZodType<Note>): z.ZodOptional<z.ZodType<Note[]>> {
  return z
    .unknown()
    .transform((given) => [given].flat().flatMap((each) => note.safeParse(each).data ?? []))
    .optional();
}

const followUp = z.union([
  words.transform((text) => ({ title: text, content: text })),
  z
    .object({ title: words, content: optionalText })
    .transform(({ title, content }) => ({ title, content: content.trim() || title })),
  z.object({ content: words }).transform(({ content }) => ({ title: content, content })),
]);

const blockSchema = z.object({
  status: word(["done", "needs_help", "error"]),
  summary: optionalText,
  message: optionalText,
  unchanged: z.boolean().nullish(),
  nothingToRun: z.boolean().nullish(),
  couldNotRun: z.boolean().nullish(),
  findings: z
    .array(
      z.object({
        severity: word(["blocker", "major", "minor"]),
        title: z.string().trim().min(1),
        detail: optionalText,
        file: optionalText,
        repository,
        // A range such as "10-14" is no reason to lose the finding.
        line: z.coerce.number().int().positive().nullable().catch(null),
      }),
    )
    .nullish(),
  verdicts: z.array(z.object({ id, fixed: z.boolean(), evidence: optionalText })).nullish(),
  cases: z
    .array(
      z.object({
        id,
        result: word(["pass", "fail", "blocked"]),
        evidence: optionalText,
        repository,
      }),
    )
    .nullish(),
  notes: z.array(z.object({ id, note: z.string(), unchanged: z.boolean().nullish() })).nullish(),
  decisions: notes(z.union([words, z.object({ text: words }).transform(({ text }) => text)])),
  followUps: notes(followUp),
  winner: id.optional().catch(undefined),
  why: z.string().optional().catch(undefined),
  commitMessage: words.optional().catch(undefined),
});

export type ResultBlock = z.output<typeof blockSchema> & {
  unknownKeys: string[];
  /** A planner's whole block, which is for the plan check to read. */
  plan?: JsonObject;
};

export type Reading = { block: ResultBlock } | { problem: string };

/** Checks a result that arrived as a value rather than as text. */
export function checkResult(value: unknown): Reading {
  const parsed = blockSchema.safeParse(value);
  if (!parsed.success) {
    const issues = parsed.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
    return { problem: `its result block is not valid (${issues.slice(0, 5).join("; ")}).` };
  }
  const unknownKeys = Object.keys(value as object).filter(
    (key) => !Object.hasOwn(blockSchema.shape, key),
  );
  return { block: { ...parsed.data, unknownKeys } };
}

/** An agent's final text without its result block, of which only the summary is kept. */
export function proseOf(text: string): string {
  const reading = readResultBlock(text);
  if ("problem" in reading) return text;
  return `${text.slice(0, text.indexOf(OPENING_TAG)).trim()}\n\n${reading.block.summary}`.trim();
}

/** A planner's `cases` are to be tried, where a tester's have been. */
export function checkPlannersResult(value: unknown): Reading {
  if (!isObject(value)) return checkResult(value);
  const reading = checkResult({ ...value, cases: null });
  return "block" in reading ? { block: { ...reading.block, plan: value } } : reading;
}

/** Reads the last result block of an agent's final text. */
export function readResultBlock(text: string, check = checkResult): Reading {
  const end = text.lastIndexOf(CLOSING_TAG);
  let start = text.lastIndexOf(OPENING_TAG, end);
  if (end === -1 || start === -1) {
    const where = text.length < ALWAYS_KEPT ? "" : " in its last million characters";
    return { problem: `its final message has no ${OPENING_TAG} block${where}.` };
  }
  // A string inside the block may itself mention the opening tag, so earlier ones are tried too.
  for (let tries = 0; start !== -1 && tries < 10; tries += 1) {
    const body = text.slice(start + OPENING_TAG.length, end).trim();
    try {
      return check(JSON.parse(body.replace(/^```(?:json)?|```$/g, "")));
    } catch {
      start = start === 0 ? -1 : text.lastIndexOf(OPENING_TAG, start - 1);
    }
  }
  return { problem: `its last ${OPENING_TAG} block is not valid JSON.` };
}
