import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import type { Socket } from "node:net";
import path from "node:path";

/** File contents by path; null deletes the file. */
export type Files = Record<string, string | null>;

export function writeFiles(root: string, files: Files) {
  for (const [name, text] of Object.entries(files)) {
    const file = path.join(root, name);
    mkdirSync(path.dirname(file), { recursive: true });
    if (text === null) rmSync(file, { recursive: true, force: true });
    else writeFileSync(file, text);
  }
}

export function readIn(root: string, name: string) {
  const file = path.join(root, name);
  return existsSync(file) ? readFileSync(file, "utf8") : null;
}

export function resultBlock(fields: object = {}) {
  const result = JSON.stringify({ status: "done", summary: "Did it.", ...fields });
  return `<orchestrator_result>\n${result}\n</orchestrator_result>\n`;
}

/** In a sandbox a process has another id than the one by which the test can find it. */
function pidOutside({ pid, namespace }) {
  if (namespace === null || namespace === readlinkSync("/proc/self/ns/pid")) return pid;
  const isIt = (name: string) => {
    try {
      if (readlinkSync(`/proc/${name}/ns/pid`) !== namespace) return false;
      return new RegExp(`^NSpid:.*\\t${pid}$`, "m").test(
        readFileSync(`/proc/${name}/status`, "utf8"),
      );
    } catch {
      return false;
    }
  };
  return Number(readdirSync("/proc").find(isIt));
}

/** A real child process, as an agent or a gate, that waits for the test to say how it ends. */
export class Steered {
  kind: "agent" | "gate";
  pid: number;
  cwd: string;
  env: Record<string, string>;
  prompt: string;
  context;
  running = true;
  exited: Promise<void>;

  constructor(
    private socket: Socket,
    hello,
  ) {
    Object.assign(this, hello, { pid: pidOutside(hello) });
    this.exited = new Promise((resolve) =>
      socket.on("close", () => {
        this.running = false;
        resolve();
      }),
    );
  }

  get role() {
    return this.kind === "gate" ? "gate" : this.env.WEFT_ROLE;
  }

  get task() {
    return this.env.WEFT_TASK;
  }

  read(name: string) {
    return readIn(this.cwd, name);
  }

  write(files: Files) {
    writeFiles(this.cwd, files);
  }

  print(text: string) {
    this.socket.write(`${JSON.stringify({ print: text })}\n`);
  }

  exit(code: number, text = "") {
    this.socket.write(`${JSON.stringify({ print: text, exit: code })}\n`);
    return this.exited;
  }

  /** Writes the files, and ends with a `done` block that has these fields too. */
  finish(files: Files = {}, fields: object = {}) {
    this.write(files);
    return this.exit(0, resultBlock(fields));
  }

  /** As a reviewer or tester: everything it was given is fine, unless `fields` says otherwise. */
  approve(fields: object = {}) {
    const { findings, cases } = this.context;
    return this.finish(
      {},
      {
        findings: [],
        verdicts: findings.map(({ id }) => ({ id, fixed: true, evidence: "Checked." })),
        cases: cases.map(({ id }) => ({ id, result: "pass", evidence: "Tried." })),
        ...fields,
      },
    );
  }
}
