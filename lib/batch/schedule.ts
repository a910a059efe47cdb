import { featuresDue, featuresToJoin, isGivenUp, isJoint, jointOf } from "./joint";
import {
  getsPullRequest,
  hasOpenPullRequest,
  hasRoomForPullRequest,
  isBudgetSpent,
  isMended,
  isUnstarted,
  isWanted,
  lacksPullRequest,
} from "./queries";
import type { Sight, Sights } from "./sight";
import type { Batch, Item } from "./state";
import { wayOf } from "./ways";

export type ItemAction = {
  type: "start" | "wake" | "retry" | "restart" | "stop" | "publish" | "record" | "serve";
  item: number;
};

/** `look` asks the forge about the batch's issues and pull requests. */
export type Action =
  | ItemAction
  | { type: "look" }
  /** A step of the batch's way of delivery, on behalf of its joint item. */
  | { type: "deliver"; item: number; step: string };

/** What the batch's log cannot tell. */
export interface World {
  now: number;
  sights: Sights;
  /** The actions that this driver has begun and not finished. */
  underWay: readonly Action[];
  /** When this driver last looked at the forge. */
  lookedAt: number | null;
}

/** Why an item that is wanted does not start. */
export type Holdback = "features" | "budget" | "login" | "pull-requests" | "forge" | "places";

export interface BatchSchedule {
  actions: Action[];
  /** For each item that has not started. */
  holdbacks: Map<number, Holdback>;
  /** There is nothing to do, now or later, until a person acts. */
  canRest: boolean;
}

/** Whoever steers a run records that a moment before they start its process. */
export const RESTART_GRACE_MS = 3000;

/** A run at its gate leaves its place to the next item, up to this many runs for each place. */
const RUNS_PER_PLACE = 2;

const TAKES_A_PLACE: readonly Action["type"][] = ["start", "wake", "retry", "restart"];

function isCutOff(sight: Sight): boolean {
  return sight.state === "interrupted" && !sight.isStopped;
}

function isNews(item: Item, sight: Sight): boolean {
  const hasFinished = sight.state === "done" && !item.finished;
  const hasSpent = (sight.costUsd ?? -1) > (item.costUsd ?? -1);
  return !item.begun || hasFinished || hasSpent || isMended(item, sight);
}

/** What the item's run needs of the batch, if there were room. */
function needOf(item: Item, sight: Sight | undefined): ItemAction["type"] | null {
  if (sight && isNews(item, sight)) return "record";
  if (item.due === "stop") return sight?.isDriven && !item.fault ? "stop" : "serve";
  if (!isWanted(item)) return null;
  if (isUnstarted(item, sight)) return "start";
  if (!sight) return null;
  if (item.due === null) return isCutOff(sight) ? "restart" : null;
  // A run that is leaving, or stopping, would not notice the request.
  if (sight.isDriven) return sight.state === "running" && !sight.isStopped ? "serve" : null;
  if (sight.state === "failed")
    return item.due === "retry" && !isGivenUp(item, sight) ? "retry" : "serve";
  return sight.state === "done" ? "serve" : "wake";
}

/** The room that the batch has left, as its items take it. */
class Room {
  private places = 0;
  private runs = 0;
  /** Those that are open, and those that the runs under way will ask for. */
  private pullRequests = 0;
  private readonly general: Holdback | null;

  constructor(
    private readonly batch: Batch,
    private readonly world: World,
  ) {
    const { sights, underWay } = world;
    const starting = new Set(
      underWay.flatMap((each) =>
        "item" in each && TAKES_A_PLACE.includes(each.type) ? each.item : [],
      ),
    );
    let needsLogin = false;
    for (const item of batch.items) {
      const sight = sights.get(item.number);
      const isAboutToMove = starting.has(item.number) && !sight?.isDriven;
      const moves = isAboutToMove || sight?.isDriven === true;
      this.places += isAboutToMove ? 1 : (sight?.places ?? 0);
      this.runs += Number(moves);
      const goesOn = isWanted(item) && (moves || (sight !== undefined && isCutOff(sight)));
      const isOnItsWay = goesOn && !sight?.pullRequest && getsPullRequest(batch, item, sights);
      const willAsk = isOnItsWay || lacksPullRequest(batch, item, sights);
      this.pullRequests += Number(willAsk || hasOpenPullRequest(item, sight));
      needsLogin ||= isWanted(item) && sight?.waitingFor === "login";
    }
    // Every other item would only run into the same login.
    const login = needsLogin ? "login" : null;
    this.general = isBudgetSpent(batch, sights) ? "budget" : login;
  }

  get hasPlace(): boolean {
    const { concurrency } = this.batch.limits;
    return this.places < concurrency && this.runs < RUNS_PER_PLACE * concurrency;
  }

  holdbackOf(item: Item): Holdback | null {
    const { batch } = this;
    const { sights } = this.world;
    if (isJoint(item) && !isTimeToJoin(batch, sights)) return "features";
    if (this.general) return this.general;
    const isFull = this.pullRequests >= (batch.limits.maxOpen ?? Infinity);
    if (isFull && getsPullRequest(batch, item, sights)) return "pull-requests";
    if (item.source.kind === "issue" && isForgeLeftAlone(this.batch, this.world)) return "forge";
    return this.hasPlace ? null : "places";
  }

  take(): void {
    this.places += 1;
    this.runs += 1;
    this.pullRequests += 1;
  }
}

function isTimeToJoin(batch: Batch, sights: Sights): boolean {
  return featuresDue(batch, sights).length === 0 && featuresToJoin(batch, sights).length > 0;
}

function stepAction(batch: Batch, { sights, underWay }: World): Action | null {
  const joint = jointOf(batch);
  if (!joint || !isWanted(joint) || needOf(joint, sights.get(joint.number)) !== null) return null;
  if (underWay.some((action) => "item" in action && action.item === joint.number)) return null;
  const step = wayOf(batch).stepDue(batch, sights);
  if (step === null || batch.stepsDone.includes(step)) return null;
  return { type: "deliver", item: joint.number, step };
}

function isForgeLeftAlone({ outage }: Batch, { now }: World): boolean {
  return outage !== null && now < outage.until;
}

function hasAnythingToLookAt(batch: Batch, sights: Sights): boolean {
  const { watch, maxOpen } = batch.limits;
  return (
    (watch && batch.label !== null) ||
    batch.items.some(
      (item) =>
        (item.source.kind === "issue" && !item.finished) ||
        ((watch || maxOpen !== null) && hasOpenPullRequest(item, sights.get(item.number))),
    )
  );
}

/** One at a time, as the forges' rate limits prefer. */
function forgeAction(batch: Batch, world: World, publishable: Item[]): Action | null {
  const { now, sights, underWay, lookedAt } = world;
  const isBusy = underWay.some(({ type }) => type === "look" || type === "publish");
  if (isBusy || isForgeLeftAlone(batch, world)) return null;
  const due: Action[] = publishable.map(({ number }) => ({ type: "publish", item: number }));
  const isTime = lookedAt === null || now >= lookedAt + 1000 * batch.limits.pollSeconds;
  if (isTime && hasAnythingToLookAt(batch, sights)) due.push({ type: "look" });
  // After a failure another has its turn, so that one that always fails holds back no other.
  return due[(batch.outage?.tries ?? 0) % due.length] ?? null;
}

/** Runs that have begun go on before new items start, and both in the items' order. */
export function scheduleBatch(batch: Batch, world: World): BatchSchedule {
  const { now, sights, underWay } = world;
  const step = stepAction(batch, world);
  // A step may be what met the outage.
  let isDeferring = step !== null && isForgeLeftAlone(batch, world);
  const actions: Action[] = step && !isDeferring ? [step] : [];
  const busy = new Set(
    [...underWay, ...actions].flatMap((action) => ("item" in action ? action.item : [])),
  );
  const idle = batch.items.filter(({ number }) => !busy.has(number));
  const needs = idle.map((item) => ({ item, type: needOf(item, sights.get(item.number)) }));
  const room = new Room(batch, world);

  for (const { item, type } of needs) {
    if (type === null || type === "start") continue;
    if (TAKES_A_PLACE.includes(type)) {
      const isEarly = now < (sights.get(item.number)?.updatedAt ?? 0) + RESTART_GRACE_MS;
      const mustWait = !room.hasPlace || (type === "restart" && isEarly);
      isDeferring ||= mustWait;
      if (room.hasPlace) room.take();
      if (mustWait) continue;
    }
    actions.push({ type, item: item.number });
  }

  const holdbacks = new Map<number, Holdback>();
  for (const { item } of needs.filter(({ type }) => type === "start")) {
    const holdback = room.holdbackOf(item);
    isDeferring ||= holdback === "forge";
    if (holdback) holdbacks.set(item.number, holdback);
    else {
      room.take();
      actions.push({ type: "start", item: item.number });
    }
  }

  const publishable = needs
    .filter(
      ({ item, type }) =>
        type === null &&
        lacksPullRequest(batch, item, sights) &&
        hasRoomForPullRequest(batch, item, sights),
    )
    .map(({ item }) => item);
  const ofForge = forgeAction(batch, world, publishable);
  if (ofForge) actions.push(ofForge);

  const isMoving =
    actions.length + underWay.length > 0 || [...sights.values()].some(({ isDriven }) => isDriven);
  const isWatching = batch.limits.watch && hasAnythingToLookAt(batch, sights);
  return {
    actions,
    holdbacks,
    canRest: !isMoving && !isDeferring && publishable.length === 0 && !isWatching,
  };
}

const WAITS_FOR_A_RESUME: readonly Sight["waitingFor"][] = ["budget", "login", "apply", "branch"];

/**
 * The items that a resume takes up. `asked` says which of the failed ones a person wants tried
 * again; nothing else ever gives one a second try.
 */
export function itemsToResume(
  batch: Batch,
  sights: Sights,
  asked: (item: Item) => boolean,
): { wake: number[]; retry: number[] } {
  const found = { wake: [] as number[], retry: [] as number[] };
  for (const item of batch.items.filter(({ withdrawn }) => withdrawn === null)) {
    const sight = sights.get(item.number);
    if (item.fault !== null || (sight?.state === "failed" && !isGivenUp(item, sight))) {
      if (asked(item)) found.retry.push(item.number);
    } else if (
      sight?.state === "interrupted" ||
      WAITS_FOR_A_RESUME.includes(sight?.waitingFor ?? null)
    ) {
      found.wake.push(item.number);
    }
  }
  return found;
}
