import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { aiderFault } from "@/lib/agents/streams/aider";
import { parseJson, textAt } from "@/lib/agents/streams/json";
import { type Adapter, option } from "@/server/agents/adapters/adapter";

/** It keeps the cache of its repository map in the worktree, where it must not be committed. */
function hideCache(worktree: string): void {
  const cache = path.join(worktree, ".aider.tags.cache.v4");
  mkdirSync(cache, { recursive: true });
  writeFileSync(path.join(cache, ".gitignore"), "*\n");
}

/** It cannot open files outside the worktree by itself. */
function contextFiles(contextFile: string | undefined): string[] {
  if (!contextFile) return [];
  const context = parseJson(readFileSync(contextFile, "utf8"));
  return [textAt(context, "spec"), textAt(context, "diff")].filter(Boolean);
}

/** Written from Aider's documentation, and never run against the real program. */
export const aider: Adapter = {
  faultInText: aiderFault,
  invocation({ access, model, worktree, promptFile, env }) {
    hideCache(worktree);
    return {
      args: [
        ...["--message-file", promptFile, "--yes-always", "--no-pretty", "--no-check-update"],
        // `--yes-always` would also agree to fetch the prompt's URLs, and to open browser tabs.
        ...["--no-detect-urls", "--no-show-model-warnings", "--no-show-release-notes"],
        "--no-analytics",
        ...["--no-auto-commits", "--no-dirty-commits", "--no-gitignore"],
        ...["--chat-history-file", "/dev/null", "--input-history-file", "/dev/null"],
        ...contextFiles(env.WEFT_CONTEXT).flatMap((file) => ["--read", file]),
        ...(access === "read" ? ["--dry-run"] : []),
        ...option("--model", model),
      ],
    };
  },
};
