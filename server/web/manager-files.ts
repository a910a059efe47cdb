import { mkdirSync, readFileSync } from "node:fs";
import path from "node:path";
import writeFileAtomic from "write-file-atomic";
import { tokenFolder } from "@/server/paths";

/** How other `weft` commands find the running manager. It counts only while the lock is held. */
export interface ManagerRecord {
  version: 1;
  pid: number;
  url: string;
  /** Has the `launcher` scope, and ends with the manager. */
  token: string;
}

/** A path in the manager's folder, which only the user can enter. */
export function managerFile(...parts: string[]): string {
  const folder = tokenFolder("manager");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return path.join(folder, ...parts);
}

export function writePrivately(file: string, text: string): void {
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(file, text, { mode: 0o600 });
}

export function lockFile(): string {
  return managerFile("manager.lock");
}

export function recordFile(): string {
  return managerFile("manager.json");
}

export function readRecord(): ManagerRecord | null {
  try {
    return JSON.parse(readFileSync(recordFile(), "utf8"));
  } catch {
    return null;
  }
}
