import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test, vi } from "vitest";
import { writersComments } from "@/lib/forge/issue-spec";
import { pauseAfter } from "@/server/forge/transport";
import { runGit } from "../rig/forge/world";
import { call, connected, withClient } from "./setup";

const quiet = () => {};
const shown = (checks) =>
  checks.filter(({ redundant }) => !redundant).map(({ name, state }) => `${name}: ${state}`);

describe.each(["github", "gitlab"] as const)("%s", (kind) => {
  test("issues are found by label, with who set it, their state and writers' comments", async () => {
    const { remote, client } = await withClient(kind);
    const issues = Array.from({ length: 105 }, (_, n) => remote.issue(`Issue ${n + 1}`, null));
    const [trusted, relabelled, closed, unlabelled, deleted] = issues;
    for (const issue of issues) remote.label(issue, "weft", "writer");
    remote.issue("Unlabelled", null);
    remote.label(trusted, "bug", "stranger");
    remote.unlabel(relabelled, "weft");
    remote.label(relabelled, "weft", "reader");
    closed.closed = true;
    remote.unlabel(unlabelled, "weft");
    remote.issues.splice(remote.issues.indexOf(deleted), 1);

    const numbers = (await client.labelledIssues("weft")).map(({ number }) => number);
    expect(numbers).toEqual([1, 2, ...issues.slice(5).map(({ number }) => number)]);
    expect(await client.labelledBy(1, "weft")).toEqual({ login: "writer", canWrite: true });
    expect(await client.labelledBy(1, "bug")).toEqual({ login: "stranger", canWrite: false });
    expect(await client.labelledBy(2, "weft")).toEqual({ login: "reader", canWrite: false });
    expect(await client.labelledBy(4, "weft")).toBeNull();
    expect(await Promise.all([1, 3, 4, 5].map(client.issueState))).toEqual([
      { open: true, labels: ["weft", "bug"] },
      { open: false, labels: ["weft"] },
      { open: true, labels: [] },
      { open: false, labels: [] },
    ]);

    for (const author of ["writer", "reader", "stranger"]) {
      remote.comment({ author, body: `From the ${author}` }, trusted);
    }
    expect(writersComments(await client.issue(1))).toMatchObject([{ body: "From the writer" }]);
  });

  test("what was read before is asked for conditionally, and a list that outgrows its page is seen", async () => {
    const { forge, remote, client } = await withClient(kind);
    const add = () => remote.label(remote.issue("An issue", null), "weft");
    const count = async () => (await client.labelledIssues("weft")).length;
    for (let n = 0; n < 99; n++) add();
    expect([await count(), await count()]).toEqual([99, 99]);
    expect(forge.seen.slice(-2).map(({ status }) => status)).toEqual([200, 304]);
    add();
    expect(await count()).toBe(100);
    add();
    expect([await count(), await count()]).toEqual([101, 101]);
    expect(forge.seen.slice(-2).map(({ status }) => status)).toEqual([304, 304]);
  });

  test("a fault that passes says how long to wait, and another does not", async () => {
    const { forge, client } = await withClient(kind);
    const pause = () => client.issueState(1).catch(pauseAfter);
    forge.once(/issues/, (c) => c.json({}, 429, { "retry-after": "3600" }));
    expect(await pause()).toBeGreaterThan(3_000_000);
    forge.once(/issues/, (c) => c.json({}, 500));
    expect(await pause()).toBe(5000);
    forge.grants.clear();
    expect(await pause()).toBeNull();
  });
});

test("GitHub: a job that timed out has failed, and a superseded failure has not", async () => {
  const { forge, remote, client, reconnect } = await withClient("github");
  const request = await client.pullRequest(remote.open({ head: "main" }).number);
  const commit = request.headCommit;
  const job = (name, result, pipeline) => remote.job({ commit, name, result, pipeline });
  const [first, other, again] = [1, 2, 1].map((workflow) => remote.pipeline({ commit, workflow }));
  job("title", "failed", first);
  job("build", "failed", other);
  job("slow", "timed-out", other);
  job("matrix", "cancelled", other);
  job("title", "success", again);
  job("build", "success", again);

  const checks = await client.checks(request, quiet);
  const expected = ["build: failed", "build: passed", "matrix: cancelled", "title: passed"];
  expect(shown(checks).sort()).toEqual([...expected, "slow: failed"].sort());
  expect(checks.find(({ name }) => name === "slow").summary).toContain("maximum execution time");

  const fineGrained = await reconnect(forge.grant({ scopes: null }));
  expect(shown(await fineGrained.checks(request, quiet)).sort()).toEqual(
    [...expected, "slow: cancelled"].sort(),
  );
});

test("GitLab: child pipelines and the pipeline's own status count, and an older merge's do not", async () => {
  const { remote, client } = await withClient("gitlab");
  const { number } = remote.open({ head: "feature" });
  const checks = async () => client.checks(await client.pullRequest(number), quiet);
  const mergedResults = async (file) => {
    const head = await remote.commit("feature", { [file]: "x\n" });
    const parents = ["-p", "main", "-p", head];
    const commit = await remote.git("commit-tree", `${head}^{tree}`, ...parents, "-m", "Merge");
    return remote.pipeline({ commit, isOfMerge: true });
  };

  const parent = await mergedResults("a.txt");
  const { commit } = parent;
  remote.job({ commit, name: "lint", result: "success" });
  const pipeline = remote.pipeline({ commit, trigger: { name: "web", parent } });
  remote.job({ commit, pipeline, name: "unit", result: "failed", log: "1 test failed" });
  const red = await checks();
  expect(shown(red)).toEqual(["lint: passed", "web / unit: failed"]);
  expect(await client.jobLog(red.find(({ name }) => name === "web / unit").job)).toBe(
    "1 test failed",
  );

  await remote.commit("feature", { "b.txt": "x\n" });
  expect(await checks()).toEqual([]);

  (await mergedResults("c.txt")).error = "jobs:lint config contains unknown keys";
  expect(await checks()).toMatchObject([
    {
      name: "pipeline",
      state: "failed",
      redundant: false,
      summary: expect.stringContaining("unknown keys"),
    },
  ]);
});

test("an origin that goes by an ssh alias is on the forge that the alias stands for", async () => {
  const { home, forge } = await connected("github");
  // ssh finds its config by the account's home folder, whatever HOME says.
  const ssh = execFileSync("sh", ["-c", "command -v ssh"], { encoding: "utf8" }).trim();
  writeFileSync(path.join(home, "ssh"), `#!/bin/sh\nexec ${ssh} -F "${home}/config" "$@"\n`, {
    mode: 0o755,
  });
  const hosts = "Host github.com-work\n  HostName 127.0.0.1\nHost other\n  HostName 127.0.0.2\n";
  writeFileSync(path.join(home, "config"), hosts);
  vi.stubEnv("PATH", `${home}:${process.env.PATH}`);
  await runGit(home, "init", "-q");
  const originAt = async (url) => {
    await runGit(home, "config", "remote.origin.url", url);
    return call("forge-origin", {}, { cwd: home });
  };

  expect((await originAt("git@github.com-work:acme/notes.git")).value).toMatchObject({
    connection: { host: forge.host },
    fullName: "acme/notes",
  });
  expect((await originAt("ssh://git@other/acme/notes.git")).refusal.message).toContain("127.0.0.2");
});
