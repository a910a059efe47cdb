// A confined agent cannot open the run's log, so its `weft` asks for the command to be run outside.

/** Names the socket of the agent's job. */
export const DOOR_VARIABLE = "WEFT_SOCKET";

/**
 * The commands that work on a run's log. What an agent may do with them is decided outside, as for
 * any other caller. Commands that start programs or write files stay inside.
 */
const ON_THE_LOG = [
  ...["status", "list", "logs", "wait", "report", "add", "task", "mcp"],
  ...["stop", "skip", "retry", "answer", "tell", "review", "limits"],
];

export function goesOutside([command = ""]: readonly string[]): boolean {
  return ON_THE_LOG.includes(command);
}

/** Only the caller may read the file of `weft add --file`, so its text travels as the input. */
export function withFileAsInput(args: readonly string[]): { args: string[]; file?: string } {
  const words = args.flatMap((word) => /^(--file)=(.*)$/s.exec(word)?.slice(1) ?? word);
  const last = words.lastIndexOf("--file");
  if (args[0] !== "add" || last === -1) return { args: [...args] };
  const dashed = words.map((word, index) => (words[index - 1] === "--file" ? "-" : word));
  return { args: dashed, file: words[last + 1] };
}

/** The first line that a caller sends. Whatever follows it is the command's input. */
export interface Knock {
  args: string[];
  /** The top folder of the repository that it was called in. */
  root: string;
}

/** Each is one line. `elsewhere` sends the caller back: its repository is not the run's. */
export type Answer =
  | { type: "elsewhere" }
  | { type: "started" }
  | { type: "stdout" | "stderr"; text: string }
  | { type: "exit"; code: number };
