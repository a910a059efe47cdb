import { isObject } from "@/lib/json";
import { firstLine } from "@/lib/words";
import { digest } from "./digest";
import { MAKEFILES, makefileParts } from "./makefile";
import { baseName } from "./paths";
import { manifestOf, type Reach, reachedScripts } from "./reach";
import type { Weakening } from "./types";

/** What bears on the checks in a file that also holds other things, by what it is called. */
type Parts = Map<string, string>;

const MANIFEST_KEYS = [
  "jest",
  "mocha",
  "ava",
  "tap",
  "c8",
  "nyc",
  "eslintConfig",
  "eslintIgnore",
  "xo",
  "prettier",
  "stylelint",
  "commitlint",
];

const SECTIONS =
  /^\[+(tool[.:](pytest|ruff|mypy|coverage|pyright|pylint|tox|poe|hatch\.envs)|flake8|mypy|coverage:|test\]|(workspace\.)?lints|profile\.test|alias)/;

/** The lines that can turn checks off, in files that are mostly about something else. */
const TELLING_LINES: [file: RegExp, line: RegExp][] = [
  [/(^|\/)Cargo\.toml$/, /^\s*(autotests|test|doctest|harness|default-members)\s*=/],
  [/(^|\/)\.cargo\/config(\.toml)?$/, /\b(runner|rustflags)\b/],
  [/(^|\/)\.npmrc$/, /script-shell|node-options|ignore-scripts/],
  [
    /(^|\/)conftest\.py$/,
    /collect_ignore|def pytest_(collect|ignore|runtest|pyfunc|session|cmdline)/,
  ],
  [/(^|\/)pom\.xml$/, /skipTests|test\.skip|<skip>|<exclude>|testFailureIgnore/],
  [
    /\.gradle(\.kts)?$/,
    /ignoreFailures|enabled\s*=?\s*false|excludeTests|exclude\(?\s*["']|onlyIf/,
  ],
  [/(^|\/)vite\.config\.\w+$/, /\b(test|exclude|include|passWithNoTests|setupFiles)\s*:/],
];

function manifestParts(text: string, reach: Reach): Parts {
  const manifest = manifestOf(text);
  return new Map([
    ...reachedScripts(manifest, reach).map(
      ([name, body]) => [`the script "${name}"`, body] as const,
    ),
    ...MANIFEST_KEYS.filter((key) => key in manifest).map(
      (key) => [`the setting "${key}"`, JSON.stringify(manifest[key])] as const,
    ),
  ]);
}

function textParts(path: string, text: string): Parts {
  const parts: Parts = new Map();
  const telling = TELLING_LINES.find(([file]) => file.test(path))?.[1];
  let section = "";
  for (const line of text.split("\n")) {
    if (/\.(toml|cfg)$/.test(path) && line.startsWith("[")) section = line.trim();
    if (/^\s*(#|$)/.test(line)) continue;
    const name = SECTIONS.test(section) ? `the section ${section}` : null;
    if (name) parts.set(name, `${parts.get(name) ?? ""}${line.trim()}\n`);
    else if (telling?.test(line)) parts.set(`the line \`${firstLine(line, 80)}\``, "");
  }
  return parts;
}

function partsOf(path: string, text: string, reach: Reach): Parts {
  if (baseName(path) === "package.json") return manifestParts(text, reach);
  if (!MAKEFILES.includes(baseName(path))) return textParts(path, text);
  const parts = reach.targets.size > 0 ? makefileParts(text, [...reach.targets]) : [];
  return new Map(
    [...parts].map(([name, part]) => [`"${name}", which the gate runs or reads,`, part]),
  );
}

/** Whether some part of such a file can be a setting of the checks. */
export function holdsSettings(path: string): boolean {
  const names = ["package.json", "pyproject.toml", "setup.cfg", ...MAKEFILES];
  return names.includes(baseName(path)) || TELLING_LINES.some(([file]) => file.test(path));
}

function changeText(name: string, before: string | undefined, after: string | undefined): string {
  if (after === undefined) return `${name} was removed`;
  const quoted = (text: string): string => `\`${firstLine(text, 100)}\``;
  if (!name.startsWith("the script"))
    return `${name} was ${before === undefined ? "added" : "changed"}`;
  if (before === undefined) return `${name} was added, as ${quoted(after)}`;
  return `${name} was changed from ${quoted(before)} to ${quoted(after)}`;
}

/** The edits to those parts. A new dependency or version is none. */
export function editedSettings(
  file: string,
  texts: { before: string; after: string },
  reach: Reach,
): Weakening[] {
  const before = partsOf(file, texts.before, reach);
  const after = partsOf(file, texts.after, reach);
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => before.get(name) !== after.get(name))
    .map((name) => ({
      file,
      why: changeText(name, before.get(name), after.get(name)),
      mark: `${file} ${digest(`${name} ${after.get(name)}`)}`,
    }));
}

/** A package.json with another version's scripts and test settings. It still fits its lock file. */
export function withSettingsOf(text: string, other: string): string {
  const [own, theirs] = [manifestOf(text), manifestOf(other)];
  const settings = MANIFEST_KEYS.map((key) => [key, theirs[key]]);
  // Hooks of the install stay, since they belong with the dependencies.
  const ofInstall = Object.entries(isObject(own.scripts) ? own.scripts : {}).filter(([name]) =>
    /^((pre|post)?install|prepare)$/.test(name),
  );
  const scripts = {
    ...(isObject(theirs.scripts) && theirs.scripts),
    ...Object.fromEntries(ofInstall),
  };
  return `${JSON.stringify({ ...own, ...Object.fromEntries(settings), scripts }, null, 2)}\n`;
}
