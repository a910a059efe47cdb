import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

export interface ManagerOptions {
  /** Where it starts. A repository becomes its first workspace. */
  cwd?: string;
  /** Its WEFT_HOME; by default a new folder, removed when it stops. */
  home?: string;
  env?: Record<string, string | undefined>;
  args?: string[];
  /** Another copy of the CLI than the checkout's. */
  cli?: string;
  /** Another Node than the tests'. */
  node?: string;
}

export type TestManager = Awaited<ReturnType<typeof startManager>>;

/** Starts the built `weft manager` on a free port, and signs in to its API. */
export async function startManager(options: ManagerOptions = {}) {
  const home = options.home ?? realpathSync(mkdtempSync(path.join(tmpdir(), "weft-home-")));
  const env = { ...process.env, WEFT_PASSWORD: undefined, WEFT_HOME: home, ...options.env };
  const args = [options.cli ?? CLI, "manager", "--port", "0", "--no-open", ...(options.args ?? [])];
  const child = spawn(options.node ?? process.execPath, args, { cwd: options.cwd ?? home, env });
  const exited = once(child, "exit");

  let output = "";
  await new Promise<void>((resolve, reject) => {
    const collect = (text: string) => {
      output += text;
      if (/#code=\S+\n/.test(output)) resolve();
    };
    child.stdout.setEncoding("utf8").on("data", collect);
    child.stderr.setEncoding("utf8").on("data", collect);
    child.once("close", () => reject(new Error(`The manager did not start:\n${output}`)));
  });
  const printed = (pattern: RegExp) => output.match(pattern)?.[1] ?? "";
  const url = printed(/running at (\S+)/);
  const password = env.WEFT_PASSWORD ?? printed(/^Password: (\S+)/m);

  /** A GET, or with a body a POST of JSON. */
  const send = (route: string, body?: unknown, headers: Record<string, string> = {}) =>
    fetch(url + route, {
      method: body === undefined ? "GET" : "POST",
      headers: { "Content-Type": "application/json", ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
  const newToken = async (): Promise<string> =>
    (await (await send("/api/login", { password })).json()).token;
  const token = await newToken();

  const request = (route: string, body?: unknown, headers: Record<string, string> = {}) =>
    send(route, body, { Authorization: `Bearer ${token}`, ...headers });

  async function stop() {
    child.kill("SIGTERM");
    await exited;
    if (!options.home) rmSync(home, { recursive: true, force: true });
  }

  return {
    url,
    password,
    /** The one-time sign-in link it printed. */
    link: printed(/(\S+#code=\S+)/),
    token,
    home,
    env,
    pid: child.pid,
    output: () => output,
    newToken,
    /** Without a token. */
    send,
    /** With the token. */
    request,
    /** The JSON answer of a request that must succeed. */
    async api(route: string, body?: unknown) {
      const response = await request(route, body);
      if (!response.ok) throw new Error(`${route}: ${response.status} ${await response.text()}`);
      return response.json();
    },
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
