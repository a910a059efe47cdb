import { z } from "zod";
import { MOST_CANDIDATES } from "@/lib/config/settings";
import { nearest } from "./nearest";

/** An object that refuses an unknown key and names the nearest known one. */
export function closedObject<Shape extends z.ZodRawShape>(
  shape: Shape,
  suggest: (key: string) => string = (key) => nearest(key, Object.keys(shape)).word,
): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.map((key) => `Unknown key "${key}". Did you mean "${suggest(key)}"?`).join(" ")
        : "must be an object",
  }) as z.ZodObject<Shape, z.core.$strict>;
}

export const textSchema = z
  .string({ error: (issue) => (issue.input === undefined ? "is missing" : "must be text") })
  .regex(/\S/, "must not be empty")
  .refine((text) => !text.includes("\0"), "must not hold a NUL character");

/** One text or a list of them, given as a list. */
export function textsSchema(what: string): z.ZodType<string[], string | string[]> {
  return z
    .union([textSchema, z.array(textSchema)], { error: `must be ${what} or a list of them` })
    .transform((texts) => [texts].flat());
}

/** One sentence for each thing that is wrong, naming its key. */
export function problemsOf(error: z.ZodError): string[] {
  return error.issues.map(({ code, path, message }) => {
    const key = z.core.toDotPath(path);
    if (code === "unrecognized_keys") return key ? `In "${key}": ${message}` : message;
    return `${key ? `"${key}"` : "It"} ${message}.`;
  });
}

const CANDIDATES_ERROR = `must be a whole number from 1 to ${MOST_CANDIDATES}`;

export const candidatesSchema = z
  .int(CANDIDATES_ERROR)
  .min(1, CANDIDATES_ERROR)
  .max(MOST_CANDIDATES, CANDIDATES_ERROR);
