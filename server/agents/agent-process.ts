import { closeSync, openSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Writable } from "node:stream";
import type { CommandLog } from "@/lib/agents/commands";
import { abridged, Ending, readableTail } from "@/lib/agents/excerpt";
import { type Letter, letterText } from "@/lib/agents/letters";
import { Progress } from "@/lib/agents/progress";
import { redact } from "@/lib/agents/redact";
import type { AgentEnd, AgentReport, Usage } from "@/lib/agents/report";
import type { Fact } from "@/lib/agents/streams/fact";
import type { TranscriptEntry } from "@/lib/agents/transcript";
import { addUsage } from "@/lib/agents/usage";
import type { Conversation, Line } from "@/server/agents/conversation";
import {
  type Dialect,
  type Invocation,
  invocationFor,
  onOwnPath,
} from "@/server/agents/invocation";
import { judge } from "@/server/agents/judge";
import type { AgentRequest } from "@/server/agents/request";
import { saveReport } from "@/server/agents/saved-report";
import { childEnvironment, knownSecrets } from "@/server/process/environment";
import { type OutputStream, type ProcessEnd, supervise } from "@/server/process/supervise";
import { TranscriptWriter } from "@/server/process/transcript";

const TAIL_CHARACTERS = 2000;
/** How long a CLI may hang about in silence once it has nothing more to do, or was hung up on. */
const LINGER_SECONDS = 30;
const PARTING_SECONDS = 3;
const MAIL_MS = 250;

/** What one process knows of the attempt that it is part of. */
export interface Shift {
  /** The messages that are in its prompt. */
  enclosed: Letter[];
  /** Those that have come since the prompt was written. */
  newLetters(): Letter[];
  onHeard(letter: Letter): void;
  /** By the attempt's earlier processes. */
  used: Usage;
  /** Of the whole attempt. */
  commandLog: CommandLog;
}

function redactEnd(end: AgentEnd, secrets: string[]): AgentEnd {
  if (end.kind === "finished") return { ...end, text: redact(end.text, secrets) };
  if (end.kind === "looping") return { ...end, calls: redact(end.calls, secrets) };
  if (!("message" in end)) return end;
  return { ...end, message: abridged(redact(end.message, secrets), TAIL_CHARACTERS) };
}

/** Thrown from a stream's handler or a timer, an error would end the driver. */
function unfailing(action: () => void): void {
  try {
    action();
  } catch {
    // The report names the session too, and a message that is not known to have arrived comes again.
  }
}

/** One process of an agent, from its start to its report. */
export class AgentProcess {
  readonly progress: Progress;
  readonly #request: AgentRequest;
  readonly #dialect: Dialect | null;
  readonly #shift: Shift;
  readonly #invocation: Invocation;
  readonly #secrets: string[];
  readonly #transcript: TranscriptWriter;
  readonly #stderr = new Ending(4 * TAIL_CHARACTERS);
  readonly #giveUp = new AbortController();
  /** The messages that were passed on to it as it worked. */
  readonly #told = new Map<string, Letter>();
  #enclosed: Letter[];
  /** As the program has it. A sandbox may withhold a key, which then does not pay. */
  #env: Record<string, string>;
  #conversation: Conversation | null = null;
  #isHungUp = false;
  #end: ProcessEnd | null = null;
  #known: { session: string | null; usage: Usage };
  /** The report on disk, as JSON. */
  #saved = "null";

  constructor(request: AgentRequest, dialect: Dialect | null, shift: Shift) {
    this.#request = request;
    this.#dialect = dialect;
    this.#shift = shift;
    this.#enclosed = shift.enclosed;
    this.#invocation = invocationFor(request, dialect, path.join(request.logFolder, "stdin.txt"));
    this.#env = childEnvironment(this.#invocation.env);
    this.#secrets = knownSecrets(request.env);
    this.#transcript = new TranscriptWriter(request.logFolder, this.#secrets);
    const hear = (event: unknown): Fact[] => {
      this.#conversation?.hear(event);
      return [];
    };
    const readEvent = dialect?.adapter.converse ? hear : dialect?.adapter.readEvent;
    this.progress = new Progress(
      readEvent ?? null,
      request.resume?.usedSoFar,
      request.loopDetection,
    );
    this.#known = { session: null, usage: this.progress.usage };
  }

  async run(signal: AbortSignal): Promise<AgentReport> {
    const { promptFile, prompt } = this.#invocation.launch;
    const stop = (): void => this.#giveUp.abort();
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    const mail = setInterval(() => unfailing(() => this.#passOnLetters()), MAIL_MS);
    let file: number | null = null;
    let end: ProcessEnd;
    try {
      if (!this.#dialect?.adapter.converse) {
        // A file, not a pipe: a program that never reads it blocks nothing.
        writeFileSync(promptFile, prompt, { mode: 0o600 });
        file = openSync(promptFile, "r");
      }
      if (this.progress.isPlain && !signal.aborted) this.#deliverEnclosed();
      end = await this.#supervise(file ?? ((stdin) => this.#converse(stdin)));
      this.#record(this.progress.endLine());
      await this.#conversation?.end?.();
    } finally {
      clearInterval(mail);
      signal.removeEventListener("abort", stop);
      if (file !== null) closeSync(file);
      rmSync(promptFile, { force: true });
      this.#transcript.close();
    }
    const report = this.#report(end);
    // An agent that was stopped, or killed as the machine went down, goes on in the next attempt.
    const cutShort = report.end.kind === "stopped" || end.kind === "killed";
    this.#save(cutShort && report.end.kind !== "finished" ? null : report);
    return report;
  }

  #supervise(stdin: number | ((stdin: Writable) => void)): Promise<ProcessEnd> {
    const { cwd, marker, sandbox, timeouts } = this.#request;
    return supervise(
      {
        command: onOwnPath(this.#invocation.command),
        cwd,
        env: this.#env,
        marker,
        sandbox:
          sandbox &&
          ((job, run) =>
            sandbox(job, (confined) => {
              this.#env = confined.env;
              return run(confined);
            })),
        stdin,
        timeoutSeconds: timeouts.agent,
        idleSeconds: () => {
          if (this.#isHungUp) return Math.min(PARTING_SECONDS, timeouts.idle);
          return this.progress.isOver ? Math.min(LINGER_SECONDS, timeouts.idle) : timeouts.idle;
        },
        onOutput: (text, stream) => this.#onOutput(text, stream),
        onEnd: (end) => {
          this.#end = end;
          this.#saveIfFinished();
        },
      },
      this.#giveUp.signal,
    );
  }

  #converse(stdin: Writable): void {
    const line: Line = {
      send: (message) => void (stdin.writable && stdin.write(`${JSON.stringify(message)}\n`)),
      close: () => void stdin.end(),
      hangUp: () => {
        this.#isHungUp = true;
        stdin.end();
      },
      report: (...facts) => {
        for (const fact of facts) {
          // First, since it takes back a saved result, which is no answer to the message.
          this.#record(this.progress.learn(fact));
          const letter = fact.type === "heard" && this.#told.get(fact.id);
          if (letter) this.#deliver(letter);
        }
      },
    };
    // A sandbox that could not be set up starts the program again, with another stdin.
    this.#told.clear();
    this.#conversation = this.#dialect?.adapter.converse?.(line, this.#invocation.launch) ?? null;
  }

  /** An agent that cannot take a message as it works is stopped, to be started again with it. */
  #passOnLetters(): void {
    for (const letter of this.#shift.newLetters().filter(({ id }) => !this.#told.has(id))) {
      this.#told.set(letter.id, letter);
      if (!this.#conversation?.tell(letter.id, letterText(letter))) this.#giveUp.abort();
    }
  }

  #deliver(letter: Letter): void {
    if (!letter.hasArrived) this.#transcript.add({ type: "message", text: letter.text });
    unfailing(() => this.#shift.onHeard(letter));
  }

  #deliverEnclosed(): void {
    for (const letter of this.#enclosed) this.#deliver(letter);
    this.#enclosed = [];
  }

  #onOutput(text: string, stream: OutputStream): void {
    if (stream === "stderr") {
      this.#stderr.add(text);
      this.#transcript.output(text, stream);
    } else {
      this.#record(this.progress.read(text));
    }
  }

  /** Writes the entries, and acts on whatever was learnt with them. */
  #record(entries: TranscriptEntry[]): void {
    const { session, usage, worked, finished, hopeless, loop } = this.progress;
    if (session !== null && this.#known.session === null) {
      unfailing(() => this.#request.onSession(session));
    }
    if (usage !== this.#known.usage) this.#request.onUsage?.(addUsage(this.#shift.used, usage));
    this.#known = { session, usage };
    // Only an answer shows that the prompt has reached the model.
    if (worked || finished) this.#deliverEnclosed();
    for (const entry of entries) {
      if (entry.type === "output") this.#transcript.output(entry.text, "stdout");
      else this.#shift.commandLog.add(this.#transcript.add(entry));
    }
    if (hopeless || loop !== null) this.#giveUp.abort();
    this.#saveIfFinished();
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
        dialect: this.#dialect,
        env: this.#env,
        progress: this.progress,
        stderr: readableTail(this.#stderr.text, TAIL_CHARACTERS),
      }),
    );
  }

  #reportOf(end: AgentEnd): AgentReport {
    const { adapter } = this.#dialect ?? {};
    const { commands } = this.#shift.commandLog;
    // A session that goes on may have run its commands in an earlier attempt.
    const areKnown =
      (adapter?.converse || adapter?.readEvent) && (commands.count > 0 || !this.#request.resume);
    return {
      end: redactEnd(end, this.#secrets),
      tail: this.#transcript.tail(TAIL_CHARACTERS),
      usage: addUsage(this.#shift.used, this.progress.usage),
      session: this.progress.session,
      ...(areKnown && { commands }),
    };
  }
}
