import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Repository } from "@/server/git/repository";
import { dataFolder } from "@/server/paths";

// The checkouts in which runs were driven. Home shows their runs, though nobody added them.

/** With its git folder, so that Home need not start git in each one every few seconds. */
export interface NotedCheckout extends Pick<Repository, "cwd" | "commonDir"> {
  id: string;
}

function notesFolder(): string {
  return path.join(dataFolder(), "checkouts");
}

function idOf(checkout: string): string {
  return `seen-${createHash("sha256").update(checkout).digest("hex").slice(0, 12)}`;
}

function noteOf(checkout: string): string {
  return path.join(notesFolder(), `${idOf(checkout)}.json`);
}

export function noteCheckout({ cwd, commonDir }: Repository): void {
  const draft = `${noteOf(cwd)}.${process.pid}`;
  try {
    mkdirSync(notesFolder(), { recursive: true, mode: 0o700 });
    writeFileSync(draft, JSON.stringify({ id: idOf(cwd), cwd, commonDir }));
    renameSync(draft, noteOf(cwd));
  } catch {
    // A data folder that cannot be written keeps the run off Home, and must not stop it.
  }
}

export function notedCheckouts(): NotedCheckout[] {
  mkdirSync(notesFolder(), { recursive: true, mode: 0o700 });
  return readdirSync(notesFolder())
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => {
      try {
        return JSON.parse(readFileSync(path.join(notesFolder(), name), "utf8")) as NotedCheckout;
      } catch {
        // It was forgotten meanwhile, or cut short by a crash. The next run there writes it again.
        return [];
      }
    });
}

export function forgetCheckout(checkout: string): void {
  rmSync(noteOf(checkout), { force: true });
}
