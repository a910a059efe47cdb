import { type Step, stepsOf } from "@/lib/setup/steps";

const RUNS_TESTS =
  /(?<![a-z])(tests?|specs?|e2e|pytest|unittest|tox|nox|jest|vitest|mocha|ava|tap|rspec|phpunit|pest|ctest|nextest|gotestsum|bats|prove|playwright|cypress)(?![a-z])/i;
const ONLY_READS =
  /lint|typecheck|type-check|format|\b(fmt|gofmt|tsc|biome|prettier|ruff|mypy|pyright|flake8|black|isort|clippy|vet|staticcheck|rubocop|shellcheck|audit|cargo check|node --check)\b/i;
const PREPARES =
  /(?<![a-z])(build|compile|generate|codegen|migrate|cmake|up)(?![a-z])|^make( -\S+)*$/;
const RUNS_NOTHING = /^(true|false|:|exit|echo|printf|sleep|test|\[|!|grep|cat|ls|cmp|diff|git)$/;

type Purpose = "tests" | "prepares" | "unknown" | "other";

function purposeOf({ words, command }: Step): Purpose {
  if (RUNS_NOTHING.test(words[0] ?? "")) return "other";
  // The folders above a program say nothing of what it does.
  const text = (words.length > 0 ? words.join(" ") : command).replace(/(?<=^|\s)\/\S*\//g, "");
  const [reads, tests] = [text.search(ONLY_READS), text.search(RUNS_TESTS)];
  // `eslint test/` lints, and `pytest tests/lint` tests. A line that only a shell can read may do both.
  if (tests !== -1 && (reads === -1 || tests < reads || words.length === 0)) return "tests";
  if (reads !== -1) return "other";
  return PREPARES.test(text) ? "prepares" : "unknown";
}

/**
 * The part of a gate that runs tests, after any build that they may need. Where no command says
 * that it tests, it is those that may, such as `./ci.sh`.
 */
export function testCommands(gate: readonly string[]): string[] {
  const steps = gate.flatMap(stepsOf).map((step) => ({ ...step, purpose: purposeOf(step) }));
  const wanted = steps.some(({ purpose }) => purpose === "tests") ? "tests" : "unknown";
  const last = steps.findLastIndex(({ purpose }) => purpose === wanted);
  return steps
    .slice(0, last + 1)
    .filter(({ purpose }) => purpose === wanted || purpose === "prepares")
    .map(({ command }) => command);
}

export function isPreparation(command: string): boolean {
  return stepsOf(command).every((step) => purposeOf(step) === "prepares");
}
