import { readdir, stat } from "node:fs/promises";
import path from "node:path";
import { isObject, type JsonObject } from "@/lib/json";
import { confine } from "@/server/files/confine";
import type { Operation } from "@/server/operations/define";

const PLAN_DOCUMENT = /\.(jsonl?|md)$/i;

/** Naming a plan names the documents in its folder too. */
async function confinePlanFolder(root: string, plan: string): Promise<void> {
  const isFolder = (await stat(path.join(root, plan)).catch(() => null))?.isDirectory();
  const folder = isFolder ? plan : path.dirname(plan);
  if (!isFolder && folder === ".") return;
  const entries = await readdir(path.join(root, folder), { withFileTypes: true }).catch(() => []);
  for (const entry of entries) {
    if (entry.isSymbolicLink() && PLAN_DOCUMENT.test(entry.name)) {
      await confine(root, path.join(folder, entry.name));
    }
  }
}

/** The CLI may name any file that its user can read. A request may name only the workspace's. */
export async function confinePathInputs(
  root: string,
  { paths = [] }: Pick<Operation, "paths">,
  input: unknown,
): Promise<void> {
  if (typeof input !== "object" || input === null) return;
  const { settings } = input as JsonObject;
  const reviewersFile = isObject(settings) && settings.reviewersFile;
  if (typeof reviewersFile === "string") await confine(root, reviewersFile.trim());
  for (const [name, value] of Object.entries(input)) {
    if (!paths.includes(name)) continue;
    // Each of a batch's items may name a plan and a spec.
    for (const item of Array.isArray(value) ? value : [])
      await confinePathInputs(root, { paths: ["plan", "spec"] }, item);
    if (typeof value !== "string") continue;
    await confine(root, value);
    if (name === "plan") await confinePlanFolder(root, value);
  }
}
