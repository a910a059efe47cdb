import { type Command, Option } from "commander";
import type { ManagerFlags } from "../manager";

export function registerManager(program: Command): void {
  program
    .command("manager")
    .description("open the web app")
    .option("--port <number>", "port to listen on; 0 takes any free one (default: 7420)")
    .option("--no-open", "do not open the browser")
    .option("--host <address>", "listen on another address than 127.0.0.1, without encryption")
    .option("--allow-host <name...>", "also answer to this name, for a tunnel or a proxy")
    .option("--stop", "stop the running manager and its terminals; runs go on")
    .option("--reset-password", "forget the password you set, and sign every browser out")
    .option("--json", "print one JSON document")
    .addOption(new Option("--background").hideHelp())
    .action(async (flags: ManagerFlags) => (await import("../manager")).manage(flags));
}
