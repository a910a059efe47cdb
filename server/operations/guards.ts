import path from "node:path";
import { confine } from "@/server/files/confine";
import { requireApproval } from "@/server/workspaces/approvals";
import type { Context } from "./define";

/** What a repository's own files may make an operation do, when it was asked for over HTTP. */
export function guardsFor(root: string): Required<Pick<Context, "consent" | "checkFile">> {
  return {
    consent: (commands) => requireApproval(root, commands),
    async checkFile(file) {
      const relative = path.relative(root, file);
      // One that is plainly elsewhere was named on the command line, when the run began.
      if (!relative.startsWith(`..${path.sep}`)) await confine(root, relative);
    },
  };
}
