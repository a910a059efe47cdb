import type { Command } from "commander";
import { addRunOption } from "../which-run";
import { orOfBatch } from "./batch";

export function registerStatus(program: Command): void {
  addRunOption(program.command("status [run]"))
    .description("show where a run or a batch stands, and what it waits for")
    .action(
      orOfBatch("status", async (id, options) =>
        (await import("../status")).showStatus(id, options),
      ),
    );
}
