import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** NFS and sshfs are mounted from `host:path`, SMB from `//host/share`, and WSL's drives from `C:`. */
const REMOTE_SOURCE = /^(\/\/\S+|[^/\s]+:\S*)/;

/** The share that a folder is on, or null. `df` says it in the same way on Linux and macOS. */
export async function networkShareOf(folder: string): Promise<string | null> {
  const listing = await promisify(execFile)("df", ["-P", folder]).catch(() => null);
  return REMOTE_SOURCE.exec(listing?.stdout.split("\n")[1] ?? "")?.[0] ?? null;
}
