import { existsSync } from "node:fs";
import path from "node:path";

const SCRIPT = /^[^\s-]\S*\.([cm]?[jt]s|py|rb|pl|sh|bash|php)$/;

/** Whether a word of a provider's command names its program's file, or the script that runs. */
function namesProgram(command: readonly string[], index: number): boolean {
  const word = command[index] ?? "";
  if (index === 0) return word.includes("/");
  // Any other argument may name a file for the agent to edit, which must be the worktree's.
  const isFirstOperand = command.slice(1, index).every((each) => /^(-|run$)/.test(each));
  return isFirstOperand && SCRIPT.test(word) && !SCRIPT.test(command[0] ?? "");
}

export function scriptOf(command: readonly string[]): string | undefined {
  return command.find((_, index) => index > 0 && namesProgram(command, index));
}

/**
 * A relative path in weft.json is from the repository's root. A script that is not committed is
 * not in the worktree, so the checkout's is run.
 */
export function located(
  command: readonly string[],
  roots: { worktree: string; checkout: string },
): string[] {
  return command.map((word, index) => {
    if (!namesProgram(command, index) || path.isAbsolute(word)) return word;
    const places = [roots.worktree, roots.checkout].map((root) => path.resolve(root, word));
    return places.find((place) => existsSync(place)) ?? word;
  });
}
