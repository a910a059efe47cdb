import { existsSync, mkdirSync, readFileSync } from "node:fs";
import path from "node:path";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { parseJson } from "@/lib/json";
import { Refused } from "@/lib/refusal";
import type { Exceptions } from "@/lib/sandbox/mode";
import type { Repository } from "@/server/git/repository";
import { sandboxExceptionsFile } from "@/server/store/files";

const paths = z.array(z.string().startsWith("/")).default([]);
const stored = z.object({ allowWrite: paths, allowRead: paths });

/** The exceptions that hold for every run of a repository on this machine. */
export function storedExceptions(repository: Repository): Exceptions {
  const file = sandboxExceptionsFile(repository);
  if (!existsSync(file)) return { allowWrite: [], allowRead: [] };
  const json = parseJson(readFileSync(file, "utf8"));
  const parsed = stored.safeParse(json.ok ? json.value : null);
  if (parsed.success) return parsed.data;
  const hint = "Delete it, and store the exceptions again with `weft sandbox`.";
  throw new Refused("bad-config", `The sandbox's exceptions in ${file} cannot be read.`, hint);
}

export function storeExceptions(repository: Repository, exceptions: Exceptions): void {
  const file = sandboxExceptionsFile(repository);
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  const record = { repository: repository.commonDir, ...exceptions };
  writeFileAtomic.sync(file, `${JSON.stringify(record, null, 2)}\n`);
}
