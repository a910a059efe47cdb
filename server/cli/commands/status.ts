import type { Command } from "commander";
import { addRunOption, type RunOption } from "../which-run";

export function registerStatus(program: Command): void {
  addRunOption(program.command("status [run]"))
    .description("show where a run stands, and what it waits for")
    .action(async (id: string | undefined, options: RunOption) => {
      await (await import("../status")).showStatus(id, options);
    });
}
