import { expect, test } from "vitest";
import { alertAtRest, alertsBetween } from "@/lib/batch/alerts";
import { seeded } from "../rig/random";
import { BatchWorld } from "./world";

const LIMITS = { concurrency: 2, budgetUsd: 1, maxOpen: null, watch: false, pollSeconds: 60 };
const FAULT = { code: "bad-plan", message: "No.", hint: "Mend it." };

function toldOf(intents: object[], limits = {}) {
  const world = new BatchWorld(seeded(1), { ...LIMITS, ...limits }, 5);
  return intents.flatMap((intent) =>
    alertsBetween(world.batch, world.send(intent)).map(({ message }) => message),
  );
}

test("the first items that a batch gives up on are told of, and all if it has no end", () => {
  const failures = [1, 1, 2, 3, 4, 5].map((item) => ({ type: "fail", item, fault: FAULT }));
  expect(toldOf(failures)).toEqual([0, 1, 2].map((n) => `"Text ${n}" failed. No. Mend it.`));
  expect(toldOf(failures, { watch: true })).toHaveLength(5);
});

test("a forge that stays down is told of once, and one that comes back soon not at all", () => {
  const down = (times) => Array(times).fill({ type: "report-outage", message: "Down.", waitMs: 0 });
  expect(toldOf([...down(9), { type: "report-answer" }, ...down(9)])).toEqual([]);
  expect(toldOf(down(30))).toEqual(["Down. Weft keeps trying."]);
});

test("a watch tells once that its budget holds items back", () => {
  const spending = [0.5, 1, 2].map((costUsd) => ({ type: "see-run", item: 1, costUsd }));
  expect(toldOf(spending, { watch: true })).toEqual([expect.stringContaining("its $1.00 budget")]);
  expect(toldOf(spending)).toEqual([]);
});

test("a batch's end is no news if nothing happened, or if a person stopped it", () => {
  const world = new BatchWorld(seeded(1), LIMITS, 1);
  const before = world.status();
  world.send({ type: "fail", item: 1, fault: FAULT });
  const after = world.status();
  expect(alertAtRest(before, after)).toMatchObject({ state: "failed", next: after.next });
  expect(alertAtRest(after, after)).toBeNull();
  expect(alertAtRest(before, { ...after, stopped: true })).toBeNull();
});
