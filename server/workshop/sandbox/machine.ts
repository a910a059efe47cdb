import { readFileSync, realpathSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import path from "node:path";
import which from "which";
import type { Found, Machine } from "@/lib/sandbox/profile";

export function find(place: string): Found {
  try {
    const stats = statSync(place, { throwIfNoEntry: false });
    if (stats) {
      return { path: realpathSync.native(place), kind: stats.isDirectory() ? "folder" : "file" };
    }
  } catch {
    // What this user cannot reach needs no rule.
  }
  return { path: path.join(find(path.dirname(place)).path, path.basename(place)), kind: "missing" };
}

function sockets(): string[] {
  if (process.platform !== "linux") return [];
  const table = readFileSync("/proc/net/unix", "utf8");
  return [...new Set(table.match(/(?<=\d )\/.*$/gm))];
}

/** This machine, as a process with these variables finds it. */
export function machineFor(env: Record<string, string>): Machine {
  return {
    system: process.platform === "darwin" ? "darwin" : "linux",
    home: env.HOME ?? homedir(),
    temporary: env.TMPDIR ?? tmpdir(),
    find,
    hasProgram: (name) => which.sync(name, { nothrow: true, path: env.PATH }) !== null,
    sockets,
  };
}
