import { expect, test } from "vitest";
import { CREATE, forgeRig } from "../forge/applied-run";
import { killAtGitCall } from "../rig/git-trap";
import { startManager } from "../rig/manager";
import { connect } from "../rig/mcp";
import { createRig, eventually, isAlive, writesOwnFile } from "../rig/rig";
import { batchOf, plansOneTask, writePlans } from "./rig";

const branchesOf = (rig) => rig.git("branch", "--format=%(refname:short)").split("\n");

test.each([
  ["before", "*rev-list --first-parent --reverse*"],
  ["before", "*weft: land 2/b *"],
  ["after", "*weft: land 2/b *"],
  ["before", "*merge -q --ff-only*"],
  ["after", "*merge -q --ff-only*"],
  ["after", "*update-ref -d refs/heads/graph/*"],
])("killed %s %s, a suite loses and repeats nothing", async (moment, pattern) => {
  const rig = await createRig({ config: { attempts: 1 }, on: { worker: writesOwnFile } });
  const batch = batchOf(rig);
  const args = ["batch", ...writePlans(rig, "a", "b"), "--together"];
  await killAtGitCall(rig, moment, pattern, {
    args,
    async afterKill() {
      const { pid } = await rig.status();
      if (pid) process.kill(pid, "SIGKILL");
      await eventually(() => expect(pid && isAlive(pid)).toBeFalsy());
    },
  });
  expect((await batch.status()).state).toBe("interrupted");
  const { code, json } = await rig.weft("resume", "--json");

  expect([code, json.kind, rig.landed("main").sort()]).toEqual([0, "batch", ["1/a", "2/b"]]);
  expect([rig.count("worker"), rig.count("reviewer")]).toEqual([2, 3]);
  expect(branchesOf(rig)).toEqual([`graph/${json.joint.run}`, "main"]);
});

test("one pull request closes the issue of every feature that it holds, and names the one that it lacks", async () => {
  const { forge, rig, remote } = await forgeRig("github", {
    config: { review: false, attempts: 1 },
    on: {
      planner: plansOneTask,
      worker(agent) {
        const [name] = /Export|Search|Themes/.exec(agent.context.task.title);
        return name === "Themes" ? agent.exit(1) : agent.finish({ [`${name}.txt`]: name });
      },
    },
  });
  batchOf(rig);
  const issues = ["Export", "Search", "Themes"].flatMap((title) => [
    "--issue",
    String(remote.issue(title, "Please.").number),
  ]);
  const { json: held } = await rig.weft("batch", ...issues, "--together", "--pr", "--json");
  expect([held.state, forge.count(CREATE)]).toEqual(["failed", 0]);

  const { code, json } = await rig.weft("resume", held.id, "--leave-out", "3", "--json");
  expect([code, forge.count(CREATE), rig.landed("main")]).toEqual([0, 1, []]);
  expect(remote.request).toMatchObject({
    title: "Export, Search",
    head: json.joint.target,
    base: "main",
  });
  expect(remote.request.body.match(/Closes #\d/g)).toEqual(["Closes #1", "Closes #2"]);
  expect(remote.request.body).toMatch(/Feature 1: Export.*Feature 2: Search.*Left out.*Themes/s);
  expect((await rig.status()).sandbox).toBe("strict");
});

test("features that pass alone and fail together are repaired, on a target that moved, behind a checkout that is in the way", async () => {
  const rig = await createRig({
    config: { jointReview: false, validate: "! test -f a.txt -a -f b.txt -a ! -f both.txt" },
  });
  batchOf(rig);
  const plans = writePlans(rig, "a", "b");
  const running = rig.spawn(["batch", ...plans, "--together", "--json"]);
  const workers = await Promise.all([rig.started("a"), rig.started("b")]);
  rig.commit({ "mine.txt": "mine\n" });
  rig.write({ "a.txt": "unsaved\n" });
  await Promise.all(workers.map(writesOwnFile));
  const repairer = await rig.started("worker");
  expect(repairer.prompt).toMatch(/Why this task is back.*Why the last try failed/s);
  await repairer.finish({ "both.txt": "" });

  const { code, json } = await running.ended;
  expect([code, json.joint.waitingFor, rig.read("a.txt")]).toEqual([3, "apply", "unsaved\n"]);
  expect(branchesOf(rig)).toContain(json.items[0].target);
  const late = await rig.weft("resume", json.id, "--leave-out", "1", "--json");
  expect([late.code, late.json.error.message]).toEqual([
    2,
    "The features have been joined already.",
  ]);

  rig.write({ "a.txt": null });
  expect((await rig.weft("resume", json.id)).code).toBe(0);
  expect(rig.git("ls-files").split("\n")).toEqual([
    "README.md",
    "a.txt",
    "b.txt",
    "both.txt",
    "mine.txt",
  ]);
  expect([rig.git("rev-list", "--merges", "main"), rig.count("reviewer")]).toEqual(["", 2]);
});

test("a commit on a feature's branch is joined too, and a resume can change the target and squash", async () => {
  const rig = await createRig({
    config: { review: false, attempts: 1 },
    on: { worker: (agent) => (agent.task === "b" ? agent.exit(1) : writesOwnFile(agent)) },
  });
  batchOf(rig);
  const command = ["batch", ...writePlans(rig, "a", "b"), "--together", "--no-merge", "--json"];
  const { json: held } = await rig.weft(...command);
  rig.git("switch", "-q", held.items[0].target);
  rig.commit({ "by-hand.txt": "" });
  rig.git("switch", "-q", "main");

  rig.on.worker = writesOwnFile;
  const { json: left } = await rig.weft("resume", held.id, "--json");
  expect([left.state, left.joint.target]).toEqual(["done", `graph/${left.joint.run}`]);

  const { json } = await rig.weft(
    "resume",
    held.id,
    "--apply",
    "squash",
    "--into",
    "next",
    "--json",
  );
  expect([json.state, json.joint.target]).toEqual(["done", "next"]);
  expect(rig.git("show", "--format=", "--name-only", "next")).toBe("a.txt\nb.txt\nby-hand.txt");
  expect(rig.git("rev-parse", "next~1")).toBe(rig.git("rev-parse", "main"));
});

test("a joint run that is stopped, fails or is dropped goes on with its batch, and no feature is built again", async () => {
  const rig = await createRig({
    config: { review: false, attempts: 1, humanReview: true },
    on: { worker: (agent) => agent.finish({ "same.txt": agent.task }) },
  });
  batchOf(rig);
  const command = ["batch", ...writePlans(rig, "a", "b"), "--together", "--json"];
  const running = rig.spawn(command);
  await rig.started("resolver");
  running.child.kill("SIGINT");
  const { code, json: stopped } = await running.ended;
  expect([code, stopped.joint.state]).toEqual([130, "interrupted"]);
  const { id } = stopped;

  rig.on.resolver = (agent) => agent.exit(1);
  rig.write({ "plans/a/1.json": '{"id":"a","content":"Build it otherwise."}' });
  const failed = await rig.weft(...command);
  expect([failed.code, failed.json.next]).toEqual([1, `weft resume ${id}`]);

  rig.on.resolver = (agent) => agent.finish({ "same.txt": "both" });
  expect((await rig.weft("suite", "--resume", "--run", stopped.items[0].run)).code).toBe(3);
  await rig.weft("review", "drop", "--run", id);
  expect((await rig.weft("wait", id)).code).toBe(1);
  expect((await rig.weft("resume", id)).code).toBe(3);
  await rig.weft("review", "approve");
  expect((await rig.weft("wait", id)).code).toBe(0);
  expect([rig.read("same.txt"), rig.count("worker")]).toEqual(["both", 2]);
});

test("a suite is started over MCP, and a feature is left out over HTTP", async () => {
  const rig = await createRig({
    config: { review: false, attempts: 1 },
    on: { worker: (agent) => (agent.task === "b" ? agent.exit(1) : writesOwnFile(agent)) },
  });
  const batch = batchOf(rig);
  const items = writePlans(rig, "a", "b").map((plan) => ({ plan, spec: "README.md" }));
  const { call, refused } = await connect(rig);
  const { id } = await call("start_batch", { items, together: true, into: "release" });
  await batch.when(({ state }) => state === "failed");
  const all = await refused("resume_batch", { batch: id, leaveOut: [1, 2] });
  expect(all.message).toBe("That would leave no feature to deliver.");

  await using manager = await startManager({
    cwd: rig.root,
    home: rig.env.WEFT_HOME,
    env: rig.env,
  });
  const [workspace] = await manager.api("/api/workspaces");
  const route = `/api/workspaces/${workspace.id}`;
  const outside = [{ plan: "plans/a", spec: "../home/.gitconfig" }];
  const reading = await manager.request(`${route}/start-batch`, { items: outside, together: true });
  expect((await reading.json()).error.code).toBe("bad-path");
  await manager.api(`${route}/resume-batch`, { batch: id, leaveOut: [2] });
  await batch.when(({ state }) => state === "done");
  expect(rig.landed("release")).toEqual(["1/a"]);
  const leftOut = await rig.weft("status", (await batch.status()).items[1].run, "--json");
  expect([leftOut.json.state, leftOut.json.needs]).toEqual(["failed", []]);
});

test("until the features are joined a bare command means the suite, and then each feature's commits stay together", async () => {
  const rig = await createRig({
    config: { review: false, validate: "true" },
    on: { worker: (agent) => agent.task !== "b2" && writesOwnFile(agent) },
  });
  batchOf(rig);
  const plans = writePlans(rig, "a", "b");
  for (const [name, id, after] of [
    ["a", "a2", "a"],
    ["b", "b2", "b"],
    ["b", "b3", "b2"],
  ])
    rig.write({
      [`plans/${name}/${id}.json`]: JSON.stringify({ id, content: id, dependencies: [after] }),
    });
  const { id } = (await rig.weft("batch", ...plans, "--together", "--detach", "--json")).json;
  await eventually(() => expect(rig.count("worker", "b2")).toBe(1));

  expect((await rig.status()).id).toBe(id);
  expect((await rig.weft("stop", "--json")).json).toMatchObject({ id, stopped: true });
  expect((await rig.weft("wait")).code).toBe(130);

  rig.on.worker = writesOwnFile;
  const { json } = await rig.weft("resume", "--json");
  expect(rig.landed("main")).toEqual(["1/a", "1/a2", "2/b", "2/b2", "2/b3"]);
  expect((await rig.status()).id).toBe(json.joint.run);
});

test("a feature whose commit is skipped in the joint run is not called joined, and keeps its branch and its issue", async () => {
  const { rig, remote } = await forgeRig("gitlab", {
    config: { review: false, attempts: 1 },
    on: {
      planner: plansOneTask,
      worker: (agent) => agent.finish({ "same.txt": agent.context.task.title }),
      resolver: (agent) => agent.exit(1),
    },
  });
  batchOf(rig);
  const issues = ["Export", "Search"].flatMap((title) => [
    "--issue",
    String(remote.issue(title, "Please.").number),
  ]);
  const { json: held } = await rig.weft("batch", ...issues, "--together", "--pr", "--json");
  expect(held.joint.state).toBe("failed");

  await rig.weft("skip", "2/1", "--run", held.id);
  const { code, json } = await rig.weft("wait", held.id, "--json");
  expect([code, json.items.map(({ message }) => message)]).toEqual([
    0,
    ["Joined with the others.", "Not all joined: the joint run skipped commits of it."],
  ]);
  expect(branchesOf(rig)).toContain(json.items[1].target);
  expect(remote.request.body.match(/Closes #\d/g)).toEqual(["Closes #1"]);
  expect((await rig.weft("status", held.id)).stdout).toContain("Not all joined");
});

test("a suite that could not be delivered whole is refused before an agent is paid", async () => {
  const rig = await createRig({ files: { "spec.md": "# Spec\n" } });
  const [a, b] = writePlans(rig, "a", "b");
  const refusal = async (...args: string[]) => {
    const { code, json } = await rig.weft("suite", ...args, "--json");
    return `${code} ${json.error.message}`;
  };
  const first = ["--feature", `${a}:spec.md`];
  expect(await refusal(...first)).toBe("2 A suite needs two or more features.");
  expect(await refusal(...first, "--feature", `${b}:`)).toContain("lacks its spec");
  expect(await refusal(...first, "--feature", `${b}:gone.md`)).toMatch(/gone\.md does not exist/);
  expect(await refusal(...first, "--feature", "gone")).toMatch(/^2 gone: There is no such/);
  expect(await refusal(...first, ...first)).toContain("is named twice");
  expect(await refusal(...first, "--feature", b, "--into", "no..name")).toContain("no..name");
  expect(await refusal("--resume")).toBe("2 This repository has no suite.");
  expect([rig.seen, branchesOf(rig)]).toEqual([[], ["main"]]);
});
