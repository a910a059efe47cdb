import path from "node:path";
import { z } from "zod";
import { DEFAULT_SETTINGS, type Settings } from "@/lib/config/settings";
import type { Task } from "@/lib/plan/plan";
import { Refused, refusalOf } from "@/lib/refusal";
import { USERS_AND_AGENTS } from "@/lib/run/actors";
import { commandsOf } from "@/lib/run/commands";
import type { Origin } from "@/lib/run/state";
import { type Check, type Checkup, check, failedCheck } from "@/lib/view/checkup";
import { counted, shortSha } from "@/lib/words";
import { loadSettings } from "@/server/config/load";
import { newRunId, runBranch } from "@/server/driver/start/create-run";
import { withProvider } from "@/server/driver/start/preflight";
import { routeFaults, routeOf } from "@/server/driver/start/route";
import { survey } from "@/server/driver/start/survey";
import { openRepository, type Repository } from "@/server/git/repository";
import { type Context, defineOperation } from "@/server/operations/define";
import { readInputs, specPathOf } from "@/server/operations/runs/read-inputs";
import { readForStart, startRun } from "@/server/operations/runs/start-run";
import { agentChecks, gitChecks, recordChecks, rehearsalChecks } from "@/server/upkeep/checkup";

const input = startRun.input.omit({ queue: true }).extend({
  plan: z.string().min(1).optional().describe("A plan to check too, with the agents it names."),
});

type Given = z.output<typeof input>;

interface Reading {
  checks: Check[];
  /** Null when the config cannot be read. */
  settings: Settings | null;
  tasks: Task[] | null;
  paths: Pick<Origin, "planPath" | "specPath">;
}

async function read(repository: Repository, given: Given, context: Context): Promise<Reading> {
  const planPath = given.plan === undefined ? null : path.resolve(context.cwd, given.plan);
  const paths = { planPath, specPath: specPathOf(given.spec, null, context) };
  const reading: Reading = { checks: [], settings: null, tasks: null, paths };
  try {
    const { settings, notes } = await loadSettings(repository.cwd, given.settings);
    reading.settings = await withProvider(settings);
    reading.checks.push(check("config", "ok", notes.join(" ") || "The defaults are used."));
    if (planPath === null) return reading;

    const started = await readForStart(repository, planPath, given);
    const { tasks, warnings, cases } = started.plan;
    paths.specPath = specPathOf(given.spec, started.found.specPath, context);
    await readInputs(repository.cwd, paths.specPath, cases);
    const toBuild = `${counted(tasks.filter(({ done }) => !done).length, "task")} to build.`;
    const state = warnings.length > 0 ? "warning" : "ok";
    reading.checks.push(check("plan", state, [toBuild, ...warnings].join("\n")));
    return { ...reading, settings: started.settings, tasks };
  } catch (error) {
    reading.checks.push(failedCheck(reading.settings ? "plan" : "config", refusalOf(error)));
    return reading;
  }
}

/** The repository as a run would find it, and then setup and the gate on its last commit. */
async function baseChecks(
  repository: Repository,
  given: Given,
  { settings, paths }: Reading,
  context: Context,
): Promise<Check[]> {
  const untried = (why: string): Check[] =>
    (["setup", "gate", "disk"] as const).map((id) => check(id, "skipped", why));
  if (!settings) return untried("It needs the config.");
  const checks: Check[] = [];
  try {
    const id = newRunId();
    const route = await routeOf(repository, given);
    const { base, startBranch, target } = route;
    const place = { checkout: repository.cwd, startBranch, ...paths };
    const origin: Origin = { ...place, format: "weft", selection: {}, overrides: {} };
    const facts = { id, settings, origin, base, target: target ?? runBranch(id) };
    const { faults, notices, remarks } = await survey(repository, facts);
    const ofBranches = (await routeFaults(repository, id, route, settings)).filter(
      (fault) => fault !== null,
    );

    checks.push(...[...ofBranches, ...faults].map((fault) => failedCheck("repository", fault)));
    const way = `A run starts from ${shortSha(base)}, for the branch ${facts.target}.`;
    if (checks.length === 0) checks.push(check("repository", "ok", way));
    checks.push(...[...notices, ...remarks].map((text) => check("repository", "warning", text)));
    if (faults.length > 0) return [...checks, ...untried("It needs a worktree.")];
    return [...checks, ...(await rehearsalChecks(repository, facts, context))];
  } catch (error) {
    if (context.signal.aborted || !(error instanceof Refused)) throw error;
    return [
      ...checks,
      failedCheck("repository", refusalOf(error)),
      ...untried("It needs a worktree."),
    ];
  }
}

export const doctor = defineOperation({
  name: "doctor",
  cli: "doctor",
  callers: USERS_AND_AGENTS,
  paths: ["plan", "spec"],
  description:
    "Rehearses a run without calling a model: agents and their logins, git, the repository, its past runs, setup and the gate on the last commit, and disk space.",
  scope: "repository",
  readOnly: false,
  input,
  async handler(given, context): Promise<Checkup> {
    const repository = await openRepository(context.cwd);
    const reading = await read(repository, given, context);
    const { settings, tasks } = reading;
    if (settings) context.consent?.(commandsOf(settings, tasks ?? []));
    const [ofGit, ofRecords, ofAgents] = await Promise.all([
      gitChecks(repository, settings ?? DEFAULT_SETTINGS),
      recordChecks(repository),
      settings ? agentChecks(repository, settings, tasks) : [],
    ]);
    const ofBase = await baseChecks(repository, given, reading, context);
    const checks = [...ofGit, ...ofRecords, ...reading.checks, ...ofAgents, ...ofBase];
    return { ok: checks.every(({ state }) => state !== "failed"), checks };
  },
});
