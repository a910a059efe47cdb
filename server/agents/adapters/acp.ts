import { AcpConversation, type Habits } from "@/server/agents/adapters/acp-conversation";
import { type Adapter, option, otherFolders } from "@/server/agents/adapters/adapter";

function speaking(habits: Habits): Adapter["converse"] {
  return (line, launch) => new AcpConversation(line, launch, habits);
}

/** A command of the user's own, which is run as it is written. */
export const anyAcpAgent: Adapter = { converse: speaking({}), invocation: () => ({ args: [] }) };

export const gemini: Adapter = {
  converse: speaking({ takesModelFlag: true }),
  invocation: (launch) => ({
    args: [
      ...["--acp", "--approval-mode", "default"],
      ...(launch.access === "full" ? ["/"] : otherFolders(launch)).flatMap((folder) => [
        "--include-directories",
        folder,
      ]),
      ...option("--model", launch.model),
    ],
    // On a terminal it breaks a command's output at 80 columns, through paths and secrets alike.
    env: { GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_PTY_INFO: "child_process" },
  }),
};

export const copilot: Adapter = {
  converse: speaking({ takesModelFlag: true, countsAllTurns: true, remarksInText: true }),
  invocation: (launch) => ({
    args: [
      "--acp",
      ...otherFolders(launch).flatMap((folder) => ["--add-dir", folder]),
      ...option("--model", launch.model),
    ],
  }),
};
