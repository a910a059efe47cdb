import { existsSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import type { Refusal } from "@/lib/refusal";
import type { ToolUse } from "@/lib/roles/hook-clients";
import { roleInVariable, roleNamed, roleRefusal, unknownRole } from "@/lib/roles/policy";
import { realPlace } from "@/server/files/real-place";
import { lenderOf } from "@/server/git/private/marker";
import { SessionFiles } from "./session-files";

/** Found without starting git, since this runs before every tool call. */
function commonDirAround(folder: string): string | null {
  const dotGit = path.join(folder, ".git");
  const found = statSync(dotGit, { throwIfNoEntry: false });
  if (!found) return path.dirname(folder) === folder ? null : commonDirAround(path.dirname(folder));
  if (found.isDirectory()) return lenderOf(dotGit)?.commonDir ?? dotGit;
  const gitDir = path.resolve(folder, readFileSync(dotGit, "utf8").replace("gitdir:", "").trim());
  const pointer = path.join(gitDir, "commondir");
  return existsSync(pointer) ? path.resolve(gitDir, readFileSync(pointer, "utf8").trim()) : gitDir;
}

/** Calling one of these is what makes a client session take part. Looking at the graph is not. */
function activates({ tool }: ToolUse): boolean {
  return /^weft_(?!read_graph)/.test(tool ?? "");
}

function takesPart(use: ToolUse, files: SessionFiles, env: NodeJS.ProcessEnv): boolean {
  if (activates(use) || files.isActivated(use.session)) return true;
  // An agent that Weft started has WEFT_ROLE too, but works in a slot and under no claim.
  return Boolean(env.WEFT_ROLE && !env.WEFT_RUN) || /^weft[-_]/.test(use.subagent ?? "");
}

/** Why the role of whoever makes this call forbids it. Outside a session, nothing is forbidden. */
export async function guard(use: ToolUse, env: NodeJS.ProcessEnv): Promise<Refusal | null> {
  const action = use.writes ? "edit_files" : use.tool;
  const cwd = path.resolve(use.cwd ?? ".");
  const commonDir = action && commonDirAround(cwd);
  if (!action || !commonDir) return null;
  const files = new SessionFiles(commonDir);
  if (use.tool === "weft_start" && !files.mayBeActive) files.activate(use.session);
  if (!files.mayBeActive || !takesPart(use, files, env)) return null;

  const { runLogs } = await import("@/server/store/store");
  const run = runLogs({ cwd, commonDir }, "open")[0]?.read();
  if (!run?.roleSession?.active) return null;
  const role = env.WEFT_ROLE ? roleInVariable(env) : (roleNamed(use.subagent) ?? "orchestrator");
  if (!role) return unknownRole(env.WEFT_ROLE ?? "");
  const refusal = roleRefusal(role, action);
  if (refusal) return refusal;
  // A second weft_start is refused by the server, so it makes nobody an orchestrator.
  if (activates(use) && use.tool !== "weft_start") files.activate(use.session);
  if (use.tool && roleRefusal("orchestrator", use.tool)) {
    files.announce({ tool: use.tool, input: use.input }, role);
  }
  if (!use.writes) return null;

  const { editRefusal, heldWorktrees } = await import("@/lib/compat/ramune/worker-edits");
  const paths = use.writes.map((file) => realPlace(path.resolve(cwd, file)));
  const held = heldWorktrees(run).map((each) => ({ ...each, folder: realPlace(each.folder) }));
  const around = (file = ""): (typeof held)[number] | undefined =>
    held.find(({ folder, claim }) => `${file}/`.startsWith(`${folder}/`) && !files.workerOf(claim));
  // A worktree belongs to the first worker that edits in it.
  const own =
    held.find(({ claim }) => files.workerOf(claim) === use.agent) ??
    around(realPlace(cwd)) ??
    around(paths[0]) ??
    null;
  const [denial = null] = paths.flatMap((file) => editRefusal(run, own, file) ?? []);
  if (own && !denial) files.setWorker(own.claim, use.agent);
  return denial;
}
