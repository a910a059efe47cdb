export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile", "justfile", "Justfile"];

const VARIABLE = /^(?:export +|override +)?([\w.-]+)\s*(?:[:?+!]?=|::=)/;
const RULE = /^@?([^\s:#=][^:#=]*):(?!=)(.*)/;

/** These bear on every recipe, though none names them. */
const ALWAYS_READ = ["SHELL", ".SHELLFLAGS", "MAKEFLAGS", ".IGNORE"];

/** The rules and variables that making these targets comes to, as text by name. */
export function makefileParts(text: string, targets: readonly string[]): Map<string, string> {
  const entries = text
    .replace(/\\\n/g, " ")
    .replace(/^\s*(#.*)?\n/gm, "")
    .split(/\n(?=\S)/)
    .map((entry) => ({
      entry: entry.trim(),
      variable: VARIABLE.exec(entry)?.[1],
      rule: RULE.exec(entry),
    }));
  const first = entries.find(({ variable, rule }) => !variable && /^\w/.test(rule?.[1] ?? ""));
  const goal = first?.rule?.[1]?.split(" ")[0] ?? "";
  const wanted = new Set([...targets.map((target) => target || goal), ...ALWAYS_READ]);
  const parts = new Map<string, string>();
  for (const name of wanted) {
    for (const { entry, variable, rule } of entries) {
      const names = variable ? [variable] : (rule?.[1]?.split(/\s+/) ?? []);
      if (!names.includes(name)) continue;
      parts.set(name, `${parts.get(name) ?? ""}${entry}\n`);
      const needs = variable ? [] : (rule?.[2]?.split(/\s+/) ?? []);
      const named = [...entry.matchAll(/(?:\$[({]|\{\{ *|(?:\bmake|MAKE\)) +)([\w.-]+)/g)];
      for (const other of [...needs, ...named.map((match) => match[1] ?? "")]) wanted.add(other);
    }
  }
  return parts;
}
