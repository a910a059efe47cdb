import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { spawnPty } from "@/server/terminals/pty";
import { onlyInLongSuite } from "../rig/long";
import { CLI, createRig, eventually } from "../rig/rig";
import { readIn, writeFiles } from "../rig/steered";
import { fixPass, page, productInReview } from "./product";

const served = (url: string) => fetch(url).then((response) => response.text());

test("the copy and its preview follow each fix, keep the user's edits, and end with a clean", async () => {
  const { rig, status } = await productInReview();
  const setups = () => readIn(rig.env.HOME, "setups").length;
  const copy = (await rig.weft("try", "--no-exec")).stdout.trim();
  expect([readIn(copy, "page.html"), readIn(copy, "deps/deps.txt")]).toEqual([
    page("first"),
    "1\n",
  ]);
  expect(setups()).toBe(1);

  const { output, ended } = rig.spawn(["try", status.id, "--preview"]);
  const url = await eventually(() => /The preview is at (\S+)/.exec(output.stdout)[1]);
  const shows = (text: string) => eventually(async () => expect(await served(url)).toBe(text));
  expect(await served(url)).toBe(page("first"));

  writeFiles(copy, { "page.html": page("first", "mine"), "notes.md": "mine\n", "data.db": "rows" });
  await fixPass(rig, { "page.html": page("second"), "deps.txt": "2\n" });
  await shows(page("second", "mine"));
  expect([readIn(copy, "data.db"), readIn(copy, "deps/deps.txt")]).toEqual(["rows", "2\n"]);
  expect(rig.git("-C", copy, "status", "--porcelain")).toBe(" M page.html\n?? notes.md");

  const third = await fixPass(rig, { "page.html": page("third", "theirs") });
  await eventually(() => expect(output.stderr).toContain("your edits to page.html are in the way"));
  expect(readIn(copy, "page.html")).toBe(page("second", "mine"));
  const before = setups();
  rig.git("-C", copy, "checkout", "page.html");
  await shows(page("third", "theirs"));
  expect([rig.git("-C", copy, "rev-parse", "HEAD"), setups()]).toEqual([third, before]);

  const cleaned = await rig.weft("clean");
  const [, ref] = /kept on (refs\S+)\./.exec(cleaned.stdout);
  expect(rig.git("show", `${ref}:notes.md`)).toBe("mine");
  expect(await ended).toMatchObject({ code: 0, stderr: expect.stringContaining("was cleaned") });
  await expect(served(url)).rejects.toThrow();
  expect(existsSync(copy)).toBe(false);
});

test("a copy in which the user has committed is left alone, until they check the result out", async () => {
  onlyInLongSuite();
  const { rig, status } = await productInReview();
  const look = async () => (await rig.weft("try", "--json")).json;
  const { path } = await look();
  rig.git("-C", path, "commit", "-q", "--allow-empty", "-m", "An experiment");
  const tip = await fixPass(rig, { "page.html": page("second") });
  expect(await look()).toMatchObject({
    commit: status.tip,
    behind: expect.stringContaining(`git checkout ${tip.slice(0, 8)}`),
  });
  expect(rig.git("-C", path, "log", "-1", "--format=%s")).toBe("An experiment");
  rig.git("-C", path, "checkout", "-q", tip);
  expect(await look()).toMatchObject({ commit: tip, behind: null });
});

test("a preview that is missing, fails or never listens says so, with its output", async () => {
  const { rig } = await productInReview({ preview: null });
  const preview = (config: object) => {
    rig.configure(config);
    return rig.weft("try", "--preview");
  };
  expect(await preview({})).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("has no preview command"),
  });

  const failed = await preview({ preview: `echo Starting up; echo mine >"${rig.root}/README.md"` });
  expect(failed.code).toBe(1);
  expect(failed.stderr).toMatch(/Starting up.*Read-only.*exited with code \d before it answered/s);
  expect(rig.read("README.md")).toBe("# Sample\n");

  const silent = await preview({ preview: "exec sleep 600", timeouts: { preview: 0.2 } });
  expect(silent.code).toBe(1);
  expect(silent.stderr).toMatch(/did not answer on port \d+ within 0.2 s.*WEFT_PORT/);
});

test("a run with nothing landed has nothing to try", async () => {
  const rig = await createRig({ tasks: { a: { command: "exit 1" } }, config: { attempts: 1 } });
  await rig.run();
  expect((await rig.weft("try", "--json")).json.error.code).toBe("no-result");
});

test("the shell is confined as agents are, takes Ctrl+C, and leaves nothing running", async () => {
  const { rig } = await productInReview();
  let screen = "";
  const env = { ...rig.env, SHELL: "/bin/bash" };
  const pty = spawnPty([process.execPath, CLI, "try"], { cwd: rig.root, env }, (text) => {
    screen += text;
  });
  let isRunning = true;
  const exited = new Promise((resolve) => pty.onExit(resolve)).finally(() => {
    isRunning = false;
  });
  onTestFinished(() => void (isRunning && pty.kill("SIGKILL")));
  const shows = (wanted: RegExp) => eventually(() => wanted.exec(screen)[0]);
  await shows(/Leave with `exit`.*[$#] $/s);

  pty.write(`echo mine >"${rig.root}/README.md"; nohup node server.js & echo port=$WEFT_PORT.\r`);
  const url = `http://127.0.0.1:${await shows(/(?<=port=)\d+(?=\.)/)}`;
  await eventually(async () => expect(await served(url)).toBe(page("first")));
  await shows(/Read-only file system/);

  pty.write(`sh -c 'echo slee""ping; exec sleep 600'\r`);
  await shows(/sleeping/);
  pty.write("\x03");
  await shows(/\^C.*[$#] $/s);
  pty.write("exit\r");
  expect(await exited).toMatchObject({ exitCode: 0 });
  await expect(served(url)).rejects.toThrow();
  expect(rig.read("README.md")).toBe("# Sample\n");
});
