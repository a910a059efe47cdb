import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Writable } from "node:stream";
import { Refused, refuseFaults } from "@/lib/refusal";
import { diskFault } from "@/server/files/disk";
import { onAwakeTime } from "@/server/process/awake-clock";
import { endTree } from "@/server/process/tree";
import { bytesOf, namesFrom, withRawBytes } from "./file-names";
import { gitLimits } from "./limits";

/** Where git runs. A slot names its git folder, so that a lost `.git` file cannot mislead git. */
export interface GitPlace {
  cwd: string;
  gitDir?: string;
  /** An index file to use in place of its own. */
  index?: string;
  /** A folder that stands in for the shared part of its git folder, which holds the config. */
  configDir?: string;
  /** `cwd` is known to be a git folder, which `safe.bareRepository` would take for a stranger's. */
  isGitFolder?: true;
}

export interface Worktree extends GitPlace {
  gitDir: string;
}

export interface GitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
  /** `key=value` settings for this call. */
  config?: string[];
  /** Ends the call at once. Those of a driver or a job need none: see `limitGit`. */
  signal?: AbortSignal;
  timeoutSeconds?: number;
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

/** No hook or helper that the config names may run on our calls. */
const SAFE_CONFIG = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "submodule.recurse=false",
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
  "GIT_TRACE2",
  "GIT_ASKPASS",
  "SSH_ASKPASS",
  "WEFT_PASSWORD",
  "WEFT_QUEUE",
];

function gitEnvironment(): NodeJS.ProcessEnv {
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

/** Calls `end` once the call has had its time, until the returned function is called. */
function watchClock(command: string, options: GitOptions, end: (why: Refused) => void): () => void {
  const { seconds, stop } = gitLimits();
  const limit = options.timeoutSeconds ?? seconds;
  let running = 0;
  let stopping = 0;
  return onAwakeTime((passed) => {
    running += passed;
    if (stop?.signal.aborted) stopping += passed;
    if (stop && stopping > stop.graceSeconds) {
      end(new Refused("git-stopped", `git ${command} was stopped.`, "Try again."));
    } else if (running >= limit) {
      const message = `git ${command} did not end within ${limit} s (timeouts.gate).`;
      end(new Refused("git-timed-out", message, "A filter, such as LFS, may be stuck."));
    }
  });
}

/**
 * Runs git and reports how it ended; a non-zero exit is the caller's to judge. A call that is
 * cancelled or runs out of time throws, once git and all that it started are gone.
 */
export async function tryGit(
  place: GitPlace,
  args: readonly string[],
  options: GitOptions = {},
): Promise<GitResult> {
  const { input, signal, secret } = options;
  signal?.throwIfAborted();
  const location = place.gitDir ? [`--git-dir=${place.gitDir}`, `--work-tree=${place.cwd}`] : [];
  const trust = place.isGitFolder ? ["safe.bareRepository=all"] : [];
  const settings = [...SAFE_CONFIG, ...trust, ...(options.config ?? [])];
  const config = settings.flatMap((entry) => ["-c", entry]);
  const id = randomUUID();
  const [program, ...words] = withRawBytes(["git", ...location, ...config, ...args]);
  // With -z, git reads and prints file names as the bytes that they are.
  const listsNames = args.includes("-z");
  const child = spawn(program, words, {
    cwd: place.cwd,
    env: {
      ...gitEnvironment(),
      GIT_INDEX_FILE: place.index,
      GIT_COMMON_DIR: place.configDir,
      WEFT_GIT_CALL: id,
      ...options.env,
    },
    // Its own group keeps Ctrl+C from killing git while it saves an agent's edits.
    detached: true,
    stdio: [
      input === undefined ? "ignore" : "pipe",
      "pipe",
      "pipe",
      secret === undefined ? "ignore" : "pipe",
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
  child.stdin
    ?.on("error", () => {})
    .end(listsNames && typeof input === "string" ? bytesOf(input) : input);
  (child.stdio?.[3] as Writable | null)?.on("error", () => {}).end(secret);

  const cut = new AbortController();
  const cancel = (): void => cut.abort(signal?.reason);
  signal?.addEventListener("abort", cancel);
  const stopClock = watchClock(args[0] ?? "", options, (why) => cut.abort(why));
  try {
    const [code] = await once(child, "close", { signal: cut.signal });
    const output = Buffer.concat(stdout);
    const text = listsNames ? namesFrom(output) : output.toString(options.encoding);
    return { code: code ?? 128, stdout: text, stderr };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") throw notFound(place.cwd);
    if (!cut.signal.aborted) throw error;
    // Until Node has reaped the child, its pid is still ours and names our group.
    const isUnreaped = child.exitCode === null && child.signalCode === null;
    const group = isUnreaped ? (child.pid ?? null) : null;
    await endTree({ mark: `WEFT_GIT_CALL=${id}`, group }, true);
    for (const stream of child.stdio) stream?.destroy();
    throw cut.signal.reason;
  } finally {
    stopClock();
    signal?.removeEventListener("abort", cancel);
  }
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
  // Git's "unable to write file" does not say that the disk is full.
  if (result.stderr.includes("unable to write") && result.code !== 0)
    refuseFaults([diskFault(place.cwd)]);
  if (result.code !== 0) throw gitFailure(args, result);
  return result.stdout.replace(/\n$/, "");
}

/** Splits the output of a `-z` command. */
export function nulSeparated(output: string): string[] {
  return output.split("\0").filter((field) => field !== "");
}
