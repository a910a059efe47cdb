import { rowsOf } from "@/lib/batch/report";
import type { BatchStatus } from "@/lib/batch/status";
import { printable } from "@/lib/printable";
import { Refused, refusalOf } from "@/lib/refusal";
import { counted, shortSha } from "@/lib/words";
import { ensureBatchDriver } from "@/server/driver/background";
import { driveBatch } from "@/server/operations/batches/driver";
import type { GivenItem } from "@/server/operations/batches/gather-items";
import {
  batchReport,
  batchStatusOperation,
  listBatches,
} from "@/server/operations/batches/inspect-batch";
import { resumeBatchHere } from "@/server/operations/batches/resume-batch";
import { startBatchHere } from "@/server/operations/batches/start-batch";
import { stopBatch } from "@/server/operations/batches/stop-batch";
import { untilAtRest } from "@/server/operations/batches/wait-for-batch";
import { type Context, perform } from "@/server/operations/define";
import { type BatchHandle, openBatch } from "@/server/store/open-batch";
import { itemsNamed } from "./batch-items";
import { cliContext, EXIT, type JsonOption, present } from "./edge";
import { interruption } from "./interrupt";
import { EXIT_CODES } from "./outcome";
import { selectionOf } from "./plan-options";
import { type StartOptions, sharedInput } from "./start-options";
import { batchListText, batchText, itemLine, newsKey } from "./views/batch";
import { colorsFor, oneLine } from "./views/style";

export interface BatchFlags {
  itemBudget?: number;
  watch?: boolean;
  poll?: number;
  maxOpen?: number;
  leaveOut?: number[];
}

export interface BatchOptions extends Omit<StartOptions, "issue">, BatchFlags {
  file?: string[];
  issue?: number[];
  issueLabel?: string;
  together?: boolean;
  project?: string;
}

const FOLLOW_MS = 500;

function presentStatus(options: JsonOption, status: BatchStatus): void {
  present(options, status, (value) => batchText(colorsFor(process.stdout), value));
}

/** Prints a line whenever an item's state changes, for as long as `activity` lasts. */
async function followDuring(
  handle: BatchHandle,
  options: JsonOption,
  activity: () => Promise<void>,
): Promise<void> {
  const stream = options.json ? process.stderr : process.stdout;
  const paint = colorsFor(stream);
  const say = (text: string): boolean =>
    stream.write(`${new Date().toTimeString().slice(0, 8)} ${text}\n`);
  const shown = new Map(rowsOf(handle.status()).map((item) => [item.number, newsKey(item)]));
  const said = new Set<string>();
  const show = (): void => {
    const { notices, remark, ...status } = handle.status();
    for (const item of rowsOf(status).filter((each) => shown.get(each.number) !== newsKey(each))) {
      shown.set(item.number, newsKey(item));
      if (item.state !== "pending") say(itemLine(paint, item));
    }
    for (const text of [...notices, remark ?? []].flat().filter((each) => !said.has(each))) {
      said.add(text);
      say(oneLine(text));
    }
  };
  const timer = setInterval(show, FOLLOW_MS);
  await activity().finally(() => clearInterval(timer));
  if (shown.size > 0) stream.write("\n");
  const status = handle.status();
  presentStatus(options, status);
  process.exitCode = EXIT_CODES[status.state];
}

/** Drives the batch; or, if another process does, follows it and passes Ctrl+C on. */
async function driveOrFollow(handle: BatchHandle, context: Context): Promise<void> {
  await driveBatch(handle, context.signal).catch((error: unknown) => {
    const { message, hint } = refusalOf(error);
    context.progress(`weft: ${message}\n${hint}`);
  });
  await untilAtRest(handle, context.signal);
  if (context.signal.aborted) await perform(stopBatch, { batch: handle.log.id }, context);
}

function introduction({ id, items, base, concurrency, project }: BatchStatus): string {
  const pace = `${counted(concurrency, "agent")} at once`;
  const what = project
    ? `${oneLine(project.name)}, in ${items.length} of ${project.repositories.length} repositories`
    : `${counted(items.length, "item")} from ${shortSha(base)}`;
  return printable(`${id}: ${what}, ${pace}\n`);
}

async function inForeground(
  options: BatchOptions,
  open: (context: Context) => Promise<BatchHandle>,
): Promise<void> {
  const context = cliContext(
    interruption({ outlivesTerminal: process.env.TERM_PROGRAM === "weft" }),
  );
  const handle = await open(context).catch((error: unknown) => {
    if (context.signal.aborted) process.exitCode = EXIT.interrupted;
    throw error;
  });
  (options.json ? process.stderr : process.stdout).write(introduction(handle.status()));
  if (options.detach) await ensureBatchDriver(handle.log);
  if (options.web) {
    const { openInManager } = await import("@/server/web/launch");
    const { home, items, delivery } = handle.log.read();
    const [first = home] = delivery.way === "project" ? items : [];
    await openInManager(first.repository, handle.log.id).catch((error: unknown) => {
      const { message, hint } = refusalOf(error);
      context.progress(`The batch goes on without the web app. ${message} ${hint}`);
    });
  }
  if (!options.detach) return followDuring(handle, options, () => driveOrFollow(handle, context));
  present(
    options,
    handle.status(),
    ({ id }) => `It runs in the background.\nNext: weft wait ${id}`,
  );
}

function termsIn(options: BatchOptions) {
  const { spec, queue, ...shared } = sharedInput({ ...options, issue: undefined });
  const { itemBudget: itemBudgetUsd, watch, poll: pollSeconds, maxOpen } = options;
  return { terms: { ...shared, itemBudgetUsd, watch, pollSeconds, maxOpen }, spec, queue };
}

export async function start(plans: string[], options: BatchOptions): Promise<void> {
  await startItems(await itemsNamed(plans, options), options);
}

export async function startItems(items: GivenItem[], options: BatchOptions): Promise<void> {
  const { terms, ...shared } = termsIn(options);
  const { issueLabel: label, together, project, fromTarget } = options;
  const ofItems = { selection: selectionOf(options), noPlan: options.plan === false };
  const input = { ...terms, ...shared, ...ofItems, items, label, together, project, fromTarget };
  await inForeground(options, (context) => perform(startBatchHere, input, context));
}

export async function resume(batch: string, options: Omit<BatchOptions, "issue">): Promise<void> {
  const { terms, spec, queue } = termsIn(options);
  if (spec !== undefined || queue === false) {
    const message = "A batch keeps the spec and the queue that it began with.";
    throw new Refused("usage", message, "To change them for one item, resume its run.");
  }
  const input = { ...terms, batch, leaveOut: options.leaveOut };
  await inForeground(options, (context) => perform(resumeBatchHere, input, context));
}

export async function drive(batch: string): Promise<void> {
  await driveBatch(await openBatch(batch), interruption());
}

export async function status(batch: string, options: JsonOption): Promise<void> {
  presentStatus(options, await perform(batchStatusOperation, { batch }, cliContext()));
}

export async function wait(batch: string, options: JsonOption): Promise<void> {
  const handle = await openBatch(batch);
  await followDuring(handle, options, () => untilAtRest(handle));
}

export async function stop(batch: string, options: JsonOption): Promise<void> {
  presentStatus(options, await perform(stopBatch, { batch }, cliContext()));
}

export async function report(batch: string, options: JsonOption): Promise<void> {
  present(options, await perform(batchReport, { batch }, cliContext()), ({ markdown }) => markdown);
}

export async function list(options: JsonOption): Promise<void> {
  present(options, await perform(listBatches, {}, cliContext()), ({ batches }) =>
    batchListText(batches),
  );
}
