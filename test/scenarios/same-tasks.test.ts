import { describe, expect, test } from "vitest";
import { type OtherRun, resumeFault, runToJoin } from "@/lib/plan/same-tasks";
import { onlyInLongSuite } from "../rig/long";
import { connect } from "../rig/mcp";
import { createRig, eventually, writesOwnFile } from "../rig/rig";

describe("the same tasks are never built twice unasked", () => {
  test("a second start waits for a starting run, follows a running one and resumes a failed one", async () => {
    onlyInLongSuite();
    const rig = await createRig({
      tasks: { a: [], b: ["a"] },
      config: { review: false, attempts: 1, validate: "steered", validateAt: "end" },
    });
    const manager = await connect(rig);
    const killed = rig.start();
    await rig.started("gate");
    killed.child.kill("SIGKILL");
    await killed.ended;

    const first = rig.start();
    const baseCheck = await rig.started("gate");
    const second = rig.start();
    await eventually(() => expect(second.output.stderr).toContain("already starting"));
    rig.on.gate = (gate) => gate.exit(0);
    await baseCheck.exit(0);
    const a = await rig.started("a");
    const { id, notes } = await manager.call("start_run", { plan: "tasks" });
    expect(notes.join()).toContain(`Run ${id} is already building these tasks`);
    await writesOwnFile(a);
    await (await rig.started("b")).exit(1);
    const failed = { code: 1, json: { id } };
    expect(await Promise.all([first.ended, second.ended])).toMatchObject([failed, failed]);

    rig.on.worker = writesOwnFile;
    rig.plan({ a: [], b: { content: "Try it this way." }, c: [] });
    const third = await rig.run();
    expect(third).toMatchObject({ code: 0, json: { id, applied: true } });
    expect(third.stderr).toContain("Resuming it");
    expect(rig.landed("main").sort()).toEqual(["a", "b", "c"]);
    expect(rig.count("worker", "a")).toBe(1);
    expect((await manager.call("list_runs")).runs).toHaveLength(1);
  });

  test("--again starts afresh, and the run that it left behind does not resume unasked", async () => {
    onlyInLongSuite();
    const rig = await createRig({
      tasks: { a: [] },
      config: { review: false, attempts: 1 },
      on: { worker: (agent) => agent.exit(1) },
    });
    const { id } = (await rig.run()).json;
    const resume = async (...flags) => (await rig.weft("resume", id, "--json", ...flags)).json;

    rig.on.worker = null;
    const again = rig.start("--again");
    const worker = await rig.started("a");
    expect((await resume()).error.code).toBe("already-running");
    await writesOwnFile(worker);
    expect((await again.ended).json.id).not.toBe(id);
    expect((await resume()).error.code).toBe("already-applied");
    const retried = await rig.weft("retry", "a", "--run", id, "--json");
    expect([retried.json.state, rig.count("worker")]).toEqual(["interrupted", 2]);
    expect(retried.stderr).toContain("has already applied these tasks");

    rig.on.worker = (agent) => agent.exit(1);
    expect(await resume("--again")).toMatchObject({ id, state: "failed" });
    rig.on.worker = (agent) => agent.finish({ "other.txt": "" });
    expect(await resume()).toMatchObject({ id, applied: true });
  });

  test("a start that resumes a run goes by its own flags", async () => {
    const on = { worker: writesOwnFile };
    const rig = await createRig({ tasks: { a: [] }, config: { review: false }, on });
    const { id } = (await rig.run("--no-merge")).json;

    expect((await rig.run()).json).toMatchObject({ id, applied: true });
    expect(rig.count("worker")).toBe(1);
  });

  const tasks = (ids: string) =>
    [...ids].map((id) => ({ id, title: id, content: id, dependencies: [], done: false }));
  const other = (state: OtherRun["state"], ids: string, built = "", more = {}): OtherRun => ({
    id: state,
    state,
    target: "main",
    isSamePlan: true,
    tasks: tasks(ids),
    built: tasks(built),
    heldBy: state === "applied" ? ["refs/heads/main"] : [],
    ...more,
  });
  const wanted = { tasks: tasks("ab"), target: "main" };

  test.each([
    ["another target", [other("running", "ab", "", { target: "next" })], null],
    ["a dropped run", [other("dropped", "ab", "ab")], null],
    ["a result that was reset away", [other("applied", "ab", "ab", { heldBy: [] })], null],
    ["another plan with one such task", [other("running", "ax", "", { isSamePlan: false })], null],
    ["a copy of the plan", [other("running", "ab", "", { isSamePlan: false })], "follow"],
    ["a part that is running", [other("running", "a")], "already-running"],
    ["a part that failed", [other("unfinished", "a")], "resume"],
    ["a failed run that built more", [other("unfinished", "ax", "x")], "unfinished-run"],
    ["a failed and a running one", [other("unfinished", "ab"), other("running", "ab")], "follow"],
    ["an overtaken run", [other("applied", "x", "x"), other("unfinished", "abx")], null],
  ])("a start beside %s", (_, others, expected) => {
    const result = runToJoin(wanted, others);
    expect(result.ok ? (result.value?.how ?? null) : result.refusal.code).toBe(expected);
  });

  test("a resume gives way to a starting run, but not to one that failed too", () => {
    expect(resumeFault(wanted, [other("starting", "b")])?.code).toBe("already-running");
    expect(resumeFault(wanted, [other("unfinished", "ab", "a")])).toBeNull();
  });
});
