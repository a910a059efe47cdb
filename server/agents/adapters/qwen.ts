import { READING_COMMANDS } from "@/lib/agents/permissions";
import { readQwenEvent } from "@/lib/agents/streams/qwen";
import { type Adapter, type Launch, option, otherFolders } from "@/server/agents/adapters/adapter";

/** Its plan mode has no shell at all, so a reader gets the default mode and git's reading commands. */
function approval({ access, extraFolders }: Launch): string[] {
  if (access !== "read") return ["--approval-mode", "yolo"];
  const allowed = [
    ...READING_COMMANDS.map((command) => `run_shell_command(${command})`),
    ...extraFolders.flatMap((folder) => [`Edit(/${folder}/**)`, `write_file(/${folder}/**)`]),
  ];
  return ["--approval-mode", "default", ...allowed.flatMap((rule) => ["--allowed-tools", rule])];
}

export const qwen: Adapter = {
  readEvent: readQwenEvent,
  invocation: (launch) => ({
    args: [
      ...["--output-format", "stream-json"],
      ...approval(launch),
      ...otherFolders(launch).flatMap((folder) => ["--include-directories", folder]),
      ...option("--model", launch.model),
      ...option("--resume", launch.session),
    ],
  }),
};
