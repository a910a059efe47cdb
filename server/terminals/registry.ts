import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import { Refused } from "@/lib/refusal";
import type { Scheme } from "@/lib/terminal/palette";
import { type ProgramName, terminalEnvironment } from "./programs";
import type { Terminal } from "./terminal";

export interface TerminalInfo {
  id: string;
  program: ProgramName;
  label: string;
  cwd: string;
  /** What the user should know about this folder. */
  note?: string;
  /** Where the note can change: whether it is now a warning, as when edits no longer count. */
  lapsed?: boolean;
  /** Null while the program runs. */
  exitCode: number | null;
}

export interface TerminalRequest {
  /** The root of the workspace whose page shows it. */
  root: string;
  program: ProgramName;
  label: string;
  argv: readonly string[];
  cwd: string;
  /** The whole environment, if not that of an ordinary terminal. */
  env?: Record<string, string>;
  scheme: Scheme;
  /** Asked each time, as the task moves on while the terminal stays open. */
  standing?(): Pick<TerminalInfo, "note" | "lapsed">;
  /** Runs when the terminal is closed, or could not be opened. */
  cleanUp?(): Promise<void>;
}

interface Entry extends TerminalRequest {
  id: string;
  terminal: Terminal;
}

const MOST_TERMINALS = 32;
const FIRST_SIZE = { cols: 100, rows: 30 };

const entries = new Map<string, Entry>();

/** Emits a workspace's root when one of its terminals opens, ends or closes. */
export const terminalChanges = new EventEmitter().setMaxListeners(0);

function describe({ id, program, label, cwd, standing, terminal }: Entry): TerminalInfo {
  return { id, program, label, cwd, ...standing?.(), exitCode: terminal.exitCode };
}

export function listTerminals(root: string): TerminalInfo[] {
  return [...entries.values()].filter((entry) => entry.root === root).map(describe);
}

function unusedLabel(root: string, label: string): string {
  const taken = new Set(listTerminals(root).map((terminal) => terminal.label));
  let candidate = label;
  for (let number = 2; taken.has(candidate); number++) candidate = `${label} ${number}`;
  return candidate;
}

export async function openTerminal(request: TerminalRequest): Promise<TerminalInfo> {
  const { Terminal } = await import("./terminal");
  if (entries.size >= MOST_TERMINALS) {
    await request.cleanUp?.();
    throw new Refused(
      "too-many-terminals",
      `${MOST_TERMINALS} terminals are open, which is the limit.`,
      "Close one, in this workspace or another.",
    );
  }
  const { root, env = terminalEnvironment() } = request;
  const terminal = new Terminal({ ...request, env, size: FIRST_SIZE });
  const id = randomBytes(6).toString("hex");
  const entry = { ...request, id, label: unusedLabel(root, request.label), terminal };
  entries.set(id, entry);
  terminalChanges.emit(root);
  void terminal.exited.then(() => terminalChanges.emit(root));
  return describe(entry);
}

export function getTerminal(root: string, id: string): Terminal {
  const entry = entries.get(id);
  if (entry?.root === root) return entry.terminal;
  throw new Refused(
    "no-terminal",
    "There is no such terminal.",
    "It was closed, or the manager was restarted. Open a new one.",
  );
}

export async function closeTerminals(
  which: (terminal: { id: string; root: string }) => boolean,
): Promise<void> {
  const closing = [...entries.values()].filter(which);
  for (const { id, root } of closing) {
    entries.delete(id);
    terminalChanges.emit(root);
  }
  await Promise.all(
    closing.map(async ({ terminal, cleanUp }) => {
      await terminal.close();
      // What cannot be tidied is left where it is.
      await cleanUp?.().catch(() => {});
    }),
  );
}
