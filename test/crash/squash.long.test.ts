import { expect, test } from "vitest";
import { killAtGitCall } from "../rig/git-trap";
import { createRig, writesOwnFile } from "../rig/rig";

const LANDING = "*weft: land weft:merge-1 *";

test.each([
  ["after", "*update-ref refs/weft/*/unsquashed *"],
  ["before", LANDING],
  ["after", LANDING],
  ["before", "*merge -q --ff-only*"],
  ["after", "*merge -q --ff-only*"],
])("killed %s %s, the target gets one commit, once", async (moment, pattern) => {
  const rig = await createRig({
    tasks: { a: [], b: ["a"] },
    config: { apply: "squash", attempts: 1 },
    on: { worker: writesOwnFile },
  });
  await killAtGitCall(rig, moment, pattern);
  rig.git("gc", "-q", "--prune=now");
  const { code, json } = await rig.weft("resume", "--json");

  expect([code, json.applied]).toEqual([0, true]);
  expect([rig.count("worker"), rig.count("reviewer")]).toEqual([2, 1]);
  expect(rig.git("log", "--format=%s", "main")).toBe("Build a, and 1 more task\nStart");
  expect(rig.git("diff", "--stat", "main", `refs/weft/${json.id}/unsquashed`)).toBe("");
  expect(rig.landed("main")).toEqual(["a", "b"]);
});
