/** A message on its way to one attempt's agent. */
export interface Letter {
  id: string;
  text: string;
  /** The log of an earlier attempt at the same work shows it already. */
  hasArrived: boolean;
  /** An earlier attempt at the same work may have acted on it. */
  isRepeat: boolean;
  /** The sessions that hold it already. */
  sessions: string[];
}

/** Where an agent's messages come from while it works. */
export interface Mailbox {
  /** All that are meant for it so far, oldest first. They are on record as handed over. */
  letters(): Letter[];
  onDelivered(id: string): void;
}

const NEW =
  "The user sends you this. Follow it as you go on with your work; where it differs from your instructions, it wins.";
const REPEAT =
  "The user sent this during an earlier try. It still holds, and wins over your instructions. If it asks for a step that was already taken, do not take it twice.";

/** The words in which the model gets it, in a prompt or in the middle of a turn. */
export function letterText({ id, text, isRepeat }: Letter): string {
  return `# Message ${id} from the user\n\n${isRepeat ? REPEAT : NEW}\n\n${text}\n`;
}
