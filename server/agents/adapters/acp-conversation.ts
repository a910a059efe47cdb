import path from "node:path";
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { isGranted } from "@/lib/agents/permissions";
import { UNKNOWN_USAGE } from "@/lib/agents/report";
import { AcpReader, acpUsage, commandOf, pathsOf } from "@/lib/agents/streams/acp";
import type { Fact, Fault } from "@/lib/agents/streams/fact";
import { at, numberAt, textAt } from "@/lib/agents/streams/json";
import { addUsage, usageSince } from "@/lib/agents/usage";
import { messageOf } from "@/lib/refusal";
import { version } from "@/package.json";
import { type Launch, otherFolders } from "@/server/agents/adapters/adapter";
import type { Conversation, Line } from "@/server/agents/conversation";

const AFTER_REFUSAL =
  "That tool call is not allowed in your role. Nobody has cancelled your work: go on without it.";
const MOST_REFUSALS = 20;
const LOGIN_REQUIRED = -32000;
const WANTED_UPDATES = /^(agent_(message|thought)_chunk|tool_call(_update)?|plan|usage_update)$/;

/** Where an agent goes its own way. */
export interface Habits {
  /** Its command line has named the model already. */
  takesModelFlag?: true;
  /** Each answer counts the tokens of all the turns of its process. */
  countsAllTurns?: true;
  /** Its own remarks come as pieces of the model's message. A turn that fails just ends with one. */
  remarksInText?: true;
}

function faultOf(error: unknown): Fault {
  const code = numberAt(error, "code") ?? 0;
  const data = at(error, "data");
  const detail = textAt(data) || textAt(data, "details") || textAt(data, "message");
  const message = [messageOf(error), detail].filter(Boolean).join(": ");
  // Some put the model service's status where the protocol's own code belongs.
  const status = code >= 400 && code < 600 ? code : null;
  return { message, status, ...(code === LOGIN_REQUIRED && { code: "authentication_required" }) };
}

/** One session with an agent that speaks the Agent Client Protocol. */
export class AcpConversation implements Conversation {
  readonly #reader = new AcpReader();
  readonly #talking: Promise<void>;
  #incoming: ReadableStreamDefaultController<acp.AnyMessage> | null = null;
  /** Messages that wait for the next prompt, and those that are in the current one. */
  readonly #waiting = new Map<string, string>();
  #enclosed: string[] = [];
  /** Null between turns. A session that is loaded replays its history, which is not news. */
  #cancelTurn: (() => void) | null = null;
  #counted = UNKNOWN_USAGE;
  #lastPiece = "";
  /** Its latest tool call was refused, at which some end their turn. */
  #wasRefused = false;
  #isOver = false;

  constructor(
    private readonly line: Line,
    private readonly launch: Launch,
    private readonly habits: Habits,
  ) {
    const readable = new ReadableStream<acp.AnyMessage>({
      start: (controller) => {
        this.#incoming = controller;
      },
      cancel: () => {
        this.#incoming = null;
      },
    });
    const writable = new WritableStream<acp.AnyMessage>({ write: (sent) => line.send(sent) });
    this.#talking = this.#connect({ readable, writable });
  }

  hear(event: unknown): void {
    // The SDK would complain on stderr of a kind of update that is newer than itself.
    const kind = textAt(event, "params", "update", "sessionUpdate");
    if (kind !== "" && !WANTED_UPDATES.test(kind)) return;
    this.#incoming?.enqueue(event as acp.AnyMessage);
  }

  /** The protocol cannot add to a turn, so that is cancelled and the message is the next prompt. */
  tell(id: string, text: string): boolean {
    if (this.#isOver) return false;
    this.#waiting.set(id, text);
    this.#cancelTurn?.();
    return true;
  }

  end(): Promise<void> {
    this.#incoming?.close();
    this.#incoming = null;
    return this.#talking;
  }

  async #connect(stream: acp.Stream): Promise<void> {
    try {
      const sdk = await import("@agentclientprotocol/sdk/unstable");
      await sdk
        .client({ name: "weft" })
        .onNotification("session/update", ({ params }) => this.#onUpdate(params.update))
        .onRequest("session/request_permission", ({ params }) => this.#permit(params))
        .connectWith(stream, (agent) => this.#work(agent, sdk.PROTOCOL_VERSION));
    } catch (error) {
      this.line.report(...this.#reader.endMessage());
      // If its process has ended, how it did says more than a closed connection.
      const isAnswer = numberAt(error, "code") !== null || error instanceof Unsupported;
      if (isAnswer) this.line.report({ type: "failed", fault: faultOf(error) });
    }
    this.#isOver = true;
    this.line.hangUp();
  }

  async #work(agent: acp.ClientContext, protocolVersion: number): Promise<void> {
    // With no file system or terminal on offer, the agent uses its own, inside the sandbox.
    const { agentCapabilities = {} } = await agent.request("initialize", {
      protocolVersion,
      clientCapabilities: {},
      clientInfo: { name: "weft", version },
    });
    const sessionId = await this.#open(agent, agentCapabilities);
    let ending = await this.#turn(agent, sessionId, [this.launch.prompt]);
    for (let refusals = 0; ; ) {
      const goesOn = this.#wasRefused && refusals++ < MOST_REFUSALS;
      if (!goesOn && this.#waiting.size === 0) break;
      ending = await this.#turn(agent, sessionId, goesOn ? [AFTER_REFUSAL] : []);
    }
    this.#isOver = true;
    this.line.report(ending);
  }

  async #open(agent: acp.ClientContext, can: acp.AgentCapabilities): Promise<string> {
    const { cwd, session } = this.launch;
    const { resume, additionalDirectories } = can.sessionCapabilities ?? {};
    const place = {
      cwd,
      mcpServers: [],
      ...(additionalDirectories && { additionalDirectories: otherFolders(this.launch) }),
    };
    const isKept = Boolean(resume || can.loadSession);
    if (session !== null && !isKept) throw new Unsupported("It keeps no sessions.");
    const opened: Partial<acp.NewSessionResponse> | undefined = await (session === null
      ? agent.request("session/new", place)
      : agent.request(resume ? "session/resume" : "session/load", {
          ...place,
          sessionId: session,
        }));
    const sessionId = session ?? textAt(opened, "sessionId");
    if (isKept) this.line.report({ type: "session", session: sessionId });
    await this.#chooseModel(agent, sessionId, opened);
    return sessionId;
  }

  async #chooseModel(
    agent: acp.ClientContext,
    sessionId: string,
    opened: Partial<acp.NewSessionResponse> | undefined,
  ): Promise<void> {
    const { model } = this.launch;
    if (model === null || this.habits.takesModelFlag) return;
    const configId = opened?.configOptions?.find(({ category }) => category === "model")?.id;
    if (configId !== undefined) {
      await agent.request("session/set_config_option", { sessionId, configId, value: model });
    } else if (at(opened, "models")) {
      await agent.request("session/set_model", { sessionId, modelId: model });
    } else {
      throw new Unsupported(
        `It cannot be given the selected model, ${model}. Name that in its command instead.`,
      );
    }
  }

  async #turn(agent: acp.ClientContext, sessionId: string, texts: string[]): Promise<Fact> {
    const text = [...texts, ...this.#waiting.values()].join("\n");
    this.#enclosed.push(...this.#waiting.keys());
    this.#waiting.clear();
    this.#wasRefused = false;
    this.#lastPiece = "";
    this.#cancelTurn = () => void agent.notify("session/cancel", { sessionId }).catch(() => {});
    const answer = await agent
      .request("session/prompt", { sessionId, prompt: [{ type: "text", text }] })
      .catch((error: unknown): acp.PromptResponse => {
        // Some answer a turn that was cancelled with an error.
        if (this.#waiting.size === 0 || numberAt(error, "code") === null) throw error;
        return { stopReason: "cancelled" };
      })
      .finally(() => {
        this.#cancelTurn = null;
      });
    if (answer.stopReason === "end_turn") this.#onAnswer();
    const counted = acpUsage(answer);
    const usage = this.habits.countsAllTurns ? usageSince(counted, this.#counted) : counted;
    this.#counted = addUsage(this.#counted, usage);
    if (this.#reader.hasResult) this.#wasRefused = false;
    this.line.report(...this.#reader.endMessage(), { type: "step-usage", usage });
    return this.#endingOf(answer);
  }

  #endingOf({ stopReason }: acp.PromptResponse): Fact {
    const failed = (message: string): Fact => ({
      type: "failed",
      fault: { message, status: null },
    });
    if (stopReason !== "end_turn") return failed(`It ended its turn early (${stopReason}).`);
    const isError = this.habits.remarksInText && this.#lastPiece.startsWith("Error: ");
    return isError ? failed(this.#lastPiece) : { type: "finished" };
  }

  /** The model is at work on the current prompt, and so has the messages in it. */
  #onAnswer(): void {
    for (const id of this.#enclosed.splice(0)) this.line.report({ type: "heard", id });
  }

  #onUpdate(update: unknown): void {
    if (!this.#cancelTurn) return;
    const kind = textAt(update, "sessionUpdate");
    if (/^(agent_\w+_chunk|tool_call)$/.test(kind)) this.#onAnswer();
    if (kind === "tool_call") this.#wasRefused = false;
    const piece = kind === "agent_message_chunk" ? textAt(update, "content", "text") : "";
    this.#lastPiece = piece || this.#lastPiece;
    const isRemark = this.habits.remarksInText && /^(Info|Warning): /.test(piece);
    if (isRemark && !this.#reader.isMidMessage) this.line.report({ type: "notice", text: piece });
    else this.line.report(...this.#reader.read(update));
  }

  #permit({ toolCall, options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
    this.#onAnswer();
    const { call, facts } = this.#reader.readWish(toolCall);
    const paths = pathsOf(call).map((each) => path.resolve(this.launch.cwd, each));
    const wish = { kind: textAt(call, "kind"), command: commandOf(call), paths };
    const verb = isGranted(wish, this.launch) ? "allow" : "reject";
    this.line.report(...facts);
    this.#wasRefused = verb === "reject";
    if (this.#wasRefused) {
      this.line.report({ type: "notice", text: `Its role does not allow this: ${wish.command}` });
    }
    // "Always" may be written to the user's own settings.
    const optionId = options.find(({ kind }) => kind === `${verb}_once`)?.optionId;
    if (optionId === undefined || this.#waiting.size > 0)
      return { outcome: { outcome: "cancelled" } };
    return { outcome: { outcome: "selected", optionId } };
  }
}

/** The agent cannot do what the attempt needs. */
class Unsupported extends Error {}
