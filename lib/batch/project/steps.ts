import type { Sha } from "@/lib/run/state";
import { hasPassed } from "../joint";
import type { Sights } from "../sight";
import type { Batch } from "../state";
import { changedMembers, jointSightOf, type Member, membersOf } from "./members";
import type { Fix, LockstepSight } from "./sight";

/** How often results may change under the joint round for no fix of its own, before a person is asked. */
export const MOST_CATCH_UPS = 5;

/** What a project's batch does next, beside running its items. */
export type Step =
  /** A repository with no run gets one, since a fix changes it. */
  | { to: "enlist"; name: string }
  | { to: "hand-over"; fix: Fix }
  /** Brings the joint round's `commit` in line with the results of the repositories. */
  | { to: "lay-out"; commit: Sha; parts: Record<string, Sha> }
  | { to: "pause" }
  /** Looks at every repository that is `due`, and applies the first if none has anything in the way. */
  | { to: "apply"; due: Member[]; parts: Readonly<Record<string, Sha>> }
  | { to: "release" }
  | { to: "link"; urls: string[] };

export function handOverName({ commit }: Fix): string {
  return `hand-over ${commit}`;
}

/** Most steps may be needed again, so they are told apart by their place in the log. */
export function nameOf(step: Step, { stepsDone }: Batch): string {
  if (step.to === "hand-over") return handOverName(step.fix);
  return step.to === "link" ? `link ${step.urls.join(" ")}` : `${step.to} ${stepsDone.length}`;
}

/** Each result is offered once, and once more for each fix. Any other offer is of a moved target. */
function keepsChanging(batch: Batch, members: Member[], joint: LockstepSight): boolean {
  const offers = Math.max(...members.map(({ sight }) => sight?.lockstep?.offers ?? 0));
  const pauses = batch.stepsDone.filter((name) => name.startsWith("pause ")).length;
  return offers - 1 - joint.fixes.length > MOST_CATCH_UPS * (pauses + 1);
}

function linking(batch: Batch, sights: Sights): Step | null {
  const changed = changedMembers(batch, sights);
  const urls = changed.flatMap(({ sight }) => sight?.pullRequest?.url ?? []);
  const isAllForNow = urls.length === changed.length || changed.some(({ item }) => item.fault);
  return urls.length > 1 && isAllForNow ? { to: "link", urls } : null;
}

export function stepOf(batch: Batch, sights: Sights): Step | null {
  const jointSight = jointSightOf(batch, sights);
  const joint = jointSight?.lockstep;
  if (!jointSight || !joint || joint.isReleased) return linking(batch, sights);
  const members = membersOf(batch, sights);
  const isReady = ({ item, sight }: Member): boolean =>
    item.fault === null && sight?.isDriven === false && hasPassed(sight);
  const isJointBusy = jointSight.isDriven || jointSight.isDropped || joint.isLayingOut;
  if (isJointBusy || !members.every(isReady)) return null;

  const fix = joint.fixes.find((each) => !batch.stepsDone.includes(handOverName(each)));
  const name = fix?.repositories.find((each) => !members.some((member) => member.name === each));
  if (name !== undefined) return { to: "enlist", name };
  if (fix) return { to: "hand-over", fix };

  const parts = Object.fromEntries(
    members.map(({ name, sight }) => [name, sight?.lockstep?.tip ?? ""]),
  );
  const { layout } = joint;
  const isCurrent =
    layout?.commit === joint.tip && members.every(({ name }) => layout.parts[name] === parts[name]);
  if (!isCurrent) {
    if (joint.isHeld) return null;
    return keepsChanging(batch, members, joint)
      ? { to: "pause" }
      : { to: "lay-out", commit: joint.tip, parts };
  }
  if (!joint.isOnOffer) return null;
  const due = members.filter(({ sight }) => sight?.state !== "done");
  return due.length > 0 ? { to: "apply", due, parts } : { to: "release" };
}
