import { Argument, type Command } from "commander";
import { HOOK_CLIENTS, type HookClient } from "@/lib/roles/hook-clients";

export function registerHook(program: Command): void {
  program
    .command("hook")
    .description("check an agent's tool call, on stdin, against its role")
    .addArgument(new Argument("<client>").choices(HOOK_CLIENTS))
    .action(async (client: HookClient) => (await import("../hook")).runHook(client));
}
