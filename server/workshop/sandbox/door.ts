import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { z } from "zod";
import { parseJson } from "@/lib/json";
import { type Answer, goesOutside, type Knock, withFileAsInput } from "@/lib/sandbox/door";
import { shipped } from "@/server/paths";
import { childEnvironment } from "@/server/process/environment";
import { markerVariable } from "@/server/process/tree";
import { find } from "./machine";

/** The agent whose commands come through a door. */
export interface Caller {
  worktree: string;
  checkout: string;
  /** The variables and the mark by which `weft` knows an agent. */
  env: Record<string, string>;
  marker: string;
}

const knockSchema: z.ZodType<Knock> = z.object({
  args: z.array(z.string().regex(/^[^\0]*$/)).refine(goesOutside),
  root: z.string(),
});

function say(socket: Socket, answer: Answer): void {
  socket.write(`${JSON.stringify(answer)}\n`);
}

function runOutside(socket: Socket, args: string[], { checkout, env, marker }: Caller): void {
  const child = spawn(
    process.execPath,
    [shipped("dist", "cli.js"), ...withFileAsInput(args).args],
    {
      // Not the worktree, whose git config the agent can write.
      cwd: checkout,
      env: childEnvironment({ ...env, [markerVariable(marker)]: "door" }) as NodeJS.ProcessEnv,
    },
  );
  say(socket, { type: "started" });
  for (const type of ["stdout", "stderr"] as const) {
    child[type].setEncoding("utf8").on("data", (text: string) => say(socket, { type, text }));
  }
  socket.pipe(child.stdin.on("error", () => {}));
  socket.on("close", () => child.kill());
  child.on("error", () => socket.destroy());
  child.on("close", (code) => {
    say(socket, { type: "exit", code: code ?? 1 });
    socket.end();
  });
}

function serve(socket: Socket, caller: Caller): void {
  socket.on("error", () => {});
  const lines = createInterface({ input: socket }).on("error", () => {});
  lines.once("line", (line) => {
    lines.close();
    const json = parseJson(line);
    const knock = knockSchema.safeParse(json.ok ? json.value : null).data;
    const roots = [caller.worktree, caller.checkout].map((folder) => find(folder).path);
    if (knock && roots.includes(knock.root)) return runOutside(socket, knock.args, caller);
    say(socket, { type: "elsewhere" });
    socket.end();
  });
}

/** Listens for one agent's `weft` commands. The result closes the door, and ends those under way. */
export async function openDoor(file: string, caller: Caller): Promise<() => void> {
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)));
    serve(socket, caller);
  });
  await once(server.listen(file), "listening");
  return () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
}
