import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, existsSync } from "node:fs";
import { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { messageOf } from "@/lib/refusal";
import { onAwakeTime } from "@/server/process/awake-clock";
import { realPipe } from "@/server/process/pipes";
import { forgetTree, watchTree } from "@/server/process/supervisor";
import { endTree, markerVariable, type Tree } from "@/server/process/tree";

export type OutputStream = "stdout" | "stderr";

export interface Job {
  command: readonly string[];
  cwd: string;
  /** The whole environment. */
  env: Record<string, string>;
  marker: string;
  /** An open file to read as stdin, or a function that is given a stream to write it to. */
  stdin?: number | ((stdin: Writable) => void);
  /** It runs on a pseudo-terminal that nothing outside its sandbox reads commands from. */
  hasOwnTerminal?: boolean;
  timeoutSeconds: number;
  /** How long it may be silent, asked again as it runs. */
  idleSeconds?(): number;
  onOutput(text: string, stream: OutputStream): void;
  /** Called the moment the process ends, before its leftovers are ended. */
  onEnd?(end: ProcessEnd): void;
  sandbox?: Enclosure;
}

/** Has `run` carry out the job, changed so that it is confined. */
export type Enclosure = (job: Job, run: (job: Job) => Promise<ProcessEnd>) => Promise<ProcessEnd>;

export type ProcessEnd =
  | { kind: "exited"; code: number }
  | { kind: "killed"; signal: string }
  | { kind: "not-started"; message: string }
  | { kind: "timed-out"; seconds: number }
  | { kind: "idle"; seconds: number }
  | { kind: "stopped" };

interface Started {
  child: ChildProcess;
  output: Map<OutputStream, Readable>;
}

const STREAMS = ["stdout", "stderr"] as const;
/** How long to wait for a pipe that something beyond our reach still holds. */
const DRAIN_SECONDS = 1;

/** Completes a sentence that starts with the command. */
export function causeOf(end: ProcessEnd): string {
  switch (end.kind) {
    case "exited":
      return `exited with code ${end.code}`;
    case "killed":
      return `was killed by ${end.signal}`;
    case "not-started":
      return `could not start: ${end.message}`;
    case "timed-out":
      return `timed out after ${end.seconds} s`;
    case "idle":
      return `was silent for ${end.seconds} s`;
    case "stopped":
      return "was stopped";
  }
}

function notStarted(job: Job, error: unknown): ProcessEnd {
  const code = (error as NodeJS.ErrnoException).code;
  let message = messageOf(error);
  if (!existsSync(job.cwd)) message = `the folder ${job.cwd} does not exist`;
  else if (code === "ENOENT") message = `${job.command[0]} was not found`;
  else if (code === "EACCES") message = `${job.command[0]} is not executable`;
  return { kind: "not-started", message };
}

function start(job: Job, mark: Record<string, string>): Started {
  const [program = "", ...args] = job.command;
  // Some agents trust PWD over their real working folder.
  const env: Record<string, string> = { ...job.env, PWD: job.cwd, ...mark };
  const pipes = STREAMS.map(realPipe);
  const readers = pipes.map((pipe) => pipe && new Socket({ fd: pipe.reader, writable: false }));
  const stdin = typeof job.stdin === "function" ? "pipe" : (job.stdin ?? "ignore");
  try {
    const child = spawn(program, args, {
      cwd: job.cwd,
      env: env as NodeJS.ProcessEnv,
      detached: true,
      stdio: [stdin, ...pipes.map((pipe) => pipe?.writer ?? ("pipe" as const))],
    });
    // A program that has gone reads nothing, and its exit says why.
    if (typeof job.stdin === "function" && child.stdin)
      job.stdin(child.stdin.on("error", () => {}));
    const output = new Map<OutputStream, Readable>();
    for (const [index, name] of STREAMS.entries()) {
      const stream = readers[index] ?? child[name];
      if (stream) output.set(name, stream);
    }
    return { child, output };
  } catch (error) {
    for (const reader of readers) reader?.destroy();
    throw error;
  } finally {
    for (const pipe of pipes) if (pipe) closeSync(pipe.writer);
  }
}

/** Passes the output on, and settles at the exit, a time limit or the signal, whichever is first. */
function firstEnd({ child, output }: Started, job: Job, signal: AbortSignal): Promise<ProcessEnd> {
  let running = 0;
  let silent = 0;
  for (const [name, stream] of output) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      silent = 0;
      job.onOutput(text, name);
    });
  }
  return new Promise((resolve) => {
    const settle = (end: ProcessEnd): void => {
      stopClock();
      signal.removeEventListener("abort", stop);
      resolve(end);
    };
    const stop = (): void => settle({ kind: "stopped" });
    const stopClock = onAwakeTime((seconds) => {
      running += seconds;
      silent += seconds;
      const idleSeconds = job.idleSeconds?.() ?? Number.POSITIVE_INFINITY;
      if (running >= job.timeoutSeconds) settle({ kind: "timed-out", seconds: job.timeoutSeconds });
      else if (silent >= idleSeconds) settle({ kind: "idle", seconds: idleSeconds });
    });
    signal.addEventListener("abort", stop);
    child.on("error", (error) => settle(notStarted(job, error)));
    child.on("exit", (code, killer) =>
      settle(code === null ? { kind: "killed", signal: String(killer) } : { kind: "exited", code }),
    );
  });
}

async function drain(streams: Readable[], closed: Promise<unknown>): Promise<void> {
  let waited = 0;
  let stopClock = (): void => {};
  const patienceOver = new Promise<void>((resolve) => {
    stopClock = onAwakeTime((seconds) => {
      // One tick more than the limit, so that a stalled driver reads the pipe before giving up.
      if (waited >= DRAIN_SECONDS) resolve();
      waited += seconds;
    });
  });
  await Promise.race([closed, patienceOver]);
  stopClock();
  for (const stream of streams) stream.destroy();
}

/** Runs a program in a process group of its own. When this settles, nothing it started is left. */
export async function supervise(job: Job, signal: AbortSignal): Promise<ProcessEnd> {
  if (signal.aborted) return { kind: "stopped" };
  const { sandbox, ...bare } = job;
  if (sandbox) return sandbox(bare, (confined) => supervise(confined, signal));
  const variable = markerVariable(job.marker);
  const value = randomUUID();
  const tree: Tree = { mark: `${variable}=${value}`, group: null };
  watchTree(tree);

  let started: Started;
  try {
    started = start(job, { [variable]: value });
  } catch (error) {
    forgetTree(tree);
    return notStarted(job, error);
  }
  tree.group = started.child.pid ?? null;
  watchTree(tree);

  const streams = [...started.output.values()];
  const closed = Promise.allSettled(streams.map((stream) => once(stream, "close")));
  try {
    const end = await firstEnd(started, job, signal);
    job.onEnd?.(end);
    return end;
  } finally {
    await endTree(tree, true);
    forgetTree(tree);
    await drain(streams, closed);
  }
}
