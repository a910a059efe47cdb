import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse as parseToml, stringify as toToml } from "smol-toml";
import { isObject } from "@/lib/json";
import { pathInside } from "@/server/workspaces/write-inside";
import type { Client, Destination } from "./clients";
import { installerOf, jsonIn, type Planned, planEdit, valueAt, withJson } from "./config-edits";
import { launcher } from "./launcher";
import { clientFile } from "./places";

type Edit = (text: string, to: Destination) => ReturnType<Parameters<typeof planEdit>[1]>;

const NOTES: Partial<Record<Client, string>> = {
  codex: "Codex reads a repository's config only once you have trusted that repository.",
  antigravity: "The Antigravity entry follows its documentation, and has not been tried.",
};

/** Codex gives an MCP server only the variables that are named, and workers inherit from it. */
const CODEX_SERVER = {
  env_vars: [
    ...[
      "WEFT_ROLE",
      "WEFT_RUN",
      "WEFT_SOCKET",
      "WEFT_CLIENT",
      "WEFT_HOME",
      "WEFT_PERMISSIONS",
      "XDG_DATA_HOME",
    ],
    ...["CODEX_HOME", "OPENAI_API_KEY", "CLAUDE_CONFIG_DIR", "ANTHROPIC_API_KEY", "SSH_AUTH_SOCK"],
  ],
  // Without it, `codex exec` cancels every call.
  default_tools_approval_mode: "approve",
  startup_timeout_sec: 60,
  // The first call runs setup and the gate.
  tool_timeout_sec: 3600,
};

async function configFile(client: Client, to: Destination): Promise<string> {
  switch (client) {
    case "claude":
      if (to.scope === "repository") return pathInside(to.root, ".mcp.json");
      return path.join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json");
    case "codex":
      return clientFile(client, "config.toml", to);
    case "opencode": {
      const withComments = await clientFile(client, "opencode.jsonc", to);
      return existsSync(withComments) ? withComments : clientFile(client, "opencode.json", to);
    }
    case "qwen":
    case "gemini":
      return clientFile(client, "settings.json", to);
    case "copilot":
      return clientFile(client, to.scope === "user" ? "mcp-config.json" : ".mcp.json", to);
    case "antigravity":
      return clientFile(client, "mcp_config.json", to);
  }
}

/** Only the way to start Weft is ours to update; flags that the user added stay. */
function commandLine(earlier: unknown): [string, ...string[]] {
  const words = Array.isArray(earlier) ? earlier.map(String) : [];
  const flags = words.includes("mcp") ? words.slice(words.indexOf("mcp") + 1) : [];
  return [...launcher(), "mcp", ...flags];
}

const inMcpServers: Edit = (text) => {
  const keys = ["mcpServers", "weft"];
  const entry = valueAt(jsonIn(text), keys);
  // One that points at the manager is the user's choice.
  if (isObject(entry) && !("command" in entry)) return { text, hadEntry: true };
  const [command, ...args] = commandLine(valueAt(entry, ["args"]));
  const withCommand = withJson(text, [...keys, "command"], command);
  return { text: withJson(withCommand, [...keys, "args"], args), hadEntry: entry !== undefined };
};

const inOpenCode: Edit = (text) => {
  const keys = ["mcp", "weft"];
  const entry = valueAt(jsonIn(text), keys);
  if (valueAt(entry, ["type"]) === "remote") return { text, hadEntry: true };
  const command = commandLine(valueAt(entry, ["command"]));
  const withType = withJson(text, [...keys, "type"], "local");
  return { text: withJson(withType, [...keys, "command"], command), hadEntry: entry !== undefined };
};

const WEFT_TABLE = /^[ \t]*\[mcp_servers\.(?:weft|"weft")\].*\n(?:(?![ \t]*\[).*\n?)*/m;

/** TOML libraries drop comments, so the text is edited, and the result is read back to be sure. */
const inCodex: Edit = (text, { scope }) => {
  const keys = ["mcp_servers", "weft"];
  const entry = valueAt(parseToml(text), keys);
  if (isObject(entry) && !("command" in entry)) return { text, hadEntry: true };
  const [command, ...args] = commandLine(valueAt(entry, ["args"]));
  const startsUs = (found: unknown): boolean =>
    valueAt(found, ["command"]) === command && isDeepStrictEqual(valueAt(found, ["args"]), args);
  if (startsUs(entry)) return { text, hadEntry: true };

  const lines = text.replaceAll("\r\n", "\n");
  // Codex waits for a required server, where a quick first turn would be taken without the tools.
  // But it will not start at all without one, which in the user's own config means in no project.
  const required = scope === "repository";
  const table = toToml({ mcp_servers: { weft: { command, args, required, ...CODEX_SERVER } } });
  const edited =
    entry === undefined
      ? `${lines.trimEnd()}\n\n${table.trim()}\n`.trimStart()
      : lines.replace(WEFT_TABLE, (own) =>
          own
            .replace(/^[ \t]*args[ \t]*=[ \t]*\[[^\]]*\].*\n?/m, "")
            .replace(/^[ \t]*command[ \t]*=.*/m, () => toToml({ command, args }).trim()),
        );
  if (!startsUs(valueAt(parseToml(edited), keys))) {
    throw new Error("its weft entry is not a plain [mcp_servers.weft] table.");
  }
  const ending = text.includes("\r\n") ? "\r\n" : "\n";
  return { text: edited.replaceAll("\n", ending), hadEntry: entry !== undefined };
};

const EDITS: Record<Client, Edit> = {
  claude: inMcpServers,
  codex: inCodex,
  opencode: inOpenCode,
  qwen: inMcpServers,
  gemini: inMcpServers,
  copilot: inMcpServers,
  antigravity: inMcpServers,
};

export const mcp = installerOf(async ({ clients, destination }) => {
  const files = new Map<string, Planned>();
  for (const client of clients) {
    const file = await configFile(client, destination);
    // Claude Code and Copilot CLI read the same file of a repository.
    const readers = [...(files.get(file)?.clients ?? []), client];
    const note = client === "codex" && destination.scope === "user" ? undefined : NOTES[client];
    const planned = await planEdit({ name: "mcp", path: file, clients: readers, note }, (text) =>
      EDITS[client](text, destination),
    );
    files.set(file, planned);
  }
  return [...files.values()];
});
