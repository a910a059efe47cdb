import { Refused } from "@/lib/refusal";
import type { RunCommand } from "@/lib/run/commands";
import { detectPreviewIn } from "@/server/config/files";
import { loadSettings } from "@/server/config/load";
import type { RunHandle } from "@/server/store/open-run";
import type { PreviewCommand } from "./preview";

export interface PreviewSetting extends PreviewCommand {
  /** Empty if the run was started with this very command. */
  toApprove: RunCommand[];
}

/**
 * The command is read from the user's checkout, so that one that is missing or wrong can be put
 * right without a new run. It is never read from the result, where an agent could have changed it.
 */
export async function previewSetting({ repository, log }: RunHandle): Promise<PreviewSetting> {
  const started = log.read().settings;
  const { settings } = await loadSettings(repository.cwd, {});
  const command = settings.preview ?? started.preview;
  if (command === null) {
    const likely = (await detectPreviewIn(repository.cwd)) ?? "PORT=$WEFT_PORT npm start";
    throw new Refused(
      "no-preview",
      "This project has no preview command.",
      `Add one to weft.json, such as \`"preview": ${JSON.stringify(likely)}\`.`,
    );
  }
  return {
    command,
    seconds: settings.timeouts.preview,
    toApprove: command === started.preview ? [] : [{ kind: "preview", command, owners: [] }],
  };
}
