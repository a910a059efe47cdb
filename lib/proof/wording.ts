import { counted, listed } from "@/lib/words";
import type { TrialName, TrialOutcome } from "./types";

export const TRIAL_TITLES: Record<TrialName, string> = {
  "old-tests": "Old tests on the result",
  "new-tests": "New tests on the base",
};

export const OLD_TESTS_FAIL = "The old tests fail on the result";

const MEANINGS: Record<TrialName, Record<"passed" | "failed", string>> = {
  "old-tests": {
    passed: "The old tests pass on the result",
    failed: `${OLD_TESTS_FAIL}, so behaviour changed`,
  },
  "new-tests": {
    passed: "The new tests pass without the change, so none of them shows it",
    failed: "The new tests fail without the change, as they should",
  },
};

export function outcomeText(trial: TrialName, outcome: TrialOutcome): string {
  if (!("why" in outcome)) return `${MEANINGS[trial][outcome.kind]}.`;
  const what = trial === "old-tests" ? "old tests on the result" : "new tests on the base";
  return outcome.kind === "not-run"
    ? `Weft did not run the ${what}: ${outcome.why}.`
    : `Running the ${what} was inconclusive: ${outcome.why}.`;
}

export function inSourceText(files: readonly string[]): string {
  return `The tests inside ${listed(files, 5)} were not tried apart from their code.`;
}

export function weakenedTitle(files: readonly string[]): string {
  const where = files.length > 1 ? `, in ${counted(files.length, "file")}` : "";
  return `Tests were weakened, or the gate's settings edited${where}`;
}

const OUTPUT_FOLLOWS = "\n\nIt printed:\n\n";

export function withOutput(text: string, output: string): string {
  return output ? text + OUTPUT_FOLLOWS + output.replace(/^/gm, "    ") : text;
}

/** A finding's words apart from the tests' output, which an agent needs and a person may not. */
export function apartFromOutput(detail: string | null): { text: string; output: string } {
  const [text = "", ...rest] = detail?.split(OUTPUT_FOLLOWS) ?? [];
  return { text, output: rest.join(OUTPUT_FOLLOWS).replace(/^ {4}/gm, "") };
}
