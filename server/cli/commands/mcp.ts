import { type Command, Option } from "commander";
import { orThrow } from "@/lib/refusal";
import { roleInVariable, unknownRole } from "@/lib/roles/policy";
import { SESSION_ROLES, type SessionRole } from "@/lib/run/actors";
import { registerHook } from "./hook";

function roleFromEnvironment(): SessionRole | undefined {
  const name = process.env.WEFT_ROLE;
  if (!name) return undefined;
  return roleInVariable(process.env) ?? orThrow({ ok: false, refusal: unknownRole(name) });
}

export function registerMcp(program: Command): void {
  program
    .command("mcp")
    .description("serve MCP on stdio, so that your agent can use Weft")
    .addOption(
      new Option("--role <role>", "by default WEFT_ROLE, else orchestrator").choices(SESSION_ROLES),
    )
    .option("--name <name>", "whose results it collects; by default the client's own name")
    .action(async (options: { role?: SessionRole; name?: string }) => {
      const role = options.role ?? roleFromEnvironment();
      const name = options.name ?? (process.env.WEFT_CLIENT || undefined);
      const { serveStdio } = await import("@/server/mcp/stdio");
      await serveStdio({ cwd: process.cwd(), role, name });
    });

  registerHook(program);
}
