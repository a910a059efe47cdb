import { randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import path from "node:path";
import type { BaseCheck } from "@/lib/batch/state";
import type { Settings } from "@/lib/config/settings";
import type { Task } from "@/lib/plan/plan";
import { type Refusal, Refused, refuseFaults } from "@/lib/refusal";
import type { Intent } from "@/lib/run/accept";
import type { SetupTime } from "@/lib/run/attempts/setup-time";
import type { RunStarted } from "@/lib/run/events";
import type { Fleet } from "@/lib/run/fleet/types";
import type { GateResult, Sha } from "@/lib/run/state";
import { listed } from "@/lib/words";
import type { Watcher } from "@/server/executors/executor";
import type { GateOnWorker } from "@/server/executors/remote/start";
import { tryGit } from "@/server/git/git";
import { branchRef, resolveCommit, swapRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { inGatePlace } from "@/server/pool/gate-place";
import { appendNotice } from "@/server/process/transcript";
import { driverLockFile, logFolder, recordsFolder, runFolder } from "@/server/store/files";
import { withLock } from "@/server/store/lock";
import type { RunHandle } from "@/server/store/open-run";
import { begin } from "@/server/store/send";
import { openStore } from "@/server/store/store";
import { CheckoutWatch } from "@/server/workshop/checkout-watch";
import { outputLog, withFailingParts, withNamedCopied } from "@/server/workshop/failed-output";
import { runGate } from "@/server/workshop/gate-job";
import { type RunFacts, Workshop } from "@/server/workshop/workshop";
import { type BaseChecks, baseCheckKey } from "./base-checks";
import { checkBaseInSandbox, chooseSandbox, type SandboxChoice } from "./choose-sandbox";
import { dependenciesOutside } from "./outside";
import { payerRemarks } from "./payers";
import { type Surveyed, survey } from "./survey";

/** The day, and enough chance that two runs started together differ. */
export function newRunId(): string {
  const day = new Date().toISOString().slice(0, 10).replaceAll("-", "");
  return `${day}-${randomBytes(3).toString("hex")}`;
}

export function runBranch(id: string): string {
  return `graph/${id}`;
}

/** An issue's run is strict though nobody said so. */
const RAN_IN_STRICT =
  "It also ran in the strict sandbox: if only that makes it fail, pass --sandbox guard.";

export function baseRefusal(
  settings: Settings,
  result: Extract<GateResult, { kind: "failed" }>,
): Refusal {
  const what = `\`${result.command}\` ${result.cause}.\n${result.tail.trimEnd()}`.trimEnd();
  const note = [
    "It ran on your last commit, in a fresh worktree without ignored files such as .env (see `copy`).",
    ...(settings.sandbox === "strict" ? [RAN_IN_STRICT] : []),
  ].join(" ");
  if (result.ofMessage) {
    const hint = `${note} Fix it, or \`commitCheck\` in weft.json.`;
    const message = `The check of commit messages cannot be run: ${what}`;
    return { code: "broken-commit-check", message, hint };
  }
  if (settings.setup.includes(result.command)) {
    const hint = `${note} Fix it, or \`setup\` in weft.json.`;
    return { code: "setup-failed", message: `Setup fails: ${what}`, hint };
  }
  const hint = `${note} Fix it, or pass --allow-red-base if the tasks are meant to.`;
  return { code: "red-base", message: `The gate fails before any task has run: ${what}`, hint };
}

async function gateBaseOnce(
  workshop: Workshop,
  run: RunFacts & { base: Sha },
  watcher: Watcher,
  onSetUp: (setup: SetupTime) => void,
  onWorker?: GateOnWorker,
): Promise<GateResult> {
  const { setup, validate: commands } = run.settings;
  const all = [...setup, ...commands].join(" && ");
  if (all) watcher.progress(`Checking the untouched base: ${all}`);
  const gate = {
    id: "g1",
    task: null,
    purpose: "base",
    commit: run.base,
    commands,
    commitCheck: run.settings.commitCheck ?? undefined,
    ci: true,
  } as const;
  const ofWorker = await onWorker?.(gate, run.settings);
  // A run that does not exist yet could not say that it waits for a worker.
  if (ofWorker === null)
    watcher.progress("No worker is connected, so it is checked on this machine.");
  const watch = new CheckoutWatch(workshop.repository, watcher.progress);
  const here = (): Promise<GateResult> => runGate(workshop, run, gate, watcher.signal, { onSetUp });
  const watched = (): Promise<GateResult> =>
    watch.around(run, { id: gate.id, name: "the gate" }, here);
  const result =
    ofWorker ?? (await inGatePlace(workshop.repository, run.settings, watcher, watched));
  if (result.kind === "passed") return result;
  if (result.kind === "failed") {
    // A refusal removes the run's folder.
    const folder = logFolder(workshop.repository, run.id, gate.id);
    const copy = path.join(recordsFolder(workshop.repository), "failed-base.log");
    const { tail } = ofWorker ? await withFailingParts(result, folder) : result;
    const outside = await dependenciesOutside(run.origin.checkout, run.settings, tail);
    const guess = `, perhaps because it needs ${listed(outside)}, which lies outside the repository and so is not beside a worktree`;
    const cause = outside.length > 0 ? result.cause + guess : result.cause;
    return { ...result, cause, tail: withNamedCopied(tail, outputLog(folder), copy) };
  }
  throw new Refused("interrupted", "Stopped before the run began.", "Nothing was started.");
}

const WITHOUT_CI =
  "The gate fails on the base with CI=true and passes without it, so gates run without it.";

/** Runs setup and the gate on the untouched base. */
export async function gateBase(
  workshop: Workshop,
  run: RunFacts & { base: Sha },
  watcher: Watcher,
  onWorker?: GateOnWorker,
): Promise<SandboxChoice & { result: GateResult; setup?: SetupTime }> {
  const setups: SetupTime[] = [];
  const check = (settings: Settings): Promise<GateResult> =>
    gateBaseOnce(workshop, { ...run, settings }, watcher, (setup) => setups.push(setup), onWorker);
  const checked = await checkBaseInSandbox(run.settings, check, watcher.progress);
  const { result, notices } = checked;
  const needsNoCi = result.kind === "passed" && result.ci === false;
  return { ...checked, notices: needsNoCi ? [...notices, WITHOUT_CI] : notices, setup: setups[0] };
}

/** With `baseChecks`, an earlier check of the same base and settings stands for this one. */
type Starter = Watcher & { baseChecks?: BaseChecks };

async function checkedBase(
  workshop: Workshop,
  run: RunFacts & { base: Sha },
  starter: Starter,
  onWorker?: GateOnWorker,
): Promise<BaseCheck> {
  if (!hasCommands(run.settings))
    return { defaultSandbox: run.settings.defaultSandbox, notices: [], report: [] };
  let isOwn = false;
  const check = async (): Promise<BaseCheck> => {
    isOwn = true;
    const { result, settings, notices, setup } = await gateBase(workshop, run, starter, onWorker);
    const fault = result.kind === "failed" ? baseRefusal(settings, result) : null;
    if (fault?.code !== "red-base" || !settings.allowRedBase) refuseFaults([fault]);
    const report: Intent[] = [{ type: "record-base-gate", result }];
    if (setup) report.push({ type: "report-setup", job: "g1", setup });
    return { defaultSandbox: settings.defaultSandbox, notices, report };
  };
  const checked = await (starter.baseChecks?.(baseCheckKey(run), check) ?? check());
  if (isOwn) return checked;
  const folder = logFolder(workshop.repository, run.id, "g1");
  appendNotice(folder, "The base was checked once, for the whole batch.");
  return { ...checked, report: checked.report.filter(({ type }) => type !== "report-setup") };
}

function hasCommands({ setup, validate, commitCheck }: Settings): boolean {
  return setup.length + validate.length > 0 || commitCheck !== null;
}

/** Refuses what would make the run fail, and says what the user should know before it begins. */
async function surveyed(
  repository: Repository,
  run: Surveyed,
  { progress }: Watcher,
  onQueue: boolean,
  tasks: readonly Task[] = [],
): Promise<SandboxChoice> {
  const { settings, notices: ofSandbox } = chooseSandbox(run.settings, { onQueue });
  const { faults, notices, remarks } = await survey(repository, { ...run, settings });
  notices.push(...ofSandbox);
  // A worker's agents have that machine's keys.
  if (!onQueue) remarks.push(...payerRemarks(settings, tasks));
  refuseFaults(faults);
  // The notices are told as the run begins, which a slow or failing gate would make too late.
  for (const text of [...remarks, ...(hasCommands(settings) ? notices : [])]) progress(text);
  return { settings, notices };
}

async function removeTraces(workshop: Workshop): Promise<void> {
  await workshop.pool.removeAll();
  await rm(runFolder(workshop.repository, workshop.runId), { recursive: true, force: true });
}

/** Checks a base for runs that are yet to be made, which find the outcome in `baseChecks`. */
export async function checkBaseAhead(
  repository: Repository,
  { project, ...given }: Pick<Surveyed, "base" | "settings"> & Pick<RunFacts["origin"], "project">,
  starter: Starter,
): Promise<void> {
  const id = newRunId();
  const origin = { checkout: repository.cwd, planPath: null, specPath: null, project };
  const run = { ...given, id, origin, target: runBranch(id) };
  const { settings } = await surveyed(repository, run, starter, false);
  const workshop = new Workshop(repository, id);
  await withLock(driverLockFile(repository, id), () =>
    checkedBase(workshop, { ...run, settings }, starter).finally(() => removeTraces(workshop)),
  );
}

/** Checks the base, then records the run. A refusal leaves nothing behind. No driver is started. */
export async function createRun(
  repository: Repository,
  given: RunStarted,
  plan: Task[] | Extract<Intent, { type: "request-plan" | "bring-edits" }>,
  watcher: Starter,
  queue: Pick<Fleet, "elastic"> | null = null,
): Promise<RunHandle> {
  const tasks = Array.isArray(plan) ? plan : [];
  const { settings, notices } = await surveyed(repository, given, watcher, queue !== null, tasks);
  const started = { ...given, settings };
  const store = openStore(repository);
  const workshop = new Workshop(repository, started.id);
  // The lock tells `weft clean` that these worktrees are in use, though no run names them yet.
  return withLock(driverLockFile(repository, started.id), async () => {
    const checkBase = (onWorker?: GateOnWorker): Promise<BaseCheck> =>
      checkedBase(workshop, started, watcher, onWorker);
    const gating = queue
      ? (await import("@/server/executors/remote/start")).beginOnQueue(
          repository,
          started,
          watcher,
          checkBase,
        )
      : checkBase();
    const baseGate = await gating.catch(async (error: unknown) => {
      await removeTraces(workshop);
      throw error;
    });
    for (const ref of [started.branch, started.target].map(branchRef)) {
      if (await resolveCommit(repository, ref)) continue;
      await swapRef(repository, ref, { from: null, to: started.base, why: "weft: start" });
    }
    const parting = await tryGit(repository, [
      "merge-base",
      started.base,
      branchRef(started.target),
    ]);
    const targetSeen = parting.stdout.trim() || undefined;
    const settled = { ...settings, defaultSandbox: baseGate.defaultSandbox };
    const log = begin(store, { ...started, settings: settled, targetSeen }, [
      ...[...notices, ...baseGate.notices].map(
        (text): Intent => ({ type: "notice", text, work: null }),
      ),
      ...(queue ? [{ type: "choose-queue", queue } as const] : []),
      ...baseGate.report,
      Array.isArray(plan) ? { type: "load-plan", tasks: plan } : plan,
    ]);
    return { repository, log };
  });
}
