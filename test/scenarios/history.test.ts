import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { createRig, taskIn, writesOwnFile } from "../rig/rig";

const CHECK = {
  "check.sh": `head -1 "$1" | grep -qE '^(feat|fix): ' || { echo "No type."; exit 1; }`,
};
const SIGNED = "Signed-off-by: Test <test@example.com>";

function commitIn(cwd: string, env: object, message: string) {
  execFileSync("sh", ["-c", 'git add -A && git commit -qm "$0"', message], { cwd, env });
}

describe("commit messages", () => {
  test("are the agents' own, checked before the gate and signed off", async () => {
    const rig = await createRig({
      tasks: { a: [], b: ["a"] },
      files: CHECK,
      config: { commitCheck: "sh check.sh", attempts: 1, validate: "steered" },
      on: { gate: (gate) => gate.exit(0), reviewer: null },
    });
    rig.git("config", "format.signOff", "true");
    rig.commit({ "old.txt": "" }, "fix: an earlier commit");
    const running = rig.start();

    const a = await rig.started("a");
    expect(a.prompt).toContain("    fix: an earlier commit\n");
    a.write({ "a.txt": "a\n" });
    commitIn(a.cwd, rig.env, `feat: add a\n\nIt was missing.\n\n${SIGNED}`);
    await a.finish({}, { summary: "For task b: call a()." });
    await (await rig.started("b")).finish({ "b.txt": "b\n" }, { commitMessage: "Added b" });
    const again = await rig.started("b");
    expect(again.context.rejectedMessage).toEqual({
      message: "Added b",
      output: expect.stringContaining("No type."),
    });
    expect([again.prompt, rig.count("gate", "b")]).toEqual([
      expect.stringContaining("No type."),
      0,
    ]);
    await again.finish({ "b.txt": "changed\n" }, { commitMessage: "feat: add b" });

    await (await rig.started("reviewer")).approve({
      findings: [{ severity: "major", title: "No" }],
    });
    rig.on.reviewer = (agent) => agent.approve();
    await (await rig.started("fixer")).finish({ "a.txt": "fixed\n" });
    await (await rig.started("fixer")).finish({}, { commitMessage: "fix: mend a" });
    const { code, json } = await running.ended;

    expect([code, rig.read("b.txt")]).toEqual([0, "b\n"]);
    expect(rig.git("log", "-3", "--format=%s")).toBe("fix: mend a\nfeat: add b\nfeat: add a");
    expect(rig.git("log", "-1", "--format=%B", taskIn(json, "a").commit)).toBe(
      `feat: add a\n\nIt was missing.\n\nWeft-Task: a\nWeft-Run: ${json.id}\n${SIGNED}`,
    );
    expect(rig.git("log", "-1", "--format=%B")).toContain(SIGNED);
  });

  test("with a check that cannot be run keep a run from starting", async () => {
    const rig = await createRig({ tasks: { a: [] }, config: { commitCheck: "sh missing.sh" } });
    expect((await rig.run()).json.error).toMatchObject({
      code: "broken-commit-check",
      message: expect.stringContaining("missing.sh"),
    });
  });

  test("of a task done by hand are its author's, who is asked when one is rejected", async () => {
    onlyInLongSuite();
    const rig = await createRig({ files: CHECK, config: { commitCheck: "sh check.sh" } });
    await rig.weft("task", "create", "a", "--prompt", "Build a.");
    const { worktree } = (await rig.weft("task", "start", "a", "--no-exec", "--json")).json.task;
    execFileSync("touch", ["a.txt"], { cwd: worktree });
    commitIn(worktree, rig.env, "My own words");
    await rig.weft("task", "done", "a");
    const refused = await rig.weft("task", "merge", "a");

    expect(refused.stderr).toMatch(/"My own words" does not pass.*No type\..*weft answer a/s);
    await rig.weft("answer", "a", "feat: add a");
    expect((await rig.weft("task", "merge", "a")).code).toBe(0);
    expect([rig.git("log", "-1", "--format=%s"), rig.seen]).toEqual(["feat: add a", []]);
  });
});

test("a squash is one checked commit with the tree that passed the gate, and counts as applied", async () => {
  const gated = [];
  const rig = await createRig({
    tasks: { a: [], b: ["a"] },
    files: CHECK,
    config: { commitCheck: "sh check.sh", validate: "steered", review: false },
    on: {
      gate(gate) {
        gated.push(rig.git("-C", gate.cwd, "rev-parse", "HEAD^{tree}"));
        gate.exit(0);
      },
    },
  });
  rig.write({ "PRD.md": "# Two letters\n" });
  const running = rig.start("--apply", "squash", "--spec", "PRD.md");
  const followUps = [{ title: "Add c" }];
  await (await rig.started("a")).finish(
    { "a.txt": "a\n" },
    { commitMessage: "feat: add a", followUps },
  );
  rig.commit({ "mine.txt": "mine\n" });
  const mine = rig.git("rev-parse", "main");
  await (await rig.started("b")).finish({ "b.txt": "b\n" }, { commitMessage: "fix: add b" });
  const { code, json } = await running.ended;

  expect([code, json.applied, rig.read("b.txt")]).toEqual([0, true, "b\n"]);
  expect(rig.git("log", "-1", "--format=%P %T")).toBe(`${mine} ${gated.at(-1)}`);
  expect(rig.git("log", "-1", "--format=%B")).toBe(
    `feat: two letters\n\n- feat: add a\n- fix: add b\n\nWeft-Task: a\nWeft-Task: b\nWeft-Run: ${json.id}`,
  );
  expect(rig.git("log", "--format=%s", `refs/weft/${json.id}/unsquashed`)).toContain("fix: add b");
  expect(json.tasks.map(({ commit }) => commit)).toEqual([json.tip, json.tip]);
  expect((await rig.weft("report")).stdout).toContain("**Passed:** The gate on the result");
  expect((await rig.run()).json.error.code).toBe("nothing-to-do");

  await rig.weft("follow-up", "1");
  await (await rig.started("follow-up-1")).finish(
    { "a.txt": "c\n" },
    { commitMessage: "feat: add c" },
  );
  expect((await rig.weft("wait")).code).toBe(0);
  expect(rig.git("log", "--format=%s", `${mine}..main`)).toBe("feat: add c\nfeat: two letters");
});

test("a squash leaves the user's own commits as they are, and an agent may reword it", async () => {
  const rig = await createRig({
    tasks: { a: [], b: [] },
    config: { apply: "squash", review: false, commitCheck: "! grep -q 'and 1 more'" },
    on: {
      worker: writesOwnFile,
      resolver: (agent) => agent.finish({}, { commitMessage: "Add both" }),
    },
  });
  rig.git("switch", "-qc", "ahead");
  rig.commit({ "mine.txt": "mine\n" });
  const { code } = await rig.run("--into", "main");

  expect(code).toBe(0);
  expect(rig.git("log", "--format=%s", "main")).toBe("Add both\nA commit of the user's\nStart");
});
