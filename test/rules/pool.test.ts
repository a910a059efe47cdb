import { expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "@/lib/config/settings";
import { boundsOf, NO_LIMITS } from "@/lib/pool/limits";
import { shareOf } from "@/lib/pool/share";
import { dueAlerts } from "@/lib/run/alerts";
import { blockerOf } from "@/lib/run/blockers";
import { standing } from "@/lib/run/standing";
import { seeded } from "../rig/random";
import { Model, task } from "./model";

const bound = (scope, most) => ({ scope, most, why: scope });
const claim = (owner, held, wanted, since, ...bounds) => ({ owner, held, wanted, since, bounds });
const dealt = (claims) => claims.map(({ owner }) => shareOf(owner, claims).granted);

test("a free place goes to the run that has the fewest, and then to the longest wait", () => {
  const machine = bound("machine", 4);
  expect(dealt([claim("big", 3, 9, 1, machine), claim("new", 0, 1, 2, machine)])).toEqual([0, 1]);
  expect(dealt([claim("a", 0, 9, 2, machine), claim("b", 1, 9, 1, machine)])).toEqual([2, 1]);
  const one = bound("machine", 1);
  expect(dealt([claim("a", 0, 1, 2, one), claim("b", 0, 1, 1, one)])).toEqual([0, 1]);
});

test("runs together never get more than a limit, and none waits while all its limits have room", () => {
  for (let seed = 1; seed <= 300; seed += 1) {
    const random = seeded(seed);
    const bounds = ["machine", "one group", "another"].map((name) =>
      bound(name, 1 + random.below(6)),
    );
    const claims = Array.from({ length: 1 + random.below(6) }, (_, index) =>
      claim(
        `r${index}`,
        random.below(2),
        random.below(4),
        random.below(3),
        ...bounds.filter(() => random.chance(0.6)),
      ),
    );
    const shares = claims.map((each) => ({ ...each, ...shareOf(each.owner, claims) }));
    const sum = (limit, count) =>
      shares
        .filter((each) => each.bounds.includes(limit))
        .reduce((all, each) => all + count(each), 0);
    for (const limit of bounds) {
      const room = Math.max(0, limit.most - sum(limit, ({ held }) => held));
      expect(sum(limit, ({ granted }) => granted)).toBeLessThanOrEqual(room);
    }
    for (const { full } of shares.filter(({ granted, wanted }) => granted < wanted)) {
      expect(sum(full, ({ held, granted }) => held + granted)).toBeGreaterThanOrEqual(full.most);
    }
  }
});

test("with no limit set a run shares nothing", () => {
  const asker = { settings: DEFAULT_SETTINGS, repository: "r", isRemote: false };
  expect([boundsOf("agents", NO_LIMITS, asker), boundsOf("gates", NO_LIMITS, asker)]).toEqual([
    [],
    [],
  ]);
});

test("a run that waits for a place says so, and calls for someone only when the day's budget is spent", () => {
  const model = new Model([task("a"), task("b")]);
  const under = (agents) => {
    model.send({ type: "see-ceilings", ceilings: { agents, gates: null } });
    model.decide();
    return standing(model.run, { now: model.now, driverAlive: true });
  };
  expect(under({ most: 0, why: "a free place" })).toMatchObject({
    state: "waiting",
    waitingFor: "limit",
  });
  expect(dueAlerts(model.run, model.now)).toEqual([]);
  expect(standing(model.run, { now: model.now, driverAlive: false }).state).toBe("interrupted");

  expect(under({ most: 0, why: "tomorrow", until: 9e9 }).next).toBe(
    "weft limits --daily-budget USD",
  );
  expect(dueAlerts(model.run, model.now)).toHaveLength(1);

  expect(under({ most: 1, why: "a free place" }).message).toBe(
    "1 agent working. More work waits for a free place.",
  );
  expect(blockerOf(model.run, model.run.work.get("b"), model.now).on).toBe("limit");
});

test("a usage limit that another run met holds this one until it is over, or until a resume", () => {
  const model = new Model([task("a")]);
  const limit = { provider: "claude", until: model.now + 9000, message: "Limit.", metAt: 1 };
  const hear = (...limits) => {
    model.send({ type: "hear-usage-limits", limits });
    return blockerOf(model.run, model.run.work.get("a"), model.now)?.on ?? null;
  };
  expect(hear({ ...limit, provider: "codex" })).toBeNull();
  expect(model.run.pauses.size).toBe(0);
  expect(hear(limit)).toBe("provider");
  expect(hear()).toBeNull();
  expect(hear({ ...limit, metAt: 2 })).toBe("provider");
  model.send({ type: "resume", reread: null });
  expect(hear({ ...limit, metAt: 2 })).toBeNull();
});
