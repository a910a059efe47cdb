import type { Settings } from "@/lib/config/settings";
import { slugOf } from "@/lib/view/feature-branch";
import { isJoint, jointOf } from "./joint";
import { changedMembers, projectOf } from "./project/members";
import { nameOf, stepOf } from "./project/steps";
import type { Sight, Sights } from "./sight";
import { BATCH_PREFIX, type Batch, type Delivery, type Home, type Item } from "./state";

/** What sets one way of delivery apart from the others. */
export interface Way {
  /** The branch that the item's run is for. */
  targetOf(batch: Batch, item: Item): string;
  /** What its run is given, whatever the user has set. */
  settingsOf(item: Item): Partial<Settings>;
  /** Whether it is to have a pull request of its own now, if the batch opens any. */
  proposes(batch: Batch, item: Item, sights: Sights): boolean;
  /** The name of what the batch has to do beside its runs. Each step is done once. */
  stepDue(batch: Batch, sights: Sights): string | null;
  /** What is said of the item, where its run no longer knows best. */
  shownAs?(batch: Batch, item: Item, sights: Sights): { message?: string; target?: string | null };
}

/** Part of the batch's id is in it, so that no other branch has the name. */
function branchOf({ id }: Pick<Batch, "id">, name: string): string {
  return `${BATCH_PREFIX}${id.split("-").at(-1)}/${name}`;
}

function topicOf(title: string): string {
  return [...slugOf(title)].slice(0, 40).join("").replace(/-$/, "");
}

export function ownBranchOf(batch: Pick<Batch, "id">, { source, number, title }: Item): string {
  const name = source.kind === "issue" ? `issue-${source.number}` : String(number);
  const topic = topicOf(title);
  return branchOf(batch, topic ? `${name}-${topic}` : name);
}

/** As for a run: the branch that was named, else a new one for a pull request, else the current one. */
export function jointTargetOf(batch: Pick<Batch, "id" | "home" | "delivery">): string {
  const { delivery, home } = batch;
  const named = delivery.way === "together" ? delivery.into : null;
  return named ?? (delivery.pullRequests ? null : home.baseBranch) ?? branchOf(batch, "together");
}

const APART: Way = {
  targetOf: ownBranchOf,
  settingsOf: () => ({}),
  proposes: () => true,
  stepDue: () => null,
};

const TIDY = "tidy";

function jointSight(batch: Batch, sights: Sights): Sight | undefined {
  return sights.get(jointOf(batch)?.number ?? 0);
}

const TOGETHER: Way = {
  targetOf: (batch, item) => (isJoint(item) ? jointTargetOf(batch) : ownBranchOf(batch, item)),
  settingsOf: (item) => (isJoint(item) ? {} : { humanReview: false, apply: "commits" }),
  proposes: (_batch, item) => isJoint(item),
  stepDue: (batch, sights) => (jointSight(batch, sights)?.state === "done" ? TIDY : null),
  shownAs(batch, item, sights) {
    const joint = jointSight(batch, sights);
    const feature = joint?.features?.find(({ number }) => number === item.number);
    const isOver = batch.stepsDone.includes(TIDY) && sights.get(item.number)?.state === "done";
    if (!joint || !feature || !isOver) return {};
    return feature.isWhole
      ? { message: "Joined with the others.", target: joint.target }
      : { message: "Not all joined: the joint run skipped commits of it." };
  },
};

/** As for a run, and the same in every repository unless that is the current branch. */
export function projectTargetOf(batch: Pick<Batch, "id" | "delivery">, home: Home): string {
  const { delivery } = batch;
  const named = delivery.way === "project" ? delivery.into : null;
  const topic = topicOf(projectOf(batch)?.name ?? "");
  return (
    named ?? (delivery.pullRequests ? null : home.baseBranch) ?? branchOf(batch, topic || "project")
  );
}

const PROJECT: Way = {
  targetOf: (batch, item) => (isJoint(item) ? "repos" : projectTargetOf(batch, item)),
  settingsOf: () => ({}),
  // In the order to merge them, and none before every repository has its result.
  proposes: (batch, item, sights) =>
    sights.get(item.number)?.lockstep?.isReleased === true &&
    changedMembers(batch, sights).find(({ sight }) => !sight?.pullRequest)?.item === item,
  stepDue(batch, sights) {
    const step = stepOf(batch, sights);
    return step && nameOf(step, batch);
  },
  shownAs(_batch, item, sights) {
    if (isJoint(item)) return { target: null };
    const { moved, isApplying } = sights.get(item.number)?.lockstep ?? {};
    return moved && isApplying ? { message: `Applied to ${moved}.`, target: moved } : {};
  },
};

const WAYS: Record<Delivery["way"], Way> = { apart: APART, together: TOGETHER, project: PROJECT };

export function wayOf({ delivery }: Pick<Batch, "delivery">): Way {
  return WAYS[delivery.way];
}
