import { readdirSync, readFileSync, renameSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { gitIn } from "../repositories/helpers";
import { onlyInLongSuite } from "../rig/long";
import { createRig, eventually } from "../rig/rig";
import { readIn, writeFiles } from "../rig/steered";

async function byHand() {
  const rig = await createRig({ config: { review: false }, files: { ".gitignore": "*.log\n" } });
  const start = async (name: string, ...flags: string[]) => {
    await rig.weft("task", "create", name, ...flags);
    return (await rig.weft("task", "start", name, "--no-exec")).stdout.trim();
  };
  return { rig, start };
}

test("Weft only reads a worktree in which someone is still working", async () => {
  const { rig, start } = await byHand();
  const folder = await start("a");
  const git = (...args: string[]) => gitIn(rig, folder, ...args).trim();
  const gitDir = git("rev-parse", "--absolute-git-dir");
  const state = () => ({
    index: readFileSync(path.join(gitDir, "index")),
    head: git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"),
    files: readdirSync(folder, { recursive: true }).sort(),
    git: readdirSync(gitDir).sort(),
  });
  const refusedDone = async () => {
    const before = state();
    const { code, stderr } = await rig.weft("task", "done", "a");
    expect(code).toBe(2);
    expect(state()).toEqual(before);
    return stderr;
  };

  writeFiles(folder, { "mine.txt": "committed" });
  git("add", "-A");
  git("commit", "-qm", "Mine");
  expect(() => git("rebase", "--exec", "false", "HEAD~1")).toThrow();
  writeFiles(folder, { "midway.txt": "unstaged" });
  expect(await refusedDone()).toContain("A rebase is under way");
  git("rebase", "--continue");

  writeFiles(folder, { "lib/one": "1", "out.log": "mine" });
  git("-C", "lib", "init", "-q");
  git("-C", "lib", "add", "-A");
  git("-C", "lib", "commit", "-qm", "Only here");
  expect(await refusedDone()).toContain("nested repository cannot land: lib");

  const before = state();
  const sub = await start("sub", "--parent", "a");
  expect(state()).toEqual(before);
  writeFiles(sub, { "sub.txt": "sub", "out.log": "theirs" });
  gitIn(rig, sub, "add", "-f", "out.log");
  await rig.weft("task", "done", "sub");
  await rig.weft("task", "merge", "sub");
  expect(await refusedDone()).toContain("would overwrite your out.log");
  expect(readIn(folder, "out.log")).toBe("mine");

  renameSync(path.join(folder, "out.log"), path.join(folder, "my.log"));
  await rig.weft("task", "done", "a");
  expect(["sub.txt", "out.log"].map((name) => readIn(folder, name))).toEqual(["sub", "theirs"]);
  expect(state()).toMatchObject({ index: before.index, head: before.head });

  await rig.weft("task", "cancel", "a");
  const { id, kept } = await eventually(async () => {
    const { id, notices } = await rig.status();
    return { id, kept: /files are kept in (.*)\./.exec(notices.join("\n"))[1] };
  });
  expect(gitIn(rig, path.join(kept, "lib"), "log", "--format=%s")).toContain("Only here");
  expect(rig.git("log", "-1", "--format=%s", `refs/weft/${id}/a1-commits`)).toBe("Mine");
  expect(rig.git("show", `refs/weft/${id}/a1:out.log`)).toBe("theirs");
});

test("work by hand lands after the repository's folder was renamed", async () => {
  onlyInLongSuite();
  const { rig, start } = await byHand();
  writeFiles(await start("a"), { "mine.txt": "mine" });
  const cwd = path.join(rig.folder, "renamed");
  renameSync(rig.root, cwd);

  expect((await rig.spawn(["task", "done", "a"], { cwd }).ended).stderr).toBe("");
  await rig.spawn(["task", "merge", "a"], { cwd }).ended;
  expect(readIn(cwd, "mine.txt")).toBe("mine");
});
