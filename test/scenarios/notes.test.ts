import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createRig, writesOwnFile } from "../rig/rig";

test("decisions reach later agents, and a follow-up is built after the run was applied", async () => {
  const rig = await createRig({ tasks: { a: [], b: [], c: ["a"] }, on: { reviewer: null } });
  const running = rig.spawn(["tasks"]);
  const [a, b] = await Promise.all([rig.started("a"), rig.started("b")]);
  expect(a.context.beside).toEqual([{ id: "b", title: "Build b." }]);
  expect(readFileSync(/text is in (\S+)\. /.exec(a.prompt)[1], "utf8")).toContain("Build b.");

  const followUps = [{ title: "Page the list", content: "Fifty to a page." }];
  await a.finish({ "a.txt": "a\n" }, { decisions: ["Errors are {error}."], followUps });
  const c = await rig.started("c");
  await Promise.all([b, c].map(writesOwnFile));
  const reviewer = await rig.started("reviewer");
  await reviewer.approve({ findings: [{ severity: "major", title: "Too short", file: "a.txt" }] });
  const fixer = await rig.started("fixer");
  expect(fixer.prompt.match(/Too short/g)).toHaveLength(1);
  expect(fixer.prompt).toContain("- a.txt\n- b.txt\n- c.txt");
  await fixer.finish({ "a.txt": "longer\n" });
  const second = await rig.started("reviewer");
  expect(second.prompt).toMatch(/# What the fixer changed[^#]*\n-a\n\+longer/);
  expect(readFileSync(second.context.fixDiff, "utf8")).not.toContain("b.txt");
  await second.approve();

  for (const later of [c, reviewer, fixer]) {
    expect(later.context.decisions).toEqual([{ task: "a", text: "Errors are {error}." }]);
    expect(later.prompt).toContain("Task a: Errors are {error}.");
  }
  expect((await running.ended).stdout).toMatch(
    /Page the list.*Fifty to a page\.\s+weft follow-up 1 --run.*Errors are \{error\}/s,
  );
  expect(await rig.status()).toMatchObject({
    applied: true,
    followUps: [{ task: "a", ...followUps[0] }],
  });

  await rig.weft("clean", "--yes");
  rig.commit({ "mine.txt": "mine\n" });
  rig.on.reviewer = (agent) => agent.approve();
  expect((await rig.weft("follow-up", "1")).code).toBe(0);
  const worker = await rig.started("follow-up-1");
  expect([worker.context.task.content, worker.read("mine.txt")]).toEqual([
    "Fifty to a page.",
    "mine\n",
  ]);
  await writesOwnFile(worker);
  expect((await rig.weft("wait", "--json")).json).toMatchObject({
    applied: true,
    followUps: [{ addedAs: "follow-up-1" }],
  });
  expect(rig.git("log", "-2", "--format=%s")).toBe("Page the list\nA commit of the user's");
});
