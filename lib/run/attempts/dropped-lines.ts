function wordsOf(line: string): string[] {
  return line.match(/[\p{L}\p{N}_]+/gu) ?? [];
}

/**
 * Whether a resolved file lacks a line that a patch added. A line that was joined with the other
 * side's still has all its words on one line, and counts as kept.
 */
export function dropsAddedLine(patch: string, resolved: string): boolean {
  const lines = resolved.split("\n").map((line) => line.trim());
  const exact = new Set(lines);
  const missing = patch
    .slice(Math.max(0, patch.indexOf("\n@@")))
    .split("\n")
    .filter((line) => line.startsWith("+") && !exact.has(line.slice(1).trim()))
    .map(wordsOf);
  if (missing.length === 0) return false;
  const kept = lines.map((line) => new Set(wordsOf(line)));
  return missing.some((words) => !kept.some((line) => words.every((word) => line.has(word))));
}
