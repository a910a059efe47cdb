import { type Step, stepsOf } from "@/lib/setup/steps";

const RUNS_TESTS =
  /(?<![a-z])(tests?|specs?|e2e|pytest|unittest|tox|nox|jest|vitest|mocha|ava|tap|rspec|phpunit|pest|ctest|nextest|gotestsum|bats|prove|playwright|cypress)(?![a-z])/i;
const ONLY_READS =
  /lint|typecheck|type-check|format|\b(fmt|gofmt|noEmit|biome|prettier|ruff|mypy|pyright|flake8|black|isort|clippy|vet|staticcheck|rubocop|shellcheck|audit|cargo check|node --check)\b/i;
const PREPARES =
  /(?<![a-z])(build|compile|generate|codegen|migrate|tsc|cmake|up)(?![a-z])|^make( -\S+)*$/;
const RUNS_NO_TEST =
  /^(true|false|:|exit|echo|printf|sleep|test|\[|!|grep|cat|ls|cmp|diff|git|cp|mv|rm|mkdir|touch)$/;

type Purpose = "tests" | "lints" | "prepares" | "unknown" | "other";

function purposeOf({ words, command }: Step): Purpose {
  // The folders above a program say nothing of what it does.
  const text = (words.length > 0 ? words.join(" ") : command).replace(/(?<=^|\s)\/\S*\//g, "");
  const [lints, tests] = [text.search(ONLY_READS), text.search(RUNS_TESTS)];
  if (RUNS_NO_TEST.test(words[0] ?? "")) return lints === -1 ? "other" : "lints";
  // `eslint test/` lints, and `pytest tests/lint` tests. What only a shell can read may do both.
  if (tests !== -1 && (lints === -1 || tests < lints || words.length === 0)) return "tests";
  if (lints !== -1) return "lints";
  return PREPARES.test(text) ? "prepares" : "unknown";
}

/** Where no step says that it tests, those that may, such as `./ci.sh`, are taken to. */
function sortedSteps(gate: readonly string[]): (Step & { purpose: Purpose; isTest: boolean })[] {
  const steps = gate.flatMap(stepsOf).map((step) => ({ ...step, purpose: purposeOf(step) }));
  const wanted = steps.some(({ purpose }) => purpose === "tests") ? "tests" : "unknown";
  return steps.map((step) => ({ ...step, isTest: step.purpose === wanted }));
}

/** The part of a gate that runs tests, with any build and what leads up to them in their line. */
export function testCommands(gate: readonly string[]): string[] {
  return sortedSteps(gate)
    .filter(({ purpose, written }, index, steps) => {
      const tests = steps.slice(index).filter(({ isTest }) => isTest);
      if (purpose === "prepares") return tests.length > 0;
      return purpose !== "lints" && tests.some((test) => test.written === written);
    })
    .map(({ command }) => command);
}

/** Whether one of `testCommands` runs tests itself, and does not only prepare for them. */
export function runsTests(command: string, commands: readonly string[]): boolean {
  return sortedSteps(commands).some((step) => step.isTest && step.command === command);
}
