import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Writable } from "node:stream";
import { Refused } from "@/lib/refusal";
import { type Call, fitsShell, NOT_FOUND, runInKeptShell } from "@/server/process/kept-shell";

/** Where git runs. A slot names its git folder, so that a lost `.git` file cannot mislead git. */
export interface GitPlace {
  cwd: string;
  gitDir?: string;
}

export interface GitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
  /** `key=value` settings for this call. */
  config?: string[];
  signal?: AbortSignal;
  /** Written to file descriptor 3, where a credential helper can read it. */
  secret?: string;
  /** How its output is read; by default as UTF-8. */
  encoding?: BufferEncoding;
  onStderr?(text: string): void;
}

export interface GitResult {
  code: number;
  stdout: string;
  stderr: string;
}

/** Config is shared with every agent's worktree, so nothing it names may run on our calls. */
const SAFE_CONFIG = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "log.showSignature=false",
  "core.quotePath=false",
];

/** These would point git at another repository, make it prompt, or hand it a secret. */
const WITHHELD_VARIABLES = [
  "GIT_DIR",
  "GIT_WORK_TREE",
  "GIT_INDEX_FILE",
  "GIT_COMMON_DIR",
  "GIT_OBJECT_DIRECTORY",
  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
  "GIT_NAMESPACE",
  "GIT_PREFIX",
  "GIT_EXTERNAL_DIFF",
  "GIT_ASKPASS",
  "SSH_ASKPASS",
  "WEFT_PASSWORD",
  "WEFT_QUEUE",
];

export function gitEnvironment(): NodeJS.ProcessEnv {
  const inherited = { ...process.env };
  for (const name of WITHHELD_VARIABLES) delete inherited[name];
  return { ...inherited, LC_ALL: "C", GIT_TERMINAL_PROMPT: "0", GIT_OPTIONAL_LOCKS: "0" };
}

const MOST_STDERR = 65_536;

function notFound(cwd: string): Refused {
  return existsSync(cwd)
    ? new Refused("no-git", "git is not on PATH.", "Install git 2.38 or newer.")
    : new Refused("no-folder", `${cwd} does not exist.`, "Restore the folder, or use another.");
}

/** Runs git and reports how it ended; a non-zero exit is the caller's to judge. */
export async function tryGit(
  place: GitPlace,
  args: readonly string[],
  options: GitOptions = {},
): Promise<GitResult> {
  const { input, signal, secret, onStderr } = options;
  const location = place.gitDir ? [`--git-dir=${place.gitDir}`, `--work-tree=${place.cwd}`] : [];
  const config = [...SAFE_CONFIG, ...(options.config ?? [])].flatMap((entry) => ["-c", entry]);
  const call: Call = {
    command: ["git", ...location, ...config, ...args],
    cwd: place.cwd,
    env: gitEnvironment(),
    variables: options.env ?? {},
  };
  const isFollowed = signal || onStderr || secret !== undefined;
  if (isFollowed || typeof input === "object" || !fitsShell({ ...call, input })) {
    return runAsChild(call, options);
  }
  const { code, stdout, stderr } = await runInKeptShell({ ...call, input });
  // Nothing has run, and Node says more exactly why.
  if (code === NOT_FOUND) return runAsChild(call, options);
  return {
    code,
    stdout: stdout.toString(options.encoding),
    stderr: stderr.toString().slice(-MOST_STDERR),
  };
}

/** For a call that can be cancelled, is followed as it runs, or is handed more than plain text. */
function runAsChild(
  { command, cwd, env, variables }: Call,
  options: GitOptions,
): Promise<GitResult> {
  return new Promise((resolve, reject) => {
    options.signal?.throwIfAborted();
    const child = spawn("git", command.slice(1), {
      cwd,
      env: { ...env, ...variables },
      // Its own group keeps Ctrl+C from killing git while it saves an agent's edits.
      detached: true,
      stdio: [
        options.input === undefined ? "ignore" : "pipe",
        "pipe",
        "pipe",
        options.secret === undefined ? "ignore" : "pipe",
      ],
    });
    const stdout: Buffer[] = [];
    let stderr = "";
    child.stdout?.on("data", (chunk: Buffer) => stdout.push(chunk));
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-MOST_STDERR);
      options.onStderr?.(text);
    });
    // Git may exit without reading either; its exit code says what went wrong.
    child.stdin?.on("error", () => {}).end(options.input);
    (child.stdio?.[3] as Writable | null)?.on("error", () => {}).end(options.secret);

    const abort = (): void => {
      // Until Node has reaped the child, its pid is still ours and names our group.
      const unreaped = child.exitCode === null && child.signalCode === null;
      if (child.pid !== undefined && child.pid > 1 && unreaped) process.kill(-child.pid, "SIGTERM");
      child.stdout?.destroy();
      child.stderr?.destroy();
    };
    options.signal?.addEventListener("abort", abort, { once: true });
    child.on("error", (error: NodeJS.ErrnoException) =>
      reject(error.code === "ENOENT" ? notFound(cwd) : error),
    );
    child.on("close", (code) => {
      options.signal?.removeEventListener("abort", abort);
      if (options.signal?.aborted) reject(options.signal.reason);
      else
        resolve({
          code: code ?? 128,
          stdout: Buffer.concat(stdout).toString(options.encoding),
          stderr,
        });
    });
  });
}

export function gitFailure(args: readonly string[], result: GitResult): Refused {
  return new Refused(
    "git-failed",
    `git ${args[0]} failed: ${result.stderr.trim() || `exit code ${result.code}`}`,
    "Fix what git reports, then try again.",
  );
}

/** Runs git, which must succeed, and returns its output without the final newline. */
export async function git(
  place: GitPlace,
  args: readonly string[],
  options: GitOptions = {},
): Promise<string> {
  const result = await tryGit(place, args, options);
  if (result.code !== 0) throw gitFailure(args, result);
  return result.stdout.replace(/\n$/, "");
}

/** Splits the output of a `-z` command. */
export function nulSeparated(output: string): string[] {
  return output.split("\0").filter((field) => field !== "");
}
