import { readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { createRig, eventually, isAlive, taskIn, writesOwnFile } from "../rig/rig";
import { readIn } from "../rig/steered";

const errorOf = (status, id: string) => taskIn(status, id).attempts[0].error;

test("a fault in one job fails that job", async () => {
  const edits = {
    unaddable: { "kept.txt": "kept", "fixtures/.Git/config": "odd" },
    unsaved: { "a.broken": "precious" },
  };
  const rig = await createRig({
    tasks: { unaddable: [], unsaved: [], misplaced: { dir: "README.md" }, good: [] },
    config: { attempts: 1, validate: "true", review: false },
    files: { ".gitattributes": "*.broken filter=broken\n" },
  });
  rig.git("config", "filter.broken.clean", "false");
  rig.git("config", "filter.broken.required", "true");
  rig.on.worker = async (agent) => {
    if (agent.task !== "good") return agent.finish(edits[agent.task]);
    await rig.statusWhen(({ tasks }) => tasks.filter(({ state }) => state === "failed").length > 2);
    return writesOwnFile(agent);
  };
  const { code, json } = await rig.run();

  expect(code).toBe(1);
  expect(rig.landed(json.branch)).toContain("good");
  expect(errorOf(json, "misplaced")).toContain("`dir`, README.md, is a file");
  expect(errorOf(json, "unaddable")).toContain("git cannot add fixtures/.Git/config");
  expect(rig.git("show", `${taskIn(json, "unaddable").attempts[0].ref}:kept.txt`)).toBe("kept");
  expect(errorOf(json, "unsaved")).toContain("clean filter 'broken' failed");
  const keptFor = (id: string) =>
    new RegExp(`${id}: .* kept in (.*)\\.`).exec(json.notices.join("\n"))[1];
  expect(readIn(keptFor("unaddable"), "fixtures/.Git/config")).toBe("odd");
  expect(readIn(keptFor("unsaved"), "a.broken")).toBe("precious");
  expect(rig.git("-C", keptFor("unsaved"), "rev-parse", "--git-dir")).toBe(".git");
});

test("a gate without a worktree, or a merge that git gives up on, fails only its task", async () => {
  const rig = await createRig({
    tasks: { ungated: [], first: [], unmerged: [] },
    config: { attempts: 1, validate: "true", review: false },
    files: { ".gitattributes": "*.bin filter=once\nlist merge=lost\n", list: "a\n" },
  });
  rig.git("config", "filter.once.clean", "cat");
  rig.git("config", "filter.once.smudge", "false");
  rig.git("config", "filter.once.required", "true");
  rig.git("config", "merge.lost.name", "A driver without a command");
  const running = rig.start();
  const [ungated, first, unmerged] = await Promise.all(
    ["ungated", "first", "unmerged"].map((task) => rig.started(task)),
  );
  await first.finish({ list: "first\n" });
  await rig.statusWhen((status) => taskIn(status, "first").state === "done");
  await unmerged.finish({ list: "unmerged\n" });
  await rig.statusWhen((status) => taskIn(status, "unmerged").state === "failed");
  await ungated.finish({ "a.bin": "data" });
  const { code, json } = await running.ended;

  expect(code).toBe(1);
  expect(rig.landed(json.branch)).toEqual(["first"]);
  expect(errorOf(json, "unmerged")).toMatch(/could not be merged.*lacks command line/s);
  expect(errorOf(json, "ungated")).toMatch(/could not be run.*smudge filter once failed/s);
});

test("git that hangs ends with its filter, at a stop and at its time limit", async () => {
  onlyInLongSuite();
  const rig = await createRig({
    tasks: { a: [] },
    config: { attempts: 1, review: false },
    files: { ".gitattributes": "*.bin filter=slow\n", "a.bin": "data" },
    on: { worker: writesOwnFile },
  });
  const filters = () => readFileSync(`${rig.env.HOME}/pids`, "utf8").trim().split("\n").map(Number);
  rig.git("config", "filter.slow.smudge", "echo $$ >> ~/pids; exec sleep 300");
  const running = rig.start();
  await eventually(filters);
  await rig.weft("stop");
  expect((await running.ended).code).toBe(130);

  rig.configure({ attempts: 1, review: false, timeouts: { gate: 5 } });
  const { json } = await rig.weft("resume", "--json");
  expect(taskIn(json, "a").attempts[1].error).toContain("git checkout did not end within 5 s");
  expect(filters().map(isAlive)).toEqual([false, false]);

  rig.git("config", "--unset", "filter.slow.smudge");
  expect((await rig.weft("resume")).code).toBe(0);
});

test("a run's branch that git cannot move holds the landings, and the agents work on", async () => {
  const rig = await createRig({ tasks: { a: [], b: [] }, config: { review: false } });
  const running = rig.start();
  const [a, b] = await Promise.all([rig.started("a"), rig.started("b")]);
  const lock = `.git/refs/heads/${(await rig.status()).branch}.lock`;
  rig.write({ [lock]: "" });
  await writesOwnFile(a);
  await rig.statusWhen((status) => taskIn(status, "a").waitsFor?.includes(lock));
  await writesOwnFile(b);
  const { code, json } = await running.ended;
  expect([code, json.waitingFor]).toEqual([3, "branch"]);
  expect(json.message).toContain(lock);

  rmSync(`${rig.root}/${lock}`);
  expect((await rig.weft("resume")).code).toBe(0);
  expect(rig.landed("main")).toEqual(["a", "b"]);
  expect(rig.count("worker")).toBe(2);
});

test("a target that git cannot move holds the apply, and names the cause", async () => {
  const rig = await createRig({ tasks: { a: [] }, on: { worker: writesOwnFile } });
  rig.git("branch", "release");
  rig.write({ ".git/refs/heads/release.lock": "" });
  const { code, json } = await rig.run("--no-review", "--into", "release");

  expect(code).toBe(3);
  expect(json.message).toContain("release.lock");
});
