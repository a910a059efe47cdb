import type { Refusal } from "@/lib/refusal";
import type { Gap } from "@/lib/run/joint/types";
import type { Sight, Sights } from "./sight";
import type { Batch, Home, Item, NewItem } from "./state";

// A batch that delivers its items as a whole has one more item, its last, for the run that joins
// them. So that run is started, retried, stopped and paid for like any other.

export function jointItem(batch: string, home: Home): NewItem {
  return { ...home, key: `joint ${batch}`, title: "All together", source: { kind: "joint" } };
}

export function isJoint({ source }: Pick<NewItem, "source">): boolean {
  return source.kind === "joint";
}

export function jointOf({ items }: Pick<Batch, "items">): Item | null {
  const last = items.findLast(({ source }) => source.kind !== "fixes");
  return last && isJoint(last) ? last : null;
}

/** The items that were asked for. */
export function featuresOf({ items }: Pick<Batch, "items">): Item[] {
  return items.filter((item) => !isJoint(item));
}

/** Which features the joint run has is settled, unless it could not be made. */
export function isJoined(batch: Batch): boolean {
  const joint = jointOf(batch);
  return joint !== null && joint.run !== null && (joint.begun || joint.fault === null);
}

/** Its own run has nothing left to do, and in a project nothing but to apply. */
export function hasPassed(sight: Sight): boolean {
  return sight.state === "done" || sight.lockstep?.isOnOffer === true;
}

/** A person dropped its run. A batch cannot do without its joint run, or a project without any. */
export function isGivenUp(item: Item, sight: Sight | undefined): boolean {
  return sight?.isDropped === true && !isJoint(item) && !sight.lockstep;
}

export function featuresToJoin(batch: Batch, sights: Sights): Item[] {
  const isSettled = jointOf(batch)?.run !== null;
  return featuresOf(batch).filter(
    (item) => item.withdrawn === null && (isSettled || !isGivenUp(item, sights.get(item.number))),
  );
}

/** The features that the joint run waits for. */
export function featuresDue(batch: Batch, sights: Sights): Item[] {
  if (jointOf(batch)?.run !== null) return [];
  return featuresToJoin(batch, sights).filter(({ number, finished }) => {
    const sight = sights.get(number);
    if (sight?.lockstep) return !hasPassed(sight);
    return !finished || (sight?.state ?? "done") !== "done";
  });
}

export function gapsOf(batch: Batch): Gap[] {
  return featuresOf(batch).flatMap(({ number, title, withdrawn: why }) =>
    why === null ? [] : { number, title, why },
  );
}

export function whyLeftOut(item: Item, sight: Sight | undefined): string {
  if (isGivenUp(item, sight)) return "Its run was dropped.";
  const hasFailed = item.fault !== null || sight?.state === "failed";
  return hasFailed ? "It failed, and was left out." : "It was left out.";
}

/** Why these features cannot be left out, if so. */
export function leaveOutFault(batch: Batch, sights: Sights, numbers: number[]): Refusal | null {
  const fault = (message: string, hint: string): Refusal => ({ code: "bad-input", message, hint });
  const joint = jointOf(batch);
  const asked = numbers.filter((number) => !batch.items[number - 1]?.leftOut);
  if (asked.length === 0) return null;
  if (!joint) {
    const message = `${batch.id} delivers each item by itself, so none holds another back.`;
    return fault(message, "To give one up, run `weft review drop --run RUN`.");
  }
  if (batch.delivery.way === "project") {
    const hint = "Skip the tasks that cannot be built, with `weft skip TASK --run RUN`.";
    return fault(
      "A project's repositories are applied all or none, so none can be left out.",
      hint,
    );
  }
  if (isJoined(batch) || sights.has(joint.number)) {
    const hint = `Skip the tasks that have not landed with \`weft skip TASK --run ${batch.id}\`, or ask for changes in its review.`;
    return fault("The features have been joined already.", hint);
  }
  if (featuresToJoin(batch, sights).every(({ number }) => numbers.includes(number)))
    return fault("That would leave no feature to deliver.", "Keep at least one.");
  return null;
}
