import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { shipped } from "@/server/paths";
import { childEnvironment } from "@/server/process/environment";
import type { Tree } from "@/server/process/tree";

export type SupervisorMessage = { type: "watch"; tree: Tree } | { type: "forget"; mark: string };

const watched = new Map<string, Tree>();
let pipe: Socket | null = null;

function tell(message: SupervisorMessage): void {
  pipe?.write(`${JSON.stringify(message)}\n`);
}

function startSupervisor(): void {
  const child = spawn(process.execPath, [shipped("dist", "chunks", "supervisor.mjs")], {
    cwd: "/",
    env: childEnvironment({ NODE_OPTIONS: "" }) as NodeJS.ProcessEnv,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.on("error", () => {
    pipe = null;
  });
  child.on("exit", (_code, signal) => {
    pipe = null;
    if (signal && watched.size > 0) startSupervisor();
  });
  child.unref();
  pipe = child.stdin as Socket | null;
  pipe?.on("error", () => {}).unref();
  for (const tree of watched.values()) tell({ type: "watch", tree });
}

/** From now on the tree is ended if this process dies, however it dies. */
export function watchTree(tree: Tree): void {
  if (!pipe) startSupervisor();
  watched.set(tree.mark, tree);
  tell({ type: "watch", tree });
}

export function forgetTree({ mark }: Tree): void {
  watched.delete(mark);
  tell({ type: "forget", mark });
}
