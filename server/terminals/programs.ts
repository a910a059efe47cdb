import { mkdirSync } from "node:fs";
import path from "node:path";
import which from "which";
import writeFileAtomic from "write-file-atomic";
import { BUILT_IN_AGENTS, builtInAgent } from "@/lib/agents/catalog";
import { Refused } from "@/lib/refusal";
import { shellWord } from "@/lib/words";
import { dataFolder, shipped } from "@/server/paths";
import { childEnvironment, type Variables } from "@/server/process/environment";

export const PROGRAM_NAMES = [
  "claude",
  "codex",
  "opencode",
  "qwen",
  "gemini",
  "copilot",
  "shell",
] as const;
export type ProgramName = (typeof PROGRAM_NAMES)[number];

export interface Program {
  name: ProgramName;
  label: string;
  /** How to get it, if it is not on PATH. */
  installCommand: string | null;
}

/** They describe the terminal that the manager was started in, not this one. */
const OUTER_TERMINAL =
  /^(TERM_|TMUX|ITERM_|KITTY_|WEZTERM_|GHOSTTY_|VSCODE_|VTE_|WT_|ZELLIJ|LC_TERMINAL|(STY|COLUMNS|LINES|COLORFGBG)$)/;

function find(program: string): Promise<string | null> {
  return which(program, { nothrow: true });
}

export function labelOf(name: ProgramName): string {
  return builtInAgent(name)?.label ?? "Shell";
}

export function listPrograms(): Promise<Program[]> {
  return Promise.all(
    PROGRAM_NAMES.map(async (name) => {
      const agent = builtInAgent(name);
      const isMissing = agent && !(await find(agent.program));
      return {
        name,
        label: labelOf(name),
        installCommand: isMissing ? agent.installCommand : null,
      };
    }),
  );
}

async function shellCommand(): Promise<string[]> {
  const shell = (await find(process.env.SHELL || "bash")) ?? "/bin/sh";
  // As each system's own terminal does.
  return process.platform === "darwin" ? [shell, "-l"] : [shell];
}

/** Refuses a command whose program is missing, saying how to install it. */
export async function installed([program = "", ...args]: readonly string[]): Promise<string[]> {
  const found = await find(program);
  if (found) return [found, ...args];
  const agent = BUILT_IN_AGENTS.find((candidate) => candidate.program === program);
  throw new Refused(
    "not-installed",
    `${agent?.label ?? program} is not on the manager's PATH.`,
    agent ? `Install it with \`${agent.installCommand}\`.` : "Install it, then try again.",
  );
}

export function commandOf(name: ProgramName): Promise<string[]> {
  const agent = builtInAgent(name);
  return agent ? installed([agent.program]) : shellCommand();
}

/** Skills call `weft`, which is not on PATH when Weft runs from a checkout. */
function folderWithWeft(): string {
  const launcher = path.join(dataFolder(), "bin", "weft");
  const command = [process.execPath, shipped("dist", "cli.js")].map(shellWord).join(" ");
  mkdirSync(path.dirname(launcher), { recursive: true });
  writeFileAtomic.sync(launcher, `#!/bin/sh\nexec ${command} "$@"\n`, {
    mode: 0o700,
    fsync: false,
  });
  return path.dirname(launcher);
}

export function terminalEnvironment(extra: Variables = {}): Record<string, string> {
  const inherited = childEnvironment(extra);
  const kept = Object.entries(inherited).filter(([name]) => !OUTER_TERMINAL.test(name));
  return {
    LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
    ...Object.fromEntries(kept),
    COLORTERM: "truecolor",
    TERM_PROGRAM: "weft",
    PATH: [inherited.PATH, folderWithWeft()].filter(Boolean).join(path.delimiter),
  };
}
