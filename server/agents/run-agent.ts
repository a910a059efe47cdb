import { mkdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { CommandLog } from "@/lib/agents/commands";
import { type Letter, letterText } from "@/lib/agents/letters";
import type { Progress } from "@/lib/agents/progress";
import { type AgentEnd, type AgentReport, UNKNOWN_USAGE } from "@/lib/agents/report";
import { addUsage } from "@/lib/agents/usage";
import { AgentProcess } from "@/server/agents/agent-process";
import { type Dialect, dialectOf } from "@/server/agents/invocation";
import type { AgentRequest } from "@/server/agents/request";
import { recoverAgent, saveReport } from "@/server/agents/saved-report";
import { appendNotice } from "@/server/process/transcript";

export type { AgentRequest };
export { recoverAgent };

/** How often an attempt's agent is started again for each reason. */
const MOST_RESTARTS = { clash: 3, login: 1, loop: 1 };

const GO_ON =
  "# You have begun already\n\nYou were stopped in the middle of this work. Whatever you changed is still in your worktree: go on from there, and do not start again.\n";

function loopWarning(calls: string): string {
  return `# You were going in circles\n\nYou were stopped because you kept repeating the same tool calls: ${calls}. Doing so again will end this attempt. Take another approach, or say in your result what is in your way.\n`;
}

/** One attempt's agent. Its process is started again where that saves the attempt. */
class AgentRun {
  #dialect: Dialect | null;
  #resume: AgentRequest["resume"];
  #used = UNKNOWN_USAGE;
  /** What the next process is told after the prompt. */
  #remarks: string[] = [];
  #starts = 0;
  readonly #commandLog = new CommandLog();
  readonly #restarts = { clash: 0, login: 0, loop: 0 };
  /** The messages that have arrived, each with the session that then held it. */
  readonly #heard = new Map<string, string | null>();

  constructor(
    private readonly request: AgentRequest,
    dialect: Dialect | null,
    private readonly signal: AbortSignal,
  ) {
    this.#dialect = dialect;
    this.#resume = request.resume;
  }

  async run(): Promise<AgentReport> {
    const { logFolder } = this.request;
    mkdirSync(logFolder, { recursive: true });
    for (;;) {
      saveReport(logFolder, null);
      const agent = this.#nextProcess();
      const report = await agent.run(this.signal);
      this.#used = report.usage;
      const why = this.signal.aborted ? null : await this.#prepareRestart(report, agent.progress);
      const notice = why ?? ("message" in report.end ? report.end.message : null);
      if (notice) appendNotice(logFolder, notice);
      if (why === null) return report;
    }
  }

  #letters(): Letter[] {
    return this.request.mailbox?.letters() ?? [];
  }

  #isInSession({ id, sessions }: Letter): boolean {
    const session = this.#resume?.session;
    return session !== undefined && (sessions.includes(session) || this.#heard.get(id) === session);
  }

  #nextProcess(): AgentProcess {
    const { request } = this;
    const letters = this.#letters();
    const enclosed = letters
      .filter((letter) => !this.#isInSession(letter))
      .map((letter) =>
        this.#heard.has(letter.id) ? { ...letter, hasArrived: true, isRepeat: true } : letter,
      );
    const prompt = [request.prompt, ...this.#remarks, ...enclosed.map(letterText)].join("\n");
    const messages = letters.map(({ text }) => text);
    request.onStart?.({ prompt, messages, isFirst: this.#starts++ === 0 });
    const agent = new AgentProcess({ ...request, prompt, resume: this.#resume }, this.#dialect, {
      enclosed,
      used: this.#used,
      commandLog: this.#commandLog,
      newLetters: () => this.#letters().filter(({ id }) => !letters.some((old) => old.id === id)),
      onHeard: ({ id }) => {
        this.#heard.set(id, agent.progress.session);
        request.mailbox?.onDelivered(id);
      },
    });
    return agent;
  }

  /** Readies the next process, and says why there is one. Null when the report stands. */
  async #prepareRestart(report: AgentReport, progress: Progress): Promise<string | null> {
    const { end } = report;
    if (end.kind === "crashed" && !progress.worked) return this.#afterFalseStart(report, progress);
    const isDue = (letter: Letter): boolean =>
      !this.#heard.has(letter.id) && !this.#isInSession(letter);
    if ((end.kind === "stopped" || end.kind === "finished") && this.#letters().some(isDue)) {
      this.#goOnFrom(progress);
      return "The agent starts again with the new message, and goes on from its edits.";
    }
    if (end.kind === "looping" && this.#mayRestart("loop")) {
      this.#goOnFrom(progress, loopWarning(end.calls));
      return `The agent kept repeating itself (${end.calls}), so it is stopped and told so.`;
    }
    // A new process reads its login afresh. One that was stopped as hopeless has tried that itself.
    if (end.kind === "login" && !end.isCredit && !progress.hopeless && this.#mayRestart("login")) {
      this.#goOnFrom(progress);
      return "Its login was refused. It starts once more, in case that has been renewed.";
    }
    return null;
  }

  async #afterFalseStart(report: AgentReport, progress: Progress): Promise<string | null> {
    const dialect = this.#dialect;
    const said = JSON.stringify(report);
    if (dialect?.adapter.startupClash?.test(said) && this.#mayRestart("clash")) {
      // By chance, so that those that clashed do not meet again.
      await sleep(Math.random() * this.#restarts.clash * 1000);
      return "Another copy of the agent was in its way, so it starts again.";
    }
    const hadSession = progress.session !== null;
    const mayLackSession = this.#resume !== null && progress.spoke;
    if (dialect?.adapter.older?.isNeeded({ said, hadSession, mayLackSession })) {
      this.#dialect = { ...dialect, adapter: dialect.adapter.older.adapter };
      return "It could not hold a conversation, so it starts again with only a prompt.";
    }
    if (!this.#resume) return null;
    // Each CLI words an unknown session differently, but all fail before the model is asked.
    this.#resume = null;
    return "The earlier session could not be resumed, so a new one starts.";
  }

  #mayRestart(reason: keyof typeof MOST_RESTARTS): boolean {
    return this.#restarts[reason]++ < MOST_RESTARTS[reason];
  }

  #goOnFrom({ session, usage }: Progress, ...remarks: string[]): void {
    this.#remarks = [GO_ON, ...remarks];
    if (session === null) return;
    const before = session === this.#resume?.session ? this.#resume.usedSoFar : UNKNOWN_USAGE;
    this.#resume = { session, usedSoFar: addUsage(before, usage) };
  }
}

/** Runs one attempt's agent. Whatever the agent does wrong is in the report, not thrown. */
export async function runAgent(request: AgentRequest, signal: AbortSignal): Promise<AgentReport> {
  const dialect = dialectOf(request);
  if (dialect !== undefined) return new AgentRun(request, dialect, signal).run();
  const end: AgentEnd = { kind: "crashed", message: `No provider is named ${request.provider}.` };
  return { end, tail: "", usage: UNKNOWN_USAGE, session: null };
}
