import { isUtf8 } from "node:buffer";
import { lstatSync, type Stats } from "node:fs";
import path from "node:path";
import { shellWord } from "@/lib/words";

// To git and to Linux a file's name is any bytes. In our strings, each byte that is not UTF-8 is a
// character of its own from Unicode's private area, so the name survives being stored and compared.
const FIRST_STAND_IN = 0x10fe00;
const STAND_IN = /([\u{10fe80}-\u{10feff}])/u;

function byteOf(standIn: string): number {
  return (standIn.codePointAt(0) ?? 0) - FIRST_STAND_IN;
}

function hasRawBytes(name: string): boolean {
  return STAND_IN.test(name);
}

/** Reads names without losing a byte. */
export function namesFrom(bytes: Buffer): string {
  const isPlain = (part: Buffer): boolean => isUtf8(part) && !hasRawBytes(part.toString());
  if (isPlain(bytes)) return bytes.toString();
  return bytes.toString("latin1").replace(/[\x80-\xff]+/g, (run) => {
    const part = Buffer.from(run, "latin1");
    if (isPlain(part)) return part.toString();
    return String.fromCodePoint(...Array.from(part, (byte) => FIRST_STAND_IN + byte));
  });
}

export function bytesOf(names: string): Buffer {
  const parts = names.split(STAND_IN);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(byteOf(part)) : Buffer.from(part))),
  );
}

/** For Node's file functions: the path of a file that git named. */
export function onDisk(folder: string, name: string): Buffer {
  return bytesOf(path.join(folder, name));
}

/** Node writes every argument as UTF-8, so a command with other bytes goes through a shell. */
export function withRawBytes(command: [string, ...string[]]): [string, ...string[]] {
  if (!command.some(hasRawBytes)) return command;
  const quoted = (part: string, index: number): string =>
    index % 2 ? `"$(printf '\\${byteOf(part).toString(8)}')"` : shellWord(part);
  const words = command.map((word) => word.split(STAND_IN).map(quoted).join(""));
  return ["/bin/sh", "-c", `exec ${words.join(" ")}`];
}

/** Null if nothing is there, also where a file lies in place of one of its folders. */
export function statOf({ cwd }: { cwd: string }, file: string): Stats | null {
  try {
    return lstatSync(onDisk(cwd, file));
  } catch {
    return null;
  }
}
