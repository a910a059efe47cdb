import { expect, test } from "vitest";
import { createRig, writesOwnFile } from "../rig/rig";

test("a read-only parent that gains a dependency gives a later subtask that, and the earlier ones", async () => {
  const parent = "study";
  const subtasks = { one: { parent }, two: { parent }, three: { parent, dependencies: ["two"] } };
  const tasks = { first: [], study: { readOnly: true }, ...subtasks };
  const rig = await createRig({ tasks, config: { review: false } });
  const running = rig.start();
  await writesOwnFile(await rig.started("study"));
  await writesOwnFile(await rig.started("one"));
  await writesOwnFile(await rig.started("first"));
  const two = await rig.started("two");
  await rig.statusWhen(
    (status) => status.tasks.filter(({ state }) => state === "done").length === 2,
  );

  expect((await rig.weft("edit", "study", "--depends", "first")).code).toBe(0);
  await writesOwnFile(await rig.started("study"));
  await writesOwnFile(two);
  const three = await rig.started("three");
  const has = (name) => three.read(`${name}.txt`) !== null;
  expect(["first", "one", "two", "study"].filter(has)).toEqual(["first", "one", "two"]);
  await writesOwnFile(three);

  expect((await running.ended).code).toBe(0);
  expect(rig.git("ls-files", "*.txt").split("\n")).toEqual([
    "first.txt",
    "one.txt",
    "three.txt",
    "two.txt",
  ]);
});
