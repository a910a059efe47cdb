import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { MOST_FILE_BYTES } from "@/lib/plan/limits";
import { messageOf, Refused } from "@/lib/refusal";

export const NOT_TEXT = "It is not UTF-8 text. Save it as UTF-8.";

/** The text without its byte order mark and with plain line ends, or null if it is not text. */
export function decodeText(bytes: Uint8Array): string | null {
  try {
    const decoder = new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true });
    return decoder.decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    return null;
  }
}

export function tooBig(what: string, mostBytes: number): Refused {
  return new Refused(
    "too-big",
    `${what} is past the limit of ${mostBytes / 2 ** 20} MB.`,
    "Shorten it. Bulky material can go in files of the repository, which the text then names.",
  );
}

/** Reads no further than the limit, since a pipe does not tell its size. */
export async function readText(path: string, mostBytes = MOST_FILE_BYTES): Promise<string> {
  return textOf(await buffer(createReadStream(path, { end: mostBytes })), path, mostBytes);
}

const UNREADABLE: Record<string, string> = {
  ENOENT: "does not exist.",
  EISDIR: "is a folder.",
  EACCES: "cannot be read: you have no permission.",
};

/** Why reading a file failed, in words that follow its name. */
export function whyUnreadable(error: unknown): string {
  const { code = "" } = error as NodeJS.ErrnoException;
  return UNREADABLE[code] ?? `cannot be read: ${messageOf(error)}`;
}

export async function readStdin(mostBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > mostBytes) break;
  }
  return textOf(Buffer.concat(chunks), "The input", mostBytes);
}

function textOf(bytes: Uint8Array, path: string, mostBytes: number): string {
  if (bytes.length > mostBytes) throw tooBig(path, mostBytes);
  const text = decodeText(bytes);
  if (text === null)
    throw new Refused("not-text", `${path} is not UTF-8 text.`, "Save it as UTF-8.");
  return text;
}
