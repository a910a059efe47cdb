/** One line of a log file. Agents, gates and setup all write this form. */
export type TranscriptEntry =
  /** A message from the model. */
  | { type: "text"; text: string }
  | { type: "tool-call"; id: string; name: string; summary: string; input: string }
  | { type: "tool-result"; id: string; output: string; failed: boolean }
  /** A shell command that Weft itself ran. */
  | { type: "command"; command: string }
  /** A piece of a plain program's output; pieces join with nothing between them. */
  | { type: "output"; text: string }
  /** What a person said to the agent, at the point where it arrived. */
  | { type: "message"; text: string }
  /** A retry, a warning, or a remark from Weft. */
  | { type: "notice"; text: string };
