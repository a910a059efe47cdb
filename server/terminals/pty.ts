import { readSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type * as NodePty from "node-pty";
import { messageOf, Refused } from "@/lib/refusal";

export type Pty = NodePty.IPty;

/** What node-pty has on Unix beyond its published types. */
interface UnixPty extends Pty {
  fd: number;
  on(event: "end", listener: () => void): void;
}

function loadPty(): typeof NodePty {
  const load = createRequire(import.meta.url);
  try {
    return load("node-pty");
  } catch (error) {
    const folder = path.dirname(load.resolve("node-pty/package.json"));
    throw new Refused(
      "native-module",
      `The terminal's native module did not load: ${messageOf(error).split("\n", 1)[0]}`,
      `It has no binary for this system, and npm may have blocked the install script that compiles one. Run: npm run install --prefix "${folder}"`,
    );
  }
}

function readRest(fd: number): string {
  const chunks: Buffer[] = [];
  try {
    do {
      const chunk = Buffer.alloc(4096);
      chunks.push(chunk.subarray(0, readSync(fd, chunk)));
    } while (chunks.at(-1)?.length);
  } catch {
    // An error is how a pseudo-terminal says that nothing is left.
  }
  return Buffer.concat(chunks).toString();
}

export function spawnPty(
  [program = "", ...args]: readonly string[],
  options: NodePty.IPtyForkOptions,
  onOutput: (text: string) => void,
): Pty {
  const pty = loadPty().spawn(program, args, { name: "xterm-256color", ...options }) as UnixPty;
  pty.onData(onOutput);
  // Node takes a short read after the program has gone for the end, with its last lines unread.
  pty.on("end", () => onOutput(readRest(pty.fd)));
  return pty;
}
