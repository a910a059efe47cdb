import { existsSync } from "node:fs";
import path from "node:path";
import { BUILT_IN_AGENTS } from "@/lib/agents/catalog";
import type { Settings } from "@/lib/config/settings";
import { type Refusal, Refused } from "@/lib/refusal";
import { serves, usableWorkers } from "@/lib/run/fleet/fleet";
import type { RemoteWorker } from "@/lib/run/fleet/types";
import type { GateResult, Sha } from "@/lib/run/state";
import { listed } from "@/lib/words";
import type { QueueLook, Watcher } from "@/server/executors/executor";
import { tryGit } from "@/server/git/git";
import { lfsState } from "@/server/git/lfs";
import type { Repository } from "@/server/git/repository";
import { submodulesIn } from "@/server/git/submodules";
import type { GateRequest } from "@/server/workshop/gate-job";
import { type Dispatch, type DispatchedRun, Dispatcher } from "./dispatcher";
import { Link } from "./link";
import { VERSION } from "./protocol";
import { checkVerdict } from "./verify";

const GATE = { kind: "gate" } as const;
const LOOK_MS = 1000;
const PARTING_MS = 5000;

async function usable(link: Link): Promise<RemoteWorker[]> {
  return usableWorkers({ version: VERSION, workers: await link.workers(), trouble: null });
}

/** What bundles cannot carry. */
export async function repositoryFaults(repository: Repository, base: Sha): Promise<Refusal[]> {
  const faults: Refusal[] = [];
  const add = (what: string, mend = ""): void => {
    const message = `This repository ${what}, which cannot be sent to remote workers.`;
    faults.push({ code: "not-for-queue", message, hint: mend || "Run it here, with --no-queue." });
  };
  if (existsSync(path.join(repository.commonDir, "shallow"))) {
    add("has a shallow history", "Run `git fetch --unshallow`.");
  }
  const promisors = ["config", "--get-regexp", String.raw`^remote\..*\.promisor$`, "true"];
  if ((await tryGit(repository, promisors)).code === 0) {
    add("is a partial clone", "Clone it again without --filter.");
  }
  if ((await lfsState(repository, base)).kind !== "unused") add("has files in Git LFS");
  const submodules = (await submodulesIn(repository, base)).map((each) => each.path);
  if (submodules.length > 0) add(`has submodules (${listed(submodules)})`);
  return faults;
}

/** Refuses a queue that cannot be reached. */
export async function lookAtQueue(): Promise<QueueLook> {
  const link = await Link.open();
  try {
    const offered = (await usable(link)).flatMap(({ providers }) => providers);
    const info = await link.redis.info();
    const remarks = [
      /^aof_enabled:0/m.test(info) &&
        "The queue's server runs without `appendonly yes`, so restarting it would cost the jobs under way.",
      /^maxmemory_policy:(?!noeviction)/m.test(info) &&
        "The queue's server may evict jobs. Set `maxmemory-policy noeviction`.",
    ].filter((remark) => remark !== false);
    return {
      provider: BUILT_IN_AGENTS.find(({ name }) => offered.includes(name))?.name ?? null,
      remarks,
    };
  } finally {
    link.close();
  }
}

async function gateOnWorker(
  dispatcher: Dispatcher,
  run: DispatchedRun,
  gate: GateRequest,
  watcher: Watcher,
): Promise<GateResult | null> {
  const { link } = dispatcher;
  const isServed = async (): Promise<boolean> =>
    (await usable(link)).some((worker) => serves(worker, GATE));
  if (!(await isServed())) return null;
  let isTaken = false;
  const cancel = new AbortController();
  const dispatch: Dispatch = {
    run,
    id: gate.id,
    lane: GATE,
    wasTaken: () => false,
    isOrphaned: () => watcher.signal.aborted,
    prepare: async () => ({ commits: [gate.commit], assignment: { kind: "gate", gate } }),
    hear(message) {
      if (message.type !== "taken") return;
      isTaken = true;
      watcher.progress(`The base is checked on ${message.worker}.`);
    },
  };
  let timer: NodeJS.Timeout | undefined;
  const cutOff = new Promise<never>((_, reject) => {
    timer = setInterval(async () => {
      const trouble = link.troubleFor(
        watcher.signal.aborted ? PARTING_MS : run.settings.timeouts.lease * 1000,
      );
      const message = `The queue cannot be reached: ${trouble}.`;
      if (trouble) reject(new Refused("queue-unreachable", message, "Nothing was started."));
      if (watcher.signal.aborted || !(isTaken || (await isServed().catch(() => true))))
        cancel.abort();
    }, LOOK_MS);
  });
  const fate = await Promise.race([dispatcher.carryOut(dispatch, cancel.signal), cutOff]).finally(
    () => clearInterval(timer),
  );
  await dispatcher.forget(gate.id);
  if (fate.kind === "broken") {
    const message = `A worker could not check the base: ${fate.message}`;
    throw new Refused("worker-failed", message, "Mend or stop that worker.");
  }
  if (watcher.signal.aborted) return { kind: "dropped" };
  if (fate.kind === "gate" && fate.result.kind !== "dropped") return fate.result;
  return gateOnWorker(dispatcher, run, gate, watcher);
}

/** Runs a gate on a worker. Null if none is connected. */
export type GateOnWorker = (gate: GateRequest, settings: Settings) => Promise<GateResult | null>;

/** Sends a new run's history, then checks its base. A refusal leaves nothing in the server. */
export async function beginOnQueue<Value>(
  repository: Repository,
  run: DispatchedRun,
  watcher: Watcher,
  checkBase: (onWorker: GateOnWorker) => Promise<Value>,
): Promise<Value> {
  const dispatcher = new Dispatcher(await Link.open(), repository, run.id);
  try {
    await dispatcher.sendHistory(run.base);
    return await checkBase(async (gate, settings) => {
      const result = await gateOnWorker(dispatcher, { ...run, settings }, gate, watcher);
      if (result) await checkVerdict(repository, run.base, result);
      return result;
    });
  } catch (error) {
    if (!dispatcher.link.troubleFor(0)) await dispatcher.endRun(run.base);
    throw error;
  } finally {
    dispatcher.close();
  }
}
