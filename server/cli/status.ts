import { openRun, statusOf } from "@/server/store/open-run";
import { presentStatus } from "./outcome";
import type { RunOption } from "./which-run";

/** It reads the store directly, as `run-status` does: scripts poll it, and zod is slow to load. */
export async function showStatus(id: string | undefined, options: RunOption): Promise<void> {
  presentStatus(options, statusOf(await openRun(process.cwd(), id ?? options.run)));
}
