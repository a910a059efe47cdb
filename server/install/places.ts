import { homedir } from "node:os";
import path from "node:path";
import { pathInside } from "@/server/workspaces/write-inside";
import type { Client, Destination } from "./clients";

/** The folder in the user's home that holds a client's own files. */
export function homeOf(client: Client): string {
  const { CLAUDE_CONFIG_DIR, CODEX_HOME, COPILOT_HOME, GEMINI_CLI_HOME, XDG_CONFIG_HOME } =
    process.env;
  const inHome = (...parts: string[]): string => path.join(homedir(), ...parts);
  switch (client) {
    case "claude":
      return CLAUDE_CONFIG_DIR || inHome(".claude");
    case "codex":
      return CODEX_HOME || inHome(".codex");
    case "opencode":
      return path.join(XDG_CONFIG_HOME || inHome(".config"), "opencode");
    case "qwen":
      return inHome(".qwen");
    case "gemini":
      return path.join(GEMINI_CLI_HOME || homedir(), ".gemini");
    case "copilot":
      return COPILOT_HOME || inHome(".copilot");
    case "antigravity":
      return inHome(".gemini", "config");
  }
}

const PROJECT_FOLDERS: Record<Client, string> = {
  claude: ".claude",
  codex: ".codex",
  opencode: ".",
  qwen: ".qwen",
  gemini: ".gemini",
  copilot: ".",
  antigravity: ".agents",
};

/** A file in the client's folder, of the repository or of the user. */
export async function clientFile(client: Client, name: string, to: Destination): Promise<string> {
  if (to.scope === "user") return path.join(homeOf(client), name);
  return pathInside(to.root, path.join(PROJECT_FOLDERS[client], name));
}
