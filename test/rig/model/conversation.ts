import { shellWord } from "@/lib/words";

/** A request to the model, the same for every API. */
export interface Conversation {
  /** All that the user and the CLI have said, system prompt aside. */
  prompt: string;
  /** The output of each tool call so far; its length says which step is next. */
  results: string[];
  /** The names of the tools on offer. */
  tools: string[];
  model: string;
  /** The request as it was sent. */
  body: Record<string, unknown>;
  headers: Record<string, unknown>;
}

export interface ToolCall {
  tool: string;
  input: Record<string, unknown>;
  /** Codex groups an MCP server's tools under one. */
  namespace?: string;
}

export interface HttpError {
  status: number;
  type: string;
  message: string;
  headers?: Record<string, string>;
  /** Further fields of the error body. */
  fields?: Record<string, unknown>;
}

export type Answer = { text: string } | ToolCall;

/** `shell`, `read` and `write` become whichever tool the asking CLI has for that. */
export type Step =
  Answer | { shell: string } | { read: string } | { write: string; content: string } | HttpError;

export type Script = (conversation: Conversation) => Step | Promise<Step>;

/** Takes the steps in order, one for each tool result in the request. */
export function steps(...list: Step[]): Script {
  return ({ results }) => list[results.length] ?? { text: "The script has no more steps." };
}

function shellCall(command: string, tools: string[]): ToolCall {
  if (tools.includes("exec_command")) {
    return { tool: "exec_command", input: { cmd: command, yield_time_ms: 30_000 } };
  }
  const tool = ["bash", "run_shell_command"].find((name) => tools.includes(name)) ?? "Bash";
  return { tool, input: { command, description: "A scripted step" } };
}

function readCall(file: string, tools: string[]): ToolCall {
  if (tools.includes("exec_command")) return shellCall(`cat ${shellWord(file)}`, tools);
  if (tools.includes("view")) return { tool: "view", input: { path: file } };
  if (tools.includes("read")) return { tool: "read", input: { filePath: file } };
  return { tool: tools.includes("read_file") ? "read_file" : "Read", input: { file_path: file } };
}

function writeCall(file: string, content: string, tools: string[]): ToolCall {
  if (tools.includes("exec_command")) {
    const lines = content.trimEnd().replace(/^/gm, "+");
    const patch = `*** Begin Patch\n*** Add File: ${file}\n${lines}\n*** End Patch`;
    return shellCall(`apply_patch <<'PATCH'\n${patch}\nPATCH`, tools);
  }
  if (tools.includes("view")) return { tool: "create", input: { path: file, file_text: content } };
  if (tools.includes("read")) {
    return { tool: "write", input: { filePath: file, content } };
  }
  const tool = tools.includes("read_file") ? "write_file" : "Write";
  return { tool, input: { file_path: file, content } };
}

export function answerFor(step: Exclude<Step, HttpError>, tools: string[]): Answer {
  if ("shell" in step) return shellCall(step.shell, tools);
  if ("read" in step) return readCall(step.read, tools);
  if ("write" in step) return writeCall(step.write, step.content, tools);
  return step;
}

/** The text of a message's content: a string, or a list of blocks. */
export function textOf(content): string {
  if (typeof content === "string") return content;
  return (content ?? []).flatMap((block) => block.text ?? []).join("\n");
}
