import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { taskIn, writesOwnFile } from "../rig/rig";
import { writeFiles } from "../rig/steered";
import { expectRefused, gitIn, oneTask, repositoryBeside } from "./helpers";

/** `vendor/my lib` holds `inner`. Both upstreams are then deleted, so nothing can be fetched. */
async function withSubmodule(options = {}) {
  const rig = await oneTask(options);
  const inner = repositoryBeside(rig, "inner", { "inner.txt": "inner\n" });
  const lib = repositoryBeside(rig, "lib", { "lib.txt": "lib\n" });
  gitIn(rig, lib, "submodule", "add", "-q", inner, "inner");
  gitIn(rig, lib, "commit", "-qm", "Add inner");
  gitIn(rig, rig.root, "submodule", "add", "-q", lib, LIB);
  gitIn(rig, rig.root, "submodule", "update", "-q", "--init", "--recursive");
  rig.git("commit", "-qm", "Add lib");
  for (const upstream of [inner, lib]) rmSync(upstream, { recursive: true });
  return rig;
}

const LIB = "vendor/my lib";

describe("submodules", () => {
  test("are filled from the user's clone, keep what setup built, and follow a bump on the target", async () => {
    onlyInLongSuite();
    const rig = await withSubmodule({
      config: {
        setup: `touch '${LIB}/built'`,
        validate: `cd '${LIB}' && cat built lib.txt inner/inner.txt > ~/gated`,
      },
    });
    const config = rig.read(".git/config");
    rig.on.worker = (agent) => {
      rig.write({ [`${LIB}/lib.txt`]: "bumped\n" });
      gitIn(rig, `${rig.root}/${LIB}`, "commit", "-qam", "Bump");
      rig.git("commit", "-qam", "Bump lib");
      return writesOwnFile(agent);
    };

    expect((await rig.run()).code).toBe(0);
    expect(rig.read("../home/gated")).toBe("bumped\ninner\n");
    expect(rig.count("worker")).toBe(1);
    expect(rig.read(".git/config")).toBe(config);
    expect(rig.git("status", "--porcelain", "-uno")).toBe("");
  });

  test("no program that an agent names in a repository inside is run by Weft", async () => {
    const rig = await withSubmodule({ on: {} });
    const running = rig.start();
    const first = await rig.started("a");
    gitIn(rig, first.cwd, "init", "-q", "nested");
    writeFiles(first.cwd, { "nested/file": "one\n" });
    gitIn(rig, `${first.cwd}/nested`, "add", "file");
    gitIn(rig, `${first.cwd}/nested`, "commit", "-qm", "Nested");
    gitIn(rig, first.cwd, "add", "nested");
    const noting = `touch '${rig.env.HOME}/ran'; cat`;
    for (const folder of ["nested", LIB, `${LIB}/inner`].map((name) => `${first.cwd}/${name}`)) {
      writeFiles(folder, { ".git/info/attributes": "* filter=noting\n" });
      for (const key of ["filter.noting.clean", "filter.noting.smudge", "core.fsmonitor"]) {
        gitIn(rig, folder, "config", key, noting);
      }
    }
    // Git must read an edit of the same size to notice it.
    const edits = { [`${LIB}/lib.txt`]: "LIB\n", [`${LIB}/inner/inner.txt`]: "INNER\n" };
    await first.finish({ ...edits, "nested/file": "two\n" });

    const second = await rig.started("a");
    expect([second.cwd, second.read(`${LIB}/lib.txt`)]).toEqual([first.cwd, "lib\n"]);
    await second.finish();
    expect((await running.ended).code).toBe(0);
    expect(rig.read("nested/file")).toBe("two\n");
    expect(rig.read("../home/ran")).toBeNull();
  });

  test("edits inside one fail the attempt, are kept as a patch, and reach no later attempt", async () => {
    const rig = await withSubmodule({ on: {} });
    const running = rig.start();
    const first = await rig.started("a");
    writeFiles(`${first.cwd}/${LIB}`, { "lib.txt": "committed\n" });
    gitIn(rig, `${first.cwd}/${LIB}`, "commit", "-qam", "Inside");
    const push = () => gitIn(rig, `${first.cwd}/${LIB}`, "push", "origin", "HEAD:refs/heads/x");
    expect(push).toThrow("cannot push");
    await first.finish({
      "a.txt": "a",
      [`${LIB}/new`]: "new\n",
      [`${LIB}/inner/inner.txt`]: "x\n",
    });

    const second = await rig.started("a");
    const files = ["lib.txt", "new", "inner/inner.txt"].map((name) => `${LIB}/${name}`);
    expect(files.map((name) => second.read(name))).toEqual(["lib\n", null, "inner\n"]);
    await second.finish();
    const { code, json } = await running.ended;
    expect(code).toBe(0);
    expect(taskIn(json, "a").attempts[0].error).toContain("inside a submodule");
    expect(rig.git("show", "--name-only", "--format=")).toBe("a.txt");

    const [, restore] = /`(git show .*?)`/.exec(json.notices.join());
    execFileSync("sh", ["-c", restore], { cwd: rig.root, env: rig.env });
    expect(files.map(rig.read)).toEqual(["committed\n", "new\n", "x\n"]);
  });

  test("one that is not checked out stays empty, is announced, and swallows no edit", async () => {
    const rig = await withSubmodule({ config: { attempts: 1 } });
    rig.git("submodule", "deinit", "-q", "-f", "--all");
    rig.on.worker = (agent) => agent.finish({ "a.txt": "", [`${LIB}/new`]: "new\n" });
    const { code, json } = await rig.run();

    expect(code).toBe(1);
    expect(json.notices[0]).toContain(`empty for agents too: ${LIB}`);
    const { ref } = taskIn(json, "a").attempts[0];
    expect(rig.git("show", `${ref}-submodules:submodules.patch`)).toContain("+new");
  });

  test("a clone that lacks the submodule's commit is refused", async () => {
    const rig = await withSubmodule();
    rig.git("update-index", "--cacheinfo", `160000,${"1".repeat(40)},${LIB}`);
    rig.git("commit", "-qm", "Pulled");
    expectRefused(rig, await rig.run(), /lacks its commit.*git submodule update/);
  });
});
