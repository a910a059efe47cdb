import type { Batch, NewItem } from "../state";

/** For a repository that had no tasks. */
export function fixesItem({ id, delivery }: Batch, name: string): NewItem {
  const home = delivery.way === "project" ? delivery.homes[name] : undefined;
  if (!home) throw new Error(`${id} has no repository named "${name}".`);
  const title = `${name}: Fixes from the joint round`;
  return { ...home, key: `fixes ${id}`, title, source: { kind: "fixes" }, isLate: true };
}
