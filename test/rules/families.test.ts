import { expect, test } from "vitest";
import { blockerOf } from "@/lib/run/blockers";
import { EDITS, ended, landed, started, story } from "../view/story";

function family(graph, parents) {
  const log = story(graph);
  for (const task of log.events[1].tasks) task.parent = parents[task.id];
  const blockerOn = (id) => blockerOf(log.run(), log.run().work.get(id), 0);
  return { ...log, blockerOn };
}

test("a subtask that is retried after its parent has landed is still waited for", () => {
  const { at, blockerOn } = family({ parent: [], sub: [], user: ["sub"] }, { sub: "parent" });
  for (const work of ["sub", "user"]) at(0, { type: "work-cancelled", work, reason: "Skipped." });
  at(1, started("a1", "parent"), ended("a1"), ...landed("parent"));
  for (const work of ["sub", "user"]) at(2, { type: "work-reopened", work, agent: null });
  expect(blockerOn("user")).toEqual({ on: "dependencies", ids: ["sub"] });
  at(3, started("a2", "sub"), ended("a2"), ...landed("sub"));
  expect(blockerOn("user")).toBeNull();
});

test("a subtask holds no files against the task that its parent waits for", () => {
  const { at, blockerOn } = family({ first: [], parent: ["first"], sub: [] }, { sub: "parent" });
  at(0, started("a1", "first"), ended("a1"), ...landed("first"));
  at(1, started("a2", "parent"), ended("a2"), started("a3", "sub"), ended("a3"));
  at(2, { type: "work-reopened", work: "parent", agent: null });
  at(2, { type: "car-boarded", work: "sub", into: "parent" });
  at(3, { type: "branch-moved", tip: "base", lost: ["first"], foreign: false });
  const failure = { reason: "conflict", paths: EDITS.files };
  at(4, { type: "car-ejected", work: "first", failure, edits: EDITS });
  expect(blockerOn("first")).toBeNull();
});
