import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { execa } from "execa";
import which from "which";
import { isLockFile } from "@/lib/plan/claims";
import type { Sha } from "@/lib/run/state";
import { installedPart } from "@/lib/setup/node-installer";
import { mayKeep, planSetup, type SetupPlan } from "@/lib/setup/plan";
import { GITLINK_MODE } from "@/server/git/changes";
import { git, nulSeparated, type Worktree } from "@/server/git/git";
import { childEnvironment } from "@/server/process/environment";
import type { Job } from "../workshop";

/** How to set one commit up. */
export interface Recipe extends SetupPlan {
  /** Equal for two commits if the kept steps would make the same. Null if no step is kept. */
  key: string | null;
  /** How long a kept install stands for a new one. Without a lock file, releases soon differ. */
  days: number;
  /** Whether the commit has no file at, in or in the way of a path. */
  isFree(root: string): boolean;
}

const CHANGES_AN_INSTALL =
  /^(NODE_ENV|VIRTUAL_ENV|CONDA_PREFIX|(npm_config|PNPM|YARN|BUN|PIP|UV|POETRY|PDM|BUNDLE)_.*)$/i;

const versions = new Map<string, Promise<string>>();

/** Native modules are built for one version of their runtime. */
function versionOf(runtime: string): Promise<string> {
  const ask = async (): Promise<string> => {
    const env = childEnvironment({});
    const options = { env, extendEnv: false, cwd: os.tmpdir(), reject: false, timeout: 30_000 };
    const { stdout } = await execa(runtime, [runtime === "go" ? "version" : "--version"], options);
    return `${await which(runtime, { nothrow: true, path: env.PATH })} ${stdout}`;
  };
  const version = versions.get(runtime) ?? ask();
  versions.set(runtime, version);
  return version;
}

function textOf(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

function userConfig(variables: [string, string][]): string {
  const options = variables
    .filter(([name]) => /^npm_config_/i.test(name))
    .map(([name, value]) => `${name.slice("npm_config_".length).replaceAll("_", "-")}=${value}`);
  const file = process.env.npm_config_userconfig ?? path.join(os.homedir(), ".npmrc");
  return [textOf(file), ...options].join("\n");
}

/** Each file's mode and object, by its path. */
async function treeOf(worktree: Worktree, commit: Sha): Promise<Map<string, string>> {
  const entries = nulSeparated(await git(worktree, ["ls-tree", "-r", "-z", commit]));
  return new Map(
    entries.map((entry) => {
      const tab = entry.indexOf("\t");
      return [entry.slice(tab + 1), entry.slice(0, tab)];
    }),
  );
}

/** The worktree must be at `commit`, with the user's `copied` files in it. */
export async function recipeFor(
  { run: { settings } }: Job,
  worktree: Worktree,
  commit: Sha,
  copied: readonly string[],
): Promise<Recipe> {
  const tree = mayKeep(settings) ? await treeOf(worktree, commit) : new Map<string, string>();
  const files = [...tree.keys(), ...copied];
  const text = (file: string): string => textOf(path.join(worktree.cwd, file));
  const variables = Object.entries(childEnvironment({}))
    .filter(([name]) => CHANGES_AN_INSTALL.test(name))
    .sort();
  const plan = planSetup(settings, { files, text, userConfig: userConfig(variables) });
  const kept = plan.steps.filter(({ isKept }) => isKept);

  const stateOf = (file: string): string =>
    path.basename(file) === "package.json" && !plan.keepsAll
      ? installedPart(text(file))
      : (tree.get(file) ?? text(file));
  // A submodule's own manifests are not in this tree.
  const submodules = [...tree].filter(([, entry]) => entry.startsWith(GITLINK_MODE));
  const inputs = [...plan.inputs, ...(plan.keepsAll ? copied : [])];
  const runtimes = new Set(kept.map(({ install }) => install?.runtime ?? "node"));
  const facts = [
    settings.setup,
    settings.setupInputs,
    kept.map(({ command }) => command),
    inputs.map((file) => [file, stateOf(file)]),
    submodules,
    variables,
    userConfig(variables),
    await Promise.all([...runtimes].map(versionOf)),
    [process.platform, process.arch],
  ];
  const hash = createHash("sha256").update(JSON.stringify(facts)).digest("hex").slice(0, 24);
  return {
    ...plan,
    key: kept.length > 0 ? hash : null,
    days: plan.inputs.some(isLockFile) ? 14 : 1,
    isFree: (root) =>
      !files.some((file) => `${file}/`.startsWith(`${root}/`) || root.startsWith(`${file}/`)),
  };
}
