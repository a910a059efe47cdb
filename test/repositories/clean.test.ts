import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { connect } from "@/server/store/sqlite";
import { onlyInLongSuite } from "../rig/long";
import { eventually, taskIn, writesOwnFile } from "../rig/rig";
import { oneTask } from "./helpers";

const worktrees = (rig) => rig.git("worktree", "list").split("\n").length - 1;
const refs = (rig) => rig.git("for-each-ref", "--format=%(refname)").split("\n");
const removed = ({ runs }) =>
  runs.flatMap(({ items }) => items.filter((item) => item.removed).map(({ kind }) => kind));

describe("weft clean", () => {
  test("frees a failed run's worktrees; its patches and gate output stay, and it resumes", async () => {
    onlyInLongSuite();
    const validate = "test ! -e bad || { echo the gate saw bad; exit 1; }";
    const rig = await oneTask({ config: { attempts: 1, validate } });
    rig.on.worker = (agent) => agent.finish({ bad: "", "a.txt": "kept" });
    const { json } = await rig.run();
    rig.seen[0].write({ "by-hand.txt": "mine" });

    const preview = await rig.weft("clean", "--dry-run");
    expect(preview.stdout).toMatch(/would go worktree .*slot-1 +\d+ kB.*It would free \d+ kB/s);
    expect(worktrees(rig)).toBe(2);

    const { stdout } = await rig.weft("clean");
    expect(worktrees(rig)).toBe(0);
    rig.git("gc", "-q", "--prune=now");
    expect(rig.git("show", `${/kept on (\S+)\./.exec(stdout)[1]}:by-hand.txt`)).toBe("mine");
    expect(rig.git("show", `${taskIn(json, "a").attempts[0].ref}:a.txt`)).toBe("kept");
    expect((await rig.weft("logs", "a")).stdout).toMatch(/^the gate saw bad$/m);

    rig.on.worker = (agent) => agent.finish({ bad: null });
    expect((await rig.weft("resume")).code).toBe(0);
    expect(rig.read("a.txt")).toBe("kept");
  });

  test("removes a delivered branch, and keeps an unapplied result unless forced", async () => {
    const rig = await oneTask();
    const unapplied = (await rig.run("--no-merge")).json;
    const applied = (await rig.run("--again")).json;
    rig.git("commit", "-q", "--allow-empty", "-m", "Later");

    expect(removed((await rig.weft("clean", "--json")).json)).toEqual(["branch"]);
    expect(rig.git("branch", "--format=%(refname:short)")).toBe(`${unapplied.branch}\nmain`);

    await rig.weft("clean", "--force");
    expect(refs(rig)).toEqual(["refs/heads/main", `refs/weft/${applied.id}/result`]);
    const { runs } = (await rig.weft("list", "--json")).json;
    expect(runs.map(({ id, state }) => [id, state])).toEqual([[applied.id, "done"]]);
    rig.git("gc", "-q", "--prune=now");
    const shown = await rig.weft("task", "show", "a", "--patch");
    expect(shown.stdout).toContain("Files: a.txt");
    expect(shown.stdout).not.toContain("Kept on");
  });

  test("is suggested once runs pile up, and by age it never takes unfinished work", async () => {
    const rig = await oneTask({ config: { attempts: 1, validate: "test ! -e bad" } });
    const build = async (id, ...flags) => {
      rig.plan({ [id]: [] });
      rig.on.worker = (agent) => agent.finish({ [id]: "" });
      return (await rig.run(...flags)).json;
    };
    const failed = await build("bad");
    const unapplied = await build("unapplied", "--no-merge");
    const old = [await build("a"), await build("b")];
    expect((await rig.weft("list")).stderr).toBe("");
    old.push(await build("c"));
    const database = connect(`${rig.root}/.git/weft/runs.db`);
    database.exec(`UPDATE events SET at = at - ${10 * 24 * 60 * 60 * 1000}`).close();
    const recent = await build("d");
    expect((await rig.weft("list")).stderr).toContain(
      "left 4 merged branches and 2 worktrees behind. `weft clean` removes them",
    );

    expect(removed((await rig.weft("clean", "--older-than", "11", "--json")).json)).toEqual([]);
    const named = await rig.weft("clean", recent.id, "--older-than", "9");
    expect(named.stdout).toContain("less than 9 days ago");
    const refsOf = (run) => refs(rig).filter((ref) => ref.includes(run.id));
    const kept = [failed, unapplied, recent].map(refsOf);
    await rig.weft("clean", "--older-than", "9", "--force");
    expect([failed, unapplied, recent].map(refsOf)).toEqual(kept);
    expect(old.flatMap(refsOf)).toEqual(old.map(({ id }) => `refs/weft/${id}/result`));
    expect(worktrees(rig)).toBe(0);
    expect((await rig.weft("list", "--json")).json.runs).toHaveLength(6);
    expect((await rig.weft("clean", "--older-than", "1w")).stderr).toContain("a number of days");
  });

  test("never touches a run that is starting or running, and keeps a dead driver's unsaved edits", async () => {
    const rig = await oneTask({ config: { validate: "steered" }, on: {} });
    const running = rig.start();
    const gate = await rig.started("gate");
    expect(removed((await rig.weft("clean", "--force", "--json")).json)).toEqual([]);
    rig.on.gate = (each) => each.exit(0);
    await gate.exit(0);
    const agent = await rig.started("a");
    agent.write({ "half.txt": "half" });
    expect((await rig.weft("clean", "--force")).stdout).toContain("left alone. It is running.");

    running.child.kill("SIGKILL");
    await Promise.all([running.ended, agent.exited]);
    expect((await rig.weft("clean")).stdout).toMatch(/kept +worktree.*has unsaved edits/s);
    rig.on.worker = writesOwnFile;
    expect((await rig.weft("resume")).code).toBe(0);
    expect(rig.read("half.txt")).toBe("half");
  });

  test("removes the worktree of a start that was killed", async () => {
    const rig = await oneTask({ config: { validate: "steered" } });
    const running = rig.start();
    const gate = await rig.started("gate");
    running.child.kill("SIGKILL");
    await running.ended;
    await eventually(() => expect(gate.running).toBe(false));

    expect(removed((await rig.weft("clean", "--json")).json)).toEqual(["worktree"]);
    expect([worktrees(rig), existsSync(gate.cwd)]).toEqual([0, false]);
  });
});
