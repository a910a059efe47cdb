import { accessSync, constants, existsSync, mkdirSync, statfsSync } from "node:fs";
import path from "node:path";
import { messageOf, type Refusal } from "@/lib/refusal";
import { byteSize } from "@/lib/words";
import { dataFolder, worktreeRoots } from "@/server/paths";

/** With less than this left, a write that failed is put down to the disk. */
const LEAST_FREE = 1024 * 1024;

function nearestExisting(folder: string): string {
  return existsSync(folder) ? folder : nearestExisting(path.dirname(folder));
}

/** Why nothing can be written in this folder, if the folder or its disk is the reason. */
export function diskFault(folder: string): Refusal | null {
  const isIn = (parent: string): boolean => `${folder}/`.startsWith(`${parent}/`);
  const name = isIn(dataFolder()) ? `Weft's data folder, ${dataFolder()}` : folder;
  const isMovable = [dataFolder(), ...worktreeRoots()].some(isIn);
  const move = isMovable ? " Or set WEFT_HOME to another folder." : "";
  try {
    // This comes first, since Node reports a folder that cannot be made as one that is not there.
    accessSync(nearestExisting(folder), constants.W_OK);
    mkdirSync(folder, { recursive: true });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOSPC") {
      return {
        code: "read-only",
        message: `Weft cannot write to ${name} (${messageOf(error).split(",", 1)[0]}).`,
        hint: `Make it writable. If an agent's sandbox started Weft, run it outside the sandbox.${move}`,
      };
    }
    return full(name, 0, move);
  }
  const { blocks, bavail, bsize } = statfsSync(folder);
  // Some file systems give no size at all.
  return blocks > 0 && bavail * bsize < LEAST_FREE ? full(name, bavail * bsize, move) : null;
}

function full(name: string, free: number, move: string): Refusal {
  return {
    code: "disk-full",
    message: `The disk is full: ${byteSize(free)} is free for ${name}.`,
    hint: `Free some space; \`weft clean\` may help.${move}`,
  };
}
