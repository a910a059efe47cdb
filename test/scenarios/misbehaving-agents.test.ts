import { execFileSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { createRig, isAlive, taskIn, writesOwnFile } from "../rig/rig";
import { resultBlock } from "../rig/steered";
import { withUnreadableFiles } from "../rig/unreadable";

const DONE = `printf '%s' '${resultBlock()}'`;

/** Runs one task once, with a shell script as its agent. */
async function runScript(script: string, { config = {}, task = {}, prepare = (_rig) => {} } = {}) {
  const providers = { script: { command: ["sh", "-c", `echo half > edit.txt\n${script}`] } };
  const rig = await createRig({
    tasks: { a: task },
    config: { provider: "script", providers, attempts: 1, ...config },
  });
  prepare(rig);
  const { code, json } = await rig.run("--no-review");
  const [attempt] = taskIn(json, "a").attempts;
  const kept = (file = "edit.txt") => rig.git("show", `${attempt.ref}:${file}`);
  return { rig, code, json, attempt, kept };
}

describe("an attempt's edits are on a ref before its worktree is reset or removed, however it ended", () => {
  test.each([
    ["hangs silently", "exec sleep 600", /1 s of silence/, { idle: 1 }],
    ["talks for ever", "while echo .; do sleep 0.1; done", /time limit of 1 s/, { agent: 1 }],
    ["ignores SIGTERM", "trap '' TERM; while :; do sleep 0.1; done", /silence/, { idle: 1 }],
    ["crashes", "echo It broke; exit 7", /code 7[\s\S]*It broke/, {}],
    [
      "gives no result block",
      "echo All done!",
      /no <orchestrator_result> block[\s\S]*All done!/,
      {},
    ],
    ["switches to a new branch", `git switch -qc mine; ${DONE}`, /switched to the branch mine/, {}],
    [
      "leaves conflict markers",
      `printf '<<<<<<< a\\n=======\\n>>>>>>> b\\n' > m.txt; ${DONE}`,
      /markers.*m\.txt/,
      {},
    ],
    [
      "makes a repository inside",
      `git init -q app; echo x > app/x; ${DONE}`,
      /nested repository.*app/,
      {},
    ],
  ])("an agent that %s fails with the cause named", async (_how, script, cause, timeouts) => {
    const { code, attempt, kept, rig } = await runScript(script, { config: { timeouts } });
    expect(code).toBe(1);
    expect(attempt.error).toMatch(cause);
    expect(kept()).toBe("half");
    expect(rig.git("worktree", "list", "--porcelain").match(/^branch /gm)).toHaveLength(1);
  });

  test("an agent that switches to an older branch does not take the base back with it", async () => {
    const { attempt, kept, rig, json } = await runScript(
      `git add -A; git commit -qm mine; git switch -q old; echo more > more.txt; ${DONE}`,
      {
        prepare: (rig) => {
          rig.git("branch", "old");
          rig.commit({ "newer.txt": "new" });
        },
      },
    );
    expect(attempt.error).toContain("switched to the branch old");
    expect(rig.git("diff", "--name-status", json.base, attempt.ref)).toBe(
      "A\tedit.txt\nA\tmore.txt",
    );
    expect(kept()).toBe("half");
  });

  test("an agent that leaves a rebase unfinished keeps what it had before the rebase", async () => {
    const { attempt, kept } = await runScript(
      `git add -A; git commit -qm mine; git rebase other; ${DONE}`,
      {
        prepare: (rig) => {
          rig.git("switch", "-qc", "other");
          rig.commit({ "edit.txt": "theirs" });
          rig.git("switch", "-q", "main");
        },
      },
    );
    expect(attempt.error).toContain("left a rebase unfinished");
    expect(kept()).toBe("half");
  });

  test("edits that were committed, force-added or hidden from git land all the same", async () => {
    const script = `git add -A; git commit -qm mine; echo kept > .env; git add -f .env
      git update-index --skip-worktree README.md; echo hidden > README.md; touch "$(git rev-parse --git-dir)/index.lock"`;
    const { rig, code } = await runScript(`${script}; ${DONE}`, {
      prepare: (rig) => rig.commit({ ".gitignore": ".env\n" }),
    });
    expect(code).toBe(0);
    expect(["edit.txt", ".env", "README.md"].map(rig.read)).toEqual([
      "half\n",
      "kept\n",
      "hidden\n",
    ]);
  });

  test("saying done with nothing changed fails, and the next try is told why", async () => {
    const rig = await createRig({ tasks: { a: [] } });
    const running = rig.start("--no-review");
    await (await rig.started("a")).finish();
    const second = await rig.started("a");
    expect(second.prompt).toContain("said it was done, but no file changed");
    await writesOwnFile(second);
    expect((await running.ended).code).toBe(0);
  });
});

describe("agents that misbehave without failing", () => {
  test("no process of an attempt outlives it: not a server on its output pipe, nor one that left its group", async () => {
    const leaveGroup = `require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "inherit" })`;
    const script = `sleep 600 & echo $! > "$HOME/pids"
      "${process.execPath}" -e 'const child = ${leaveGroup}; child.unref(); console.log(child.pid)' >> "$HOME/pids"`;
    const prepare = (rig) => Object.assign(rig.env, { WEFT_SANDBOX: "off" });
    const { rig, code } = await runScript(`${script}; ${DONE}`, { prepare });

    expect(code).toBe(0);
    const pids = rig.read("../home/pids").trim().split("\n").map(Number);
    expect(pids.map(isAlive)).toEqual([false, false]);
  });

  test("an agent that never reads a large prompt is judged by its work", async () => {
    const { code } = await runScript(DONE, { task: { content: "Words. ".repeat(100_000) } });
    expect(code).toBe(0);
  });

  test("a flood of output is cut to its start and end, and its result still counts", async () => {
    const { rig, code, json, attempt } = await runScript(
      `echo FIRST; yes "${"x".repeat(99)}" | head -c 130000000; ${DONE}`,
    );
    const log = `${rig.root}/.git/weft/runs/${json.id}/${attempt.id}/transcript.jsonl`;

    expect(code).toBe(0);
    expect(statSync(log).size).toBeLessThanOrEqual(100 * 1024 * 1024);
    expect(execFileSync("head", ["-c", "100", log], { encoding: "utf8" })).toContain("FIRST");
    expect(execFileSync("tail", ["-c", "500", log], { encoding: "utf8" })).toContain("Did it.");
  });

  test("a resolver that drops one side's lines is reported, to the user and the reviewer", async () => {
    const rig = await createRig({
      tasks: { a: [], b: [] },
      on: { resolver: (agent) => agent.finish({ "list.txt": "only this\n" }) },
    });
    const running = rig.start();
    for (const worker of await Promise.all([rig.started("a"), rig.started("b")])) {
      worker.finish({ "list.txt": `from ${worker.task}\n` });
    }

    const report = /resolver dropped or rewrote lines .* list\.txt/;
    expect((await running.ended).json.notices).toEqual([expect.stringMatching(report)]);
    expect(rig.seen.find(({ role }) => role === "reviewer").prompt).toMatch(report);
  });

  test("a task that edits the gate's config does not change this run's gate", async () => {
    const { code, attempt } = await runScript(`echo '{"validate":"true"}' > weft.json; ${DONE}`, {
      config: { validate: "test ! -f edit.txt" },
    });
    expect(code).toBe(1);
    expect(attempt.error).toContain("test ! -f edit.txt");
  });
});

test("evidence that cannot be read does not keep a result from landing", async () => {
  const rig = await createRig({ tasks: { a: [] } });
  const running = rig.start("--no-review");
  const agent = await rig.started("a");
  await withUnreadableFiles(agent.env.WEFT_EVIDENCE, async () => {
    await writesOwnFile(agent);
    expect((await running.ended).code).toBe(0);
    expect((await rig.weft("logs", "a")).stdout).toContain("Not all of its evidence was kept");
    await rig.weft("clean", "--force");
    expect(existsSync(agent.env.WEFT_EVIDENCE)).toBe(false);
  });
});
