import { isObject, type JsonObject, parseJson } from "@/lib/json";
import { shellWord } from "@/lib/words";
import { type Installer, type Project, programOf } from "./installer";
import { joined, placeFrom, type Step } from "./steps";

const READS =
  /(^|\/)(package\.json|package-lock\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|bun\.lockb?|bunfig\.toml|[^/]+\.prisma|prisma\.config\.\w+|\.(npmrc|yarnrc|yarnrc\.yml|pnpmfile\.[cm]js|nvmrc|node-version|tool-versions)|(patches|\.yarn)\/.*)$/;

const FOLDER_OPTION = /^(--prefix|--dir|--cwd|-C)$/;
const SOME_PACKAGES = /^(--filter|-F|--workspace|-w)$/;
const OTHER_OPTION =
  /^--(omit|include|loglevel|cache|registry|store-dir|reporter|network-timeout)$/;

const HOOKS = [
  "preinstall",
  "install",
  "postinstall",
  "prepublish",
  "preprepare",
  "prepare",
  "postprepare",
];

const OF_THE_INSTALL =
  /dependenc|^(name|version|bin|directories|workspaces|overrides|resolutions|catalogs?|pnpm|packageManager|engines|devEngines|volta|os|cpu|libc|allowScripts|installConfig|config)$/i;

function manifestIn(text: string): JsonObject {
  const json = parseJson(text);
  return json.ok && isObject(json.value) ? json.value : {};
}

function hooksOf({ scripts }: JsonObject): [string, unknown][] {
  return Object.entries(isObject(scripts) ? scripts : {}).filter(([name]) => HOOKS.includes(name));
}

/** A package.json without what no install reads, such as its test script. */
export function installedPart(text: string): string {
  const manifest = manifestIn(text);
  const fields = Object.entries(manifest).filter(([key]) => OF_THE_INSTALL.test(key));
  return fields.length > 0 ? JSON.stringify([fields, hooksOf(manifest)]) : text;
}

interface Call {
  program: string;
  folder: string;
  /** As it was given to an option. */
  optionFolder: string | null;
  isPartial: boolean;
}

function callOf({ words: [first, ...args], folder }: Step): Call | null {
  const program = programOf(first);
  const operands: string[] = [];
  let optionFolder: string | null = null;
  let isPartial = false;
  while (args.length > 0) {
    const [name = "", attached] = args.shift()?.split("=") ?? [];
    if (name === "-g" || name === "--global") return null;
    if (!name.startsWith("-")) operands.push(name);
    const takesValue = [FOLDER_OPTION, SOME_PACKAGES, OTHER_OPTION].some((it) => it.test(name));
    const value = attached ?? (takesValue ? args.shift() : undefined);
    if (FOLDER_OPTION.test(name)) optionFolder = value ?? null;
    isPartial ||= SOME_PACKAGES.test(name);
  }
  const verb = operands.join(" ") || (program === "yarn" ? "install" : "");
  const isInstall = /^(npm|pnpm|yarn|bun)$/.test(program) && /^(ci|i|install)$/.test(verb);
  if (!isInstall || /^[/$~]/.test(optionFolder ?? "")) return null;
  return { program, folder: joined(folder, optionFolder ?? ""), optionFolder, isPartial };
}

/** The scripts to run by name so that each of a package's hooks runs once, in the installer's order. */
function scriptsToRun(manifest: JsonObject, never: string[]): string[] {
  const own = hooksOf(manifest).map(([name]) => name);
  const isRunWithAnother = (name: string): boolean =>
    own.includes(name.replace(/^(pre|post)/, "")) && /^(pre|post)(install|prepare)$/.test(name);
  return HOOKS.filter(
    (name) => own.includes(name) && !never.includes(name) && !isRunWithAnother(name),
  );
}

function localDependencies(project: Project, manifests: string[]): string[] {
  return manifests.flatMap((file) =>
    [...project.text(file).matchAll(/"(?:file|link|portal):([^"]+)"/g)].map(([, place = ""]) =>
      placeFrom(joined(file, ".."), place),
    ),
  );
}

/** The programs that hooks start. What one writes into node_modules is kept with the install. */
function programsOfHooks(project: Project, manifests: string[]): string[] {
  const started = /(?:\b(?:node|tsx|bun|sh|bash) +(?:-\S+ +)*|(?:^|[;&|] *)(?=\.\/))([\w./-]+)/g;
  return manifests.flatMap((file) =>
    hooksOf(manifestIn(project.text(file)))
      .flatMap(([, command]) => [...String(command).matchAll(started)])
      .map(([, program = ""]) => joined(file, "..", program))
      .filter((program) => project.files.includes(program)),
  );
}

export const nodeInstaller: Installer = (step, project) => {
  const call = callOf(step);
  if (!call) return null;
  const { program, folder, optionFolder, isPartial } = call;
  const text = (name: string): string => project.text(joined(folder, name));
  const root = manifestIn(text("package.json"));
  const settings = [project.userConfig, ...[".npmrc", ".yarnrc", "pnpm-workspace.yaml"].map(text)];
  const isOn = (option: string): boolean => {
    const pattern = new RegExp(`^(?:--)?${option}(?:\\s*[=: ]\\s*(\\w+))?\\s*$`, "gim");
    const last = [...[...settings, ...step.words].join("\n").matchAll(pattern)].at(-1);
    return last !== undefined && last[1] !== "false";
  };
  const isModernYarn = text(".yarnrc.yml") !== "" || step.words.includes("--immutable");
  const never = [
    ...(isOn("ignore-?scripts") ? HOOKS : []),
    ...(program === "pnpm" || program === "bun" ? ["prepublish"] : []),
    ...(program === "yarn" && isModernYarn ? HOOKS.slice(3) : []),
  ];
  const scriptsOf = (file: string): string[] => scriptsToRun(manifestIn(project.text(file)), never);

  const own = joined(folder, "package.json");
  const hasWorkspaces = root.workspaces !== undefined || text("pnpm-workspace.yaml") !== "";
  const members = project.files.filter(
    (file) =>
      hasWorkspaces && file !== own && file.startsWith(folder) && file.endsWith("/package.json"),
  );
  const ofMembers = HOOKS.filter((name) => members.some((file) => scriptsOf(file).includes(name)));
  const local = localDependencies(project, [own, ...members]);
  const buildsProgram = (file: string): boolean =>
    scriptsOf(file).length > 0 && manifestIn(project.text(file)).bin !== undefined;
  const cannotRedo =
    // Only npm's install makes such a program executable.
    (program === "npm" && members.some(buildsProgram)) ||
    (ofMembers.length > 0 && (isPartial || program === "yarn" || program === "bun")) ||
    // Run across packages, `install` would take in another's `postinstall`, which then runs twice.
    (ofMembers.includes("install") && ofMembers.some((name) => /.install$/.test(name))) ||
    local.some((place) => scriptsOf(joined(place, "package.json")).length > 0) ||
    [own, ...members].some((file) => project.text(joined(file, "../binding.gyp")) !== "") ||
    [own, ...members].some((file) => /"injected"\s*:\s*true/.test(project.text(file))) ||
    isOn("inject-?workspace-?packages");
  if (cannotRedo) return null;

  const enter = optionFolder === null ? "" : `cd ${shellWord(optionFolder)} && `;
  const run = `${step.shell}${enter}${step.variables}${step.words[0]}`;
  const inMembers = program === "npm" ? "run --workspaces --if-present" : "-r run --if-present";
  // Npm links a local folder. The others copy it, so their install depends on every file in it.
  const isLinked = (place: string): boolean =>
    program === "npm" && !isOn("install-links") && !/\.(tgz|tar|gz)$/.test(place);
  return {
    runtime: "node",
    fills: "node_modules",
    reads: READS,
    alsoReads: [
      ...local.filter((place) => !isLinked(place)),
      ...programsOfHooks(project, [own, ...members]),
    ],
    again: [
      ...ofMembers.map((name) => `${run} ${inMembers} ${name}`),
      ...scriptsOf(own).map((name) => `${run} run ${name}`),
    ],
  };
};
