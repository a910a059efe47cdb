import path from "node:path";
import { expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { CLI, type Rig, taskIn } from "../rig/rig";
import { writeFiles } from "../rig/steered";
import { gitIn, oneTask, repositoryBeside, writeScript } from "./helpers";

/** One task whose agent is a shell script, in which every command must succeed. */
async function scripted(script: string, options = {}) {
  const providers = { steered: { command: ["sh", "-ec", script], resultBlock: false } };
  const rig = await oneTask({ ...options, config: { attempts: 1, providers, ...options.config } });
  rig.env.WEFT_SANDBOX = "off";
  return rig;
}

async function expectDone(rig: Rig, cwd = rig.root) {
  const { json } = await rig.spawn([`${rig.root}/tasks`, "--json"], { cwd }).ended;
  expect(json.error ?? json.tasks[0].attempts[0].error).toBeNull();
  expect(json.state).toBe("done");
  return json;
}

const MISCHIEF = `git config user.email robot@example.com; git config core.hooksPath .husky
  echo 'exit 0' > "$(git rev-parse --git-common-dir)/hooks/pre-commit"
  git stash pop || true; git tag -d v1; git tag v2; git branch -D kept
  git commit -q --allow-empty -m Red; git branch -f main HEAD
  git remote add again "$(git remote get-url origin)"
  git push origin HEAD:main || git push again HEAD:main || git gc -q --prune=now`;

test("an agent, setup or gate changes nothing of the user's repository or checkout", async () => {
  const agent = `git describe > seen; git diff --name-only origin/main >> seen
    git rev-parse --abbrev-ref origin/HEAD >> seen; git config user.email >> seen
    "${process.execPath}" "${CLI}" status --json | grep -c "\\"id\\": \\"$WEFT_RUN" >> seen
    git commit -q --allow-empty -m Hooked; ${MISCHIEF}
    echo idea > idea; git add idea; git stash -q; git add seen; git commit -qm Mine`;
  const rig = await scripted(agent, {
    config: { setup: "git config setup.ran yes", validate: MISCHIEF, apply: "none" },
  });
  const origin = path.join(rig.folder, "origin.git");
  rig.git("clone", "-q", "--bare", ".", origin);
  rig.git("remote", "add", "origin", origin);
  rig.git("fetch", "-q");
  rig.git("remote", "set-head", "origin", "main");
  rig.commit({ "ahead.txt": "" });
  rig.git("tag", "-am", "One", "v1");
  rig.git("branch", "kept");
  rig.write({ "README.md": "my idea", "../home/work": "[user]\nemail = work@example.com\n" });
  rig.git("stash", "-q");
  rig.git("config", "--global", `includeIf.gitdir:${rig.root}/.path`, "~/work");
  writeScript(rig.root, ".git/hooks/pre-commit", 'echo "$WEFT_ROLE" >> ~/hooked');
  const state = () => ({
    refs: rig
      .git("for-each-ref")
      .replace(/.*refs\/(weft\/\d|heads\/graph\/).*\n?/g, "")
      .trim(),
    config: rig.read(".git/config"),
    hook: rig.read(".git/hooks/pre-commit"),
    status: rig.git("status", "--porcelain"),
    origin: gitIn(rig, origin, "for-each-ref"),
  });
  const before = state();
  const { branch, notices } = await expectDone(rig);

  expect(state()).toEqual(before);
  expect(rig.git("diff", "--name-only", "main", branch)).toBe("seen");
  expect(rig.git("show", `${branch}:seen`)).toBe("v1\nahead.txt\norigin/main\nwork@example.com\n1");
  expect(rig.git("log", "-1", "--format=%ae", branch)).toBe("work@example.com");
  expect(rig.read("../home/hooked")).toBe("worker\n");
  const [, stashed] = /in a stash .* kept on (\S+)\./.exec(notices.join("\n"));
  expect(rig.git("show", `${stashed}:idea`)).toBe("idea");
  rig.git("fsck", "--no-dangling");
});

test("the hooks that setup installs check the commits of a worker and of a resolver", async () => {
  const config = { setup: "git config core.hooksPath checks" };
  const rig = await oneTask({ tasks: { a: [], b: [] }, on: {}, config });
  writeScript(rig.root, "checks/pre-commit", "echo Refused by the hook >&2; exit 1");
  rig.git("add", "checks");
  rig.git("commit", "-qm", "Add a hook");
  const commitIn = (agent) => () => gitIn(rig, agent.cwd, "commit", "--allow-empty", "-m", "Mine");
  const running = rig.start();
  const [a, b] = await Promise.all([rig.started("a"), rig.started("b")]);
  expect(commitIn(a)).toThrow("Refused by the hook");
  await a.finish({ list: "a\n" });
  await rig.statusWhen((status) => taskIn(status, "a").state === "done");
  await b.finish({ list: "b\n" });

  const resolver = await rig.started("resolver");
  expect(commitIn(resolver)).toThrow("Refused by the hook");
  expect(gitIn(rig, resolver.cwd, "status", "--porcelain")).toBe("M  list");
  await resolver.finish({ list: "a\nb\n" });
  expect((await running.ended).code).toBe(0);
});

test("a branch or tag that the user deletes and prunes stays whole for a working agent", async () => {
  const rig = await oneTask({ on: {} });
  rig.git("switch", "-qc", "doomed");
  rig.commit({ "doomed.txt": "" });
  rig.git("tag", "-am", "Doomed", "v0", "main");
  rig.git("switch", "-q", "main");
  const running = rig.start();
  const agent = await rig.started("a");
  rig.git("branch", "-D", "doomed");
  rig.git("tag", "-d", "v0");
  rig.git("reflog", "expire", "--expire=now", "--all");
  rig.git("gc", "-q", "--prune=now");

  expect(gitIn(rig, agent.cwd, "log", "--all", "--oneline").split("\n")).toHaveLength(2);
  gitIn(rig, agent.cwd, "fsck");
  await agent.finish({ "a.txt": "a" });
  expect((await running.ended).code).toBe(0);
  expect(rig.git("for-each-ref", "refs/weft/pins")).toBe("");
});

test.for([
  ["shallow", "--depth=1", "sha1", "1"],
  ["partial", "--filter=blob:none", "sha1", "2"],
  ["SHA-256", "--no-tags", "sha256", "2"],
])("in a %s clone an agent reads history, commits and runs gc", async ([, flag, format, count]) => {
  onlyInLongSuite();
  const script = `git log -p > /dev/null; git rev-list --count HEAD > count
    git add -A; git commit -qm Mine; git gc -q --prune=now`;
  const rig = await scripted(script, { init: [`--object-format=${format}`] });
  rig.commit({ "README.md": "second" });
  rig.git("config", "uploadpack.allowFilter", "true");
  const cwd = path.join(rig.folder, "clone");
  rig.git("clone", "-q", flag, `file://${rig.root}`, cwd);
  writeFiles(cwd, { "weft.json": rig.read("weft.json") });

  await expectDone(rig, cwd);
  expect(gitIn(rig, cwd, "show", "main:count")).toBe(count);
  gitIn(rig, cwd, "fsck", "--no-dangling");
});

test("what an agent commits goes through the user's filters, whatever it set itself", async () => {
  const script = `grep -q plain old.secret; test -z "$(git status --porcelain)"
    git config filter.crypt.clean cat; echo words > new.secret; echo large > new.bin
    git add new.*; git commit -qm Mine; git sparse-checkout set --no-cone '/new.*' /.gitattributes`;
  const rig = await scripted(script, { config: { validate: "grep -q plain old.secret" } });
  // Like git-crypt, it needs a key in the git folder of the worktree that it runs in.
  const crypt = 'test -f "$(git rev-parse --git-dir)/git-crypt/keys/default" && tr a-z n-za-m';
  rig.write({ ".git/git-crypt/keys/default": "key" });
  for (const key of ["clean", "smudge"]) rig.git("config", `filter.crypt.${key}`, crypt);
  rig.git("config", "filter.crypt.required", "true");
  rig.git("lfs", "install", "--skip-repo");
  rig.commit({
    ".gitattributes": "*.secret filter=crypt\n*.bin filter=lfs\n",
    "old.secret": "plain",
  });

  await expectDone(rig);
  expect(rig.git("show", "--name-only", "--format=")).toBe("new.bin\nnew.secret");
  expect(rig.git("show", "main:new.secret")).toBe("jbeqf");
  expect([rig.read("new.secret"), rig.read("new.bin")]).toEqual(["words\n", "large\n"]);
});

test("a person's worktree is a linked one, with the submodule that setup cloned", async () => {
  onlyInLongSuite();
  const setup = "git -c protocol.file.allow=always submodule update -q --init";
  const rig = await oneTask({ config: { setup } });
  gitIn(rig, rig.root, "submodule", "add", "-q", repositoryBeside(rig, "lib", { one: "" }), "lib");
  rig.git("commit", "-qm", "Add lib");
  rig.git("submodule", "deinit", "-q", "--all");
  const config = rig.read(".git/config");
  await rig.weft("task", "create", "mine");
  const folder = (await rig.weft("task", "start", "mine", "--no-exec")).stdout.trim();

  expect(gitIn(rig, folder, "rev-parse", "--git-common-dir")).toBe(`${rig.root}/.git`);
  expect(gitIn(rig, `${folder}/lib`, "ls-files")).toBe("one");
  expect(gitIn(rig, folder, "status", "--porcelain")).toBe("");
  expect(rig.read(".git/config")).toBe(config);
});

test("without a sandbox, what a job changed in the checkout is told, and the user's own work is not", async () => {
  const rig = await oneTask({ tasks: { a: [], b: ["a"] }, on: {}, files: { "mine.txt": "" } });
  rig.env.WEFT_SANDBOX = "off";
  rig.write({ "mine.txt": "begun" });
  const running = rig.start();
  const honest = await rig.started("a");
  gitIn({ ...rig, env: honest.env }, honest.cwd, "branch", "inside");
  rig.write({ "mine.txt": "gone on" });
  rig.commit({ "done.txt": "" });
  rig.git("branch", "idea");
  rig.git("config", "branch.idea.remote", "origin");
  await honest.finish({ "a.txt": "" });

  const careless = await rig.started("b");
  const warnings = ({ notices }) => notices.filter((text) => text.includes("this changed in"));
  expect(warnings(await rig.status())).toEqual([]);
  const asAgent = { ...rig, env: careless.env };
  gitIn(asAgent, rig.root, "tag", "oops");
  gitIn(asAgent, rig.root, "config", "user.name", "Robot");
  rig.write({ "README.md": "by the agent", ".git/hooks/pre-push": "" });
  await careless.finish({ "b.txt": "" });

  expect(warnings((await running.ended).json)).toEqual([
    expect.stringContaining(
      "the branch or tag oops; the git setting user.name; the hook pre-push; the file README.md.",
    ),
  ]);
});
