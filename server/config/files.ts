import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import {
  type Commands,
  DETECTION_FILES,
  detectCommands,
  type ProjectFiles,
} from "@/lib/config/detect";
import { detectPreview } from "@/lib/config/detect-preview";
import { badConfig } from "@/lib/config/weft-json";
import { readText } from "@/server/plan/text";

const MOST_BYTES = 1024 * 1024;

/** A settings file's text, or null when the checkout has none. */
export async function readIfPresent(root: string, name: string): Promise<string | null> {
  const found = await stat(join(root, name)).catch(() => null);
  if (!found) return null;
  if (!found.isFile()) throw badConfig(name, ["It is not a file."]);
  if (found.size > MOST_BYTES) throw badConfig(name, ["It is past the limit of 1 MB."]);
  return readText(join(root, name));
}

export async function projectFiles(root: string): Promise<ProjectFiles> {
  const names = new Set(await readdir(root));
  const texts = new Map<string, string | null>();
  for (const name of DETECTION_FILES) {
    texts.set(name, await readIfPresent(root, name).catch(() => null));
  }
  return { has: (name) => names.has(name), text: (name) => texts.get(name) ?? "" };
}

export async function detectIn(root: string): Promise<Commands> {
  return detectCommands(await projectFiles(root));
}

export async function detectPreviewIn(root: string): Promise<string | null> {
  return detectPreview(await projectFiles(root));
}
