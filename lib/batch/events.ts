import type { Refusal } from "@/lib/refusal";
import type { BaseCheck, Batch, BatchFacts, Item, NewItem, Outage } from "./state";

export type ItemEvent = { item: number } & (
  | { type: "run-named"; run: string }
  | { type: "run-begun" }
  | { type: "run-finished" }
  | { type: "run-restarted" }
  | { type: "wake-asked" }
  | { type: "retry-asked" }
  | { type: "request-served" }
  | { type: "spend-seen"; costUsd: number }
  | { type: "item-failed"; fault: Refusal }
  | { type: "item-mended" }
  | { type: "item-withdrawn"; why: string }
  | { type: "item-reinstated" }
  | { type: "item-left-out"; why: string }
  | { type: "pull-request-seen"; state: Item["pullRequest"] }
);

export type BatchEvent =
  | ItemEvent
  | { type: "batch-started"; facts: BatchFacts }
  | { type: "item-added"; added: NewItem }
  | { type: "base-checked"; key: string; check: BaseCheck }
  | { type: "step-done"; step: string }
  | { type: "forge-failed"; outage: Outage }
  | { type: "forge-answered" }
  | { type: "noticed"; text: string }
  | { type: "driver-started"; pid: number }
  | { type: "driver-rested" }
  | { type: "stop-requested" }
  | ({ type: "batch-resumed" } & Pick<Batch, "limits" | "recipe" | "delivery" | "authority">);

export type RecordedBatchEvent = BatchEvent & { seq: number; at: number };

function itemChange(item: Item, event: ItemEvent): Partial<Item> {
  switch (event.type) {
    case "run-named":
      return { run: event.run };
    case "run-begun":
      return { begun: true };
    case "run-finished":
      return { finished: true };
    case "run-restarted":
      return { restarts: item.restarts + 1 };
    case "wake-asked":
      return { due: item.due ?? "wake" };
    case "retry-asked":
      return { due: "retry", fault: null, restarts: 0 };
    case "request-served":
      return { due: null };
    case "spend-seen":
      return { costUsd: event.costUsd };
    case "item-failed":
      return { fault: event.fault };
    case "item-mended":
      return { fault: null };
    case "item-withdrawn":
      return { withdrawn: event.why, due: "stop" };
    case "item-reinstated":
      return { withdrawn: null, due: "wake" };
    case "item-left-out":
      return { withdrawn: event.why, leftOut: true, due: "stop" };
    case "pull-request-seen":
      return { pullRequest: event.state };
  }
}

const UNTOUCHED = {
  run: null,
  begun: false,
  finished: false,
  due: null,
  restarts: 0,
  fault: null,
  withdrawn: null,
  leftOut: false,
  costUsd: null,
  pullRequest: null,
} satisfies Partial<Item>;

function change(batch: Batch, event: BatchEvent): Partial<Batch> {
  if ("item" in event) {
    const changed = (item: Item): Item =>
      item.number === event.item ? { ...item, ...itemChange(item, event) } : item;
    return { items: batch.items.map(changed) };
  }
  switch (event.type) {
    case "batch-started":
      return {};
    case "item-added":
      return {
        items: [...batch.items, { ...event.added, ...UNTOUCHED, number: batch.items.length + 1 }],
      };
    case "base-checked":
      return { baseChecks: { ...batch.baseChecks, [event.key]: event.check } };
    case "step-done":
      return { stepsDone: [...batch.stepsDone, event.step] };
    case "forge-failed":
      return { outage: event.outage };
    case "forge-answered":
      return { outage: null };
    case "noticed":
      return { notices: [...batch.notices, event.text] };
    case "driver-started":
      return { driverPid: event.pid, resting: false };
    case "driver-rested":
      return { resting: true };
    case "stop-requested":
      return { stopRequested: true };
    case "batch-resumed": {
      const { limits, recipe, delivery, authority } = event;
      return { limits, recipe, delivery, authority, stopRequested: false, outage: null };
    }
  }
}

function blank(event: RecordedBatchEvent): Batch {
  if (event.type !== "batch-started") throw new Error("A batch's log must begin with its start.");
  return {
    ...event.facts,
    seq: 0,
    startedAt: event.at,
    updatedAt: event.at,
    items: [],
    baseChecks: {},
    stepsDone: [],
    outage: null,
    notices: [],
    driverPid: null,
    resting: false,
    stopRequested: false,
  };
}

export function foldBatch(known: Batch | null, events: readonly RecordedBatchEvent[]): Batch {
  let batch = known;
  for (const event of events) {
    batch ??= blank(event);
    batch = { ...batch, ...change(batch, event), seq: event.seq, updatedAt: event.at };
  }
  if (!batch) throw new Error("A batch's log is never empty.");
  return batch;
}

export function numbered(
  batch: Batch | null,
  events: readonly BatchEvent[],
  at: number,
): RecordedBatchEvent[] {
  return events.map((event, index) => ({ ...event, seq: (batch?.seq ?? 0) + index + 1, at }));
}
