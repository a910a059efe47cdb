import type { RunState, WaitingFor } from "@/lib/run/standing";
import { counted, dollars, firstLine } from "@/lib/words";
import { featuresOf, featuresToJoin, isGivenUp, isJoint } from "./joint";
import { type JointFacts, jointFacts, jointRemark, waitForFeatures } from "./joint-status";
import { projectOf } from "./project/members";
import { type ProjectStatus, projectRemark, projectStatus } from "./project/status";
import {
  costOfBatch,
  costOfItem,
  hasPullRequestEnded,
  hasRoomForPullRequest,
  isBudgetSpent,
  isMended,
  isUnstarted,
  lacksPullRequest,
  openPullRequests,
} from "./queries";
import { type Holdback, scheduleBatch } from "./schedule";
import type { ItemNeed, Sight, Sights } from "./sight";
import type { Batch, Delivery, Item, Limits, Source } from "./state";
import { wayOf } from "./ways";

/** An item that was withdrawn before it started is `cancelled`. */
export type ItemState = RunState | "pending" | "cancelled";

export interface ItemStatus {
  number: number;
  title: string;
  repository: string;
  source: Source;
  run: string | null;
  state: ItemState;
  waitingFor: WaitingFor | null;
  message: string;
  next: string | null;
  /** Those of its run. */
  needs: ItemNeed[];
  /** The branch that holds the result. */
  target: string | null;
  pullRequest: string | null;
  /** As it was last seen. */
  pullRequestState: "open" | "merged" | "closed" | null;
  costUsd: number | null;
  /** Why it is no longer wanted. It then has no part in the batch's state. */
  withdrawn: string | null;
  /** It was withdrawn so that the others could be joined without it. */
  leftOut: boolean;
}

export type JointStatus = ItemStatus & JointFacts;

/** What `weft status BATCH --json` prints. Scripts rely on it, so fields are only ever added. */
export interface BatchStatus extends Limits {
  id: string;
  kind: "batch";
  title: string;
  state: RunState;
  /** How many items are in each state, and then the remark. */
  message: string;
  /** What holds the batch as a whole back, or what it watches for. */
  remark: string | null;
  next: string | null;
  costUsd: number | null;
  itemBudgetUsd: number | null;
  pid: number | null;
  stopped: boolean;
  base: string;
  label: string | null;
  delivery: Delivery;
  startedAt: string;
  updatedAt: string;
  notices: string[];
  items: ItemStatus[];
  /** The run that joins the items; null if they are delivered apart. */
  joint: JointStatus | null;
  /** Null unless its items are the repositories of a project. */
  project: ProjectStatus | null;
}

export interface BatchObserved {
  now: number;
  driverAlive: boolean;
  sights: Sights;
}

type Words = Pick<ItemStatus, "state" | "message"> &
  Partial<Pick<ItemStatus, "next" | "waitingFor">>;

const HOLDBACKS: Record<Exclude<Holdback, "features">, string> = {
  budget: "The batch's budget is spent.",
  login: "It waits until another item's agent can log in.",
  "pull-requests": "It waits until one of the batch's pull requests is merged or closed.",
  forge: "It waits until the forge answers again.",
  places: "It waits for its turn.",
};

function resumeCommand({ id }: Batch, flags = ""): string {
  return `weft resume ${id}${flags}`;
}

function beforePullRequest(batch: Batch, item: Item, observed: BatchObserved): Words {
  if (!hasRoomForPullRequest(batch, item, observed.sights))
    return { state: "waiting", message: `Built. ${HOLDBACKS["pull-requests"]}` };
  if (!observed.driverAlive) {
    const message = "Built. Its pull request is still to be opened.";
    return { state: "interrupted", message, next: resumeCommand(batch) };
  }
  return batch.outage
    ? { state: "waiting", message: `Built. ${HOLDBACKS.forge}` }
    : { state: "running", message: "Opening its pull request." };
}

/** A person has asked for its run to go on, and it waits for a place. */
function isInLine(
  { due }: Item,
  sight: Sight | undefined,
  { driverAlive }: BatchObserved,
): boolean {
  if (!driverAlive || !sight || sight.isDriven || sight.state === "done") return false;
  return due === "retry" || (due === "wake" && sight.state !== "failed");
}

function ofRun(batch: Batch, item: Item, sight: Sight, observed: BatchObserved): Words {
  if (lacksPullRequest(batch, item, observed.sights))
    return beforePullRequest(batch, item, observed);
  const { state, message, next, waitingFor } = sight;
  if (isInLine(item, sight, observed))
    return { state: "waiting", message: "It goes on when it is its turn." };
  // It is between two processes: the batch has just given it work, or starts it again in a moment.
  if (observed.driverAlive && state === "interrupted" && !sight.isStopped && !batch.stopRequested)
    return { state: "running", message: sight.lockstep?.isApplying ? "Applying." : "Starting." };
  // What holds one run of a project back holds them all, so it is the batch that goes on.
  if (sight.lockstep?.isHeld) return { state, message, waitingFor, next: resumeCommand(batch) };
  if (waitingFor !== "budget") return { state, message, next, waitingFor };
  const flag = isBudgetSpent(batch, observed.sights) ? " --budget USD" : " --item-budget USD";
  return { state, message, waitingFor, next: resumeCommand(batch, flag) };
}

function beforeJoining(batch: Batch, sights: Sights): Words {
  return featuresToJoin(batch, sights).length === 0
    ? { state: "cancelled", message: "No feature is left to join." }
    : { state: "pending", message: waitForFeatures(batch, sights) };
}

function wordsFor(batch: Batch, item: Item, observed: BatchObserved, holdback?: Holdback): Words {
  const sight = observed.sights.get(item.number);
  if (item.fault && !isMended(item, sight)) {
    const { message, hint } = item.fault;
    return { state: "failed", message: `${message} ${hint}`, next: resumeCommand(batch) };
  }
  if (sight) return ofRun(batch, item, sight, observed);
  if (isUnstarted(item, sight)) {
    if (item.withdrawn !== null) return { state: "cancelled", message: item.withdrawn };
    if (holdback === "features") return beforeJoining(batch, observed.sights);
    const otherwise = observed.driverAlive ? "Starting." : "It has not started.";
    return { state: "pending", message: holdback ? HOLDBACKS[holdback] : otherwise };
  }
  return item.finished
    ? { state: "done", message: "It finished, and its run has since been removed." }
    : { state: "failed", message: "Its run, or its repository, was removed before it finished." };
}

function pullRequestStateOf(item: Item, sight: Sight | undefined): ItemStatus["pullRequestState"] {
  if (item.pullRequest === "merged") return "merged";
  if (hasPullRequestEnded(item, sight)) return "closed";
  return sight?.pullRequest ? "open" : null;
}

function itemStatus(
  batch: Batch,
  item: Item,
  observed: BatchObserved,
  holdback?: Holdback,
): ItemStatus {
  const { number, title, repository, source } = item;
  const sight = observed.sights.get(number);
  const words = wordsFor(batch, item, observed, holdback);
  const given = isGivenUp(item, sight) ? "Its run was dropped." : item.withdrawn;
  const withdrawn = item.pullRequest === "merged" ? null : given;
  return {
    number,
    title,
    repository,
    source,
    run: isUnstarted(item, sight) ? null : item.run,
    waitingFor: null,
    next: null,
    ...words,
    ...(withdrawn !== null && { message: withdrawn, next: null }),
    needs: withdrawn === null && !isInLine(item, sight, observed) ? (sight?.needs ?? []) : [],
    target: sight?.target ?? null,
    pullRequest: sight?.pullRequest?.url ?? null,
    pullRequestState: pullRequestStateOf(item, sight),
    costUsd: costOfItem(item, sight),
    withdrawn,
    leftOut: item.leftOut,
    ...wayOf(batch).shownAs?.(batch, item, observed.sights),
  };
}

const TALLIES: [ItemState, string][] = [
  ["done", "done"],
  ["running", "running"],
  ["waiting", "waiting"],
  ["interrupted", "stopped"],
  ["failed", "failed"],
  ["pending", "not started"],
];

/** "3 done, 1 failed, 2 withdrawn." */
export function tallyOf(
  items: readonly Pick<ItemStatus, "state" | "withdrawn" | "leftOut">[],
): string {
  const wanted = items.filter(({ withdrawn }) => withdrawn === null);
  const leftOut = items.filter((item) => item.leftOut).length;
  const counts: [number, string][] = [
    ...TALLIES.map(([state, word]): [number, string] => [
      wanted.filter((item) => item.state === state).length,
      word,
    ]),
    [items.length - wanted.length - leftOut, "withdrawn"],
    [leftOut, "left out"],
  ];
  const parts = counts.filter(([count]) => count > 0).map((part) => part.join(" "));
  return parts.length > 0 ? `${parts.join(", ")}.` : "No items yet.";
}

type Verdict = { state: RunState; why?: string; next?: string | null };

function watchText({ label, delivery, limits }: Batch): string | undefined {
  if (!limits.watch) return undefined;
  const what = [
    label !== null && `issues labelled ${label}`,
    delivery.pullRequests && "feedback on its pull requests",
  ];
  return `Watching for ${what.filter(Boolean).join(", and for ")}.`;
}

/** Why the items that are left do not start or open their pull requests. */
function limitMet(
  batch: Batch,
  items: ItemStatus[],
  sights: Sights,
): Omit<Verdict, "state"> | null {
  const isHeld = ({ state, waitingFor }: ItemStatus): boolean =>
    state === "pending" || (state === "waiting" && (waitingFor ?? "budget") === "budget");
  if (!items.some(isHeld)) return null;
  const { budgetUsd, maxOpen } = batch.limits;
  if (isBudgetSpent(batch, sights)) {
    const why = `The batch has spent ${dollars(costOfBatch(batch, sights))} of its ${dollars(budgetUsd)} budget.`;
    return { why, next: resumeCommand(batch, " --budget USD") };
  }
  const open = openPullRequests(batch, sights);
  if (!batch.delivery.pullRequests || open < (maxOpen ?? Infinity)) return null;
  const why = `It has ${counted(open, "open pull request")}, which is its limit.`;
  return { why, next: resumeCommand(batch) };
}

function verdictOf(
  batch: Batch,
  all: ItemStatus[],
  observed: BatchObserved,
  canRest: boolean,
): Verdict {
  const { sights, driverAlive } = observed;
  const items = all.filter(({ withdrawn }) => withdrawn === null);
  const limit = limitMet(batch, items, sights);
  const isMoving = [...sights.values()].some(({ isDriven }) => isDriven);
  if (driverAlive && batch.stopRequested) return { state: "running", why: "Stopping." };
  if (driverAlive && batch.outage) {
    const why = `${batch.outage.message} Weft keeps trying.`;
    return { state: isMoving ? "running" : "waiting", why };
  }
  if (driverAlive) return { state: "running", why: limit?.why ?? watchText(batch) };
  // A run that someone steers wakes a batch that rests.
  if (isMoving && batch.resting && !batch.stopRequested) return { state: "running" };

  const next = resumeCommand(batch);
  const first = (state: ItemState): ItemStatus | undefined =>
    items.find((item) => item.state === state);
  if (batch.stopRequested && (!canRest || first("interrupted")))
    return { state: "interrupted", why: "Stopped. Every agent's edits are kept.", next };
  if (!canRest) {
    const runs = isMoving ? " The runs that it had started go on." : "";
    return { state: "interrupted", why: `The process that drove this batch is gone.${runs}`, next };
  }
  if (first("failed")) return { state: "failed", next, ...limit };
  // A run of a project that only waits for the others has nothing to ask.
  const asking = items.find(({ state, needs }) => state === "waiting" && needs.length > 0);
  if (projectOf(batch) && !asking && first("waiting")) return { state: "waiting", next, ...limit };
  const waiting =
    (projectOf(batch) && asking) ?? first("waiting") ?? first("interrupted") ?? first("pending");
  if (!waiting) return { state: "done" };
  return {
    state: "waiting",
    next: waiting.waitingFor === "login" ? next : (waiting.next ?? next),
    ...limit,
  };
}

export function batchTitle(batch: Batch): string {
  if (batch.label !== null) return `Issues labelled ${batch.label}`;
  const project = projectOf(batch);
  if (project) return firstLine(project.name);
  const items = featuresOf(batch);
  const more = items.length > 1 ? ` and ${items.length - 1} more` : "";
  return `${items[0]?.title ?? ""}${more}`;
}

export function batchStatus(batch: Batch, observed: BatchObserved): BatchStatus {
  const { now, sights, driverAlive } = observed;
  const { holdbacks, canRest } = scheduleBatch(batch, { now, sights, underWay: [], lookedAt: now });
  const all = batch.items.map((item) =>
    itemStatus(batch, item, observed, holdbacks.get(item.number)),
  );
  const { state, why, next = null } = verdictOf(batch, all, observed, canRest);
  const items = all.filter((item) => !isJoint(item));
  const last = all.find(isJoint);
  const joint = last ? { ...last, ...jointFacts(batch, items, sights) } : null;
  const project = projectStatus(batch, sights);
  const ofWhole = project
    ? projectRemark(batch, sights, joint)
    : joint && jointRemark(joint, items);
  const remark = [ofWhole, why].filter(Boolean).join(" ") || null;
  const updatedAt = Math.max(
    batch.updatedAt,
    ...[...sights.values()].map((sight) => sight.updatedAt),
  );
  return {
    id: batch.id,
    kind: "batch",
    title: batchTitle(batch),
    state,
    message: [tallyOf(items), remark ?? []].flat().join(" "),
    remark,
    next,
    costUsd: costOfBatch(batch, sights),
    ...batch.limits,
    itemBudgetUsd: batch.recipe.settings.budgetUsd ?? null,
    pid: driverAlive ? batch.driverPid : null,
    stopped: batch.stopRequested,
    base: batch.home.base,
    label: batch.label,
    delivery: batch.delivery,
    startedAt: new Date(batch.startedAt).toISOString(),
    updatedAt: new Date(updatedAt).toISOString(),
    notices: [...batch.notices],
    items,
    joint,
    project,
  };
}
