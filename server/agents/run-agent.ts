import { closeSync, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import which from "which";
import { type BuiltInName, builtInAgent } from "@/lib/agents/catalog";
import { abridged, Ending, readableTail } from "@/lib/agents/excerpt";
import { Progress } from "@/lib/agents/progress";
import { redact } from "@/lib/agents/redact";
import { type AgentEnd, type AgentReport, UNKNOWN_USAGE } from "@/lib/agents/report";
import type { TranscriptEntry } from "@/lib/agents/transcript";
import { type Adapter, accessFor } from "@/server/agents/adapters/adapter";
import { aider } from "@/server/agents/adapters/aider";
import { claude } from "@/server/agents/adapters/claude";
import { codex } from "@/server/agents/adapters/codex";
import { opencode } from "@/server/agents/adapters/opencode";
import { qwen } from "@/server/agents/adapters/qwen";
import { type Evidence, judge } from "@/server/agents/judge";
import type { AgentRequest } from "@/server/agents/request";
import { recoverAgent, saveReport } from "@/server/agents/saved-report";
import { childEnvironment, knownSecrets, type Variables } from "@/server/process/environment";
import { type OutputStream, type ProcessEnd, supervise } from "@/server/process/supervise";
import { appendNotice, TranscriptWriter } from "@/server/process/transcript";

export type { AgentRequest };
export { recoverAgent };

const ADAPTERS: Record<BuiltInName, Adapter> = { claude, codex, opencode, qwen, aider };

const TAIL_CHARACTERS = 2000;
const MOST_STARTS = 4;
/** How long a CLI may hang about in silence once it has nothing more to do. */
const LINGER_SECONDS = 30;

interface Invocation {
  command: string[];
  env: Variables;
  builtIn: Evidence["builtIn"];
}

function invocationFor(request: AgentRequest, promptFile: string): Invocation | null {
  if (request.custom) return { command: request.custom.command, env: request.env, builtIn: null };
  const agent = builtInAgent(request.provider);
  if (!agent) return null;
  const adapter = ADAPTERS[agent.name];
  const session = request.resume?.session ?? null;
  const launch = { ...request, access: accessFor(request), session, promptFile };
  const { args, env } = adapter.invocation(launch);
  return {
    command: [agent.program, ...args],
    env: { ...request.env, ...env },
    builtIn: { agent, adapter },
  };
}

/** The agent may be installed in the user's checkout, to which its own PATH no longer leads. */
function onOwnPath([program = "", ...args]: string[]): string[] {
  const found = program.includes("/") ? null : which.sync(program, { nothrow: true });
  return [found ?? program, ...args];
}

function redactEnd(end: AgentEnd, secrets: string[]): AgentEnd {
  if (end.kind === "finished") return { ...end, text: redact(end.text, secrets) };
  if (!("message" in end)) return end;
  return { ...end, message: abridged(redact(end.message, secrets), TAIL_CHARACTERS) };
}

/** One process of an agent, from its start to its report. */
class AgentProcess {
  readonly progress: Progress;
  readonly #request: AgentRequest;
  readonly #invocation: Invocation;
  readonly #secrets: string[];
  readonly #transcript: TranscriptWriter;
  readonly #stderr = new Ending(4 * TAIL_CHARACTERS);
  readonly #giveUp = new AbortController();
  #end: ProcessEnd | null = null;
  /** The report on disk, as JSON. */
  #saved = "null";

  constructor(request: AgentRequest, invocation: Invocation) {
    this.#request = request;
    this.#invocation = invocation;
    this.#secrets = knownSecrets(request.env);
    this.#transcript = new TranscriptWriter(request.logFolder, this.#secrets);
    const readEvent = invocation.builtIn?.adapter.readEvent ?? null;
    this.progress = new Progress(readEvent, request.resume?.usedSoFar);
  }

  async run(promptFile: string, signal: AbortSignal): Promise<AgentReport> {
    const { cwd, marker, sandbox, timeouts } = this.#request;
    const stop = (): void => this.#giveUp.abort();
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    // A file, not a pipe: a program that never reads it blocks nothing.
    const stdin = openSync(promptFile, "r");
    let end: ProcessEnd;
    try {
      end = await supervise(
        {
          command: onOwnPath(this.#invocation.command),
          cwd,
          env: childEnvironment(this.#invocation.env),
          marker,
          sandbox,
          stdin,
          timeoutSeconds: timeouts.agent,
          idleSeconds: () =>
            this.progress.isOver ? Math.min(LINGER_SECONDS, timeouts.idle) : timeouts.idle,
          onOutput: (text, stream) => this.#onOutput(text, stream),
          onEnd: (processEnd) => {
            this.#end = processEnd;
            this.#saveIfFinished();
          },
        },
        this.#giveUp.signal,
      );
      this.#record(this.progress.endLine());
    } finally {
      signal.removeEventListener("abort", stop);
      closeSync(stdin);
      this.#transcript.close();
    }
    const report = this.#report(end);
    // An agent that was stopped, or killed as the machine went down, goes on in the next attempt.
    const cutShort = report.end.kind === "stopped" || end.kind === "killed";
    this.#save(cutShort && report.end.kind !== "finished" ? null : report);
    return report;
  }

  #onOutput(text: string, stream: OutputStream): void {
    if (stream === "stderr") {
      this.#stderr.add(text);
      this.#transcript.output(text, stream);
      return;
    }
    const { session: sessionBefore, usage: usageBefore } = this.progress;
    this.#record(this.progress.read(text));
    const { session, usage, hopeless } = this.progress;
    if (usage !== usageBefore) this.#request.onUsage?.(usage);
    if (session !== null && sessionBefore === null) this.#announce(session);
    if (hopeless) this.#giveUp.abort();
    this.#saveIfFinished();
  }

  #announce(session: string): void {
    try {
      this.#request.onSession(session);
    } catch {
      // Thrown from a stream's handler it would end the driver; the report names the session too.
    }
  }

  #record(entries: TranscriptEntry[]): void {
    for (const entry of entries) {
      if (entry.type === "output") this.#transcript.output(entry.text, "stdout");
      else this.#transcript.add(entry);
    }
  }

  /** Keeps the saved report true to this moment, in case the driver is killed in the next. */
  #saveIfFinished(): void {
    let report: AgentReport | null = null;
    if (this.#end) report = this.#report(this.#end);
    else if (this.progress.concluded) {
      report = this.#reportOf({ kind: "finished", text: this.progress.finalText });
    }
    this.#save(report?.end.kind === "finished" ? report : null);
  }

  #save(report: AgentReport | null): void {
    const json = JSON.stringify(report);
    if (json !== this.#saved) saveReport(this.#request.logFolder, report);
    this.#saved = json;
  }

  #report(end: ProcessEnd): AgentReport {
    return this.#reportOf(
      judge(end, {
        program: this.#invocation.command[0] ?? "",
        builtIn: this.#invocation.builtIn,
        progress: this.progress,
        stderr: readableTail(this.#stderr.text, TAIL_CHARACTERS),
      }),
    );
  }

  #reportOf(end: AgentEnd): AgentReport {
    return {
      end: redactEnd(end, this.#secrets),
      tail: this.#transcript.tail(TAIL_CHARACTERS),
      usage: this.progress.usage,
      session: this.progress.session,
    };
  }
}

/** Runs one attempt's agent. Whatever the agent does wrong is in the report, not thrown. */
export function runAgent(request: AgentRequest, signal: AbortSignal): Promise<AgentReport> {
  return start(request, signal, 1);
}

async function start(
  request: AgentRequest,
  signal: AbortSignal,
  nth: number,
): Promise<AgentReport> {
  const { logFolder, resume } = request;
  const promptFile = path.join(logFolder, "stdin.txt");
  const invocation = invocationFor(request, promptFile);
  if (!invocation) {
    const end: AgentEnd = { kind: "crashed", message: `No provider is named ${request.provider}.` };
    return { end, tail: "", usage: UNKNOWN_USAGE, session: null };
  }

  mkdirSync(logFolder, { recursive: true });
  saveReport(logFolder, null);
  writeFileSync(promptFile, request.prompt, { mode: 0o600 });
  const agent = new AgentProcess(request, invocation);
  const report = await agent
    .run(promptFile, signal)
    .finally(() => rmSync(promptFile, { force: true }));

  const diedAtStart = report.end.kind === "crashed" && !agent.progress.worked;
  const clashed = invocation.builtIn?.adapter.startupClash?.test(JSON.stringify(report));
  if (diedAtStart && clashed && nth < MOST_STARTS) {
    saveReport(logFolder, null);
    appendNotice(logFolder, "Another copy of the agent was in its way, so it starts again.");
    // By chance, so that those that clashed do not meet again.
    await sleep(Math.random() * nth * 1000);
    return start(request, signal, nth + 1);
  }
  // Each CLI words an unknown session differently, but all fail before the model is asked.
  if (diedAtStart && resume) {
    appendNotice(logFolder, "The earlier session could not be resumed, so a new one starts.");
    return start({ ...request, resume: null }, signal, nth);
  }
  if ("message" in report.end) appendNotice(logFolder, report.end.message);
  return report;
}
