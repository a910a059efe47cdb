import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { shipped } from "@/server/paths";
import { childEnvironment } from "@/server/process/environment";
import { listProcesses } from "@/server/process/table";
import { descendantsOf, type Tree } from "@/server/process/tree";

export type SupervisorMessage = { type: "watch"; tree: Tree } | { type: "forget"; mark: string };

const watched = new Map<string, Tree>();
let pipe: Socket | null = null;
let noting: NodeJS.Timeout | undefined;

const NOTE_EVERY_MS = 2000;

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

async function noteDescendants(): Promise<void> {
  const trees = [...watched.values()];
  const rows = trees.length > 0 ? await listProcesses(true) : [];
  for (const tree of trees.filter(({ mark }) => watched.has(mark))) {
    const noted = descendantsOf(tree, rows);
    if (noted.join() === tree.noted?.join()) continue;
    tree.noted = noted;
    tell({ type: "watch", tree });
  }
}

/** From now on the tree is ended if this process dies, however it dies. */
export function watchTree(tree: Tree): void {
  if (!pipe) startSupervisor();
  if (!noting) noting = setInterval(() => noteDescendants().catch(() => {}), NOTE_EVERY_MS).unref();
  watched.set(tree.mark, tree);
  tell({ type: "watch", tree });
}

export function forgetTree({ mark }: Tree): void {
  watched.delete(mark);
  tell({ type: "forget", mark });
}
