import { readClaudeEvent } from "@/lib/agents/streams/claude";
import { contentText } from "@/lib/agents/streams/fact";
import { at } from "@/lib/agents/streams/json";
import type { Conversation, Line } from "@/server/agents/conversation";

/** A script in front of Claude Code may read all of its stdin before it starts anything. */
const FIRST_WORD_MS = 8000;

/** Claude Code takes user messages on stdin, and echoes each one as it gives it to the model. */
export class ClaudeConversation implements Conversation {
  readonly #unheard = new Map<string, string>();
  readonly #silence = setTimeout(() => this.#close(), FIRST_WORD_MS);
  #isOpen = true;

  constructor(
    private readonly line: Line,
    prompt: string,
  ) {
    this.#say(prompt);
  }

  hear(event: unknown): void {
    clearTimeout(this.#silence);
    if (at(event, "isReplay")) this.#onEcho(contentText(at(event, "message")));
    else this.line.report(...readClaudeEvent(event));
    // A message that it has been sent already still starts another turn.
    if (at(event, "type") === "result") this.#close();
  }

  tell(id: string, text: string): boolean {
    if (!this.#isOpen) return false;
    this.#unheard.set(id, text.trim());
    this.#say(text);
    return true;
  }

  end(): void {
    clearTimeout(this.#silence);
  }

  #onEcho(echo: string): void {
    for (const [id, text] of this.#unheard) {
      if (echo.includes(text) && this.#unheard.delete(id)) this.line.report({ type: "heard", id });
    }
  }

  #say(content: string): void {
    this.line.send({ type: "user", message: { role: "user", content } });
  }

  #close(): void {
    this.#isOpen = false;
    this.line.close();
  }
}
