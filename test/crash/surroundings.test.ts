import { execFile, spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { promisify } from "node:util";
import pty from "node-pty";
import { expect, test } from "vitest";
import { printable } from "@/lib/printable";
import { CLI, createRig, eventually, isAlive, taskIn, writesOwnFile } from "../rig/rig";
import { resultBlock } from "../rig/steered";

function inTerminal(rig) {
  const options = { cwd: rig.root, env: rig.env, name: "xterm-256color", cols: 100, rows: 30 };
  const terminal = pty.spawn(process.execPath, [CLI, "tasks"], options);
  let screen = "";
  terminal.onData((text) => {
    screen += text;
  });
  const exited = new Promise((resolve) => terminal.onExit(resolve));
  return { terminal, exited, text: () => printable(screen) };
}

test("a terminal shows each task's state and action, and Ctrl+C there keeps the edits", async () => {
  const rig = await createRig({ tasks: { a: [], b: ["a"] } });
  const { terminal, exited, text } = inTerminal(rig);
  const worker = await rig.started("a");
  worker.write({ "a.txt": "half" });
  worker.print("Reading the router.\n");
  await eventually(() =>
    expect(text()).toMatch(/a +Build a\. +\d+s +worker: Reading the router\./),
  );
  expect(text()).toMatch(/b +Build b\. +waits for a/);
  expect(text()).toMatch(/░+ 0\/2/);

  terminal.write("\x03");
  expect(await exited).toMatchObject({ exitCode: 130 });
  expect(rig.git("show", `${taskIn(await rig.status(), "a").attempts[0].ref}:a.txt`)).toBe("half");
});

test("a closed terminal stops the agents and keeps their edits", async () => {
  const rig = await createRig({ tasks: { a: [] } });
  const { terminal } = inTerminal(rig);
  const worker = await rig.started("a");
  worker.write({ "a.txt": "half" });
  terminal.destroy();

  const status = await rig.statusWhen(({ state }) => state === "interrupted");
  expect(isAlive(worker.pid)).toBe(false);
  expect(rig.git("show", `${taskIn(status, "a").attempts[0].ref}:a.txt`)).toBe("half");
});

const canMount = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "none", "/tmp"]).status === 0;

test.skipIf(process.getuid() === 0 && !canMount)(
  "files that cannot be deleted cost a slot, not the run",
  async () => {
    const rig = await createRig({
      tasks: { a: [], b: ["a"] },
      files: { ".gitignore": "out/\ndeps/\n" },
      config: {
        setup: "mkdir -p deps",
        validate: "test -d deps && mkdir out && touch out/x && chmod 555 out",
      },
      on: { worker: writesOwnFile },
    });
    // Root may delete anything, except in a user namespace of its own.
    const asUser = process.getuid() === 0 ? ["unshare", "-U"] : [];
    const [program, ...args] = [...asUser, process.execPath, CLI, "tasks", "--no-review"];
    await promisify(execFile)(program, args, { cwd: rig.root, env: rig.env });
    spawnSync("chmod", ["-R", "u+w", rig.env.WEFT_HOME]);

    expect(rig.landed("main")).toEqual(["a", "b"]);
  },
);

test.skipIf(!canMount)(
  "a full disk stops the run with the cause named, and resume loses nothing",
  async () => {
    const agent = `[ -f a.txt ] || { echo precious > a.txt; cat /dev/zero > "$DISK/filler" 2>/dev/null; }
    printf '%s' '${resultBlock()}'`;
    const rig = await createRig({
      tasks: { a: [] },
      config: {
        provider: "filler",
        providers: { filler: { command: ["sh", "-c", agent] } },
        attempts: 1,
      },
    });
    const DISK = `${rig.folder}/disk`;
    mkdirSync(DISK);
    const script = `mount -t tmpfs -o size=16m none "$DISK" && cp -a . "$DISK/repo" && cd "$DISK/repo"
    "$0" "$1" tasks --no-review; echo "full: $?"
    rm "$DISK/filler"
    "$0" "$1" resume; echo "resumed: $?"
    git show main:a.txt; git fsck --no-dangling`;
    const { stdout } = await promisify(execFile)(
      "unshare",
      ["-rm", "sh", "-c", `exec 2>&1; ${script}`, process.execPath, CLI],
      { cwd: rig.root, env: { ...rig.env, DISK, WEFT_HOME: `${DISK}/data` } },
    );

    expect(stdout).toMatch(/disk is full[\s\S]*full: 130\n[\s\S]*resumed: 0\nprecious\n$/);
  },
);

test.skipIf(!canMount)("a full data folder and a read-only repository are each named", async () => {
  const rig = await createRig({ tasks: { a: [] } });
  const script = `mkdir "$WEFT_HOME" && mount -t tmpfs -o size=64k none "$WEFT_HOME"
    "$0" "$1" tasks
    mount --bind .git .git && mount -o remount,bind,ro .git
    "$0" "$1" task create b --prompt "Build b."; true`;
  const { stderr } = await promisify(execFile)(
    "unshare",
    ["-rm", "sh", "-c", script, process.execPath, CLI],
    { cwd: rig.root, env: rig.env },
  );

  expect(stderr).toContain(`kB is free for Weft's data folder, ${rig.env.WEFT_HOME}.`);
  expect(stderr).toContain(`Weft cannot write to ${rig.root}/.git`);
});
