import { cpSync, createReadStream, existsSync } from "node:fs";
import { open, rm } from "node:fs/promises";
import path from "node:path";
import { createInterface } from "node:readline";
import type { TranscriptEntry } from "@/lib/agents/transcript";
import { FailingParts } from "@/lib/gate/failing-parts";
import { printable } from "@/lib/printable";
import { transcriptFile } from "@/server/process/transcript";

const MOST_CHARACTERS = 6000;

async function* entriesIn(logFolder: string): AsyncGenerator<TranscriptEntry> {
  const input = createReadStream(transcriptFile(logFolder));
  for await (const line of createInterface({ input })) yield JSON.parse(line);
}

/** Writes what the last command printed to `log` as plain text, and picks its failing parts. */
async function readLastCommand(logFolder: string, log: string): Promise<FailingParts> {
  let parts = new FailingParts(MOST_CHARACTERS);
  const file = await open(log, "a", 0o600);
  try {
    for await (const entry of entriesIn(logFolder)) {
      if (entry.type === "command") {
        parts = new FailingParts(MOST_CHARACTERS);
        await file.truncate();
      } else if (entry.type === "output") {
        parts.add(entry.text);
        await file.write(printable(entry.text));
      }
    }
  } finally {
    await file.close();
  }
  return parts;
}

export function outputLog(logFolder: string): string {
  return path.join(logFolder, "output.log");
}

/** Puts the failing parts of a job's last command in place of the end of its output. */
export async function withFailingParts<Failure extends { tail: string }>(
  failure: Failure,
  logFolder: string,
): Promise<Failure> {
  const log = outputLog(logFolder);
  const parts = await readLastCommand(logFolder, log).catch(() => null);
  const { text, isWhole } = parts?.end() ?? { text: "", isWhole: true };
  if (!isWhole) return { ...failure, tail: `${text}\n\nThe whole output is in ${log}` };
  await rm(log, { force: true });
  // On a full disk there is no transcript, but the end of the output is still known.
  return { ...failure, tail: text || failure.tail };
}

/** If a text names a file or a folder, copies that to `copy` and names the copy instead. */
export function withNamedCopied(text: string, original: string, copy: string): string {
  if (!text.includes(original) || !existsSync(original)) return text;
  cpSync(original, copy, { recursive: true });
  return text.split(original).join(copy);
}
