import { describe, expect, test } from "vitest";
import { pullRequestBody } from "@/lib/forge/body";
import { openRun } from "@/server/store/open-run";
import { createRig, taskIn, writesOwnFile } from "../rig/rig";

const asks = (agent, files = {}) =>
  agent.finish(files, { status: "needs_help", message: "Which port?" });

describe("steering a live run", () => {
  test("needs_help holds only its branch, and the answer reaches an agent that has its edits", async () => {
    const rig = await createRig({ tasks: { api: [], ui: ["api"], docs: [] } });
    rig.on.worker = (agent) =>
      agent.task === "api" && agent.env.WEFT_ATTEMPT === "1"
        ? asks(agent, { "half.txt": "half" })
        : writesOwnFile(agent);
    const { code, json } = await rig.run("--no-review");

    expect(code).toBe(3);
    expect(json).toMatchObject({ waitingFor: "answer", applied: false });
    expect(json.tasks.map(({ state }) => state)).toEqual(["blocked", "pending", "done"]);

    await rig.weft("answer", "api", "Use 8080.");
    expect((await rig.weft("wait")).code).toBe(0);
    expect(rig.seen.findLast(({ task }) => task === "api").prompt).toContain("Use 8080.");
    expect(rig.read("half.txt")).toBe("half");
    expect(rig.landed("main")).toEqual(["docs", "api", "ui"]);
  });

  test("an edited task's agent is stopped, and goes on from its edits with the new text", async () => {
    const rig = await createRig({ tasks: { a: [] }, config: { attempts: 1 } });
    const running = rig.start("--no-review");
    const first = await rig.started("a");
    first.write({ "half.txt": "half" });
    expect((await rig.weft("edit", "a", "Build it in blue.")).code).toBe(0);

    const second = await rig.started("a");
    expect(first.running).toBe(false);
    expect(second.prompt).toContain("Build it in blue.");
    expect(second.read("half.txt")).toBe("half");
    await second.finish();
    expect(taskIn((await running.ended).json, "a")).toMatchObject({
      state: "done",
      title: "Build it in blue.",
    });
  });

  test("a landed task is reopened as a follow-up, which its waiting dependants wait for", async () => {
    const rig = await createRig({ tasks: { a: [], hold: [], b: ["a", "hold"] } });
    const running = rig.start("--no-review");
    await writesOwnFile(await rig.started("a"));
    await rig.statusWhen((status) => taskIn(status, "a").state === "done");

    expect((await rig.weft("edit", "a", "Other.")).stderr).toContain("weft reopen a");
    await rig.weft("reopen", "a", "Handle the empty list.");
    const again = await rig.started("a-again");
    expect(again.prompt).toContain("Handle the empty list.");
    expect(again.read("a.txt")).toBe("a\n");
    rig.on.worker = writesOwnFile;
    await writesOwnFile(await rig.started("hold"));
    await rig.statusWhen((status) => taskIn(status, "b").waitsFor === "waits for a-again");
    await writesOwnFile(again);

    expect((await running.ended).code).toBe(0);
    expect(rig.landed("main")).toEqual(["a", "hold", "a-again", "b"]);
  });

  test("resume shows how the plan changed, takes it up by id, and keeps what was changed live", async () => {
    const rig = await createRig({ tasks: { landed: [], stuck: [], dropped: ["stuck"] } });
    rig.on.worker = (agent) => (agent.task === "stuck" ? asks(agent) : writesOwnFile(agent));
    await rig.run();
    await rig.weft("add", "live", "Build live.", "--depends", "stuck");
    expect(await rig.weft("edit", "stuck", "--depends", "live", "--json")).toMatchObject({
      code: 2,
      json: { error: { message: expect.stringContaining("cycle") } },
    });
    await rig.weft("edit", "stuck", "--title", "Named live");

    rig.write({ tasks: null });
    rig.plan({ fresh: [], stuck: { content: "Build stuck.\nUse port 8080." } });
    rig.on.worker = writesOwnFile;
    const { code, json, stderr } = await rig.weft("resume", "--json");

    expect(code).toBe(0);
    expect(stderr).toMatch(/^ +\+Use port 8080\.$/m);
    expect(taskIn(json, "stuck").title).toBe("Named live");
    expect(taskIn(json, "dropped").state).toBe("cancelled");
    expect(rig.landed("main").toSorted()).toEqual(["fresh", "landed", "live", "stuck"]);
    const announcement = /Task landed was removed from the plan, but it has landed/;
    expect(json.notices.join("\n")).toMatch(announcement);
    expect(rig.seen.find(({ role }) => role === "reviewer").prompt).toMatch(announcement);
    const run = (await openRun(rig.root)).log.read();
    expect(pullRequestBody(run, "https://example.com/repo")).toContain(
      "Still included:** Task landed",
    );
  });

  test("a task built by hand and marked done is not built again, and its dependants get the code", async () => {
    const rig = await createRig({ tasks: { a: [], b: ["a"] }, on: { worker: asks } });
    await rig.run("--no-review");
    rig.commit({ "a.txt": "by hand" });
    rig.plan({ a: { done: true }, b: ["a"] });
    rig.on.worker = (agent) => agent.finish({ "b.txt": agent.read("a.txt") ?? "missing" });

    expect((await rig.weft("resume")).code).toBe(0);
    expect(rig.read("b.txt")).toBe("by hand");
    expect(rig.count("worker", "a")).toBe(1);
  });
});
