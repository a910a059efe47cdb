import { expect, test } from "vitest";
import { appliedRun } from "./applied-run";

test("a squashed pull request has one commit, and later fixes rewrite nothing on it", async () => {
  const options = { tasks: { a: [], b: [] }, config: { apply: "squash" } };
  const { rig, remote, act } = await appliedRun("github", options);
  await act("create");
  const subjects = () => remote.git("log", "--format=%s", "feature");
  expect(await subjects()).toBe("Build a, and 1 more task\nStart");

  const theirs = await remote.commit("feature", { "theirs.txt": "theirs\n" });
  remote.comment({ author: "writer", body: "Shout it" });
  await rig.weft("pr", "sync");
  await (await rig.started("fixer")).finish({ "a.txt": "A\n" }, { commitMessage: "Shout a" });
  expect((await rig.weft("wait")).code).toBe(0);

  expect(await remote.git("log", "-1", "--format=%s %P", "feature")).toBe(`Shout a ${theirs}`);
  expect(await remote.tip("feature")).toBe(rig.git("rev-parse", "feature"));
});
