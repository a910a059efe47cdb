import type { Gap } from "@/lib/run/joint/types";
import { counted, listed } from "@/lib/words";
import { featuresDue, gapsOf } from "./joint";
import type { Sights } from "./sight";
import type { Batch } from "./state";

/** What the status of the joint run has beside that of any item. */
export interface JointFacts {
  /** The numbers of the failed features that keep it from starting. */
  heldBy: number[];
  /** The command that goes on without those; null if there are none, or no others. */
  leaveOut: string | null;
  /** The features that are not in the result. */
  gaps: Gap[];
}

type Seen = { number: number; title: string; state: string; withdrawn: string | null };

function quoted(items: readonly { title: string }[]): string {
  return listed(
    items.map(({ title }) => `"${title}"`),
    3,
  );
}

export function jointFacts(batch: Batch, features: readonly Seen[], sights: Sights): JointFacts {
  const due = featuresDue(batch, sights).map(({ number }) => number);
  const wanted = features.filter(({ withdrawn }) => withdrawn === null);
  const heldBy = wanted.flatMap(({ number, state }) =>
    state === "failed" && due.includes(number) ? number : [],
  );
  const mayGoOn =
    batch.delivery.way === "together" && heldBy.length > 0 && heldBy.length < wanted.length;
  const flags = heldBy.map((number) => ` --leave-out ${number}`).join("");
  return {
    heldBy,
    leaveOut: mayGoOn ? `weft resume ${batch.id}${flags}` : null,
    gaps: gapsOf(batch),
  };
}

export function waitForFeatures(batch: Batch, sights: Sights): string {
  const due = featuresDue(batch, sights);
  const all =
    batch.delivery.way === "project"
      ? counted(due.length, "repository", "repositories")
      : counted(due.length, "feature");
  return `It waits for ${due.length === 1 ? quoted(due) : all}.`;
}

const STAGES: Record<string, string> = {
  running: "The features are being joined, and reviewed as a whole.",
  waiting: "The joint run is waiting.",
  failed: "The joint run failed.",
};

/** How far the whole has come, and what it lacks. */
export function jointRemark(
  joint: JointFacts & { state: string; message: string },
  features: readonly Seen[],
): string | null {
  const failed = features.filter(({ number }) => joint.heldBy.includes(number));
  const them = failed.length === 1 ? "it" : "them";
  const moves = `Try ${them} again${joint.leaveOut ? `, or leave ${them} out` : ""}.`;
  const isOver = joint.state === "done" || joint.state === "cancelled";
  const hasResult = joint.state === "done" || joint.state === "waiting";
  const parts = [
    failed.length > 0 && `Nothing is joined, because ${quoted(failed)} failed. ${moves}`,
    isOver ? joint.message : STAGES[joint.state],
    hasResult && joint.gaps.length > 0 && `The result lacks ${quoted(joint.gaps)}.`,
  ];
  return parts.filter(Boolean).join(" ") || null;
}
