// Stands in for an agent or a gate: it tells the test that it started, then does as it is told.
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { connect } from "node:net";
import { createInterface } from "node:readline";

const [port, kind] = process.argv.slice(2);
const { WEFT_CONTEXT } = process.env;
const hello = {
  kind,
  pid: process.pid,
  namespace: existsSync("/proc/self/ns/pid") ? readlinkSync("/proc/self/ns/pid") : null,
  cwd: process.cwd(),
  env: process.env,
  prompt: kind === "agent" ? readFileSync(0, "utf8") : "",
  context: existsSync(WEFT_CONTEXT ?? "") ? JSON.parse(readFileSync(WEFT_CONTEXT, "utf8")) : null,
};

const socket = connect(Number(port), "127.0.0.1");
socket.write(`${JSON.stringify(hello)}\n`);
for await (const line of createInterface({ input: socket })) {
  const { print, exit } = JSON.parse(line);
  await new Promise((resolve) => process.stdout.write(print ?? "", resolve));
  if (exit !== undefined) process.exit(exit);
}
process.exit(1);
