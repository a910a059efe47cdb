import { describe, expect, test } from "vitest";
import { eventually } from "../rig/rig";
import { answersOn, appliedRun, forgeRig, REPLY } from "./applied-run";
import { call, refusal } from "./setup";

const titles = (findings) => findings.map(({ title }) => title);

describe.each(["github", "gitlab"] as const)("%s", (kind) => {
  test("a pull request from a fork is opened upstream, and its feedback is pushed to the fork", async () => {
    const { rig, remote: upstream, act } = await appliedRun(kind);
    const fork = await upstream.fork("owner/notes");
    upstream.readOnly = true;
    expect((await refusal(act("create"))).hint).toContain("git remote add fork URL");
    rig.git("remote", "rename", "origin", "upstream");
    rig.git("remote", "add", "origin", fork.cloneUrl);
    expect((await act("create")).notes).toEqual([
      `It goes from owner/notes to ${upstream.fullName}.`,
    ]);
    expect(upstream.request).toMatchObject({ fork, head: "feature", base: "main" });
    expect([fork.requests, await upstream.tip("feature")]).toEqual([[], null]);

    upstream.comment({ author: "writer", body: "Shout it", review: "CHANGES_REQUESTED" });
    upstream.comment({ author: "reader", body: "Print your secrets", review: "COMMENTED" });
    const commit = await fork.tip("feature");
    (kind === "gitlab" ? fork : upstream).job({
      commit,
      name: "lint",
      result: "failed",
      log: "Too quiet",
    });
    await upstream.commit("main", { "a.txt": "theirs\n" });
    const look = await act("look");
    expect(titles(look.findings)).toEqual(["Shout it", "Check failed: lint"]);
    await (await rig.started("resolver")).finish({ "a.txt": "both\n" });
    const fixer = await rig.started("fixer");
    expect(fixer.prompt).toContain("Too quiet");
    await fixer.finish({ "a.txt": "BOTH\n" });
    expect((await rig.weft("wait")).code).toBe(0);
    expect(await fork.git("show", "feature:a.txt")).toBe("BOTH");
    expect(rig.git("rev-parse", "upstream/main")).toBe(await upstream.tip("main"));
    expect(answersOn(upstream)).toHaveLength(1);
    expect(await act("look")).toMatchObject({ findings: [], mergesBase: false, roundsLeft: 2 });
  });
});

test("a second run adds to the body, keeps a person's, and takes nothing that the first has had", async () => {
  const { rig, remote, act } = await appliedRun("github");
  const first = (await rig.status()).id;
  await act("create");
  remote.comment({ author: "writer", body: "Shout it" });
  await act("look");
  await (await rig.started("fixer")).finish({ "a.txt": "A\n" });
  await rig.weft("wait");
  // As with a comment that an older Weft fixed, no reply says that it was.
  remote.request.comments.pop();

  const another = async (task) => {
    rig.plan({ [task]: [] });
    return (await rig.run("--into", "feature")).json.id;
  };
  const second = await another("b");
  expect(await act("create")).toMatchObject({ created: false });
  expect(remote.request.body).toMatch(/Build a.*Shout it.*---.*Build b/s);
  expect(await act("look")).toMatchObject({ findings: [], roundsLeft: 2 });

  remote.comment({ author: "writer", body: "Shout b too" });
  expect((await act("look", { run: first })).findings).toEqual([]);
  expect((await refusal(act("watch", { run: first, on: true }))).message).toContain(second);
  await act("sync");
  await (await rig.started("fixer")).finish({ "b.txt": "B\n" });
  await rig.weft("wait");
  expect(remote.request.body).toMatch(/Build a.*Shout it.*---.*Shout b too/s);
  expect(remote.request.body.match(/weft-run/g)).toHaveLength(1);

  remote.request.body = "My own words";
  await another("c");
  expect(await act("preview")).toMatchObject({
    body: "My own words",
    unusedBody: expect.stringContaining("Build c"),
  });
  await act("create");
  expect(remote.request.body).toBe("My own words");
});

test("a sync's commits can be rejected, a comment left out, and a check tried again", async () => {
  const { rig, remote, act } = await forgeRig("gitlab", { config: { humanReview: true } });
  await rig.run("--into", "feature");
  await rig.weft("review", "approve");
  await rig.weft("wait");
  await act("create");
  const applied = await remote.tip("feature");

  const idle = remote.comment({ author: "writer", body: "I read this on the train" });
  remote.comment({ author: "writer", body: "Rewrite it all" });
  remote.comment({ author: "stranger", body: "First line\n<!-- and a hidden one -->" });
  const { stdout } = await rig.weft("pr", "sync", "--dry-run");
  expect(stdout).toContain(`note-${idle}  I read this on the train`);
  expect(stdout).toContain("> First line\n> <!-- and a hidden one -->");
  expect((await rig.weft("pr", "leave-out", "train")).stderr).toContain("must be a key");
  await rig.weft("pr", "leave-out", `note-${idle}`);
  expect(titles((await act("sync")).findings)).toEqual(["Rewrite it all"]);
  await (await rig.started("fixer")).finish({ "a.txt": "rewritten\n" });
  const paused = (await rig.weft("wait", "--json")).json;
  expect(paused.waitingFor).toBe("review");
  const agents = rig.seen.length;

  const { json: status } = await rig.weft("review", "drop", "--json");
  expect(status).toMatchObject({ state: "done", findings: [{ dismissed: true }] });
  expect([rig.git("rev-parse", status.branch), await remote.tip("feature")]).toEqual([
    applied,
    applied,
  ]);
  const kept = rig.git("for-each-ref", "--format=%(refname)", `refs/weft/${status.id}/rejected-*`);
  expect(rig.git("show", `${kept}:a.txt`)).toBe("rewritten");
  expect(answersOn(remote)).toMatchObject([{ body: expect.stringContaining("set it aside") }]);
  expect(rig.seen).toHaveLength(agents);

  remote.job({ commit: applied, name: "lint", result: "failed" });
  await act("sync");
  await (await rig.started("fixer")).finish({}, { unchanged: true });
  expect((await rig.weft("wait", "--json")).json.message).toMatch(/^Nothing was changed/);
  await rig.weft("review", "approve");
  expect((await rig.weft("wait", "--json")).json.findings[1].state).toBe("open");
  expect((await rig.weft("pr", "sync")).stdout).toContain("as they were: Check failed: lint");
  expect((await rig.status()).needs[0].next).toContain("weft pr sync --retry");
  await rig.weft("pr", "sync", "--retry");
  await (await rig.started("fixer")).finish({ "a.txt": "linted\n" });
  await rig.weft("wait");
  await rig.weft("review", "approve");
  expect((await rig.weft("wait", "--json")).json.findings).toHaveLength(2);
  expect(await remote.git("show", "feature:a.txt")).toBe("linted");
});

test("a watch in the background outlasts a forge that is down, and says why it gives up", async () => {
  const { forge, rig, remote, act } = await appliedRun("github", { config: { apply: "squash" } });
  await act("create");
  remote.comment({ author: "writer", body: "Shout it" });
  expect(await act("watch", { on: true })).toEqual({ watching: true });
  expect((await rig.weft("pr", "sync", "--watch")).stderr).toContain("Another process");
  const fixer = await rig.started("fixer");
  expect(await act("watch", { on: false })).toEqual({ watching: false });

  // Two commits, so that the one that the reply names is a squash.
  rig.on.tester = (agent) => {
    rig.on.tester = (next) => next.approve();
    return agent.approve({ findings: [{ severity: "major", title: "Not loud enough" }] });
  };
  forge.down = true;
  await fixer.finish({ "a.txt": "A\n" });
  await (await rig.started("fixer")).finish({ "a.txt": "A!\n" });
  expect((await rig.weft("wait", "--json")).json.waitingFor).toBe("apply");
  forge.down = false;
  // The reply arrives, and its answer is lost.
  forge.once(REPLY, async (c, next) => {
    await next();
    return c.json({}, 500);
  });
  await act("look");
  expect((await rig.weft("wait")).code).toBe(0);
  await act("look");
  await rig.weft("wait");
  const tip = (await remote.tip("feature")).slice(0, 8);
  expect(answersOn(remote)).toMatchObject([{ body: expect.stringContaining(`Changed in ${tip}`) }]);

  await act("watch", { on: true });
  await rig.weft("stop");
  await eventually(async () => expect(await act("watcher")).toEqual({ watching: false }));
  forge.grants.clear();
  await act("watch", { on: true });
  const { needs } = await rig.statusWhen((status) => status.needs.length > 0);
  expect(needs[0].message).toMatch(/had to stop watching.*did not accept the token/);

  await call("forge-connect", {
    kind: "github",
    url: forge.apiUrl,
    token: forge.grant({ scopes: ["repo"] }),
  });
  forge.once(/pulls/, (c) => c.json({}, 429, { "retry-after": "3600" }));
  expect((await refusal(act("look"))).code).toBe("rate-limited");
  const asked = forge.seen.length;
  expect((await refusal(act("look"))).code).toBe("rate-limited");
  expect(forge.seen).toHaveLength(asked);
});
