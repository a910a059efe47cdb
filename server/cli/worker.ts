import { statSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { builtInAgent } from "@/lib/agents/catalog";
import { printable } from "@/lib/printable";
import { Refused, refuseFaults } from "@/lib/refusal";
import { offerText } from "@/lib/view/workers";
import { counted } from "@/lib/words";
import { installedAgents } from "@/server/agents/detect";
import { gitVersionFault } from "@/server/driver/start/preflight";
import { hasQueueUrl, noQueueNamed } from "@/server/executors/queue-choice";
import { Link } from "@/server/executors/remote/link";
import { VERSION } from "@/server/executors/remote/protocol";
import { QueueWorker } from "@/server/executors/remote/worker";
import { defaultOnThisMachine } from "@/server/workshop/sandbox/probe";

export interface WorkerOptions {
  provider?: string[];
  concurrency: number;
  gateConcurrency?: number;
  name?: string;
  copyFrom?: string;
}

const IMPATIENCE_MS = 1000;

function tell(line: string): void {
  process.stdout.write(`${new Date().toTimeString().slice(0, 8)} ${printable(line)}\n`);
}

async function providersOf({ provider: named }: WorkerOptions): Promise<string[]> {
  const installed = await installedAgents();
  for (const agent of (named ?? []).flatMap((name) => builtInAgent(name) ?? [])) {
    if (installed.includes(agent.name)) continue;
    const message = `The agent "${agent.name}" needs \`${agent.program}\`, which is not on PATH.`;
    throw new Refused("no-agent", message, `Install it: \`${agent.installCommand}\`.`);
  }
  return named ? [...new Set(named)] : installed;
}

function copyFolderOf({ copyFrom }: WorkerOptions): string | null {
  if (copyFrom === undefined) return null;
  if (statSync(copyFrom, { throwIfNoEntry: false })?.isDirectory()) return path.resolve(copyFrom);
  const hint =
    "Give --copy-from a folder that has files such as .env where the repository has them.";
  throw new Refused("no-folder", `${copyFrom} is not a folder.`, hint);
}

function leaveOnSignals(worker: QueueWorker): void {
  let askedAt: number | null = null;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => {
      if (askedAt === null) {
        askedAt = Date.now();
        worker.leave();
        const again = worker.jobCount > 0 ? " Signal again to stop and hand back the edits." : "";
        tell(`Leaving, with ${counted(worker.jobCount, "job")} to finish.${again}`);
        // npm and shells pass on a signal that this process has also had from the terminal.
      } else if (Date.now() - askedAt > IMPATIENCE_MS) worker.hurry();
    });
  }
}

export async function runWorker(options: WorkerOptions): Promise<void> {
  if (!hasQueueUrl()) throw noQueueNamed();
  const cwd = os.tmpdir();
  refuseFaults([await gitVersionFault({ cwd, commonDir: cwd })]);
  const offer = {
    name: options.name?.trim() || os.hostname(),
    providers: await providersOf(options),
    anyProgram: options.provider === undefined,
    concurrency: options.concurrency,
    gateConcurrency: options.gateConcurrency ?? options.concurrency,
    copyFrom: copyFolderOf(options),
  };
  const link = await Link.open();
  const { sandbox, why } = defaultOnThisMachine();
  if (sandbox === "unavailable")
    tell(`Jobs run unconfined, or fail if their run names a sandbox. ${why}`);
  try {
    const worker = new QueueWorker(link, offer, tell);
    leaveOnSignals(worker);
    await worker.serve(() =>
      tell(`Worker ${offer.name} is ready: ${offerText({ ...offer, version: VERSION })}`),
    );
  } finally {
    link.close();
  }
  // BullMQ's own connections would wait for a server that is down.
  process.exit();
}
