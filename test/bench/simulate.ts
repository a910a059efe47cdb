import { Model, saying, snapshotOf, task } from "../rules/model";
import type { Planned } from "./graphs";

const PASSED = { kind: "passed", flaky: false, warnings: [] };
const FAILED = { kind: "failed", command: "check", cause: "exited with code 1", tail: "" };
const DONE = saying();

/** The seconds until the real rules have landed every task, if git took no time. */
export function simulate(tasks: Planned[], atOnce: number, { sharedSlots = false } = {}) {
  const model = new Model(
    tasks.map(({ id, dependencies }) => task(id, { dependencies })),
    { concurrency: atOnce, gateConcurrency: atOnce, attempts: 100, review: false },
  );
  const planned = new Map(tasks.map((each) => [each.id, each]));
  const triesOf = (work: string) => model.run.work.get(work).attempts.length;
  /** The commits that hold a defect, their own or that of a car ahead. */
  const defective = new Set<string>();
  const running = new Map<string, { until: number; intent: object }>();
  let clock = 0;

  model.onEvent = (event) => {
    if (event.type === "attempt-started") {
      const { attempt, work, start } = event;
      const { agent, repairs } = planned.get(work);
      const base = start.base ?? start.onto ?? start.edits.base;
      const snapshot = snapshotOf({ base, head: attempt, files: [work] });
      const intent = { type: "finish-attempt", attempt, ending: DONE, snapshot };
      running.set(attempt, { until: clock + [agent, ...repairs][triesOf(work) - 1], intent });
    } else if (event.type === "gate-started" && event.purpose === "car") {
      const { gate, work, commit } = event;
      const intent = { type: "finish-gate", gate, result: defective.has(commit) ? FAILED : PASSED };
      running.set(gate, { until: clock + planned.get(work).gates[triesOf(work) - 1], intent });
    } else if (event.type === "gate-ended") running.delete(event.gate);
    else if (event.type === "attempt-ended") running.delete(event.attempt);
  };

  function perform({ type, work, onto }) {
    if (type === "land") {
      model.send({ type: "announce-landing", work });
      return model.send({ type: "conclude-landing", landed: true });
    }
    const commit = `c${model.run.seq}`;
    const isBroken = triesOf(work) <= planned.get(work).repairs.length;
    if (isBroken || defective.has(onto)) defective.add(commit);
    model.send({ type: "record-build", work, build: { onto, kind: "commit", commit } });
  }

  /** Gates go first, and agents get the slots that are left. */
  function decideInSharedSlots() {
    const decideWith = (limits: object) => {
      model.run = { ...model.run, settings: { ...model.run.settings, ...limits } };
      return model.decide();
    };
    const gateConcurrency = atOnce - model.run.liveAttempts.length;
    const ofGates = decideWith({ concurrency: 0, gateConcurrency });
    if (ofGates.effects.length > 0) return ofGates;
    return decideWith({ concurrency: atOnce - model.run.liveGates.length });
  }

  while (model.run.landings.length < tasks.length) {
    const [effect] = (sharedSlots ? decideInSharedSlots() : model.decide()).effects;
    if (effect) {
      perform(effect);
    } else {
      const next = [...running.values()].reduce((a, b) => (b.until < a.until ? b : a));
      clock = next.until;
      model.send(next.intent);
    }
  }
  return clock;
}
