import { readClaudeEvent } from "@/lib/agents/streams/claude";
import { type Adapter, type Launch, option, otherFolders } from "@/server/agents/adapters/adapter";
import { ClaudeConversation } from "@/server/agents/adapters/claude-conversation";

function permissions({ access, extraFolders }: Launch): string[] {
  const edits = extraFolders.map((folder) => `Edit(/${folder}/**)`);
  switch (access) {
    case "read":
      // In this mode it runs the shell commands that it knows to be read-only, and no others.
      return [
        ...["--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob,Bash,Write"],
        ...(edits.length > 0 ? ["--allowedTools", ...edits] : []),
      ];
    case "write":
      return ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"];
    case "full":
      // It refuses to bypass its permissions as root.
      if (process.getuid?.() !== 0) return ["--permission-mode", "bypassPermissions"];
      return [
        ...["--permission-mode", "acceptEdits", "--add-dir", "/"],
        ...["--allowedTools", "Bash", "WebFetch", "WebSearch"],
      ];
  }
}

function invocation(...input: string[]): Adapter["invocation"] {
  return (launch) => ({
    args: [
      ...["-p", "--output-format", "stream-json", "--verbose", ...input],
      ...permissions(launch),
      ...otherFolders(launch).flatMap((folder) => ["--add-dir", folder]),
      ...option("--model", launch.model),
      ...option("--resume", launch.session),
    ],
  });
}

/** A script has added plain text to its stdin, or it or the script does not know a flag. */
const WANTS_PLAIN_PROMPT = /parsing streaming input|--input-format|--replay-user-messages/;

export const claude: Adapter = {
  converse: (line, { prompt }) => new ClaudeConversation(line, prompt),
  invocation: invocation("--input-format", "stream-json", "--replay-user-messages"),
  older: {
    adapter: { readEvent: readClaudeEvent, invocation: invocation() },
    isNeeded: ({ said }) => WANTS_PLAIN_PROMPT.test(said),
  },
};
