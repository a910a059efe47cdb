import { existsSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { matchesAny } from "@/lib/plan/claims";
import { git, nulSeparated } from "@/server/git/git";

/** Agents look for these in any folder. */
const NAME = /^((CLAUDE|AGENTS|GEMINI|QWEN)(\.local|\.override)?\.md|\.cursorrules)$/;

/** Settings files are left out: they would widen what an agent may do. */
const PLACES = [
  ...["CLAUDE.md", "rules", "skills", "commands", "agents"].map((name) => `.claude/${name}`),
  ".agents/skills",
  ".cursor/rules",
  ".github/copilot-instructions.md",
  ".github/instructions",
];

function filesAt(checkout: string, place: string): string[] {
  const stats = statSync(path.join(checkout, place), { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats ? [place] : [];
  return readdirSync(path.join(checkout, place)).flatMap((name) =>
    name === "node_modules" || name === ".git" ? [] : filesAt(checkout, path.join(place, name)),
  );
}

/** The user's instructions for agents that git ignores, and that a worktree therefore lacks. */
export async function ignoredInstructions(checkout: string): Promise<string[]> {
  if (!existsSync(path.join(checkout, ".git"))) return [];
  const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const ignored = nulSeparated(await git({ cwd: checkout }, args));
  const places = ignored.flatMap((entry) =>
    NAME.test(path.basename(entry)) || matchesAny(entry, PLACES)
      ? [entry]
      : PLACES.filter((place) => entry.endsWith("/") && place.startsWith(entry)),
  );
  return [...new Set(places.flatMap((place) => filesAt(checkout, place)))];
}
