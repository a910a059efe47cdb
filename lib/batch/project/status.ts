import type { ApplyMode } from "@/lib/config/settings";
import type { Refusal } from "@/lib/refusal";
import { listed } from "@/lib/words";
import { jointOf } from "../joint";
import { hasPullRequestEnded } from "../queries";
import type { Sights } from "../sight";
import type { Batch } from "../state";
import { changedMembers, jointSightOf, type Member, membersOf, projectOf } from "./members";

export interface RepositoryStatus {
  name: string;
  path: string;
  /** The number of its item; null while nothing changes in it. */
  item: number | null;
  /** Its branch has been given a result. */
  moved: boolean;
  /** That branch. */
  target: string | null;
  pullRequest: string | null;
}

export interface ProjectStatus {
  name: string;
  folder: string;
  /** In the order in which they are applied and merged. */
  repositories: RepositoryStatus[];
}

export function projectStatus(batch: Batch, sights: Sights): ProjectStatus | null {
  const project = projectOf(batch);
  if (!project) return null;
  const members = membersOf(batch, sights);
  const repositories = project.repositories.map(({ name, path }): RepositoryStatus => {
    const { item, sight } = members.find((member) => member.name === name) ?? {};
    const target = sight?.lockstep?.moved ?? null;
    const pullRequest = sight?.pullRequest?.url ?? null;
    return { name, path, item: item?.number ?? null, moved: target !== null, target, pullRequest };
  });
  return { name: project.name, folder: project.folder, repositories };
}

function names(members: readonly Member[]): string {
  return listed(
    members.map(({ name }) => name),
    members.length,
  );
}

/** Once the project is over, nothing would hold its repositories together through an apply. */
export function lateApplyFault(batch: Batch, sights: Sights, mode?: ApplyMode): Refusal | null {
  const left = changedMembers(batch, sights).filter(
    ({ sight }) => sight?.lockstep?.isReleased && !sight.lockstep.moved,
  );
  if (mode === undefined || mode === "none" || left.length === 0) return null;
  const commands = left.map(({ item }) => `\`weft resume ${item.run} --apply ${mode}\``);
  return {
    code: "wrong-state",
    message: "The project is over, so its results can no longer be applied as a whole.",
    hint: `Apply each by itself: ${listed(commands, commands.length)}.`,
  };
}

function whereItIs(batch: Batch, sights: Sights): string {
  const members = membersOf(batch, sights);
  const moved = members.filter(({ sight }) => sight?.lockstep?.moved);
  const behind = members.filter(({ sight }) => !sight?.lockstep?.moved && sight?.state !== "done");
  const isOver = jointOf(batch)?.finished || jointSightOf(batch, sights)?.lockstep?.isReleased;
  const applied = moved.length > 0 ? `Applied in ${names(moved)}.` : "";
  if (!isOver) {
    if (moved.length === 0)
      return "Nothing is applied until every repository has passed and can be applied.";
    return behind.length > 0 ? `${applied} Not yet in ${names(behind)}.` : applied;
  }
  const changed = changedMembers(batch, sights);
  if (changed.length > 1 && changed.every(({ sight }) => sight?.pullRequest))
    return changed.every(({ item, sight }) => hasPullRequestEnded(item, sight))
      ? "None of its pull requests is open any more."
      : `Merge the pull requests in this order: ${names(changed)}.`;
  return applied || "No branch of yours was moved.";
}

/** Always says exactly which repositories have moved. The tally before it leaves the joint round out. */
export function projectRemark(
  batch: Batch,
  sights: Sights,
  joint: { state: string; needs: readonly unknown[] } | null,
): string {
  const where = whereItIs(batch, sights);
  if (joint?.state === "failed") return `The joint round failed. ${where}`;
  return joint?.needs.length ? `The joint round waits for you. ${where}` : where;
}
