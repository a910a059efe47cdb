import { rmSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { killAtGitCall } from "../rig/git-trap";
import { createRig, eventually, isAlive, type Rig, taskIn, writesOwnFile } from "../rig/rig";
import { readIn, writeFiles } from "../rig/steered";

const ACP_AGENT = fileURLToPath(new URL("../agents/acp-agent.mjs", import.meta.url));
const LANDING = "*update-ref -m weft: land a *";

/** One attempt each, so that a crash that spent one would fail the run. */
function chain(config: object = {}, on: object = { worker: writesOwnFile }) {
  return createRig({ tasks: { a: [], b: ["a"] }, config: { attempts: 1, ...config }, on });
}

async function expectWholeAfterResume(rig: Rig, workers = 2) {
  expect(await rig.status()).toMatchObject({ state: "interrupted", pid: null });
  const { code, json } = await rig.weft("resume", "--json");
  expect(code).toBe(0);
  expect(rig.landed("main")).toEqual(["a", "b"]);
  expect(rig.count("worker")).toBe(workers);
  expect(rig.seen.filter(({ pid }) => isAlive(pid))).toEqual([]);
  expect(rig.git("worktree", "list").split("\n")).toHaveLength(1);
  expect(rig.git("fsck", "--no-dangling", "--strict")).toBe("");
  return json;
}

async function kill(running) {
  running.child.kill("SIGKILL");
  await running.ended;
}

describe("the driver is killed", () => {
  test("while making a slot: the half-made slot is discarded", async () => {
    const rig = await chain();
    await killAtGitCall(rig, "after", "*worktree add*");
    await expectWholeAfterResume(rig);
  });

  test("while an agent works: no process outlives the driver, and the edits are carried on", async () => {
    const rig = await chain({}, {});
    const running = rig.start();
    const first = await rig.started("a");
    first.write({ "a.txt": "half" });
    await kill(running);
    await eventually(() => expect(isAlive(first.pid)).toBe(false));

    rig.on.worker = (agent) =>
      agent.finish({ [`${agent.task}.txt`]: `${agent.read("a.txt")}, more` });
    await expectWholeAfterResume(rig, 3);
    expect(rig.read("a.txt")).toBe("half, more");
  });

  test("around a message: it is neither lost nor repeated", async () => {
    const rig = await chain({}, {});
    const running = rig.start();
    await rig.started("a");
    await rig.weft("tell", "a", "Before the kill.");
    await rig.started("a");
    await kill(running);
    await rig.weft("tell", "a", "After the kill.", "--no-start");

    rig.on.worker = writesOwnFile;
    const { messages } = await expectWholeAfterResume(rig, 4);
    const { prompt, context } = rig.seen.findLast(({ task }) => task === "a");
    expect(context.messages).toEqual(["Before the kill.", "After the kill."]);
    expect(prompt.match(/earlier try\. It still holds|\w+ the kill/g)).toEqual([
      "earlier try. It still holds",
      "Before the kill",
      "After the kill",
    ]);
    expect(messages.map(({ attempts }) => attempts)).toEqual([["a1", "a2"], ["a2"]]);
  });

  test("between a message's delivery and its record: no session gets it twice", async () => {
    const mine = { command: [process.execPath, ACP_AGENT], acp: true, resultBlock: false };
    const rig = await createRig({
      tasks: { a: { content: "HANG" } },
      config: { provider: "mine", providers: { mine }, attempts: 1, review: false },
    });
    const running = rig.start();
    const worktree = await eventually(
      () => /^worktree (.*\/data\/.*)$/m.exec(rig.git("worktree", "list", "--porcelain"))[1],
    );
    const requests = () => readIn(worktree, "requests.jsonl");
    await eventually(() => expect(requests()).toContain("session/prompt"));
    await rig.weft("tell", "a", "PONDER this.");
    await eventually(() => expect(requests()).toContain("PONDER"));
    await kill(running);

    writeFiles(worktree, { "answer-now": "" });
    const { code, json } = await rig.weft("resume", "--json");
    expect([code, json.messages[0].attempts]).toEqual([0, ["a2"]]);
    expect(
      rig.read("requests.jsonl").match(/session\/(new|load)|earlier try\. It|PONDER/g),
    ).toEqual(["session/new", "PONDER", "session/new", "earlier try. It", "PONDER"]);
    expect((await rig.weft("logs", "a")).stdout).toContain("Message received: PONDER");
  });

  test("after the agent finished: a message that it never got sends it on", async () => {
    const rig = await chain();
    await killAtGitCall(rig, "before", "*add -A*");
    await rig.weft("tell", "a", "One more thing.", "--no-start");
    await expectWholeAfterResume(rig, 3);
    expect(rig.seen[1].context.messages).toEqual(["One more thing."]);
  });

  test.each([
    ["after the agent finished, before the snapshot", "before", "*add -A*"],
    ["after the snapshot, before recording it", "after", "*update-ref refs/weft/*/a1 *"],
    ["after announcing a landing, with the branch unmoved", "before", LANDING],
    ["after moving the branch, before recording it", "after", LANDING],
    ["just before apply", "before", "*merge -q --ff-only*"],
    ["after apply, before recording it", "after", "*merge -q --ff-only*"],
  ])("%s: no finished agent runs again", async (_when, moment, pattern) => {
    const rig = await chain();
    await killAtGitCall(rig, moment, pattern);
    await expectWholeAfterResume(rig);
    expect(rig.count("reviewer")).toBe(1);
  });

  test("after announcing a landing, and the branch then moves: the commit is rebuilt", async () => {
    const rig = await chain();
    await killAtGitCall(rig, "before", LANDING);
    const { branch } = await rig.status();
    rig.git("switch", "-q", branch);
    rig.commit({ "mine.txt": "mine" });
    rig.git("switch", "-q", "main");

    await expectWholeAfterResume(rig);
    expect(rig.read("mine.txt")).toBe("mine");
  });

  test("during a gate: it is run again, even if git pruned its commit meanwhile", async () => {
    const pass = (gate) => gate.exit(0);
    const rig = await chain({ validate: "steered" });
    const running = rig.start();
    await pass(await rig.started("gate"));
    const gate = await rig.started("a", "gate");
    await kill(running);
    await eventually(() => expect(isAlive(gate.pid)).toBe(false));
    rmSync(gate.cwd, { recursive: true });
    rig.git("worktree", "prune");
    rig.git("gc", "-q", "--prune=now");

    rig.on.gate = pass;
    await expectWholeAfterResume(rig);
    expect(rig.count("gate", "a")).toBe(2);
  });

  test("and someone resets the branch: saved work lands again, and the review is void", async () => {
    const rig = await chain({}, { worker: writesOwnFile, tester: null });
    const running = rig.start();
    await rig.started("tester");
    const { branch, base } = await rig.statusWhen(({ steps }) => steps[0].state === "done");
    await kill(running);
    rig.git("branch", "-f", branch, base);

    rig.on.tester = (agent) => agent.approve();
    await expectWholeAfterResume(rig);
    expect(rig.count("reviewer")).toBe(2);
  });

  test("and the agent's slot is deleted: the task starts again", async () => {
    const rig = await chain({}, {});
    const running = rig.start();
    const first = await rig.started("a");
    await kill(running);
    rmSync(first.cwd, { recursive: true });

    rig.on.worker = writesOwnFile;
    await expectWholeAfterResume(rig, 3);
  });
});

describe("other accidents", () => {
  test("a slot deleted under its agent fails that try, with the cause named", async () => {
    const rig = await chain({ attempts: 2 }, {});
    const running = rig.start();
    const first = await rig.started("a");
    rig.on.worker = writesOwnFile;
    rmSync(first.cwd, { recursive: true });
    await first.finish();

    const { code, json } = await running.ended;
    expect(code).toBe(0);
    expect(taskIn(json, "a").attempts[0].error).toContain("worktree was deleted");
  });

  test.each(["lives", "is killed"])(
    "a slot that git prunes keeps its edits, if the driver %s",
    async (fate) => {
      const rig = await chain({ attempts: 2 }, {});
      const running = rig.start();
      const first = await rig.started("a");
      rig.on.worker = writesOwnFile;
      first.write({ "half.txt": "half", ".git": null });
      rig.git("worktree", "prune");
      // Git gives the name that is now free to the next folder that has it.
      const namesake = path.join(rig.folder, path.basename(first.cwd));
      rig.git("worktree", "add", "-q", "--detach", namesake);

      if (fate === "lives") await first.finish({ "a.txt": "a" });
      else await kill(running);
      const { code, json } = await (fate === "lives"
        ? running.ended
        : rig.weft("resume", "--json"));
      expect(code).toBe(0);
      const ref = `refs/weft/${json.id}/a1-found`;
      expect(json.notices.join()).toContain(ref);
      expect(rig.git("show", `${ref}:half.txt`)).toBe("half");
      expect(rig.git("ls-tree", "--name-only", "main")).toBe("README.md\na.txt\nb.txt");
      expect(rig.git("status", "--porcelain", "-uno")).toBe("");
      expect(rig.git("-C", namesake, "status", "--porcelain")).toBe("");
      expect(rig.git("worktree", "list").split("\n")).toHaveLength(2);
    },
  );

  test("two resumes at once share one driver", async () => {
    const rig = await chain({}, {});
    const running = rig.start();
    await rig.started("a");
    await kill(running);

    const resumes = [1, 2].map(() => rig.spawn(["resume", "--json"]));
    const worker = await rig.started("a");
    await eventually(() => {
      for (const { output } of resumes) expect(output.stderr).toContain("Resumed");
    });
    rig.on.worker = writesOwnFile;
    await writesOwnFile(worker);

    expect(await Promise.all(resumes.map(({ ended }) => ended))).toMatchObject([
      { code: 0 },
      { code: 0 },
    ]);
    expect(rig.landed("main")).toEqual(["a", "b"]);
    expect(rig.count("worker")).toBe(3);
  });

  test("two runs in one repository both land", async () => {
    const rig = await createRig({ tasks: { a: [] }, config: { validate: "true" } });
    rig.write({ "more/1.json": '{"id": "z", "content": "Build z."}' });
    const runs = [rig.start(), rig.spawn(["more", "--json"])];
    await Promise.all((await Promise.all([rig.started("a"), rig.started("z")])).map(writesOwnFile));

    expect(await Promise.all(runs.map(({ ended }) => ended))).toMatchObject([
      { code: 0 },
      { code: 0 },
    ]);
    expect(rig.landed("main").toSorted()).toEqual(["a", "z"]);
  });
});
