import { runsTests } from "./test-command";
import type { TrialOutcome } from "./types";

/** A test ran, and what it checks did not hold. */
const ASSERTED =
  /AssertionError|AssertionFailedError|^\s*--- FAIL: |^test .* \.\.\. FAILED|^thread .* panicked|^FAILED \S+::|^FAIL: |^\s*Expected\b.*:|^\s*expect\(received\)/m;

const NO_TEST_RAN: [RegExp, string][] = [
  [
    /\berror TS\d+:|^error(\[E\d+\]|: could not compile)|\[(build|setup) failed\]|^\S+\.go:\d+:\d+: |:\d+: (fatal )?error: |undefined reference to|COMPILATION ERROR|Compilation failed|\berror CS\d+|\bCompileError\b|Transform failed/m,
    "they did not compile",
  ],
  [
    /\b(Syntax|Indentation|Import|ModuleNotFound|Load)Error\b|MODULE_NOT_FOUND|Cannot find (module|package)|Failed to (resolve import|load url)|Test suite failed to run|errors? during collection/,
    "they could not be loaded",
  ],
  [
    /^\s+\d+:\d+\s+error\s|\d+ problems? \(\d+ errors?|^Found \d+ errors?|^\S+:\d+:\d+: [A-Z]+\d+ |Code style issues|would reformat|\blint(er|ing)?\b.*\b(error|fail)/im,
    "a lint or type check failed first",
  ],
  [
    /Missing script|No rule to make target|No tests? (files )?found|no tests ran|NO TESTS RAN|Could not find '|can't open file|file or directory not found/,
    "there were none to run",
  ],
];

/** What a failed trial shows. Only a test that ran and failed says anything about behaviour. */
export function readFailure(
  { command, cause, tail }: { command: string; cause: string; tail: string },
  commands: readonly string[],
): TrialOutcome {
  const inconclusive = (why: string): TrialOutcome => ({ kind: "inconclusive", why });
  const hasEnded = /^exited with code (?!12[67]\b)\d+$/.test(cause);
  if (!hasEnded || !runsTests(command, commands)) {
    return inconclusive(`\`${command}\` ${cause}`);
  }
  const why = !ASSERTED.test(tail) && NO_TEST_RAN.find(([sign]) => sign.test(tail))?.[1];
  return why ? inconclusive(why) : { kind: "failed" };
}
