import which from "which";
import { type Account, type BuiltInName, builtInAgent } from "@/lib/agents/catalog";
import { shellWord } from "@/lib/words";
import { anyAcpAgent, copilot, gemini } from "@/server/agents/adapters/acp";
import { type Adapter, accessFor, type Launch } from "@/server/agents/adapters/adapter";
import { aider } from "@/server/agents/adapters/aider";
import { claude } from "@/server/agents/adapters/claude";
import { codex } from "@/server/agents/adapters/codex";
import { opencode } from "@/server/agents/adapters/opencode";
import { qwen } from "@/server/agents/adapters/qwen";
import type { AgentRequest } from "@/server/agents/request";
import type { Variables } from "@/server/process/environment";

const ADAPTERS: Record<BuiltInName, Adapter> = {
  claude,
  codex,
  opencode,
  qwen,
  aider,
  gemini,
  copilot,
};

/** How Weft understands an agent. A plain program has none, and is judged by its exit code. */
export interface Dialect {
  account: Account;
  adapter: Adapter;
}

export interface Invocation {
  command: string[];
  env: Variables;
  launch: Launch;
}

/** Undefined for a name that is no provider's. */
export function dialectOf({ custom, provider }: AgentRequest): Dialect | null | undefined {
  if (!custom) {
    const agent = builtInAgent(provider);
    return agent && { account: agent, adapter: ADAPTERS[agent.name] };
  }
  if (!custom.acp) return null;
  const program = custom.command[0] ?? "";
  return { account: { program, loginCommand: shellWord(program), keys: [] }, adapter: anyAcpAgent };
}

export function invocationFor(
  request: AgentRequest,
  dialect: Dialect | null,
  promptFile: string,
): Invocation {
  const session = request.resume?.session ?? null;
  const launch = { ...request, access: accessFor(request), session, promptFile };
  const { args = [], env } = dialect?.adapter.invocation(launch) ?? {};
  const command = request.custom?.command ?? [dialect?.account.program ?? "", ...args];
  return { command, env: { ...request.env, ...env }, launch };
}

/** The agent may be installed in the user's checkout, to which its own PATH no longer leads. */
export function onOwnPath([program = "", ...args]: string[]): string[] {
  const found = program.includes("/") ? null : which.sync(program, { nothrow: true });
  return [found ?? program, ...args];
}
