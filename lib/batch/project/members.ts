import type { Project } from "@/lib/run/lockstep/types";
import { jointOf } from "../joint";
import type { Sight, Sights } from "../sight";
import type { Batch, Item } from "../state";

export function projectOf({ delivery }: Pick<Batch, "delivery">): Project | null {
  return delivery.way === "project" ? delivery.project : null;
}

/** A repository that has tasks, or has been given a fix. */
export interface Member {
  name: string;
  item: Item;
  /** Absent until its run exists. */
  sight: Sight | undefined;
}

/** In the project's order. */
export function membersOf(batch: Batch, sights: Sights): Member[] {
  return (projectOf(batch)?.repositories ?? []).flatMap(({ name, path }) => {
    const item = batch.items.find(({ repository }) => repository === path);
    return item ? { name, item, sight: sights.get(item.number) } : [];
  });
}

export function jointSightOf(batch: Batch, sights: Sights): Sight | undefined {
  return sights.get(jointOf(batch)?.number ?? 0);
}

/** The members that have something to propose, in the order to merge them. */
export function changedMembers(batch: Batch, sights: Sights): Member[] {
  return membersOf(batch, sights).filter(({ sight }) => sight?.hasResult || sight?.pullRequest);
}
