import path from "node:path";
import { READING_COMMANDS } from "@/lib/agents/permissions";
import { readOpenCodeEvent } from "@/lib/agents/streams/opencode";
import { type Adapter, type Launch, option } from "@/server/agents/adapters/adapter";

type Rules = Record<string, "allow" | "deny">;

/** The last matching rule wins. "deny" lets the run go on, where an unanswered "ask" would end it. */
function only(patterns: string[]): Rules {
  return { "*": "deny", ...Object.fromEntries(patterns.map((pattern) => [pattern, "allow"])) };
}

function permission({ access, worktree, extraFolders }: Launch): Record<string, Rules> {
  const outside = only(extraFolders.map((folder) => `${folder}/*`));
  switch (access) {
    case "read":
      return {
        external_directory: outside,
        edit: only(extraFolders.map((folder) => `${path.relative(worktree, folder)}/*`)),
        bash: only(READING_COMMANDS.map((command) => `${command}*`)),
      };
    case "write":
      return { external_directory: outside };
    case "full":
      return {};
  }
}

export const opencode: Adapter = {
  readEvent: readOpenCodeEvent,
  // All its processes share one SQLite database.
  startupClash: /database is locked|SQLiteError|Failed query|Failed to execute statement/,
  invocation: (launch) => ({
    args: [
      ...["run", "--format", "json", "--auto"],
      ...option("--model", launch.model),
      ...option("--session", launch.session),
    ],
    env: { OPENCODE_PERMISSION: JSON.stringify(permission(launch)) },
  }),
};
