import type { Sha } from "@/lib/run/state";
import type { BatchEffects } from "../carry-out";
import { fixesItem } from "./items";
import { changedMembers, jointSightOf, type Member, membersOf } from "./members";
import type { Fix } from "./sight";
import { handOverName, MOST_CATCH_UPS, nameOf, type Step, stepOf } from "./steps";

/** Each may be asked again after a kill. One that changes a run also sees that it has a process. */
export interface ProjectEffects extends Pick<BatchEffects, "read" | "send" | "sights"> {
  /** Gives the member its share of a fix, as a task. */
  handOver(fix: Fix, member: Member): Promise<void>;
  /** Confirms that the joint round's `commit` holds these results, or gives it those that differ. */
  layOut(commit: Sha, parts: Record<string, Sha>): Promise<void>;
  holdJoint(hold: { message: string; hint: string }): Promise<void>;
  /** False if it cannot be applied now. Its run then takes up its moved target, or waits. */
  rehearse(member: Member): Promise<boolean>;
  clear(member: Member, commit: Sha): Promise<void>;
  /** Tells a run that the project is applied, and of its pull requests. Null is the joint run. */
  release(member: Member | null): Promise<void>;
}

/** One at a time, so that the repositories move in the project's order. */
async function apply(
  { due, parts }: Extract<Step, { to: "apply" }>,
  effects: ProjectEffects,
): Promise<void> {
  let canApply = true;
  for (const member of due) canApply = (await effects.rehearse(member)) && canApply;
  // Looking takes a while, in which a person may have asked the joint round for changes.
  const still = stepOf(effects.read(), effects.sights());
  const [first] = due;
  const commit = first && parts[first.name];
  if (canApply && still?.to === "apply" && commit) await effects.clear(first, commit);
}

async function take(step: Step, effects: ProjectEffects): Promise<void> {
  const [batch, sights] = [effects.read(), effects.sights()];
  switch (step.to) {
    case "enlist":
      return void effects.send({ type: "add-items", items: [fixesItem(batch, step.name)] });
    case "hand-over":
      for (const member of membersOf(batch, sights)) {
        if (step.fix.repositories.includes(member.name)) await effects.handOver(step.fix, member);
      }
      return;
    case "lay-out":
      return effects.layOut(step.commit, step.parts);
    case "pause":
      return effects.holdJoint({
        message: `The repositories' branches moved more than ${MOST_CATCH_UPS} times while the project was being judged, and each move has it judged again.`,
        hint: "Resume when nobody is committing to them, or with --into NEW-BRANCH.",
      });
    case "apply":
      return apply(step, effects);
    case "release":
      for (const member of membersOf(batch, sights)) await effects.release(member);
      // Last, since that is how the batch knows that this step is behind it.
      return effects.release(null);
    case "link":
      for (const member of changedMembers(batch, sights)) await effects.release(member);
  }
}

/**
 * The runs may have moved on since the step was named, so it is done only if it is still due. A
 * hand-over is named only once, and is right at any time.
 */
export async function deliverStep(name: string, effects: ProjectEffects): Promise<void> {
  const [batch, sights] = [effects.read(), effects.sights()];
  const fix = jointSightOf(batch, sights)?.lockstep?.fixes.find(
    (each) => handOverName(each) === name,
  );
  const step: Step | null = fix ? { to: "hand-over", fix } : stepOf(batch, sights);
  if (step && nameOf(step, batch) === name) await take(step, effects);
}
