import { builtInAgent } from "@/lib/agents/catalog";
import { isObject, type JsonObject } from "@/lib/json";
import { type Imported, type Translations, translated } from "./other-tools";
import { configSchema, MOST_LOOP_ROUNDS, MOST_SECONDS } from "./schema";

/** These mean the same in weft.json, and a bad value is refused as it is there. */
const SAME: Translations = {
  setup: (setup) => ({ setup: setup ?? [] }),
  validate: (validate) => ({ validate: validate || [] }),
  validateAt: (validateAt) => ({ validateAt }),
  concurrency: (concurrency) => ({ concurrency }),
  attempts: (attempts) => ({ attempts }),
  fixPasses: (fixPasses) => ({ fixPasses }),
  humanReview: (humanReview) => ({ humanReview }),
};

interface Surroundings {
  written: JsonObject;
  /** The built-in agents that are on PATH. */
  installed: readonly string[];
}

/** The settings that a value stands for, or else a sentence on what Weft does instead. */
type Reader = (value: unknown, around: Surroundings) => JsonObject | string;

const DEFAULT_REPEATS = 5;

function badValue(expected: string): string {
  return `It must be ${expected}, so Weft's default holds.`;
}

/** For a key whose value a setting takes as it is. */
function checked(settings: JsonObject, expected: string): JsonObject | string {
  return configSchema.safeParse(settings).success ? settings : badValue(expected);
}

function idleTimeout(minutes: unknown): JsonObject | string {
  if (typeof minutes !== "number" || minutes < 0) return badValue("a number of minutes, 0 or more");
  const seconds = Number((minutes * 60).toPrecision(12));
  // No attempt lasts as long as the longest timeout.
  return { timeouts: { idle: Math.min(seconds || MOST_SECONDS, MOST_SECONDS) } };
}

function loopDetection(value: unknown): JsonObject | string {
  const expected = `false or {"repeats": 2 to ${MOST_LOOP_ROUNDS}}`;
  const given = isObject(value) ? (value.repeats ?? DEFAULT_REPEATS) : value;
  return checked({ loopDetection: given }, expected);
}

function isName(value: unknown): value is string {
  return typeof value === "string" && value.trim() !== "";
}

/** graph-execution counts the tester among its reviewers, and not the fixer. */
function forReviewers(choice: JsonObject): JsonObject {
  return { roles: { reviewer: choice, tester: choice } };
}

function reviewProvider(provider: unknown, { installed }: Surroundings): JsonObject | string {
  if (!isName(provider)) return badValue("the name of an agent");
  if (installed.includes(provider)) return forReviewers({ provider });
  const why = builtInAgent(provider) ? "is not installed" : "is not one of Weft's agents";
  return `"${provider}" ${why}, so the run's own agent reviews.`;
}

function reviewModel(model: unknown, around: Surroundings): JsonObject | string {
  if (!isName(model)) return badValue("the name of a model");
  const { reviewProvider: provider = null } = around.written;
  if (provider === null) return forReviewers({ model });
  return typeof reviewProvider(provider, around) === "string"
    ? "It was chosen for reviewProvider, which is not used."
    : forReviewers({ provider, model });
}

/** Weft always behaves as `ours` says, so only another value needs a word. */
function only(ours: unknown, instead: string): Reader {
  return (value) => (value === ours ? {} : instead);
}

/** A value that cannot be used is never refused: the run goes on, and says what holds instead. */
const OTHERS: Record<string, Reader> = {
  idleTimeoutMinutes: idleTimeout,
  loopDetection,
  escalation: (questions) => checked({ questions }, "true or false"),
  e2eReview: (jointReview) => checked({ jointReview }, "true or false"),
  planAttempts: (attempts) =>
    checked({ roles: { planner: { attempts } } }, "a whole number, 1 or more"),
  reviewProvider,
  reviewModel,
  validateParallel: only(
    false,
    "The gate's commands run in order and stop at the first failure. Several tasks are gated at once.",
  ),
  validationRounds: () => "A repair after a failed gate counts as one of the task's `attempts`.",
  keepRuns: only(0, "Weft keeps every run. `weft clean --older-than DAYS` tidies old ones."),
  sandbox: () =>
    "Weft starts no container. The operating system confines agents and gates, as `--sandbox` says.",
  setupSnapshot: () => "Weft keeps what `setup` installs and copies it into worktrees by itself.",
  improveDocs: only(false, "Weft reads REVIEW.md and TESTING.md, and proposes no edits to them."),
};

export function fromGraphExecution(
  file: string,
  written: JsonObject,
  installed: readonly string[],
): Imported {
  const { config, unused } = translated(file, written, SAME);
  const used = new Set<string>();
  const remarks: string[] = [];
  for (const [key, read] of Object.entries(OTHERS)) {
    if (!(key in written)) continue;
    const meaning = read(written[key], { written, installed });
    if (typeof meaning === "string") {
      remarks.push(`${key}: ${meaning}`);
      continue;
    }
    const { roles, ...settings } = configSchema.parse(meaning);
    Object.assign(config, settings, roles && { roles: { ...config.roles, ...roles } });
    used.add(key);
  }
  return { config, unused: unused.filter((key) => !used.has(key)), remarks };
}
