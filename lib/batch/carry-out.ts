import { hasLabel, type IssueState, type IssueSummary, type Labeller } from "@/lib/forge/forge";
import { refusalOf } from "@/lib/refusal";
import { KEEPS_DYING, MOST_RESTARTS } from "@/lib/run/driving/revival";
import { firstLine } from "@/lib/words";
import type { BatchIntent } from "./accept";
import { issueItem, type Sifted, withoutThoseHeld } from "./items";
import { featuresOf, isGivenUp, isJoint, whyLeftOut } from "./joint";
import { hasOpenPullRequest, isMended, isPastItsIssue } from "./queries";
import type { Action, ItemAction } from "./schedule";
import type { Sights } from "./sight";
import type { Batch, Home, Item, NewItem } from "./state";

// The order in which each action records and acts is what makes a kill harmless at any point. So it
// is written here, against effects that a simulation can supply too.

export interface IssueTracker {
  labelledIssues(label: string): Promise<IssueSummary[]>;
  labelledBy(number: number, label: string): Promise<Labeller | null>;
  issueState(number: number): Promise<IssueState>;
}

export type StartedItem = Item & { run: string };

export interface BatchEffects {
  read(): Batch;
  send(intent: BatchIntent): Batch;
  sights(): Sights;
  newRunId(): string;
  /** Makes the run with the item's id for it, unless that exists, and sees that it has a process. */
  start(item: StartedItem): Promise<void>;
  /** Gives the run a process, and no fresh attempts. */
  wake(item: StartedItem): Promise<void>;
  retry(item: StartedItem): Promise<void>;
  stop(item: StartedItem): Promise<void>;
  /** Opens the run's pull request, or finds it. */
  publish(item: StartedItem): Promise<"open" | "merged" | "closed">;
  /** Does a step of the batch's way of delivery, which it may have done before. */
  deliver(item: Item, step: string): Promise<void>;
  /** With `takesFeedback`, new comments and failed checks go to the run's fixer. */
  lookAtPullRequest(
    item: StartedItem,
    takesFeedback: boolean,
  ): Promise<"open" | "merged" | "closed">;
  /** Names the run or the other batch that has this work already. */
  holderOf(item: NewItem): string | null;
  tracker(repository: string): Promise<IssueTracker>;
  /** Null unless the error is a forge's and will pass; else the wait that the forge asked for. */
  waitAfter(error: unknown): number | null;
  /** The driver is stopping, so an error now is no fault of an item's. */
  isStopping(): boolean;
}

function withRun(item: Item | undefined): StartedItem {
  if (!item?.run) throw new Error("The item has no run.");
  return { ...item, run: item.run };
}

/** Why the item's issue no longer asks for it, if so. */
async function whyUnwanted(item: Item, effects: BatchEffects): Promise<string | null> {
  if (item.source.kind !== "issue") return null;
  const { number, label } = item.source;
  const tracker = await effects.tracker(item.repository);
  const issue = await tracker.issueState(number);
  if (!issue.open) return "Its issue was closed.";
  if (label === null) return null;
  if (!hasLabel(issue, label)) return `Its issue lost the label ${label}.`;
  // It may have been taken off, and put back by someone else, between two looks.
  const who = await tracker.labelledBy(number, label);
  return who?.canWrite ? null : "Its label was set again, by someone without write access.";
}

async function isStillWanted(item: Item, effects: BatchEffects): Promise<boolean> {
  const why = await whyUnwanted(item, effects);
  if (why !== null) effects.send({ type: "withdraw", item: item.number, why });
  return why === null;
}

function leaveOutDropped(effects: BatchEffects): void {
  const sights = effects.sights();
  for (const item of featuresOf(effects.read())) {
    const sight = sights.get(item.number);
    if (isGivenUp(item, sight))
      effects.send({ type: "leave-out", item: item.number, why: whyLeftOut(item, sight) });
  }
}

async function start(item: Item, effects: BatchEffects): Promise<void> {
  if (!(await isStillWanted(item, effects))) return;
  if (isJoint(item)) leaveOutDropped(effects);
  const named = effects.send({ type: "name-run", item: item.number, run: effects.newRunId() });
  const { withdrawn, run } = named.items[item.number - 1] ?? item;
  if (withdrawn !== null || run === null) return;
  await effects.start(withRun({ ...item, run }));
  effects.send({ type: "see-run", item: item.number });
  if (item.source.kind === "issue") effects.send({ type: "report-answer" });
}

async function publish(item: Item, effects: BatchEffects): Promise<void> {
  // One that was asked for may be open by now, and must then be found.
  if (item.pullRequest !== "asked" && !(await isStillWanted(item, effects))) return;
  effects.send({ type: "see-pull-request", item: item.number, state: "asked" });
  const state = await effects.publish(withRun(item)).catch((error: unknown) => {
    const wasRefused = effects.waitAfter(error) === null && !effects.isStopping();
    if (wasRefused && item.pullRequest === null)
      effects.send({ type: "see-pull-request", item: item.number, state: null });
    throw error;
  });
  effects.send({ type: "see-pull-request", item: item.number, state });
  effects.send({ type: "report-answer" });
}

async function deliver(item: Item, step: string, effects: BatchEffects): Promise<void> {
  await effects.deliver(item, step);
  effects.send({ type: "finish-step", step });
}

async function forItem(type: ItemAction["type"], item: Item, effects: BatchEffects): Promise<void> {
  const about = { item: item.number };
  switch (type) {
    case "start":
      return start(item, effects);
    case "publish":
      return publish(item, effects);
    case "wake":
    case "retry":
      // Recorded first: after a kill, one request must not buy two sets of attempts.
      effects.send({ type: "serve", ...about });
      return effects[type](withRun(item));
    case "restart":
      if (item.restarts >= MOST_RESTARTS)
        return void effects.send({ type: "fail", ...about, fault: KEEPS_DYING });
      effects.send({ type: "restart", ...about });
      return effects.wake(withRun(item));
    case "stop":
      return effects.stop(withRun(item));
    case "serve":
      return void effects.send({ type: "serve", ...about });
    case "record": {
      const sight = effects.sights().get(item.number);
      const isFinished = sight?.state === "done";
      const seen = { isFinished, isMended: isMended(item, sight), costUsd: sight?.costUsd };
      return void effects.send({ type: "see-run", ...about, ...seen });
    }
  }
}

/** The issues that someone with write access gave the label, and a remark on each of the others. */
export async function trustedIssues(
  tracker: IssueTracker,
  issues: readonly IssueSummary[],
  { home, label }: { home: Home; label: string },
): Promise<Sifted> {
  const found: Sifted = { items: [], remarks: [] };
  for (const issue of issues) {
    const who = await tracker.labelledBy(issue.number, label);
    const why = who
      ? `${who.login}, who set its label, has no write access`
      : "the forge does not say who set its label";
    if (who?.canWrite) found.items.push(issueItem(home, issue, label));
    else found.remarks.push(`Issue #${issue.number} is left out: ${why}.`);
  }
  return found;
}

async function lookAtPullRequests(effects: BatchEffects): Promise<void> {
  const { items, limits } = effects.read();
  if (!limits.watch && limits.maxOpen === null) return;
  const sights = effects.sights();
  for (const item of items) {
    const sight = sights.get(item.number);
    if (!sight?.pullRequest || !hasOpenPullRequest(item, sight)) continue;
    // Feedback would give such a run new fix passes or a new process, past the caps on both.
    const isHalted = sight.state === "failed" || sight.state === "interrupted";
    const takesFeedback =
      limits.watch && item.withdrawn === null && item.fault === null && !isHalted;
    try {
      const state = await effects.lookAtPullRequest(withRun(item), takesFeedback);
      effects.send({ type: "see-pull-request", item: item.number, state });
    } catch (error) {
      if (effects.waitAfter(error) !== null || effects.isStopping()) throw error;
      const text = `The pull request of "${item.title}" cannot be looked after: ${firstLine(refusalOf(error).message, 300)}`;
      effects.send({ type: "notice", text });
    }
  }
}

/** Takes in the labelled issues that are new or back, and gives the numbers of all that have the label. */
async function lookAtLabel(effects: BatchEffects): Promise<Set<number>> {
  const { home, label, items, limits } = effects.read();
  if (label === null) return new Set();
  const tracker = await effects.tracker(home.repository);
  const listed = await tracker.labelledIssues(label);
  const known = new Map(items.map((item) => [item.key, item]));
  const isNews = (issue: IssueSummary): boolean => {
    const item = known.get(issueItem(home, issue, label).key);
    return item ? item.withdrawn !== null : limits.watch;
  };
  const trusted = await trustedIssues(tracker, listed.filter(isNews), { home, label });
  const added = trusted.items.filter(({ key }) => !known.has(key));
  const fresh = withoutThoseHeld(added, effects.holderOf);
  for (const text of [...trusted.remarks, ...fresh.remarks]) effects.send({ type: "notice", text });
  for (const { number } of trusted.items.flatMap(({ key }) => known.get(key) ?? []))
    effects.send({ type: "reinstate", item: number });
  effects.send({
    type: "add-items",
    items: fresh.items.map((item) => ({ ...item, isLate: true })),
  });
  return new Set(listed.map(({ number }) => number));
}

async function lookAtIssues(effects: BatchEffects): Promise<void> {
  const labelled = await lookAtLabel(effects);
  const sights = effects.sights();
  const batch = effects.read();
  for (const item of batch.items) {
    const { source, withdrawn, number } = item;
    if (source.kind !== "issue" || isPastItsIssue(batch, item, sights.get(number))) continue;
    if (source.label !== null) {
      if (withdrawn === null && !labelled.has(source.number)) await isStillWanted(item, effects);
    } else if (withdrawn !== null) {
      const isBack = (await whyUnwanted(item, effects)) === null;
      if (isBack) effects.send({ type: "reinstate", item: number });
    } else if (item.begun) await isStillWanted(item, effects);
  }
}

async function look(effects: BatchEffects): Promise<void> {
  // In this order, an issue that its own pull request closed is not taken for one that was given up.
  await lookAtPullRequests(effects);
  await lookAtIssues(effects);
  effects.send({ type: "report-answer" });
}

/** A fault fails only its item, and a forge that is down fails none. */
export async function carryOut(action: Action, effects: BatchEffects): Promise<void> {
  const item = "item" in action ? effects.read().items[action.item - 1] : undefined;
  try {
    if (action.type === "look") await look(effects);
    else if (action.type === "deliver") await deliver(withRun(item), action.step, effects);
    else if (item) await forItem(action.type, item, effects);
  } catch (error) {
    if (effects.isStopping()) return;
    const fault = refusalOf(error);
    const waitMs = effects.waitAfter(error);
    if (item && waitMs === null) effects.send({ type: "fail", item: item.number, fault });
    else {
      const message = waitMs === null ? `${fault.message} ${fault.hint}` : fault.message;
      effects.send({ type: "report-outage", message, waitMs: waitMs ?? 0 });
    }
  }
}
