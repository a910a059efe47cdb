import { spawn } from "node-pty";
import { describe, expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { CLI, createRig, eventually, writesOwnFile } from "../rig/rig";

const lines = (...texts: string[]) => `${texts.join("\n")}\n`;
const APP = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

/** A run of one task that rests for its first human review. */
async function pausedRun({ flags = [], config = {}, on = {} } = {}) {
  const rig = await createRig({
    tasks: { a: [] },
    files: { "old.txt": lines("keep", "gone") },
    config,
    on: {
      worker: (agent) => agent.finish({ "app.txt": lines(...APP), "old.txt": "keep\n" }),
      ...on,
    },
  });
  const first = await rig.run("--human-review", ...flags);
  const review = (...args: string[]) => rig.weft("review", ...args, "--json");
  return {
    rig,
    first,
    review,
    rests: () => rig.weft("wait", "--json"),
    threads: async () => (await review("show")).json.threads,
    async fix(files, notes = []) {
      const fixer = await rig.started("fixer");
      await fixer.finish(files, { notes });
      return fixer;
    },
  };
}

const refusal = (code: string, text: string) => ({
  code: 2,
  json: { error: { code, message: expect.stringContaining(text) } },
});

describe("human review from a terminal", () => {
  test("comments become blockers, follow their lines, and are the person's to close", async () => {
    const finding = { severity: "major", title: "Too short", file: "app.txt", line: 1 };
    const { rig, first, review, rests, threads, fix } = await pausedRun({
      config: { fixPasses: 1 },
      on: {
        reviewer: (agent) => agent.approve({ findings: [finding] }),
        fixer: (agent) => agent.finish({ "first.txt": "x" }),
      },
    });
    expect(first).toMatchObject({ code: 3, json: { waitingFor: "review", applied: false } });
    rig.on.fixer = null;
    rig.on.reviewer = (agent) => agent.approve();

    const at = (line: string) => ["--file", "app.txt", "--line", line];
    const suggestion = "  TWO <&> ```  ";
    await review("comment", "Shout.", ...at("2-3"), "--suggest", suggestion);
    await review("comment", "Why nine?", ...at("9"));
    await review("comment", "Put it back.", "--file", "old.txt", "--line", "2", "--old");
    const check = await review("comment", "It greets on start.", "--live-check");
    expect(check.json.id).toBe("f5");
    expect((await rig.status()).next).toContain("weft review request-changes");
    expect((await rig.weft("review", "diff")).stdout).toMatch(/ 9 \+nine\n.*f3 .*Why nine\?/);
    await review("request-changes");

    const fixed = lines("zero", "one", suggestion, "3a", "3b", ...APP.slice(3));
    const fixer = await fix({ "app.txt": fixed }, [{ id: "f2", note: "Shouted." }]);
    expect(fixer.context.findings.map(({ id }) => id)).toEqual(["f2", "f3", "f4", "f5", "f1"]);
    expect(fixer.context.findings[0]).toMatchObject({
      source: "human",
      severity: "blocker",
      file: "app.txt",
      line: 2,
      endLine: 3,
      quote: "two\nthree",
      suggestion,
    });
    expect(fixer.prompt).toContain("At app.txt:2-3.");
    expect(fixer.prompt).toContain(`\`\`\`\`suggestion\n${suggestion}\n\`\`\`\``);
    expect(fixer.prompt).toContain(`At old.txt:2, as it was in commit ${first.json.base}.`);

    expect(await rests()).toMatchObject({ code: 3, json: { applied: false } });
    expect(rig.seen.findLast(({ role }) => role === "tester").context.cases).toMatchObject([
      { id: "check-f5", expected: "It greets on start.", priority: "must" },
    ]);
    const [, shout, nine, , live] = await threads();
    expect(shout).toMatchObject({ state: "fixed", outdated: true, note: "Shouted." });
    expect(shout.evidence).toBe("Checked.");
    expect(shout.change.files[0].hunks).toContain(`-two\n-three\n+${suggestion}\n`);
    expect(nine).toMatchObject({ outdated: false, line: 11 });
    expect(live.check).toMatchObject({ result: "pass", evidence: "Tried." });
    expect((await rig.weft("review")).stdout).toContain("Fixer's note: Shouted.");
    expect((await review("diff", "--since-review")).json.files).toMatchObject([
      { path: "app.txt" },
    ]);

    await review("resolve", "f2");
    await review("reopen", "f3", "It is still there.");
    expect(rig.count("fixer")).toBe(2);
    await review("request-changes");
    const again = await fix({ "app.txt": fixed.replace("nine\n", "") });
    expect(again.context.findings).toMatchObject([
      { id: "f3", line: 11, replies: ["It is still there."] },
    ]);
    expect(again.prompt).toContain("It is still there.");

    const { json } = await rests();
    expect(await review("approve", "--commit", first.json.tip)).toMatchObject(
      refusal("result-changed", json.tip.slice(0, 8)),
    );
    await rig.weft(...json.next.split(" ").slice(1));
    expect(await rests()).toMatchObject({ code: 0, json: { applied: true, notices: [] } });
    expect(rig.git("rev-parse", "main")).toBe(json.tip);
    expect(await review("comment", "Late.")).toMatchObject(refusal("finished", "closed"));
  });

  test("with --no-review a fix goes back to the person, and a live check still runs", async () => {
    onlyInLongSuite();
    const { rig, review, rests, threads, fix } = await pausedRun({ flags: ["--no-review"] });
    await review("comment", "It starts.", "--live-check");
    rig.on.tester = (agent) => {
      const result = rig.count("tester") === 1 ? "fail" : "pass";
      agent.approve({ cases: [{ id: "check-f1", result, evidence: "Ran it." }] });
    };
    await review("request-changes");
    await fix({ "start.txt": "1" }, [{ id: "f1", note: "It does now." }]);
    expect((await fix({ "start.txt": "2" })).context.findings).toMatchObject([
      { caseId: "check-f1", severity: "blocker" },
    ]);

    expect((await rests()).code).toBe(3);
    expect(await threads()).toMatchObject([
      { stage: "unjudged", note: "It does now.", check: { result: "pass" } },
      { stage: "fixed" },
    ]);
    expect(rig.count("reviewer")).toBe(0);

    expect((await review("approve")).code).toBe(0);
    const { json } = await rests();
    expect(json.applied).toBe(true);
    expect(json.notices).toEqual([expect.stringContaining("approved with 1 finding open: f1")]);
  });

  test("a comment sent during a fix pass is not judged before a fixer has had it", async () => {
    onlyInLongSuite();
    const { rig, review, rests, fix } = await pausedRun();
    await review("request-changes", "First.");
    const fixer = await rig.started("fixer");
    await review("request-changes", "Second.");
    await fixer.finish({ "1.txt": "" });

    expect((await fix({ "2.txt": "" })).context.findings).toContainEqual(
      expect.objectContaining({ title: "Second.", evidence: null }),
    );
    expect((await rests()).json.findings).toMatchObject([{ state: "fixed" }, { state: "fixed" }]);
  });

  test("approval survives a clean merge of the target, but not one that needed an agent", async () => {
    onlyInLongSuite();
    const { rig, review, rests } = await pausedRun({ flags: ["--no-review"] });
    rig.commit({ "app.txt": "theirs\n" });
    await review("approve");
    await (await rig.started("resolver")).finish({ "app.txt": "both\n" });
    expect(await rests()).toMatchObject({
      code: 3,
      json: { applied: false, message: expect.stringContaining("changed after you approved") },
    });

    rig.commit({ "unrelated.txt": "" });
    await review("approve");
    expect(await rests()).toMatchObject({ code: 0, json: { applied: true } });
    expect(rig.read("app.txt")).toBe("both\n");
  });

  test("at a terminal, approve asks first while a blocker is open", async () => {
    const { rig, review, rests } = await pausedRun({ flags: ["--no-review"] });
    await review("comment", "Not like this.");
    const answer = async (reply: string) => {
      const terminal = spawn(process.execPath, [CLI, "review", "approve"], {
        cwd: rig.root,
        env: rig.env,
      });
      let screen = "";
      terminal.onData((text) => {
        screen += text;
      });
      const ended = new Promise((resolve) => terminal.onExit(({ exitCode }) => resolve(exitCode)));
      await eventually(() => expect(screen).toMatch(/Not like this\..*\[y\/N\]/s));
      terminal.write(reply);
      return ended;
    };

    expect(await answer("\r")).toBe(2);
    expect((await rig.status()).waitingFor).toBe("review");
    expect(await answer("y\r")).toBe(0);
    expect((await rests()).json).toMatchObject({
      applied: true,
      notices: [expect.stringContaining("f1")],
    });
  });

  test("approve is refused when someone moved the branch while the run rested", async () => {
    const { rig, first, review, rests } = await pausedRun({ flags: ["--no-review"] });
    const { branch, tip } = first.json;
    const moved = rig.git("commit-tree", `${tip}^{tree}`, "-p", tip, "-m", "By hand");
    rig.git("update-ref", `refs/heads/${branch}`, moved);

    expect(await review("approve")).toMatchObject(refusal("result-changed", moved.slice(0, 8)));
    expect(await rests()).toMatchObject({ code: 3, json: { tip: moved, applied: false } });
  });

  test("dropping stops the fixer and keeps the branch, and resume takes it up again", async () => {
    onlyInLongSuite();
    // A request for changes gets its pass even with no budget.
    const { rig, first, review, fix } = await pausedRun({
      flags: ["--no-review"],
      config: { fixPasses: 0 },
    });
    await review("request-changes", "More.");
    const fixer = await rig.started("fixer");
    fixer.write({ "half.txt": "kept" });

    const { json } = await review("drop");
    expect(json).toMatchObject({ state: "failed", dropped: true, applied: false, pid: null });
    await fixer.exited;
    expect(rig.git("rev-parse", json.branch)).toBe(first.json.tip);
    expect(rig.git("worktree", "list").split("\n")).toHaveLength(1);
    expect(await review("approve")).toMatchObject(refusal("dropped", "was dropped"));

    const resumed = rig.spawn(["resume", "--json"]);
    await fix({});
    expect(await resumed.ended).toMatchObject({ code: 3, json: { dropped: false } });
    expect(rig.git("show", `${json.branch}:half.txt`)).toBe("kept");
  });

  test("resolving the last blocker applies nothing until the result is approved", async () => {
    const findings = [{ severity: "blocker", title: "It loses rows" }];
    const rig = await createRig({
      tasks: { a: [] },
      config: { fixPasses: 0 },
      on: { worker: writesOwnFile, reviewer: (agent) => agent.approve({ findings }) },
    });
    expect((await rig.run()).json.state).toBe("failed");
    await rig.weft("review", "resolve", "f1");
    expect(await rig.status()).toMatchObject({ waitingFor: "review", applied: false });
    await rig.weft("review", "approve");
    await rig.statusWhen(({ applied }) => applied);
  });

  test("bad comments are refused by cause, and the gate's finding cannot be resolved", async () => {
    onlyInLongSuite();
    const { rig, review, threads } = await pausedRun({
      flags: ["--no-review"],
      config: { validate: "test ! -f app.txt", validateAt: "end", fixPasses: 0 },
    });
    const file = ["comment", "Hm.", "--file", "app.txt"];
    const cases: [string[], string, string][] = [
      [["comment", " "], "bad-comment", "empty"],
      [["comment", "Hm.", "--line", "1"], "bad-comment", "needs its file"],
      [["comment", "Hm.", "--file", "../app.txt"], "bad-comment", "no file ../app.txt"],
      [[...file, "--line", "11"], "bad-comment", "has 10 lines"],
      [[...file, "--line", "x"], "usage", "--line x"],
      [[...file, "--suggest", "x"], "bad-comment", "replaces lines"],
      [["reopen", "f9"], "unknown-finding", '"f9"'],
      [["resolve", "f1"], "gate-finding", "only the gate"],
    ];
    for (const [args, code, text] of cases) {
      expect(await review(...args)).toMatchObject(refusal(code, text));
    }
    for (const command of [["review", "approve"], ["pr"], ["pr", "sync"]]) {
      const byAgent = rig.spawn([...command, "--json"], { env: { WEFT_ROLE: "fixer" } });
      expect(await byAgent.ended).toMatchObject(refusal("not-a-person", "agents"));
    }
    expect(await threads()).toMatchObject([{ source: "gate", state: "open" }]);
  });
});
