import { examine } from "@/lib/proof/changes";
import type { Files } from "../rig/steered";

/** Examines edits to files that are only texts. Each text serves as its own id. */
export function examineEdits(base: Files, edits: Files, gate = ["npm test"]) {
  const idOf = (text) => (typeof text === "string" ? `=${text}` : null);
  return examine(
    Object.keys(edits).map((path) => ({
      path,
      before: idOf(base[path]),
      after: idOf(edits[path]),
    })),
    gate,
    {
      texts: async (ids) => ids.map((id) => id.slice(1)),
      inBase: async (path) => base[path] ?? null,
      baseHasFolder: async (folder) =>
        Object.keys(base).some((path) => path.startsWith(`${folder}/`)),
    },
  );
}

export async function whys(base: Files, edits: Files, gate?: string[]) {
  const { weakened } = await examineEdits(base, edits, gate);
  return weakened.map(({ file, why }) => `${file}: ${why}`);
}
