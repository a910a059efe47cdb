/** A code block that nothing in the text can end. */
export function fenced(
  text: string,
  language = "",
  ending: "trimmed" | "exact" = "trimmed",
): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${ending === "exact" ? text : text.trimEnd()}\n${fence}`;
}
