import { expect, test } from "vitest";
import { openRun } from "@/server/store/open-run";
import { onlyInLongSuite } from "../rig/long";
import { eventually } from "../rig/rig";
import { CREATE, forgeRig } from "./applied-run";
import { call } from "./setup";

const planner = (agent) =>
  agent.finish({}, { spec: "# Export notes", tasks: [{ id: "a", content: "Build a." }] });

test("--pr opens one pull request that closes its issue, through a forge that is down and a kill", async () => {
  const { forge, rig, remote } = await forgeRig("github", {
    config: { review: false },
    on: { planner },
  });
  remote.issue("Export my notes", "As CSV, please.");
  rig.on.worker = null;
  const running = rig.spawn(["do", "--issue", "1", "Only the API.", "--pr"]);
  const worker = await rig.started("worker");
  expect(rig.seen[0].context.request).toMatch(/As CSV, please\.[\s\S]*Only the API\./);

  forge.down = true;
  await worker.finish({ "a.txt": "a" });
  const held = await rig.statusWhen(({ waitingFor }) => waitingFor === "apply");
  expect(held).toMatchObject({ applied: true, pullRequest: null, pid: running.child.pid });
  expect((await openRun(rig.root)).log.read().settings.sandbox).toBe("strict");
  expect(held.target).toMatch(/^feature\/export-my-notes-/);

  // The forge makes it, and the run is killed before it hears so.
  forge.once(CREATE, async (_c, next) => {
    await next();
    running.child.kill("SIGKILL");
    await running.ended;
  });
  forge.down = false;
  await running.ended;
  expect(await rig.status()).toMatchObject({ state: "interrupted", pullRequest: null });

  const { code, json } = await rig.weft("do", "--issue", "#1", "--pr", "--json");
  expect([code, json.id, forge.count(CREATE)]).toEqual([0, held.id, 1]);
  expect(json.pullRequest).toContain(String(remote.request.number));
  expect(remote.request).toMatchObject({ head: held.target, base: "main" });
  expect(remote.request.body).toContain("Closes #1");
  expect(rig.landed("main")).toEqual([]);
});

test.each(["github", "gitlab"] as const)(
  "%s: a pull request that was closed or merged before its run heard of it is not opened again",
  async (kind) => {
    if (kind === "gitlab") onlyInLongSuite();
    const { forge, rig, remote } = await forgeRig(kind, { config: { review: false } });
    remote.open({ head: "feature", state: "closed" }).headCommit = await remote.tip("main");
    const running = rig.start("--pr", "--into", "feature");
    forge.once(CREATE, async (_c, next) => {
      await next();
      running.child.kill("SIGKILL");
      await running.ended;
    });
    await running.ended;

    const request = remote.requests[1];
    request.headCommit = await remote.tip("feature");
    // On GitHub only its commit tells whose it is, and on GitLab only its body.
    if (kind === "github") Object.assign(request, { state: "closed", body: "No, thanks." });
    else
      Object.assign(request, {
        state: "merged",
        headCommit: await remote.commit("feature", { b: "" }),
      });
    await remote.git("branch", "-D", "feature");

    const { code, json } = await rig.weft("resume", "--json");
    expect([code, forge.count(CREATE), await remote.tip("feature")]).toEqual([0, 1, null]);
    expect(json.pullRequest).toMatch(new RegExp(`/${request.number}$`));
    expect(JSON.stringify(json.notices)).toContain(`is ${request.state}`);
  },
);

test("a start with an id of the caller's happens once, and only a person gets a pull request", async () => {
  onlyInLongSuite();
  const { rig, remote } = await forgeRig("gitlab", { config: { review: false } });
  const base = rig.git("rev-parse", "HEAD");
  rig.commit({ "later.txt": "" });
  const start = (context = {}) =>
    call(
      "start-run",
      { plan: "tasks", pr: true, id: "item-1", base },
      { cwd: rig.root, ...context },
    );
  await expect(start({ actor: { kind: "assistant" } })).rejects.toThrow("Only a person may");

  const both = await Promise.all([start(), start()]);
  expect(both).toMatchObject([{ id: "item-1", base }, { id: "item-1" }]);
  await eventually(() => remote.request);
  await rig.weft("wait");
  expect(rig.count("worker")).toBe(1);
  expect((await rig.weft("tasks", "--pr", "--json")).json.error.code).toBe("already-applied");
});
