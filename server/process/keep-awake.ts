import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import which from "which";
import { childEnvironment } from "@/server/process/environment";

/** Each holds the machine awake while `cat` runs, which is until this process lets go or dies. */
const COMMANDS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ["caffeinate", "-i", "cat"],
  linux: ["systemd-inhibit", "--what=idle:sleep", "--who=Weft", "--why=Agents are at work", "cat"],
};

/** Containers and WSL often have systemd's programs, and no systemd for them to ask. */
function isInert(program: string): boolean {
  return /^(\/usr)?\/bin\/systemd-/.test(program) && !existsSync("/run/systemd/system");
}

/** Keeps the machine from going to sleep by itself, until the returned function is called. */
export function keepAwake(platform = process.platform): () => void {
  const [name, ...args] = COMMANDS[platform] ?? [];
  const program = name && which.sync(name, { nothrow: true });
  if (!program || isInert(program) || process.env.WEFT_KEEP_AWAKE === "0") return () => {};
  const child = spawn(program, args, {
    cwd: "/",
    env: childEnvironment({}) as NodeJS.ProcessEnv,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // If it is refused, sleep still costs no attempt.
  child.on("error", () => {}).unref();
  const pipe = child.stdin as Socket | null;
  pipe?.on("error", () => {}).unref();
  return () => void pipe?.destroy();
}
