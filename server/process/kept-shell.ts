// Node starts a program by copying itself, which blocks it for milliseconds, and for longer the
// more memory it has. A shell that is already running does the same in half the time, beside it.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Socket } from "node:net";
import path from "node:path";
import type { Readable } from "node:stream";

export interface Call {
  command: readonly string[];
  cwd: string;
  /** What a shell is started with. It serves only calls that have the same. */
  env: NodeJS.ProcessEnv;
  /** For this call alone. */
  variables: Record<string, string>;
  input?: string;
}

export interface Reply {
  code: number;
  stdout: Buffer;
  stderr: Buffer;
}

/** The code of a call whose program or folder does not exist. */
export const NOT_FOUND = 127;
const SHELL_LOST = 128;
const IDLE_MS = 20_000;
/** Some shells read their script a byte at a time. */
const LONGEST_CALL = 16_000;
/** Where `sh` is bash, these would give it the options and functions of the user's own shell. */
const CHANGES_BASH = /^(SHELLOPTS$|BASHOPTS$|TMOUT$|BASH_FUNC_|__BASH_FUNC)/;

/** A shell has no way to hold a NUL. */
export function fitsShell({ command, cwd, variables, input = "" }: Call): boolean {
  const text = [...command, cwd, ...Object.values(variables), input].join("");
  return text.length <= LONGEST_CALL && !text.includes("\0");
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** The braces keep a script that was cut short, by the death of this process, from running at all. */
function scriptOf({ command, cwd, variables, input }: Call, endMark: string): string {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${quoted(value)}`);
  const program = [...assignments, ...command.map(quoted)].join(" ");
  const fed =
    input === undefined ? `${program} </dev/null` : `printf %s ${quoted(input)} | ${program}`;
  return `{
    if cd -P ${quoted(path.resolve(cwd))}; then ${fed}; else (exit ${NOT_FOUND}); fi
    printf '%03d${endMark}' $?
    printf ${endMark} >&2
    cd /
  }\n`;
}

/** What a stream gives before the mark; or null if it ends first. */
function readUpTo(stream: Readable, mark: string): Promise<Buffer | null> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let overlap = Buffer.alloc(0);
    const finish = (output: Buffer | null): void => {
      stream.off("data", take).off("close", giveUp);
      resolve(output);
    };
    const giveUp = (): void => finish(null);
    const take = (chunk: Buffer): void => {
      chunks.push(chunk);
      const window = Buffer.concat([overlap, chunk]);
      const at = window.indexOf(mark);
      if (at === -1) overlap = window.subarray(-mark.length);
      else finish(Buffer.concat(chunks).subarray(0, at - window.length));
    };
    stream.on("data", take).on("close", giveUp);
  });
}

const idle = new Set<KeptShell>();

/** It ends when its input closes, so it never outlives this process by more than one call. */
class KeptShell {
  private readonly outputs: Socket[];
  private retirement: NodeJS.Timeout | undefined;

  private constructor(
    private readonly child: ChildProcessWithoutNullStreams,
    readonly envKey: string,
  ) {
    this.outputs = [child.stdout, child.stderr] as Socket[];
    for (const output of this.outputs) output.on("close", () => idle.delete(this));
    (child.stdin as Socket).on("error", () => {}).unref();
    child.unref();
  }

  static async start(env: NodeJS.ProcessEnv, envKey: string): Promise<KeptShell> {
    const plain = Object.entries(env).filter(([name]) => !CHANGES_BASH.test(name));
    // Its own group keeps Ctrl+C from its programs.
    const child = spawn("/bin/sh", {
      cwd: "/",
      env: Object.fromEntries(plain) as NodeJS.ProcessEnv,
      detached: true,
    });
    await once(child, "spawn");
    return new KeptShell(child, envKey);
  }

  async run(call: Call): Promise<Reply> {
    idle.delete(this);
    clearTimeout(this.retirement);
    const endMark = randomUUID();
    const reading = this.outputs.map((output) => readUpTo(output.ref(), endMark));
    this.child.stdin.write(scriptOf(call, endMark));
    const [stdout, stderr] = await Promise.all(reading);
    if (!stdout || !stderr) {
      const lost = Buffer.from("the shell that started it was killed");
      return { code: SHELL_LOST, stdout: Buffer.alloc(0), stderr: lost };
    }
    this.rest();
    return { code: Number(stdout.subarray(-3).toString()), stdout: stdout.subarray(0, -3), stderr };
  }

  private rest(): void {
    for (const output of this.outputs) output.unref();
    if (this.outputs.some((output) => output.destroyed)) return;
    idle.add(this);
    this.retirement = setTimeout(() => {
      idle.delete(this);
      this.child.stdin.end();
    }, IDLE_MS).unref();
  }
}

/** Runs a short-lived program to its end. No call waits for another. */
export async function runInKeptShell(call: Call): Promise<Reply> {
  const envKey = JSON.stringify(call.env);
  // The one used last, so that those that are not needed retire.
  const shell = [...idle].findLast((each) => each.envKey === envKey);
  return (shell ?? (await KeptShell.start(call.env, envKey))).run(call);
}
