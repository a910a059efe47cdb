import path from "node:path";
import { messageOf, type Refusal, Refused } from "@/lib/refusal";
import { shellWord } from "@/lib/words";
import { diskFault } from "@/server/files/disk";

export function sqliteCode(error: unknown): string | null {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === "string" && code.startsWith("SQLITE_") ? code : null;
}

const LOST_RUNS =
  "Weft then knows no earlier run, and would build a plan's finished tasks again. Results stay on the graph/ branches, and agents' edits under refs/weft/.";

export function damaged(file: string, detail: string): Refusal {
  // SQLite keeps two more files beside it, whose names begin the same.
  const aside = shellWord(path.join(path.dirname(file), "damaged"));
  const move = `mkdir -p ${aside} && mv ${shellWord(file)}* ${aside}`;
  const lost = path.basename(file) === "runs.db" ? LOST_RUNS : "Weft then starts an empty one.";
  return {
    code: "damaged-database",
    message: `${file} is damaged (${detail}).`,
    hint: `Restore it from a backup, or move it aside with \`${move}\`. ${lost}`,
  };
}

function faultOf(file: string, error: unknown): Refusal | null {
  const code = sqliteCode(error) ?? "";
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) return damaged(file, messageOf(error));
  const lacksFolder = (error as NodeJS.ErrnoException | null)?.syscall === "mkdir";
  if (!lacksFolder && !/^SQLITE_(CANTOPEN|READONLY|IOERR|FULL)/.test(code)) return null;
  return (
    diskFault(path.dirname(file)) ?? {
      code: code === "SQLITE_FULL" ? "disk-full" : "unusable-database",
      message: `Weft cannot use ${file} (${messageOf(error)}).`,
      hint: "Check that you own the file and may write to it, and that its disk has room.",
    }
  );
}

/** SQLite's errors name neither the file nor the cause, so work on a database goes through this. */
export function explainingFaults<Value>(file: string, action: () => Value): Value {
  try {
    return action();
  } catch (error) {
    const fault = faultOf(file, error);
    throw fault ? new Refused(fault.code, fault.message, fault.hint) : error;
  }
}
