import type { Refusal } from "@/lib/refusal";
import type { BatchEvent, ItemEvent } from "./events";
import { leftOutText } from "./items";
import { featuresOf, isJoined, isJoint, jointOf } from "./joint";
import { type BaseCheck, type Batch, type Item, MOST_ITEMS, type NewItem } from "./state";

type ItemIntent = { item: number } & (
  | { type: "name-run"; run: string }
  | { type: "see-run"; isFinished?: boolean; isMended?: boolean; costUsd?: number | null }
  | { type: "restart" }
  | { type: "serve" }
  | { type: "fail"; fault: Refusal }
  | { type: "withdraw"; why: string }
  | { type: "reinstate" }
  | { type: "leave-out"; why: string }
  | { type: "see-pull-request"; state: Item["pullRequest"] }
);

export type Resumption = Pick<Batch, "limits" | "recipe" | "delivery" | "authority"> & {
  wake: number[];
  retry: number[];
  leaveOut?: { item: number; why: string }[];
};

export type BatchIntent =
  | ItemIntent
  /** With `again`, even those that another batch has. */
  | { type: "add-items"; items: NewItem[]; again?: boolean }
  | { type: "record-base-check"; key: string; check: BaseCheck }
  | { type: "finish-step"; step: string }
  /** `waitMs` is how long the forge itself asked to be left alone. */
  | { type: "report-outage"; message: string; waitMs: number }
  | { type: "report-answer" }
  | { type: "notice"; text: string }
  | { type: "start-driver"; pid: number }
  | { type: "rest" }
  | { type: "stop" }
  | ({ type: "resume" } & Resumption);

/** What is known under the write lock, beside the batch itself. */
export interface Moment {
  now: number;
  others(): readonly Batch[];
}

/** The batch that has this work already. One that let it go before building it does not. */
export function holderOf(wanted: NewItem, batches: readonly Batch[]): Batch | undefined {
  const isIt = (item: Item): boolean =>
    item.key === wanted.key &&
    item.repository === wanted.repository &&
    (item.withdrawn === null || item.run !== null);
  return batches.find(({ items }) => items.some(isIt));
}

function noticed(batch: Batch, texts: readonly string[]): BatchEvent[] {
  return [...new Set(texts)]
    .filter((text) => !batch.notices.includes(text))
    .map((text) => ({ type: "noticed", text }));
}

function addItems(batch: Batch, wanted: NewItem[], others: readonly Batch[]): BatchEvent[] {
  const identity = ({ repository, key }: NewItem): string => JSON.stringify([repository, key]);
  const known = new Set(batch.items.map(identity));
  const events: BatchEvent[] = [];
  const remarks: string[] = [];
  for (const added of wanted) {
    if (known.has(identity(added))) continue;
    const holder = holderOf(added, others);
    if (holder) remarks.push(leftOutText(added, holder.id));
    else if (known.size >= MOST_ITEMS && !isJoint(added))
      remarks.push(`A batch holds at most ${MOST_ITEMS} items. Start another for the rest.`);
    else {
      known.add(identity(added));
      events.push({ type: "item-added", added });
    }
  }
  return [...events, ...noticed(batch, remarks)];
}

/** The joint run is made of the features that are finished, and nothing changes which those are. */
function upsetsJoint(batch: Batch, known: Item, { type }: ItemIntent): boolean {
  const joint = jointOf(batch);
  if (!joint) return type === "leave-out";
  // A project's runs finish last of all, and its joint round takes in whatever they change.
  if (batch.delivery.way === "project") return type === "leave-out" || type === "withdraw";
  if (type === "reinstate") return known.leftOut || joint.run !== null;
  if (type === "withdraw" || type === "leave-out") return isJoint(known) || isJoined(batch);
  const isDue = ({ finished, withdrawn }: Item): boolean => !finished && withdrawn === null;
  return type === "name-run" && isJoint(known) && featuresOf(batch).some(isDue);
}

function aboutItem(known: Item, intent: ItemIntent, moment: Moment): (ItemEvent | false)[] {
  const { item } = intent;
  switch (intent.type) {
    case "name-run":
      if (known.withdrawn !== null) return [];
      return [
        known.run === null && { type: "run-named", item, run: intent.run },
        known.due !== null && { type: "request-served", item },
      ];
    case "see-run": {
      const { isFinished = false, isMended = false, costUsd = null } = intent;
      const hasSpent = costUsd !== null && costUsd > (known.costUsd ?? -1);
      return [
        !known.begun && { type: "run-begun", item },
        isFinished && !known.finished && { type: "run-finished", item },
        isMended && { type: "item-mended", item },
        hasSpent && { type: "spend-seen", item, costUsd },
      ];
    }
    case "restart":
      return [{ type: "run-restarted", item }];
    case "serve":
      return [known.due !== null && { type: "request-served", item }];
    case "fail":
      return [{ type: "item-failed", item, fault: intent.fault }];
    case "withdraw":
      return [known.withdrawn === null && { type: "item-withdrawn", item, why: intent.why }];
    case "reinstate": {
      const isFree = (): boolean => known.run !== null || !holderOf(known, moment.others());
      return [known.withdrawn !== null && isFree() && { type: "item-reinstated", item }];
    }
    case "leave-out":
      return [
        !known.leftOut && { type: "item-left-out", item, why: known.withdrawn ?? intent.why },
      ];
    case "see-pull-request": {
      const { state } = intent;
      return [known.pullRequest !== state && { type: "pull-request-seen", item, state }];
    }
  }
}

/** Twice as long each time, up to the usual time between two looks. */
function outageAfter(batch: Batch, message: string, waitMs: number, now: number): BatchEvent {
  const tries = (batch.outage?.tries ?? 0) + 1;
  const backOff = 1000 * Math.min(2 ** tries, batch.limits.pollSeconds);
  return {
    type: "forge-failed",
    outage: { message, tries, until: now + Math.max(waitMs, backOff) },
  };
}

/** Saying a thing twice records it once, so any step may be repeated after a kill. */
export function acceptForBatch(batch: Batch, intent: BatchIntent, moment: Moment): BatchEvent[] {
  if ("item" in intent) {
    const known = batch.items[intent.item - 1];
    if (!known || upsetsJoint(batch, known, intent)) return [];
    return aboutItem(known, intent, moment).filter((event) => event !== false);
  }
  switch (intent.type) {
    case "add-items":
      if (jointOf(batch) && intent.items.some(({ source }) => source.kind !== "fixes")) return [];
      return addItems(batch, intent.items, intent.again ? [] : moment.others());
    case "record-base-check":
      return [{ type: "base-checked", key: intent.key, check: intent.check }];
    case "finish-step":
      return batch.stepsDone.includes(intent.step)
        ? []
        : [{ type: "step-done", step: intent.step }];
    case "report-outage":
      return [outageAfter(batch, intent.message, intent.waitMs, moment.now)];
    case "report-answer":
      return batch.outage ? [{ type: "forge-answered" }] : [];
    case "notice":
      return noticed(batch, [intent.text]);
    case "start-driver":
      return [{ type: "driver-started", pid: intent.pid }];
    case "rest":
      return [{ type: "driver-rested" }];
    case "stop":
      return batch.stopRequested ? [] : [{ type: "stop-requested" }];
    case "resume": {
      const { limits, recipe, delivery, authority, wake, retry, leaveOut = [] } = intent;
      return [
        { type: "batch-resumed", limits, recipe, delivery, authority },
        ...wake.map((item): BatchEvent => ({ type: "wake-asked", item })),
        ...retry.map((item): BatchEvent => ({ type: "retry-asked", item })),
        ...leaveOut.flatMap((each) =>
          acceptForBatch(batch, { type: "leave-out", ...each }, moment),
        ),
      ];
    }
  }
}
