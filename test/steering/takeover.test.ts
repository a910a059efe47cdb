import { existsSync } from "node:fs";
import { spawn } from "node-pty";
import { describe, expect, onTestFinished, test } from "vitest";
import { shellWord } from "@/lib/words";
import { writeScript } from "../repositories/helpers";
import { onlyInLongSuite } from "../rig/long";
import { CLI, createRig, eventually, taskIn, writesOwnFile } from "../rig/rig";
import { readIn, resultBlock, writeFiles } from "../rig/steered";

/** Speaks as Claude Code does: it asks for help when run for a task, and finishes when resumed. */
function askingClaude(rig) {
  const result = resultBlock({ status: "needs_help", message: "Which port?" });
  const events = [
    { type: "system", subtype: "init", session_id: "session-1" },
    { type: "result", is_error: false, session_id: "session-1", result },
  ].map((event) => shellWord(JSON.stringify(event)));
  const body = `echo "$1 $2 $PWD" >> ~/calls
    if [ "$1" = --resume ]; then echo 8080 >> port.txt; exit; fi
    echo port > port.txt; printf '%s\\n' ${events.join(" ")}`;
  writeScript(rig.folder, "bin/claude", body);
  rig.env.PATH = `${rig.folder}/bin:${rig.env.PATH}`;
}

describe("taking over a task", () => {
  test("a takeover that is refused changes nothing, and leaves a stopped run stopped", async () => {
    const rig = await createRig({ tasks: { a: [], b: ["a"] } });
    const run = rig.start();
    await rig.started("a");
    const before = (await rig.weft("stop", "--json")).json;
    await run.ended;
    expect((await rig.weft("takeover", "b", "--json")).json.error.code).toBe("not-ready");
    expect(await rig.status()).toMatchObject({ state: "interrupted", updatedAt: before.updatedAt });
  });

  test("a terminal opens the agent's session in its own folder, and the result goes to the gate", async () => {
    const rig = await createRig({
      tasks: { a: { provider: "claude" }, b: [] },
      config: { concurrency: 1, review: false, validate: "cat port.txt >> ~/gated || true" },
    });
    askingClaude(rig);
    const running = rig.start();
    const other = await rig.started("b");

    const terminal = spawn(process.execPath, [CLI, "takeover", "a"], {
      cwd: rig.root,
      env: rig.env,
    });
    onTestFinished(() => terminal.kill());
    let screen = "";
    terminal.onData((text) => {
      screen += text;
    });
    await eventually(() => expect(screen).toMatch(/Which port\?.*Hand it to the gate now\?/s));
    terminal.write("y\r");
    await rig.statusWhen((status) => taskIn(status, "a").state === "done");
    await writesOwnFile(other);

    expect((await running.ended).code).toBe(0);
    const [asked, resumed] = rig.read("../home/calls").trim().split("\n");
    const folder = asked.split(" ").at(-1);
    expect(resumed).toBe(`--resume session-1 ${folder}`);
    expect(other.cwd).not.toBe(folder);
    expect(rig.read("../home/gated")).toMatch(/^port\n8080\n/);
    expect(rig.read("port.txt")).toBe("port\n8080\n");
    expect(existsSync(folder)).toBe(false);
  });

  test("a working agent is stopped, clean spares the claim, and what fails the gate does not land", async () => {
    const rig = await createRig({
      tasks: { a: [] },
      config: { review: false, validate: "test ! -e bad" },
    });
    await rig.run("--detach");
    const agent = await rig.started("a");
    agent.write({ "half.txt": "half" });
    const { worktree, session } = (await rig.weft("takeover", "a", "--json")).json;
    expect([agent.running, session, readIn(worktree, "half.txt")]).toEqual([false, null, "half"]);

    const { json } = await rig.weft("wait", "--json");
    expect(json).toMatchObject({ waitingFor: "claim", next: `weft hand-in a --run ${json.id}` });
    writeFiles(worktree, { "mine.txt": "mine", bad: "" });
    expect((await rig.weft("clean", "--force")).stdout).toContain("is left alone");
    await rig.spawn(["hand-in", "a"], { cwd: worktree }).ended;

    const repair = await rig.started("a");
    expect(repair.prompt).toContain("The gate failed");
    expect(rig.landed(json.branch)).toEqual([]);
    await repair.finish({ bad: null });
    expect((await rig.weft("wait")).code).toBe(0);
    expect(rig.git("ls-files")).toBe("README.md\nhalf.txt\nmine.txt");
  });

  test("a failed task is handed back with the person's edits", async () => {
    onlyInLongSuite();
    const rig = await createRig({
      tasks: { a: [], b: ["a"] },
      config: { review: false, attempts: 1 },
      on: { worker: (agent) => agent.exit(1, "No such library.") },
    });
    await rig.run();
    expect((await rig.weft("takeover", "b")).stderr).toContain("waits for a");
    const { worktree, trouble } = (await rig.weft("takeover", "a", "--json")).json;
    expect(trouble).toContain("No such library.");
    expect(await rig.weft("hand-in", "a")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("No file changed"),
    });

    writeFiles(worktree, { "library.txt": "mine" });
    rig.on.worker = writesOwnFile;
    await rig.weft("hand-back", "a");
    expect((await rig.weft("wait")).code).toBe(0);
    expect(rig.git("ls-files")).toBe("README.md\na.txt\nb.txt\nlibrary.txt");
  });
});
