import { printable } from "@/lib/printable";
import type { Refusal } from "@/lib/refusal";
import { toJson } from "@/lib/to-json";
import type { Context } from "@/server/operations/define";

export const EXIT = { done: 0, failed: 1, refused: 2, waiting: 3, interrupted: 130 } as const;

export interface JsonOption {
  json?: boolean;
}

/** Progress goes to stderr, so that stdout holds only the result. */
export function cliContext(signal: AbortSignal = new AbortController().signal): Context {
  return {
    cwd: process.cwd(),
    actor: { kind: process.env.WEFT_ROLE ? "assistant" : "person" },
    signal,
    progress: (message) => process.stderr.write(`${printable(message)}\n`),
  };
}

/** Prints a result: one JSON document with `--json`, else its text. */
export function present<Value>(
  options: JsonOption,
  value: Value,
  asText: (value: Value) => string,
): void {
  process.stdout.write(`${options.json ? toJson(value, 2) : asText(value)}\n`);
}

export function report(refusal: Refusal): void {
  process.exitCode ??= EXIT.refused;
  if (process.argv.includes("--json")) {
    process.stdout.write(`${toJson({ error: refusal }, 2)}\n`);
  } else {
    process.stderr.write(printable(`weft: ${refusal.message}\n${refusal.hint}\n`));
  }
}

/** A closed pipe or terminal must not end a driver before it has saved the agents' edits. */
export function ignoreClosedOutput(): void {
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
}
