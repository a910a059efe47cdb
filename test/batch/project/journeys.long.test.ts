import { existsSync } from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { CREATE } from "../../forge/applied-run";
import { call, fakeForge } from "../../forge/setup";
import { setGitTrap } from "../../rig/git-trap";
import { startManager } from "../../rig/manager";
import { eventually, isAlive, writesOwnFile } from "../../rig/rig";
import { readIn } from "../../rig/steered";
import { movedOf, projectRig } from "./rig";

const START = ["batch", "--project", ".", "--json"];

const notesOf = (fixer) => ({
  notes: fixer.context.findings.map(({ id }) => ({ id, note: "Fixed." })),
});

/** A reviewer that raises one finding, the first time. */
function findsOnce(finding) {
  let found = [{ severity: "major", title: "They disagree", ...finding }];
  return (agent) => {
    agent.approve({ findings: found });
    found = [];
  };
}

test("a fix that strays, fails a repository's gate and changes one with no tasks is judged again as it passed there", async () => {
  const tested = [];
  const { rig, api, client, docs, weft } = await projectRig({
    configs: {
      // It needs the repository's real history.
      client: {
        validate: "git rev-parse v1 && ! grep -q broken show.txt",
        setup: "cp .env made.txt",
        copy: [".env"],
      },
      shop: { copy: ["e2e/"], validate: "sh e2e/check.sh" },
    },
    files: {
      client: { ".gitignore": ".env\nmade.txt\n*.log\n", "kept.log": "tracked\n" },
      shop: { "e2e/check.sh": "test -f repos/docs/README.md\n" },
    },
    on: {
      reviewer: findsOnce({ file: "client/show.txt", line: 1 }),
      tester(agent) {
        tested.push(["show.txt", "made.txt"].map((file) => agent.read(`repos/client/${file}`)));
        agent.approve();
      },
      fixer: null,
    },
  });
  client.git("tag", "v1");
  client.write({ ".env": "KEY=1\n" });
  const running = weft(...START);

  const stray = await rig.started("fixer");
  expect(rig.seen.filter(({ prompt }) => !prompt.includes("Prices are in cents."))).toEqual([]);
  expect(stray.prompt).toContain("latest commits:\n\n    A commit of the user's\n");
  rig.on.worker = (agent) => agent.finish({ "show.txt": "mended\n" });
  const edits = {
    "repos/client/show.txt": "broken\n",
    "repos/client/kept.log": "changed\n",
    "repos/docs/prices.md": "Cents.\n",
  };
  await stray.finish({ ...edits, "notes.txt": "Mine.\n" }, notesOf(stray));
  const again = await rig.started("fixer");
  expect(again.prompt).toContain("lie in none of the repositories, so they cannot land: notes.txt");
  await again.finish({ "notes.txt": null }, notesOf(again));

  const { json: status, stderr } = await running;
  expect(status.message, stderr).toBe("3 done. Applied in api, client, docs.");
  expect(tested).toEqual([
    ["show\n", "KEY=1\n"],
    ["mended\n", "KEY=1\n"],
  ]);
  expect([
    api.read("serve.txt"),
    client.read("show.txt"),
    client.read("kept.log"),
    docs.read("prices.md"),
  ]).toEqual(["serve\n", "mended\n", "changed\n", "Cents.\n"]);
  const { json: joint } = await weft("status", status.joint.run, "--json");
  expect(joint.findings).toMatchObject([
    { repository: "client", file: "repos/client/show.txt", state: "fixed" },
  ]);
  expect(joint.tasks.map(({ id }) => id)).toEqual(["api", "client", "client/2"]);

  const agents = rig.seen.length;
  expect((await weft(...START)).json).toMatchObject({ id: status.id, state: "done" });
  expect(rig.seen).toHaveLength(agents);
});

test("a person reviews one diff, again after a branch moved, and nothing is applied while a checkout is in the way", async () => {
  const { api, client, weft } = await projectRig({
    configs: { api: { humanReview: true, apply: "squash" } },
    on: { fixer: (agent) => agent.finish({ "repos/api/serve.txt": "in cents\n" }, notesOf(agent)) },
  });
  const { code, json: waiting } = await weft(...START);
  expect({ code, waitingFor: waiting.joint.waitingFor }).toEqual({ code: 3, waitingFor: "review" });
  expect(waiting.next).toContain(`weft review approve --run ${waiting.joint.run}`);
  const review = async (...args: string[]) => {
    const result = await weft("review", ...args, "--run", waiting.id);
    expect(result.stderr).not.toContain("weft:");
    return result;
  };
  const rested = async () => (await weft("wait", "--json")).json;
  const filesOfDiff = async () =>
    (await review("show")).stdout.match(/(?<=^ {2})repos\/\S+(?= +added)/gm);
  const both = ["repos/api/serve.txt", "repos/client/show.txt"];
  expect(await filesOfDiff()).toEqual(both);
  await review("comment", "Say cents.", "--file", "api/serve.txt", "--line", "1");
  await review("request-changes");
  expect((await rested()).joint.waitingFor).toBe("review");

  client.commit({ "theirs.txt": "new\n" });
  await review("approve");
  const moved = await rested();
  expect(moved.joint.message).toContain("The result changed after you approved");
  expect(await filesOfDiff()).toEqual(both);

  client.write({ "show.txt": "unsaved\n" });
  await review("approve");
  const held = await rested();
  expect(held).toMatchObject({ state: "waiting", next: `weft resume ${held.id}` });
  expect(held.items[1].message).toContain("would overwrite your uncommitted changes to show.txt");
  expect(api.git("rev-parse", "main")).toBe(api.base);

  client.write({ "show.txt": null, ".git/index.lock": "" });
  expect((await weft("resume", "--json")).json.items[1].message).toContain("index.lock");
  expect(api.git("rev-parse", "main")).toBe(api.base);

  client.write({ ".git/index.lock": null });
  expect(movedOf((await weft("resume", "--json")).json)).toEqual(["api", "client"]);
  expect([api.read("serve.txt"), client.read("show.txt"), client.read("theirs.txt")]).toEqual([
    "in cents\n",
    "show\n",
    "new\n",
  ]);
  expect(api.git("rev-parse", "main^")).toBe(api.base);
});

test("a repository that fails, and a joint round that runs out of fixes, hold everything back until a resume", async () => {
  const { rig, api, client, weft } = await projectRig({
    configs: { client: { attempts: 1, review: true }, shop: { fixPasses: 1 } },
    files: {
      shop: {
        "tasks/client/test-plan.json":
          '{"cases":[{"id":"live","title":"Live","expected":"Cents"}]}',
      },
    },
    on: {
      worker: (agent) => (agent.task === "show" ? agent.exit(1) : writesOwnFile(agent)),
      // The client's own tester has no API to try it against.
      tester: (agent) =>
        agent.read("repos/api/README.md")
          ? agent.approve({ cases: [{ id: "client-live", result: "fail", evidence: "Dollars." }] })
          : agent.finish({}, { couldNotRun: true }),
      fixer: (agent) => agent.finish({ "repos/client/show.txt": "tried\n" }, notesOf(agent)),
    },
  });
  const { code, json: failed } = await weft(...START);
  expect([code, ...failed.items.map(({ state }) => state)]).toEqual([1, "waiting", "failed"]);

  rig.on.worker = writesOwnFile;
  const { json: spent } = await weft("suite", "--resume", "--json");
  expect(spent).toMatchObject({
    state: "failed",
    remark: expect.stringContaining("The joint round failed. Nothing is applied"),
  });
  expect(rig.count("fixer")).toBe(1);

  rig.on.tester = (agent) => agent.approve();
  const { json: done } = await weft("resume", "--into", "prices", "--json");
  expect(
    done.project.repositories.map(({ target }) => target),
    done.message,
  ).toEqual(["prices", "prices", null]);
  expect([api, client].map((each) => each.git("rev-parse", "main"))).toEqual([
    api.base,
    client.base,
  ]);
  expect(client.git("show", "prices:show.txt")).toBe("tried");
});

test("what a person mends between resumes counts: a missing copy, the gate of a repository with no tasks, and a skipped fix", async () => {
  const { rig, folder, client, docs, weft, write } = await projectRig({
    configs: {
      client: { validate: "! grep -q broken show.txt", attempts: 1 },
      docs: { validate: "test -f ok" },
      shop: { attempts: 1 },
    },
    files: { shop: { "seed.sql": "" } },
    on: {
      worker: (agent) => (agent.task.startsWith("joint/") ? agent.exit(1) : writesOwnFile(agent)),
      reviewer: findsOnce({}),
      tester: (agent) => (agent.read("seed.sql") === null ? agent.exit(1) : agent.approve()),
      fixer: (agent) =>
        agent.finish(
          { "repos/client/show.txt": "broken\n", "repos/docs/a.md": "", "repos/docs/out/a": "" },
          notesOf(agent),
        ),
    },
  });
  docs.write({ ".git/info/exclude": "out/\n" });
  const { json: unseeded } = await weft(...START);
  expect(unseeded.joint.message).toContain("Live test 1 failed");
  const { stdout } = await weft("status", unseeded.joint.run);
  expect(stdout).toMatch(/^Run \S+ the joint round of shop\n.* · no joint gate · /s);

  const settings = JSON.parse(readIn(folder, "weft.json"));
  write({ "weft.json": JSON.stringify({ ...settings, copy: ["seed.sql"] }) });
  expect((await weft("resume", "--json")).json.items[2].message).toContain("The gate fails before");

  docs.commit({ ok: "" });
  const { json: refused } = await weft("resume", "--json");
  expect(refused.items.map(({ state }) => state)).toEqual(["waiting", "failed", "waiting"]);

  await weft("skip", "joint/fix-1", "--run", refused.items[1].run);
  expect((await weft("wait", "--json")).json.message).toBe("3 done. Applied in api, client, docs.");
  expect([client.read("show.txt"), docs.git("ls-files"), rig.count("fixer")]).toEqual([
    "show\n",
    "README.md\na.md\nok\nweft.json",
    1,
  ]);
});

test("results that were left on their branches are applied one by one, as the refusal says", async () => {
  const { api, weft } = await projectRig({ configs: { shop: { jointReview: false } } });
  const { items } = (await weft(...START, "--apply", "none")).json;
  const { stderr } = await weft("resume", "--apply", "commits");
  expect(stderr).toContain(`\`weft resume ${items[0].run} --apply commits\``);
  await weft("resume", items[0].run, "--apply", "commits");
  expect(api.read("serve.txt")).toBe("serve\n");
});

test("a clean takes what a start left that was killed in its checks, and leaves one that goes on", async () => {
  const { rig, folder, spawn, weft, write } = await projectRig();
  const settings = JSON.parse(readIn(folder, "weft.json"));
  write({ "weft.json": JSON.stringify({ ...settings, validate: rig.steeredGate }) });
  const starting = spawn(START);
  const gate = await rig.started("gate");
  expect((await weft("clean", "--json")).json.batches).toEqual([]);

  starting.child.kill("SIGKILL");
  await Promise.all([starting.ended, gate.exited]);
  const [{ items }] = (await weft("clean", "--json")).json.batches;
  expect([items[0].name, gate.cwd].filter((each) => existsSync(each))).toEqual([]);
});

test("on GitLab the merge requests link each other, also while one cannot be opened", async () => {
  const forge = await fakeForge("gitlab");
  const { rig, api, client, docs, weft } = await projectRig({
    on: {
      reviewer: findsOnce({}),
      fixer: (agent) => agent.finish({ "repos/docs/a.md": "" }, notesOf(agent)),
    },
  });
  for (const [name, value] of Object.entries(rig.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  await call("forge-connect", { kind: "gitlab", url: forge.apiUrl, token: forge.token });
  const giveOrigin = ({ root, git }) => {
    const remote = forge.list(`acme/shop/${path.basename(root)}`);
    git("clone", "-q", "--bare", ".", remote.folder);
    git("remote", "add", "origin", remote.cloneUrl);
    return remote;
  };
  const [first] = [api, client].map(giveOrigin);

  const { json: partly, stderr } = await weft(...START, "--pr");
  expect(stderr).toContain("docs: It has no tasks. If a fix changes it, its pull request cannot");
  const second = `2. client: <${partly.items[1].pullRequest}>`;
  expect(first.request.body).toContain(`${second}\n3. docs: not open yet`);

  giveOrigin(docs);
  const { json: done } = await weft("resume", "--json");
  expect(first.request.body).toContain(`${second}\n3. docs: <${done.items[2].pullRequest}>`);
  expect(forge.count(CREATE)).toBe(3);
});

test.each([
  ["before", "api", []],
  ["after", "api", ["api"]],
  ["before", "client", ["api"]],
  ["after", "client", ["api", "client"]],
])(
  "SIGKILL %s the branch of %s moves is finished by a resume, and the status says which have moved",
  async (moment, name, moved) => {
    const { rig, api, client, spawn, weft } = await projectRig();
    const trap = setGitTrap(rig, moment, "*--ff-only*", `*/${name}`);
    await trap.kill(spawn(START, trap.env));
    const { items } = (await weft("status", "--json")).json;
    const { pid } = (await weft("status", items[name === "api" ? 0 : 1].run, "--json")).json;
    process.kill(pid, "SIGKILL");
    await eventually(() => expect(isAlive(pid)).toBe(false));
    trap.remove();

    const { json: cut } = await weft("status", "--json");
    expect({ state: cut.state, moved: movedOf(cut) }).toEqual({ state: "interrupted", moved });
    if (moved.length === 1) expect(cut.message).toContain("Applied in api. Not yet in client.");
    const agents = rig.seen.length;
    expect((await weft("resume", cut.id, "--json")).json.message).toBe(
      "2 done. Applied in api, client.",
    );
    expect(rig.seen).toHaveLength(agents);
    expect(
      [api, client].map((each) => [
        each.git("rev-parse", "main^"),
        each.git("status", "--porcelain"),
      ]),
    ).toEqual([
      [api.base, ""],
      [client.base, ""],
    ]);
  },
);

test("the joint round has large files and submodules, and a fix inside a submodule is put back and kept", async () => {
  const seen = [];
  const { api, repository, weft } = await projectRig({
    on: {
      reviewer: findsOnce({ repository: "api" }),
      tester(agent) {
        seen.push(
          ["big.bin", "vendor/lib/README.md"].map((file) => agent.read(`repos/api/${file}`)),
        );
        agent.approve();
      },
      fixer: (agent) =>
        agent.finish(
          { "repos/api/big.bin": "larger\n", "repos/api/vendor/lib/README.md": "Mine.\n" },
          notesOf(agent),
        ),
    },
  });
  api.git(
    "-c",
    "protocol.file.allow=always",
    "submodule",
    "add",
    "-q",
    repository("lib").root,
    "vendor/lib",
  );
  api.git("lfs", "install", "--local");
  api.commit({ ".gitattributes": "*.bin filter=lfs -text\n", "big.bin": "large\n" });

  const { json: status, stderr } = await weft(...START);
  expect(status.message, stderr).toBe("2 done. Applied in api, client.");
  expect(seen).toEqual([
    ["large\n", "# lib\n"],
    ["larger\n", "# lib\n"],
  ]);
  expect(api.read("big.bin")).toBe("larger\n");
  expect(api.git("show", "main:big.bin")).toContain("git-lfs");
  expect(api.git("ls-tree", "main", "vendor/lib")).toMatch(/^160000/);
  expect(
    existsSync(
      /repos\/api\/vendor\/lib\/README.md\. .* kept in (.*)\.$/.exec(status.notices[0])[1],
    ),
  ).toBe(true);
});

test("over HTTP a project is made of workspaces, needs its commands approved, and its joint run can be reached", async () => {
  const { rig, api, client } = await projectRig();
  const agent = { provider: "steered", providers: { steered: { command: rig.agentCommand } } };
  for (const each of [api, client])
    each.write({
      "weft.json": JSON.stringify({ ...agent, review: false }),
      "plan/1.json": '{"id":"1","content":"Do."}',
    });
  const manager = await startManager({ cwd: api.root, home: rig.env.WEFT_HOME, env: rig.env });
  onTestFinished(() => manager.stop());
  const ask = async (route: string, body?: object) => (await manager.request(route, body)).json();
  const [{ id: workspace }] = await ask("/api/workspaces");
  const inApi = (name: string, body?: object) => ask(`/api/workspaces/${workspace}/${name}`, body);
  const repos = Object.entries({ api, client }).map(([name, { root }]) => ({
    name,
    path: root,
    plan: "plan",
  }));
  const project = { name: "shop", contract: "Cents.", repos };
  const start = (given = project) =>
    inApi("start-batch", { project: given, settings: { humanReview: true } });

  expect((await start()).error.code).toBe("no-workspace");
  await ask("/api/workspace-add", { path: client.root });
  expect(
    (await start({ ...project, repos: [repos[0], { ...repos[1], spec: "../shop/contract.md" }] }))
      .error.code,
  ).toBe("bad-path");
  expect((await start()).error.code).toBe("commands-not-approved");
  const { digest } = await inApi(
    `run-commands?${new URLSearchParams({ project: JSON.stringify(project) })}`,
  );
  await inApi("approve-commands", { digest });
  const { id } = await start();

  const { json: waiting } = await rig.weft("wait", id, "--json");
  const { tip } = await inApi(`run-status?run=${waiting.joint.run}`);
  await inApi("approve-run", { run: id, commit: tip });
  expect((await rig.weft("wait", id, "--json")).json.message).toBe(
    "2 done. Applied in api, client.",
  );
});
