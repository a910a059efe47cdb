import { rm, statfs } from "node:fs/promises";
import type { Settings } from "@/lib/config/settings";
import type { Task } from "@/lib/plan/plan";
import { refusalOf } from "@/lib/refusal";
import type { GateResult, Sha } from "@/lib/run/state";
import { SANDBOX_MEANINGS, sandboxInForce } from "@/lib/sandbox/mode";
import { type Check, check, diskCheck, failedCheck } from "@/lib/view/checkup";
import { counted, listed } from "@/lib/words";
import { checkLogin, installedAgents } from "@/server/agents/detect";
import { chooseSandbox, sandboxFault } from "@/server/driver/start/choose-sandbox";
import { baseRefusal, gateBase } from "@/server/driver/start/create-run";
import {
  gitVersionFault,
  identityFault,
  providerFault,
  providersInUse,
  signingFault,
} from "@/server/driver/start/preflight";
import type { Watcher } from "@/server/executors/executor";
import { sizeOf } from "@/server/files/size";
import { git } from "@/server/git/git";
import { wantsSigning } from "@/server/git/merge";
import type { Repository } from "@/server/git/repository";
import { worktreeRoots } from "@/server/paths";
import { driverLockFile, runFolder } from "@/server/store/files";
import { withLock } from "@/server/store/lock";
import { openStore, runLogs, storeFile } from "@/server/store/store";
import { type RunFacts, Workshop } from "@/server/workshop/workshop";
import { pileRemark } from "./pile";

export async function gitChecks(repository: Repository, settings: Settings): Promise<Check[]> {
  const old = await gitVersionFault(repository);
  const version = old
    ? failedCheck("git", old)
    : check("git", "ok", await git(repository, ["--version"]));
  const nameless = await identityFault(repository);
  if (nameless) {
    const signing = check("signing", "skipped", "It needs an identity.");
    return [version, failedCheck("identity", nameless), signing];
  }
  const identity = (await git(repository, ["var", "GIT_AUTHOR_IDENT"])).replace(/ \d+ \S+$/, "");
  const unsigned = await signingFault(repository, settings);
  const signs = (await wantsSigning(repository)) ? "A trial commit was signed." : "It is off.";
  const signing = unsigned ? failedCheck("signing", unsigned) : check("signing", "ok", signs);
  return [version, check("identity", "ok", identity), signing];
}

/** A repository that never had a run has nothing to check. */
export async function recordChecks(repository: Repository): Promise<Check[]> {
  try {
    const logs = runLogs(repository);
    if (logs.length === 0) return [];
    const damage = openStore(repository).damage();
    if (damage) return [failedCheck("records", damage)];
    const pile = await pileRemark(repository);
    const sound = `${counted(logs.length, "run")} in ${storeFile(repository)}, which is sound.`;
    return [check("records", "ok", sound), ...(pile ? [check("records", "warning", pile)] : [])];
  } catch (error) {
    return [failedCheck("records", refusalOf(error))];
  }
}

async function agentCheck(
  repository: Repository,
  settings: Settings,
  name: string | null,
): Promise<Check> {
  const fault = await providerFault(repository, settings, name);
  if (fault) return failedCheck("agent", fault);
  if (name === null || Object.hasOwn(settings.providers, name)) {
    return check("agent", "ok", `${name}: found. It sees to its own login.`);
  }
  const { state, detail } = await checkLogin(name);
  const login = { "logged-in": "logged in", "not-logged-in": "not logged in", unknown: "found" };
  // A service of the user's own needs no login, so a missing one is no proof of failure.
  const isDoubtful = state === "not-logged-in" || detail.includes("is exported");
  return check("agent", isDoubtful ? "warning" : "ok", `${name}: ${login[state]}. ${detail}`);
}

/** With no plan, it is taken that some task needs the usual worker. */
export async function agentChecks(
  repository: Repository,
  settings: Settings,
  tasks: readonly Task[] | null,
): Promise<Check[]> {
  const anyTask: Task = { id: "", title: "", content: "", dependencies: [], done: false };
  const used = providersInUse(settings, tasks ?? [anyTask]);
  const checks = await Promise.all(used.map((name) => agentCheck(repository, settings, name)));
  const others = (await installedAgents()).filter((name) => !used.includes(name));
  const spare = check("agent", "ok", `Installed, and not used here: ${listed(others)}.`);
  return others.length > 0 ? [...checks, spare] : checks;
}

function commandChecks({ settings }: RunFacts, result: GateResult): Check[] {
  const { setup, validate } = settings;
  const shown = (commands: string[]): string => `\`${commands.join(" && ")}\``;
  const fault = result.kind === "failed" ? baseRefusal(settings, result) : null;
  if (fault?.code === "setup-failed") {
    return [failedCheck("setup", fault), check("gate", "skipped", "It needs setup to pass.")];
  }
  const ofSetup = check("setup", "ok", setup.length > 0 ? `${shown(setup)} ran.` : "None is set.");
  const gate = (): Check => {
    if (fault?.code === "broken-commit-check") return failedCheck("gate", fault);
    if (fault) return { ...failedCheck("gate", fault), ...(settings.allowRedBase && WARNING) };
    if (validate.length === 0) {
      const hint = "Name your test command as `validate` in weft.json.";
      return check("gate", "warning", "There is none, so nothing checks what lands.", hint);
    }
    const passed = `${shown(validate)} passes on your last commit`;
    if (result.kind === "passed" && result.flaky) {
      return check("gate", "warning", `${passed}, but only on a rerun: it is flaky.`);
    }
    const failing = result.kind === "passed" ? result.warnings : [];
    if (failing.length === 0) return check("gate", "ok", `${passed}.`);
    const advisory = counted(failing.length, "advisory command");
    return check("gate", "warning", `${passed}. ${advisory} failed: ${listed(failing)}.`);
  };
  return [ofSetup, gate()];
}

const WARNING = { state: "warning", hint: "A run starts all the same: allowRedBase." } as const;

async function diskChecks(
  repository: Repository,
  settings: Settings,
  worktree: number,
): Promise<Check[]> {
  const freeIn = (folder: string): Promise<number> =>
    statfs(folder).then(({ bavail, bsize }) => bavail * bsize);
  const [data, records] = [worktreeRoots()[0], repository.commonDir];
  const ofData = diskCheck(settings, { folder: data, free: await freeIn(data), worktree });
  const ofRecords = diskCheck(settings, {
    folder: records,
    free: await freeIn(records),
    worktree: 0,
  });
  return ofRecords.state === "ok" ? [ofData] : [ofData, ofRecords];
}

function sandboxCheck(settings: Settings, notices: string[]): Check {
  const mode = sandboxInForce(settings) ?? "off";
  if (notices.length > 0) return check("sandbox", "warning", `${mode}: ${notices.join(" ")}`);
  return check("sandbox", "ok", `${mode}: ${SANDBOX_MEANINGS[mode]}`);
}

/** Runs setup and the gate as a run would, measures the worktree, and leaves nothing behind. */
export async function rehearsalChecks(
  repository: Repository,
  facts: RunFacts & { base: Sha },
  watcher: Watcher,
): Promise<Check[]> {
  const fault = sandboxFault(facts.settings);
  if (fault) {
    const untried = (["setup", "gate", "disk"] as const).map((id) =>
      check(id, "skipped", "It needs the sandbox."),
    );
    return [failedCheck("sandbox", fault), ...untried];
  }
  const chosen = chooseSandbox(facts.settings);
  const workshop = new Workshop(repository, facts.id);
  try {
    return await withLock(driverLockFile(repository, facts.id), async () => {
      try {
        const { result, settings, notices } = await gateBase(
          workshop,
          { ...facts, settings: chosen.settings },
          watcher,
        );
        const size = await sizeOf(workshop.pool.folder);
        return [
          sandboxCheck(settings, [...chosen.notices, ...notices]),
          ...commandChecks(facts, result),
          ...(await diskChecks(repository, facts.settings, size)),
        ];
      } finally {
        await workshop.pool.removeAll();
      }
    });
  } finally {
    await rm(runFolder(repository, facts.id), { recursive: true, force: true });
  }
}
