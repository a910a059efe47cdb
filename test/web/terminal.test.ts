import { existsSync, mkdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { draftAmong } from "@/lib/terminal/drafts";
import { HIGH_WATER } from "@/server/terminals/viewer";
import { startManager, type TestManager } from "../rig/manager";
import { createRig, writesOwnFile } from "../rig/rig";
import { attach, openShell, PATIENT, PLAIN_SHELL } from "../rig/terminal";
import { type Checkout, makeCheckout } from "./checkout";

let checkout: Checkout;
let manager: TestManager;
let workspace: string;

beforeAll(async () => {
  checkout = makeCheckout();
  // So that no agent on this machine's PATH is found.
  manager = await startManager({
    cwd: checkout.root,
    env: { ...PLAIN_SHELL, PATH: "/usr/bin:/bin" },
  });
  [{ id: workspace }] = await manager.api("/api/workspaces");
});

afterAll(async () => {
  await manager.stop();
  checkout.remove();
});

const api = (name: string, body?: unknown) =>
  manager.api(`/api/workspaces/${workspace}/${name}`, body);

test("a shell starts in the workspace, in colour, with `weft` on its PATH", async () => {
  const shell = await openShell(manager, workspace);
  shell.type('echo "$PWD $TERM $COLORTERM v$(weft --version)"\r');
  await shell.shows(new RegExp(`${checkout.root} xterm-256color truecolor v\\d+\\.`));
});

test("a viewer that joins later gets the screen and its modes", async () => {
  const shell = await openShell(manager, workspace);
  const modes = "\\033[?1049h\\033[?2004h\\033[?1002h\\033[?1006h\\033[?25l\\033[2;9r";
  shell.type(`echo before; printf '${modes}\\033[4;3H\\033[31m日本語🙂 %s' done; read x\r`);
  await shell.shows("🙂 done");

  const late = await attach(manager, shell.route);
  await late.shows("日本語🙂 done");
  const { active, normal } = late.screen.buffer;
  expect(active.type).toBe("alternate");
  expect(active.getLine(3)?.getCell(2)?.getFgColor()).toBe(1);
  expect([active.cursorY, active.cursorX]).toEqual([3, 15]);
  expect(normal.getLine(0)?.translateToString()).toContain("echo before");
  expect(late.screen.modes).toMatchObject({ bracketedPasteMode: true, mouseTrackingMode: "drag" });
  for (const code of ["\x1b[?1006h", "\x1b[?25l", "\x1b[2;9r"]) {
    expect(late.messages[0]?.content).toContain(code);
  }
});

test("a viewer that joins in the middle of an escape sequence draws no part of it", async () => {
  const shell = await openShell(manager, workspace);
  shell.type("stty -echo; printf 'first%s\\033[3' -half; read x; printf '2msecond%s\\n' -half\r");
  await shell.shows("first-half");
  const late = await attach(manager, shell.route);
  late.type("\r");
  await late.shows("first-halfsecond-half");
});

test("a resize reaches the program and every viewer", async () => {
  const shell = await openShell(manager, workspace);
  const other = await attach(manager, shell.route);
  shell.send({ type: "resize", cols: 71, rows: 17 });
  await expect.poll(() => [other.screen.cols, other.screen.rows], PATIENT).toEqual([71, 17]);
  shell.type("stty size\r");
  await other.shows("17 71");
});

test("queries are answered when nobody is looking, with the colours last shown", async () => {
  const shell = await openShell(manager, workspace);
  const wait = "until [ -e go ]; do sleep 0.05; done";
  const ask = "printf '\\033[5n\\033]11;?\\007'; head -c 29 > a; mv a answers";
  shell.send({ type: "scheme", scheme: "light" });
  shell.type(`stty raw -echo; ${wait}; ${ask}\r`);
  shell.socket.close();
  await shell.closed;
  checkout.write("go", "");
  const answers = path.join(checkout.root, "answers");
  await expect.poll(() => existsSync(answers), PATIENT).toBe(true);
  expect(readFileSync(answers, "utf8")).toBe("\x1b[0n\x1b]11;rgb:ffff/ffff/ffff\x1b\\");
});

test("a frozen viewer is sent a bounded backlog, stops nothing, and catches up", async () => {
  const shell = await openShell(manager, workspace);
  shell.sleep();
  shell.type("seq 150000; touch counted\r");
  await expect.poll(() => existsSync(path.join(checkout.root, "counted")), PATIENT).toBe(true);
  expect(shell.received()).toBeLessThan(4 * HIGH_WATER);
  shell.wake();
  await shell.shows(/149999\n150000\nready>/);
});

test("a program's last output and exit code stay until the terminal is closed", async () => {
  const shell = await openShell(manager, workspace);
  shell.type("seq 30000; exit 7\r");
  await expect.poll(() => shell.messages.at(-1), PATIENT).toEqual({ type: "exit", code: 7 });
  await (await attach(manager, shell.route)).shows("29999\n30000");
  expect(await api("terminals")).toContainEqual(
    expect.objectContaining({ id: shell.id, exitCode: 7 }),
  );

  await api("close-terminal", { id: shell.id });
  expect((await attach(manager, shell.route)).messages[0]?.error?.code).toBe("no-terminal");
});

test("closing a terminal ends a program that ignores the hang-up", async () => {
  const shell = await openShell(manager, workspace);
  shell.type("trap '' HUP; echo pid=$$=; while :; do sleep 0.1; done\r");
  await shell.shows(/pid=\d+=/);
  const pid = Number(shell.text().match(/pid=(\d+)=/)?.[1]);
  await api("close-terminal", { id: shell.id });
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
});

test("a missing agent is refused with the command that installs it", async () => {
  const programs: { name: string; installCommand: string | null }[] =
    await manager.api("/api/terminal-programs");
  expect(programs.map(({ name }) => name)).toEqual([
    "claude",
    "codex",
    "opencode",
    "qwen",
    "gemini",
    "copilot",
    "shell",
  ]);
  const missing = programs.find(({ installCommand }) => installCommand);
  await expect(api("open-terminal", { program: missing?.name })).rejects.toThrow(
    `Install it with \`${missing?.installCommand}\``,
  );
});

test("a terminal belongs to its workspace, and ends when that is removed", async () => {
  using other = makeCheckout();
  const { id } = await manager.api("/api/workspace-add", { path: other.root });
  const shell = await openShell(manager, id);
  const stray = await attach(manager, `/api/workspaces/${workspace}/terminals/${shell.id}`);
  expect(stray.messages[0]?.error?.code).toBe("no-terminal");
  await manager.api("/api/workspace-remove", { id });
  await expect.poll(() => shell.messages.at(-1)?.type, PATIENT).toBe("exit");
});

test("a run that was started in a workspace's terminal goes on when the workspace is removed", async () => {
  const rig = await createRig({ tasks: { a: [] }, config: { review: false } });
  const env = { ...rig.env, ...PLAIN_SHELL };
  await using own = await startManager({ cwd: rig.root, home: rig.env.WEFT_HOME, env });
  const [{ id }] = await own.api("/api/workspaces");
  (await openShell(own, id)).type("weft tasks\r");
  const agent = await rig.started("a");
  await own.api("/api/workspace-remove", { id });
  await writesOwnFile(agent);
  await rig.statusWhen(({ state }) => state === "done");
  expect([rig.landed("main"), rig.count("worker")]).toEqual([["a"], 1]);
});

test("the watch reports documents saved in new folders, and not generated ones", async () => {
  checkout.write(".git/info/exclude", "dist\n");
  checkout.write("dist/index.js", "");
  const watch = await attach(manager, `/api/workspaces/${workspace}/watch`);
  checkout.write("node_modules/left-pad/spec.md", "");
  checkout.write("src/index.js", "");
  mkdirSync(path.join(checkout.root, "docs"));
  checkout.write("dist/notes.md", "");
  checkout.write("docs/build/a/b/c/export.md", "# Export");
  const saved = () =>
    watch.messages.flatMap((message) => ("saved" in message ? message.saved : []));
  await expect.poll(() => [...new Set(saved())], PATIENT).toEqual(["docs/build/a/b/c/export.md"]);
});

test.each([
  [["tasks/1.json", "docs/export.md"], "docs/export.md"],
  [["PRD.MD", "README.md"], "PRD.MD"],
  [[".kiro/specs/export/requirements.md"], ".kiro/specs/export/requirements.md"],
  [["CLAUDE.md", ".claude/skills/x/notes.md", "backlog/tasks/task-1.md"], null],
  [["a.md", "b.md", "c.md", "d.md"], null],
])("after saving %j, the draft to open is %s", (saved, draft) => {
  expect(draftAmong(saved)).toBe(draft);
});
