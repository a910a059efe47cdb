import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import { type Files, readIn, Steered, writeFiles } from "./steered";

/** WEFT_TEST_CLI names another build, such as a release that is being recorded. */
export const CLI =
  process.env.WEFT_TEST_CLI || fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const STEERED = fileURLToPath(new URL("./steered-process.mjs", import.meta.url));

type Handler = (process: Steered) => unknown;

export interface RigOptions {
  /** Each task's dependencies, or its other fields. They are written to `tasks/`, uncommitted. */
  tasks?: Record<string, string[] | object>;
  /** Laid over the rig's weft.json. `validate: "steered"` lets the test decide each gate. */
  config?: object;
  /** Committed before the run. */
  files?: Files;
  /** Answers by role. Null hands the role to `started`; reviewer and tester approve by default. */
  on?: Record<string, Handler | null>;
  /** The repository's folder name, and more arguments for `git init`. */
  name?: string;
  init?: string[];
  /** Where the repository is made, if not in the rig's folder. */
  root?: string;
}

/** A worker that writes `<task>.txt`. */
export const writesOwnFile: Handler = (agent) =>
  agent.finish({ [`${agent.task}.txt`]: `${agent.task}\n` });

export function isAlive(pid: number) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).includes(
      "Z",
    );
  } catch {
    return false;
  }
}

export function eventually<Value>(check: () => Value | Promise<Value>) {
  return vi.waitFor(check, { timeout: 60_000, interval: 50 });
}

/** A real repository, the built CLI, and agents that the test steers. All is removed afterwards. */
export async function createRig(options: RigOptions = {}) {
  const folder = realpathSync(mkdtempSync(path.join(os.tmpdir(), "weft-rig-")));
  const root = options.root ?? path.join(folder, options.name ?? "repo");
  const env: Record<string, string> = {
    PATH: process.env.PATH,
    HOME: path.join(folder, "home"),
    WEFT_HOME: path.join(folder, "data"),
    GIT_CONFIG_NOSYSTEM: "1",
    LANG: "C.UTF-8",
    WEFT_KEEP_AWAKE: "0",
  };
  mkdirSync(root);
  mkdirSync(env.HOME);
  writeFileSync(
    path.join(env.HOME, ".gitconfig"),
    "[user]\nname = Test\nemail = test@example.com\n",
  );

  const approve: Handler = (agent) => agent.approve();
  const on: Record<string, Handler | null> = { reviewer: approve, tester: approve, ...options.on };
  /** Every agent and steered gate that ever started, in order. */
  const seen: Steered[] = [];
  const unclaimed: Steered[] = [];
  const server = createServer((socket) => {
    socket.on("error", () => {});
    const lines = createInterface({ input: socket }).on("error", () => {});
    lines.once("line", (line) => {
      const steered = new Steered(socket, JSON.parse(line));
      seen.push(steered);
      const handler = on[steered.role];
      if (handler) handler(steered);
      else unclaimed.push(steered);
    });
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const port = String((server.address() as AddressInfo).port);
  const agentCommand = [process.execPath, STEERED, port, "agent"];
  const steeredGate = `"${process.execPath}" "${STEERED}" ${port} gate`;

  const children = new Set<ReturnType<typeof spawn>>();
  const rig = {
    folder,
    root,
    env,
    on,
    seen,
    agentCommand,
    steeredGate,
    git: (...args: string[]) =>
      execFileSync("git", args, { cwd: root, env, encoding: "utf8", stdio: "pipe" }).trimEnd(),
    read: (name: string) => readIn(root, name),
    write: (files: Files) => writeFiles(root, files),
    commit(files: Files, message = "A commit of the user's") {
      rig.write(files);
      rig.git("add", "--", ...Object.keys(files));
      rig.git("commit", "-qm", message);
    },
    configure(config: object) {
      const settings = { provider: "steered", providers: { steered: { command: agentCommand } } };
      const text = JSON.stringify({ ...settings, gateRetries: 0, ...config }, (key, value) =>
        key === "validate" && value === "steered" ? steeredGate : value,
      );
      rig.write({ "weft.json": text });
    },
    plan(tasks: RigOptions["tasks"]) {
      for (const [index, [id, fields]] of Object.entries(tasks).entries()) {
        const rest = Array.isArray(fields) ? { dependencies: fields } : fields;
        const task = { id, content: `Build ${id}.`, ...rest };
        rig.write({ [`tasks/${index + 1}.json`]: JSON.stringify(task) });
      }
    },

    /** Starts the CLI. Await `ended` for its exit code, its output and, with --json, its document. */
    spawn(args: string[], where: { cwd?: string; env?: object } = {}) {
      const child = spawn(process.execPath, [CLI, ...args], {
        cwd: where.cwd ?? root,
        env: { ...env, ...where.env },
        stdio: ["ignore", "pipe", "pipe"],
      });
      children.add(child);
      const output = { stdout: "", stderr: "" };
      for (const name of ["stdout", "stderr"]) {
        child[name].setEncoding("utf8").on("data", (text) => {
          output[name] += text;
        });
      }
      const ended = new Promise<number | null>((resolve) => child.on("close", resolve)).then(
        (code) => {
          children.delete(child);
          const json =
            args.includes("--json") && output.stdout ? JSON.parse(output.stdout) : undefined;
          return { code, ...output, json };
        },
      );
      return { child, output, ended };
    },
    weft: (...args: string[]) => rig.spawn(args).ended,
    /** `weft tasks --json`, in the foreground. */
    start: (...flags: string[]) => rig.spawn(["tasks", "--json", ...flags]),
    run: (...flags: string[]) => rig.start(...flags).ended,
    status: async () => (await rig.weft("status", "--json")).json,
    /** Waits until the status satisfies `check`. */
    statusWhen: (check: (status) => unknown) =>
      eventually(async () => {
        const status = await rig.status();
        if (status.error || !check(status)) throw new Error(`Still ${JSON.stringify(status)}`);
        return status;
      }),

    /** The next process of a task (its worker, unless a role is given), or of a role. */
    started: (taskOrRole: string, role = "worker"): Promise<Steered> =>
      eventually(() => {
        const index = unclaimed.findIndex(
          (each) => each.role === taskOrRole || (each.task === taskOrRole && each.role === role),
        );
        if (index === -1) throw new Error(`${taskOrRole} (${role}) has not started`);
        return unclaimed.splice(index, 1)[0];
      }),
    count: (role: string, task?: string) =>
      seen.filter((each) => each.role === role && (task === undefined || each.task === task))
        .length,
    /** The ids in the `Weft-Task` trailers of a branch, oldest first. */
    landed: (branch: string) =>
      rig
        .git("log", "--reverse", "--format=%(trailers:key=Weft-Task,valueonly)", branch)
        .split("\n")
        .filter(Boolean),
  };

  onTestFinished(async () => {
    for (const child of children) child.kill("SIGKILL");
    // A background driver is not our child, so it is asked to stop.
    if (seen.some(({ running }) => running)) await rig.weft("stop");
    server.close();
    for (const steered of seen) if (steered.running) steered.exit(1);
    // One that has nothing left to do may still be tidying up.
    await eventually(() => rmSync(folder, { recursive: true, force: true }));
  });

  rig.git("init", "-q", "-b", "main", ...(options.init ?? []));
  rig.commit({ "README.md": "# Sample\n", ...options.files }, "Start");
  rig.configure(options.config ?? {});
  rig.plan(options.tasks ?? {});
  return rig;
}

export type Rig = Awaited<ReturnType<typeof createRig>>;

/** A task's entry in a status document. */
export function taskIn(status, id: string) {
  return status.tasks.find((task) => task.id === id);
}
