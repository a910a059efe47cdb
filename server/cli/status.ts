import { perform } from "@/server/operations/define";
import { runStatusOperation } from "@/server/operations/runs/inspect-run";
import { cliContext } from "./edge";
import { presentStatus } from "./outcome";
import type { RunOption } from "./which-run";

export async function showStatus(id: string | undefined, options: RunOption): Promise<void> {
  const run = id ?? options.run;
  presentStatus(options, await perform(runStatusOperation, { run }, cliContext()));
}
