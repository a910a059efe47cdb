import { graphFaults } from "@/lib/plan/check";
import { standing } from "@/lib/run/standing";
import { AUTOMATIC } from "@/lib/run/state";
import { type Random, seeded } from "../rig/random";
import { agentEnding, Model, saying, snapshotOf, task } from "./model";

function randomTasks(random: Random) {
  const tasks = [];
  for (let index = 0, count = 1 + random.below(7); index < count; index += 1) {
    const earlier = tasks.map(({ id }) => id);
    const next = task(`t${index}`, { dependencies: earlier.filter(() => random.chance(0.3)) });
    if (random.chance(0.05)) next.done = true;
    if (random.chance(0.08)) next.readOnly = true;
    if (random.chance(0.05)) next.validate = false;
    if (random.chance(0.2)) next.files = [`f${random.below(3)}`];
    const asSubtask = { ...next, parent: random.pick(earlier) };
    const isSubtask = random.chance(0.15) && graphFaults([...tasks, asSubtask]).length === 0;
    const chosen = isSubtask && asSubtask.parent ? asSubtask : next;
    tasks.push(graphFaults([...tasks, chosen]).length === 0 ? chosen : task(next.id));
  }
  return tasks;
}

function randomSettings(random: Random) {
  return {
    concurrency: 1 + random.below(4),
    gateConcurrency: 1 + random.below(3),
    attempts: 1 + random.below(3),
    fixPasses: random.below(3),
    review: random.chance(0.8),
    humanReview: random.chance(0.2),
    validateAt: random.chance(0.1) ? "end" : "task",
    fallback: random.chance(0.3) ? ["codex"] : [],
  };
}

/**
 * Everything around the rules, played by chance: git, agents, gates, a person, and a driver that
 * dies. A commit is a name for the set of work that it holds.
 */
export class World {
  random: Random;
  model: Model;
  /** How often things go wrong. At 0 every agent and gate succeeds. */
  trouble = 1;
  commits = new Map([["base", { parent: null, holds: new Set<string>() }]]);
  branch = "base";
  target = "base";
  /** Attempts that were answered with something other than a complete report. */
  nonsense = new Set<string>();
  onLateResult: (before, after) => void = () => {};
  onRest: () => void = () => {};

  constructor(seed: number) {
    this.random = seeded(seed);
    const cases = this.random.chance(0.5)
      ? [{ id: "c1", title: "Case", steps: [], expected: "", priority: "must" }]
      : [];
    this.model = new Model(randomTasks(this.random), randomSettings(this.random), cases);
  }

  get run() {
    return this.model.run;
  }

  goesWrong(probability: number) {
    return this.random.chance(probability * this.trouble);
  }

  commit(parent: string, adds: Iterable<string> = []) {
    const name = `c${this.commits.size}`;
    this.commits.set(name, { parent, holds: new Set([...this.holds(parent), ...adds]) });
    return name;
  }

  holds(commit: string) {
    return this.commits.get(commit).holds;
  }

  lineOf(commit: string) {
    const line = [];
    for (let at = commit; at !== null; at = this.commits.get(at).parent) line.push(at);
    return line;
  }

  /** What edits add to their base. */
  added({ base, head }) {
    return [...this.holds(head)].filter((work) => !this.holds(base).has(work));
  }

  startingPoint({ start }) {
    if (start.kind === "fresh") return { base: start.base, head: start.base };
    if (start.kind === "continue") return start.edits;
    return { base: start.onto, head: this.commit(start.onto, this.added(start.edits)) };
  }

  review(attempt) {
    const { findings } = this.run.work.get(attempt.work);
    const severity = this.random.pick(["blocker", "major", "minor"]);
    const result = this.goesWrong(0.25) ? this.random.pick(["fail", "blocked"]) : "pass";
    const report = {
      findings: this.goesWrong(0.3) ? [{ severity, title: `Fault ${attempt.id}` }] : [],
      verdicts: findings.map((id) => ({ id, fixed: !this.goesWrong(0.3) })),
      cases: this.run.inputs.cases.map(({ id }) => ({ id, result })),
    };
    if (!this.goesWrong(0.15)) return saying(report);
    this.nonsense.add(attempt.id);
    return saying(this.random.pick([{ ...report, findings: "none" }, { issues: [] }]));
  }

  ending(attempt) {
    if (!this.goesWrong(0.25)) {
      return ["reviewer", "tester"].includes(attempt.role) ? this.review(attempt) : saying();
    }
    this.nonsense.add(attempt.id);
    return this.random.pick([
      agentEnding({ kind: "crashed", message: "exited with code 1" }),
      agentEnding({ kind: "finished", text: "Looks good to me." }),
      agentEnding({ kind: "idle", seconds: 9, spoke: false }),
      agentEnding({ kind: "usage-limit", message: "Limit.", resetsAt: this.model.now + 5000 }),
      agentEnding({ kind: "overloaded", message: "Busy." }),
      agentEnding({ kind: "login", message: "401", fix: "Log in." }),
      saying({ status: "needs_help", message: "Which one?" }),
      saying({ status: "error" }),
    ]);
  }

  finishAttempt(id: string, ending = this.ending(this.run.attempts.get(id))) {
    const attempt = this.run.attempts.get(id);
    const work = this.run.work.get(attempt.work);
    const { base, head } = this.startingPoint(attempt);
    const files = work.task.files ?? [`f${this.random.below(3)}`];
    const snapshot = snapshotOf({ base, head: this.commit(head, [work.id]), files });
    const before = this.run;
    this.model.send({ type: "finish-attempt", attempt: id, ending, snapshot });
    if (work.current !== id) this.onLateResult(before, this.run);
  }

  finishGate(gate: string) {
    const result = this.goesWrong(0.2)
      ? { kind: "failed", command: "check", cause: "exited with code 1", tail: "" }
      : { kind: "passed", flaky: false, warnings: [] };
    this.model.send({ type: "finish-gate", gate, result });
  }

  reconcile() {
    const { announced } = this.run;
    const line = this.lineOf(this.branch);
    if (announced) {
      this.model.send({ type: "conclude-landing", landed: line.includes(announced.commit) });
    }
    this.model.send({ type: "observe-branch", tip: this.branch, holds: line });
  }

  restartDriver() {
    this.model.send({ type: "start-driver", pid: 100 });
    const lost = { kind: "interrupted", why: "Its driver died." };
    for (const id of this.run.liveAttempts) this.finishAttempt(id, lost);
    for (const gate of this.run.liveGates) {
      this.model.send({ type: "finish-gate", gate, result: { kind: "dropped" } });
    }
    this.reconcile();
  }

  land(work: string) {
    const intoParent = this.run.train.find((car) => car.work === work).into !== null;
    this.model.send({ type: "announce-landing", work });
    const { commit, onto } = this.run.announced;
    if (this.goesWrong(0.05)) return this.restartDriver();
    if (!intoParent && this.branch !== onto) return this.reconcile();
    if (!intoParent) this.branch = commit;
    if (this.goesWrong(0.05)) return this.restartDriver();
    this.model.send({ type: "conclude-landing", landed: true });
  }

  apply() {
    if (this.branch !== this.run.tip) return this.reconcile();
    const isBehind = [...this.holds(this.target)].some(
      (work) => !this.holds(this.branch).has(work),
    );
    if (isBehind) {
      const edits = { base: "base", head: this.target, files: ["f0"] };
      return this.model.send({ type: "observe-target", edits });
    }
    this.model.send({ type: "record-apply", commit: this.run.tip, mode: "commits" });
  }

  perform(effect) {
    if (effect.type === "land") return this.land(effect.work);
    if (effect.type === "apply") return this.apply();
    const { work, onto } = effect;
    const { saved } = this.run.work.get(work);
    const build =
      saved.base !== onto && this.goesWrong(0.2)
        ? { onto, kind: "conflict", paths: saved.files }
        : { onto, kind: "commit", commit: this.commit(onto, this.added(saved)) };
    this.model.send({ type: "record-build", work, build });
  }

  /** A person changes the graph, in the live run or on disk. */
  steer(work: string) {
    const other = this.random.pick(this.run.tasks).id;
    const fresh = task(`t${this.run.tasks.length}`, { dependencies: [other] });
    const edit = (changes) => this.model.send({ type: "edit-task", work, changes });
    const onDisk = (change) => {
      const { origin, settings, inputs, target } = this.run;
      const tasks = change([...this.run.work.values()].flatMap(({ planned }) => planned ?? []));
      const reread = { origin, settings, inputs, target, tasks };
      if (graphFaults(tasks).length === 0) this.model.send({ type: "resume", reread });
    };
    const revised = (fields) => (tasks) =>
      tasks.map((each) => (each.id === work ? { ...each, ...fields } : each));
    this.random.pick([
      () => edit({ content: `Text ${this.run.seq}` }),
      () => edit({ dependencies: [other] }),
      () => this.model.send({ type: "add-tasks", tasks: [fresh], control: AUTOMATIC }),
      () => this.model.send({ type: "reopen-task", work, note: null }),
      () => onDisk((tasks) => tasks.filter(({ id }) => id !== work)),
      () => onDisk((tasks) => [...tasks, fresh]),
      () => onDisk(revised({ dependencies: [other] })),
      () => onDisk(revised({ done: !this.run.work.get(work).task.done })),
    ])();
  }

  /** Something that nobody planned for. */
  meddle() {
    const work = this.random.pick([...this.run.work.keys()]);
    const ended = this.random.pick(
      [...this.run.attempts.values()].filter(({ outcome }) => outcome),
    );
    this.random.pick([
      () => this.restartDriver(),
      () => this.model.send({ type: "skip", work }),
      () => this.model.send({ type: "retry", work, agent: null }),
      () => this.model.send({ type: "resume", reread: null }),
      () => this.steer(work),
      () => this.steer(work),
      () => this.model.send({ type: "approve", commit: this.run.tip }),
      () => ended && this.finishAttempt(ended.id, saying()),
      () => {
        this.branch = this.random.pick(this.lineOf(this.branch));
      },
      () => {
        this.branch = this.commit(this.branch);
      },
      () => {
        this.target = this.commit(this.target, [`user-${this.commits.size}`]);
      },
    ])();
  }

  /** Does what the run's `next` command says, and nothing else. */
  follow({ next, move }) {
    const intent = {
      resume: { type: "resume", reread: null },
      answer: { type: "answer", work: move.task, answer: "The first." },
      approve: { type: "approve", commit: move.commit },
      "request-changes": { type: "request-changes", commit: this.run.tip },
    }[move.to];
    if (!intent || !this.model.send(intent).ok) throw new Error(`"${next}" does not move the run.`);
    this.restartDriver();
  }

  /** One thing happens. False once the run is done. */
  step() {
    this.model.now += 1 + this.random.below(100);
    if (this.goesWrong(0.04)) this.meddle();
    const { effects, wakeAt } = this.model.decide();
    const possible = [
      ...effects.slice(0, 1).map((effect) => () => this.perform(effect)),
      ...this.run.liveAttempts.map((id) => () => this.finishAttempt(id)),
      ...this.run.liveGates.map((id) => () => this.finishGate(id)),
    ];
    if (possible.length > 0) {
      this.random.pick(possible)();
      return true;
    }
    this.onRest();
    const stands = standing(this.run, { now: this.model.now, driverAlive: true });
    if (wakeAt !== null) this.model.now = wakeAt;
    else if (stands.state !== "done") this.follow(stands);
    return stands.state !== "done";
  }

  /** Trouble for a while, then calm, in which the run must finish. */
  play() {
    for (let steps = 0; this.step(); steps += 1) {
      if (steps === 120) this.trouble = 0;
      if (steps > 1000) throw new Error("The run never finished.");
    }
  }
}
