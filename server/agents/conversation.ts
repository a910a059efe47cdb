import type { Fact } from "@/lib/agents/streams/fact";

/** A conversation's end of the agent's stdin, and its way to say what it has learnt. */
export interface Line {
  /** Writes one line of JSON. */
  send(message: unknown): void;
  /** Closes stdin, and leaves the agent to finish. */
  close(): void;
  /** Closes stdin, and stops the agent if it then stays. */
  hangUp(): void;
  report(...facts: Fact[]): void;
}

/** One process of an agent that takes its prompt, and more, as lines of JSON. */
export interface Conversation {
  /** Takes each line of JSON that the agent prints. */
  hear(event: unknown): void;
  /** Passes a message on, and reports `heard` once it has arrived. False if it is too late. */
  tell(id: string, text: string): boolean;
  /** The process has ended. Settles once all that it printed has been reported. */
  end?(): Promise<void> | void;
}
