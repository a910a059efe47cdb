import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { realPlace } from "@/server/files/real-place";
import type { Repository } from "@/server/git/repository";
import { childEnvironment, type Variables } from "@/server/process/environment";
import { isVirtualEnvironment, PythonOverlay } from "./python-overlay";
import { checkoutsOf } from "./sandbox/guarded";

/** In a worktree, and ignored by git: its own copies of what the user's checkouts share. */
export const LOCAL_FOLDER = ".weft-local";

/** Flake8 reads no .gitignore, but it and its like pass over a folder of this name by default. */
const OVERLAY_FOLDER = `${LOCAL_FOLDER}/.tox`;

/** Each names one folder for the builds of all checkouts, where one would test another's. */
const BUILD_FOLDERS = [
  "CARGO_TARGET_DIR",
  "CARGO_BUILD_TARGET_DIR",
  "CARGO_BUILD_BUILD_DIR",
  "MIX_BUILD_ROOT",
  "MIX_BUILD_PATH",
  "UV_PROJECT_ENVIRONMENT",
];

/** Logins, settings and sockets are the user's, wherever they keep them. */
const NOT_OF_THE_PROJECT =
  /^(WEFT_|XDG_|GIT_|SSH_|CLAUDE_|CODEX_|OPENCODE_|QWEN_|AIDER_|GEMINI_|COPILOT_|(HOME|TMPDIR|PWD|SHELL|_)$)/;

/** A whole value, an entry of a list such as PATH, or the path of a URL or an option. */
const PATH_IN_VALUE = /(?<=(?:^|[:=])\/*)\/(?!\/)[^:]*/g;

const MAKES_OWN_PYTHON = /\b(venv|virtualenv|uv sync)\b/;

/** The part of a path below a folder, or null if it lies elsewhere. */
function below(folder: string, place: string): string | null {
  if (!path.isAbsolute(place)) return null;
  const relative = path.relative(realPlace(folder), realPlace(place));
  return relative.split(path.sep)[0] === ".." ? null : relative;
}

function sharedBuildFolders(env: Record<string, string>): string[] {
  const config = path.join(env.CARGO_HOME ?? path.join(os.homedir(), ".cargo"), "config.toml");
  const text = existsSync(config) ? readFileSync(config, "utf8") : "";
  const configured = [
    ...(/^\s*(build\.)?target-dir\s*=/m.test(text) ? ["CARGO_BUILD_TARGET_DIR"] : []),
    ...(/^\s*(build\.)?build-dir\s*=/m.test(text) ? ["CARGO_BUILD_BUILD_DIR"] : []),
  ];
  return BUILD_FOLDERS.filter(
    (name) => configured.includes(name) || /^(\/|\.\.)/.test(env[name] ?? ""),
  );
}

/** Turns the user's environment into one in which nothing leads from a worktree to their checkout. */
export class Surroundings {
  private readonly inherited = childEnvironment({});
  private readonly buildFolders = sharedBuildFolders(this.inherited);

  private constructor(
    private readonly checkouts: string[],
    private readonly setup: string,
    private readonly python: PythonOverlay | null,
  ) {}

  static async of(
    repository: Repository,
    checkout: string,
    setup: string[],
  ): Promise<Surroundings> {
    const checkouts = [...new Set([checkout, ...checkoutsOf(repository)])]
      // In a checkout that is the home folder lies everything that the user has installed.
      .filter((each) => below(each, os.homedir()) === null)
      // One may lie inside another, and then the inner one counts.
      .sort((a, b) => b.length - a.length);
    const python = await PythonOverlay.ifNeeded(checkout, checkouts, setup);
    return new Surroundings(checkouts, setup.join("\n"), python);
  }

  /** What to change in the inherited variables for a job in this worktree. */
  variablesFor(worktree: string): Variables {
    const changed: Variables = {};
    for (const [name, value] of Object.entries(this.inherited)) {
      if (NOT_OF_THE_PROJECT.test(name)) continue;
      const own = value.replace(PATH_IN_VALUE, (place) => this.redirect(place, worktree));
      if (own !== value) changed[name] = own;
    }
    for (const name of this.buildFolders) {
      changed[name] = path.join(worktree, LOCAL_FOLDER, name.toLowerCase());
    }
    // These install into an activated conda environment.
    if (/\b(poetry|pdm|uv pip)\b/.test(this.setup)) changed.CONDA_PREFIX = undefined;
    // Their own place for an environment is one that no reset reaches and nothing removes.
    if (/\bpoetry\b/.test(this.setup)) changed.POETRY_VIRTUALENVS_IN_PROJECT = "true";
    if (/\bpipenv\b/.test(this.setup)) changed.PIPENV_VENV_IN_PROJECT = "1";
    return { ...changed, ...this.pythonVariables(worktree) };
  }

  /** Makes what those variables name, unless it is there already. */
  furnish(worktree: string): void {
    if (!this.python && this.buildFolders.length === 0) return;
    mkdirSync(path.join(worktree, LOCAL_FOLDER), { recursive: true });
    writeFileSync(path.join(worktree, LOCAL_FOLDER, ".gitignore"), "*\n");
    const overlay = path.join(worktree, OVERLAY_FOLDER);
    if (isVirtualEnvironment(overlay)) return;
    this.python?.write(overlay, (place) => this.redirect(place, worktree));
  }

  /** The names of the variables that differ in a worktree. */
  get changedNames(): string[] {
    return Object.keys(this.variablesFor("/worktree")).filter((name) => name !== "OLDPWD");
  }

  private redirect(place: string, worktree: string): string {
    const relative = this.checkouts.map((each) => below(each, place)).find((it) => it !== null);
    return typeof relative === "string" ? path.join(worktree, relative) : place;
  }

  private pythonVariables(worktree: string): Variables {
    if (!this.python) return {};
    const overlay = path.join(worktree, OVERLAY_FOLDER);
    const folders = this.inherited.PATH?.split(":") ?? [];
    const isUsers = (bin: string): boolean => isVirtualEnvironment(path.dirname(bin));
    // Where the user has activated theirs, the one that setup makes is activated.
    const made = folders.filter(isUsers).map((bin) => {
      const own = this.redirect(bin, worktree);
      return own === bin ? path.join(worktree, ".venv", "bin") : own;
    });
    const rest = folders.filter((bin) => !isUsers(bin)).map((bin) => this.redirect(bin, worktree));
    return {
      PATH: [...made, path.join(overlay, "bin"), ...rest].join(":"),
      VIRTUAL_ENV: MAKES_OWN_PYTHON.test(this.setup) ? undefined : overlay,
    };
  }
}
