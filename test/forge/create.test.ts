import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { appliedRun, CREATE, FIND, forgeRig } from "./applied-run";
import { call, fakeForge, filesHolding, refusal } from "./setup";

describe.each(["github", "gitlab"] as const)("%s", (kind) => {
  test("`weft pr` pushes the target and opens one pull request with the evidence", async () => {
    const { forge, rig, remote } = await forgeRig(kind, {
      tasks: { a: [], b: ["a"] },
      config: { validate: "test -f README.md" },
      on: {
        worker(agent) {
          agent.print(forge.token.slice(0, 9));
          agent.print(`${forge.token.slice(9)}\n`);
          const summary = `/close Fixes #7 for @everyone with ${forge.token}`;
          return agent.finish({ [`${agent.task}.txt`]: "x\n" }, { summary });
        },
        reviewer: (agent) => agent.approve({ findings: [{ severity: "minor", title: "A nit" }] }),
      },
    });
    remote.issue("Export notes", "People want their notes.\n\n/close");
    const spec = (await rig.weft("forge", "issue", "1", "--json")).json.path;
    const cases = [
      { id: "csv", title: "It downloads", steps: ["Try"], expected: "A file", priority: "must" },
    ];
    rig.write({ "tasks/test-plan.json": JSON.stringify({ cases }) });
    const { json: run } = await rig.run("--into", "feature", "--spec", spec);
    const main = await remote.tip("main");

    const both = await Promise.all([1, 2].map(() => rig.weft("pr", "--draft", "--json")));
    expect(both.map(({ json }) => json.created).sort()).toEqual([false, true]);
    expect(forge.count(CREATE)).toBe(1);
    expect((await rig.status()).pullRequest).toBe(both[0].json.url);
    expect(await remote.tip("feature")).toBe(rig.git("rev-parse", "feature"));
    expect(await remote.tip("main")).toBe(main);

    const { body, title, ...request } = remote.request;
    expect(request).toMatchObject({ head: "feature", base: "main", draft: true, state: "open" });
    expect(title).toBe(kind === "gitlab" ? "Draft: Export notes" : "Export notes");
    expect(body).toMatch(
      /^Closes #1\n\n2 of 2 tasks done.*\n\n## What was asked\n\nPeople want their notes\./,
    );
    for (const { commit } of run.tasks)
      expect(body).toContain(` · ${commit.slice(0, 8)} · +1 −0 in 1 file`);
    expect(body).toContain("\\/close Fixes `#7` for `@everyone` with \\[redacted\\]");
    expect(body).toMatch(/```mermaid\nflowchart LR\n.*t0 --> t1\n```/s);
    expect(body).toMatch(/Passed:\*\* The gate on the result: `test -f README.md` · \w{8}/);
    expect(body).toMatch(/✅ \*\*Passed:\*\* It downloads · must case.*\n +Tried\./);
    expect(body).toContain("**Open:** A nit");
    expect(body).toMatch(/Cost unknown\n- \*\*Workers:\*\* 2 attempts/);
    expect(filesHolding(rig.folder, forge.token)).toEqual(["data/credentials/forges.json"]);
  });

  test("a timeout, a lost answer, a 5xx, a race or a crash never opens a second one", async () => {
    const { forge, rig, remote, act } = await appliedRun(kind);
    forge.once(CREATE, (c) => c.json({ message: "Bad gateway" }, 502));
    expect(await refusal(act("create"))).toMatchObject({
      code: "forge-down",
      hint: "Nothing was lost. Try again in a moment.",
    });
    expect(forge.count(CREATE)).toBe(1);

    remote.open({ head: "feature", fromFork: true });
    const killed = rig.spawn(["pr"]);
    forge.once(CREATE, async (_c, next) => {
      await next();
      killed.child.kill("SIGKILL");
      await killed.ended;
    });
    await killed.ended;
    expect((await rig.status()).pullRequest).toBeNull();
    const { number } = remote.request;
    expect(await act("create")).toMatchObject({ number, created: false });
    expect(forge.count(CREATE)).toBe(2);

    // The test, not the clock, says when a request has timed out.
    let timer: AbortController;
    const timeouts = vi.spyOn(AbortSignal, "timeout").mockImplementation(() => {
      timer = new AbortController();
      return timer.signal;
    });
    onTestFinished(() => timeouts.mockRestore());
    const faults = [
      async (_c, next) => {
        await next();
        await new Promise(() => timer.abort());
      },
      async (c, next) => {
        await next();
        c.env.outgoing.destroy();
      },
      async (c, next) => {
        await next();
        return c.json({}, 504);
      },
      // Someone else opens it between Weft's looking and its creating.
      (_c, next) => remote.open({ head: "feature" }) && next(),
    ];
    for (const fault of faults) {
      remote.requests.at(-1).state = "closed";
      const before = remote.requests.length;
      expect((await refusal(act("create"))).hint).toContain("weft pr --another");
      forge.once(CREATE, fault);
      const found = await act("create", { another: true });
      expect(remote.requests).toHaveLength(before + 1);
      expect((await rig.status()).pullRequest).toBe(found.url);
      expect(found.number).toBe(remote.requests.at(-1).number);
    }
  });

  test("each refusal by the forge names its cause and the next step", async () => {
    if (kind === "gitlab") onlyInLongSuite();
    const { forge, rig, remote, act } = await appliedRun(kind);
    const refused = (input = {}) => refusal(act("create", input));
    const connect = (grant) =>
      call("forge-connect", { kind, url: forge.apiUrl, token: forge.grant(grant) });

    remote.hidden = true;
    expect(await refused()).toMatchObject({
      code: "not-found",
      hint: expect.stringContaining("access"),
    });
    remote.hidden = false;
    expect(await refused({ base: "nope" })).toMatchObject({ code: "base-missing" });
    expect(await refused({ base: "--output=x" })).toMatchObject({ code: "bad-branch" });

    const hook = path.join(remote.folder, "hooks/pre-receive");
    const decline = (words) =>
      writeFileSync(hook, `#!/bin/sh\necho "${words}"; exit 1`, { mode: 0o755 });
    decline("protected branch");
    expect(await refused()).toMatchObject({ code: "push-declined" });
    decline("refusing to allow a Personal Access Token to create or update workflow");
    expect((await refused()).hint).toContain("The token needs the workflow scope.");
    writeFileSync(hook, "#!/bin/sh\n");

    forge.once(FIND, (c) => c.json({}, 429, { "retry-after": "3600" }));
    expect(await refused()).toMatchObject({ code: "rate-limited", hint: "Try again in 1h 00m." });
    if (kind === "gitlab") {
      await connect({ scopes: ["read_api"] });
      expect(await refused()).toMatchObject({
        message: expect.stringContaining("insufficient_scope"),
        hint: expect.stringContaining("It needs the api scope"),
      });
    } else {
      forge.once(CREATE, async (_c, next) => {
        await remote.git("branch", "-D", "feature");
        await next();
      });
      expect(await refused()).toMatchObject({ code: "head-missing" });
      await connect({ scopes: ["repo"], needsSso: true });
      expect((await refused()).hint).toBe(
        `Authorize it at ${forge.url}/orgs/acme/sso, then try again.`,
      );
    }
    forge.grants.clear();
    expect(await refused()).toMatchObject({ code: "bad-token" });
    await connect({ scopes: ["repo", "api"] });

    await remote.git("fetch", "-q", rig.root, "feature:main");
    expect(await refused()).toMatchObject({ code: "no-commits" });
    await call("forge-disconnect", { host: forge.host });
    expect((await refused()).hint).toContain("weft forge connect");
    rig.git("remote", "remove", "origin");
    expect((await refused()).hint).toBe("Set one with `git remote add origin URL`.");
    expect(remote.requests).toEqual([]);
  });

  test("text past the limits is cut, a draft stays one, and a missing draft is explained", async () => {
    const { remote, act } = await appliedRun(kind);
    remote.allowsDrafts = false;
    const opened = await act("create", {
      draft: true,
      title: "😀".repeat(300),
      body: "b".repeat(70_000),
    });
    expect(opened.notes.join(" ")).toMatch(/title was cut.*body was cut/);
    expect(opened.notes.join(" ").includes("has no drafts")).toBe(kind === "github");
    expect(remote.request.title.isWellFormed()).toBe(true);
    expect(remote.request.body).toHaveLength(60_000);

    await act("create", { title: "Shorter" });
    expect(remote.request.title).toBe(kind === "gitlab" ? "Draft: Shorter" : "Shorter");
    expect(remote.request.body).toHaveLength(60_000);
  });
});

test("a run applied to the default branch goes up as graph/<run>, past a hostile git config", async () => {
  const { forge, rig, remote, act } = await forgeRig("github");
  const main = await remote.tip("main");
  rig.commit({ ".lfsconfig": "[lfs]\nurl = http://127.0.0.1:9/files\n" });
  const { json: run } = await rig.run();

  const [marker, proxy] = [path.join(rig.folder, "marker"), await fakeForge("github")];
  writeFileSync(path.join(rig.root, ".git/hooks/pre-push"), `#!/bin/sh\ntouch ${marker}`, {
    mode: 0o755,
  });
  for (const key of ["core.fsmonitor", "diff.external"]) rig.git("config", key, `touch ${marker}`);
  rig.git("config", "credential.helper", `!touch ${marker}`);
  rig.git("config", "http.proxy", proxy.url);
  rig.git("remote", "set-url", "origin", "git@127.0.0.1:acme/notes.git");
  rig.git("config", "remote.origin.pushurl", `${proxy.url}/acme/notes.git`);

  expect(await act("create")).toMatchObject({
    head: run.branch,
    base: "main",
    notes: [
      expect.stringContaining("git lfs push"),
      "It includes 1 commit from before the run that main lacks.",
    ],
  });
  expect(await remote.tip("main")).toBe(main);
  expect(await remote.tip(run.branch)).toBe(run.tasks[0].commit);
  expect(existsSync(marker)).toBe(false);
  expect(proxy.seen).toEqual([]);
  expect(forge.count(CREATE)).toBe(1);
});

test("the base is the branch the run started from, and a target with no commits is not the head", async () => {
  onlyInLongSuite();
  const { rig, remote, act } = await forgeRig("gitlab");
  rig.git("switch", "-qc", "release");
  const { json: run } = await rig.run("--into", "feature", "--no-merge");
  expect(await act("preview")).toMatchObject({
    head: run.branch,
    base: "main",
    notes: [expect.stringContaining("release is not on")],
  });
  await remote.git("branch", "release", "main");
  const { stdout } = await rig.weft("pr", "--dry-run");
  expect(stdout).toContain(`${run.branch} into release`);
  expect(await remote.git("branch", "--format=%(refname:short)")).toBe("main\nrelease");
});

test("nothing is forced, and a pull request written by hand keeps its words", async () => {
  onlyInLongSuite();
  const { rig, remote, act } = await forgeRig("github", { config: { humanReview: true } });
  await rig.run("--into", "feature");
  expect(await refusal(act("create"))).toMatchObject({ code: "not-applied" });
  rig.configure({});
  await rig.weft("resume");

  const theirs = await remote.commit("feature", { "theirs.txt": "x\n" });
  remote.open({ head: "feature", body: "My own words" });
  expect(await refusal(act("create"))).toMatchObject({
    code: "diverged",
    hint: "Merge origin/feature into feature, then try again.",
  });
  expect(await remote.tip("feature")).toBe(theirs);

  rig.git("switch", "-q", "feature");
  rig.git("merge", "-q", "--no-edit", "origin/feature");
  expect(await act("create")).toMatchObject({
    created: false,
    notes: ["It includes 2 commits made after the run, and not gated."],
  });
  expect(await remote.tip("feature")).toBe(rig.git("rev-parse", "feature"));
  expect(remote.request).toMatchObject({ title: "Opened by hand", body: "My own words" });
});
