import { readCodexEvent, readCodexNotification } from "@/lib/agents/streams/codex";
import { contentText } from "@/lib/agents/streams/fact";
import { at, listAt, textAt } from "@/lib/agents/streams/json";
import { messageOf } from "@/lib/refusal";
import { version } from "@/package.json";
import { type Launch, otherFolders } from "@/server/agents/adapters/adapter";
import type { Conversation, Line } from "@/server/agents/conversation";
import { childEnvironment } from "@/server/process/environment";

const NO_SUCH_METHOD = -32601;
/** A script in front of Codex may wait for the end of its stdin, and take all of it as the prompt. */
const FIRST_WORD_MS = 15_000;
const NO_SERVER = { message: "It did not answer as a server.", status: null };

function inputOf(text: string): object[] {
  return [{ type: "text", text }];
}

/** One turn with `codex app-server`, which speaks JSON-RPC and takes messages during a turn. */
export class CodexConversation implements Conversation {
  readonly #awaited = new Map<unknown, (reply: unknown) => void>();
  readonly #unheard = new Map<string, string>();
  readonly #turn: Promise<string>;
  readonly #silence = setTimeout(
    () => this.line.report({ type: "hopeless", fault: NO_SERVER }),
    FIRST_WORD_MS,
  );
  #requests = 0;
  #threadId: string | null = null;
  #isOver = false;

  constructor(
    private readonly line: Line,
    private readonly launch: Launch,
    /** Named for the thread, it beats a permission profile in the user's config. */
    private readonly sandbox: string | null,
  ) {
    this.#turn = this.#begin();
    this.#turn.catch((error: unknown) => {
      line.report({ type: "failed", fault: { message: messageOf(error), status: null } });
      this.#hangUp();
    });
  }

  hear(event: unknown): void {
    clearTimeout(this.#silence);
    const [id, method] = [at(event, "id"), textAt(event, "method")];
    if (method && id !== undefined) {
      this.line.send({ id, error: { code: NO_SUCH_METHOD, message: "Nobody is there to ask." } });
    } else if (method) this.#onNotification(method, at(event, "params"));
    else if (this.#awaited.has(id)) this.#awaited.get(id)?.(event);
    else if (this.#threadId === null) this.#onExecEvent(event);
  }

  tell(id: string, text: string): boolean {
    if (this.#isOver) return false;
    this.#unheard.set(id, text.trim());
    const steer = (expectedTurnId: string): Promise<unknown> =>
      this.#ask("turn/steer", { threadId: this.#threadId, expectedTurnId, input: inputOf(text) });
    // It is refused as the turn ends. The agent is then started again with the message.
    this.#turn.then(steer).catch(() => {});
    return true;
  }

  end(): void {
    clearTimeout(this.#silence);
  }

  /** A script in front of Codex may run `codex exec` whatever it is asked, with a prompt of its own. */
  #onExecEvent(event: unknown): void {
    this.#isOver = true;
    this.line.close();
    this.line.report(...readCodexEvent(event));
  }

  #onNotification(method: string, params: unknown): void {
    // Subagents have threads of their own.
    if ((at(params, "threadId") ?? this.#threadId) !== this.#threadId) return;
    if (method === "item/completed" && at(params, "item", "type") === "userMessage") {
      const echo = contentText(at(params, "item"));
      for (const [id, text] of this.#unheard) {
        if (!echo.includes(text)) continue;
        this.#unheard.delete(id);
        this.line.report({ type: "heard", id });
      }
    }
    this.line.report(...readCodexNotification(method, params));
    if (method === "turn/completed") this.#hangUp();
  }

  async #begin(): Promise<string> {
    const { session, model, prompt, env } = this.launch;
    await this.#ask("initialize", { clientInfo: { name: "weft", title: "Weft", version } });
    this.line.send({ method: "initialized" });
    const apiKey = childEnvironment(env).CODEX_API_KEY;
    if (apiKey) await this.#ask("account/login/start", { type: "apiKey", apiKey });
    const chosen = { model, sandbox: this.sandbox };
    // No `cwd` is named, since Codex would record that folder as trusted in the user's config.
    const opened = await (session === null
      ? this.#ask("thread/start", chosen)
      : this.#ask("thread/resume", { threadId: session, ...chosen, excludeTurns: true }));
    const threadId = textAt(opened, "thread", "id");
    this.#threadId = threadId;
    this.line.report({ type: "session", session: threadId });
    const sandboxPolicy = this.#widened(at(opened, "sandbox"));
    const started = await this.#ask("turn/start", {
      threadId,
      input: inputOf(prompt),
      sandboxPolicy,
    });
    return textAt(started, "turn", "id");
  }

  /** The server has no `--add-dir`, and a setting would replace the folders that the user opened. */
  #widened(sandbox: unknown): object | undefined {
    // A reader's profile is described as `workspaceWrite` too, and is not that.
    if (this.launch.access !== "write" || at(sandbox, "type") !== "workspaceWrite")
      return undefined;
    const writableRoots = [...listAt(sandbox, "writableRoots"), ...otherFolders(this.launch)];
    return { ...(sandbox as object), writableRoots };
  }

  #ask(method: string, params: object): Promise<unknown> {
    const id = ++this.#requests;
    this.line.send({ id, method, params });
    return new Promise((resolve, reject) => {
      this.#awaited.set(id, (reply) => {
        if (at(reply, "error")) reject(new Error(textAt(reply, "error", "message")));
        else resolve(at(reply, "result"));
      });
    });
  }

  #hangUp(): void {
    this.#isOver = true;
    this.line.hangUp();
  }
}
