import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import path from "node:path";
import getPort from "get-port";
import { Redis } from "ioredis";
import { expect, onTestFinished } from "vitest";
import which from "which";
import { createRig, eventually, type RigOptions } from "../rig/rig";

export const PASSWORD = "a-queue-password";

export function serverProgram() {
  const found =
    which.sync("valkey-server", { nothrow: true }) ?? which.sync("redis-server", { nothrow: true });
  if (found) return found;
  throw new Error(
    "These tests need valkey-server or redis-server: `apt install redis-server`, or `brew install valkey`.",
  );
}

/** A real server on loopback, with a password and its data in `folder`. */
export async function startServer(folder: string, flags: (port: number) => string[] = () => []) {
  const port = await getPort({ host: "127.0.0.1" });
  mkdirSync(folder, { recursive: true });
  const args = ["--port", `${port}`, "--bind", "127.0.0.1", "--dir", folder, "--save", ""];
  let child: ChildProcess;
  const server = {
    port,
    url: `redis://:${PASSWORD}@127.0.0.1:${port}`,
    async start() {
      child = spawn(serverProgram(), [
        ...args,
        "--appendonly",
        "yes",
        "--requirepass",
        PASSWORD,
        ...flags(port),
      ]);
      let output = "";
      child.stdout.on("data", (text) => {
        output += text;
      });
      await eventually(() => expect(output).toMatch(/ready to accept connections/i));
    },
    async kill() {
      if (child.kill("SIGKILL")) await once(child, "exit");
    },
    async ask<Value>(question: (redis: Redis) => Promise<Value>) {
      const redis = new Redis(server.url);
      return question(redis).finally(() => redis.disconnect());
    },
  };
  onTestFinished(() => server.kill());
  await server.start();
  return server;
}

/** A rig with a queue. Each worker has its own home and data folder, and no git identity. */
export async function createFleet(options: RigOptions & { lease?: number } = {}) {
  const config = { timeouts: { lease: options.lease ?? 60 }, ...options.config };
  const rig = await createRig({ ...options, config });
  const server = await startServer(path.join(rig.folder, "server"));
  async function worker(name: string, ...flags: string[]) {
    const home = path.join(rig.folder, name);
    mkdirSync(home, { recursive: true });
    const env = {
      HOME: home,
      WEFT_HOME: path.join(home, "data"),
      WEFT_QUEUE: server.url,
      // A worker's own repository is bare, which a careful user's git refuses to find by itself.
      GIT_CONFIG_PARAMETERS: "'safe.bareRepository=explicit'",
    };
    const started = rig.spawn(["worker", "--name", name, ...flags], { cwd: home, env });
    const says = (text: string) =>
      eventually(() => expect(started.output.stdout + started.output.stderr).toContain(text));
    await says("is ready");
    return { ...started, home, says };
  }
  return {
    rig,
    server,
    worker,
    start: (...flags: string[]) => rig.start("--queue", server.url, "--no-review", ...flags),
    resume: () => rig.spawn(["resume", "--json"], { env: { WEFT_QUEUE: server.url } }),
    /** Waits until the driver has this text of a task's transcript. */
    logged: (task: string, text: string) =>
      eventually(async () => expect((await rig.weft("logs", task)).stdout).toContain(text)),
    /** Waits until an attempt's ref, on the driver's machine, has a file. */
    saved: (run: string, attempt: string, file: string) =>
      eventually(() => rig.git("show", `refs/weft/${run}/${attempt}:${file}`)),
  };
}
