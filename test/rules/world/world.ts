import { checkResult } from "@/lib/run/attempts/result-block";
import { ancestorsOf } from "@/lib/run/queries";
import { type Random, seeded } from "../../rig/random";
import { broughtChain } from "../intents";
import { Model, snapshotOf } from "../model";
import { randomSettings, randomTasks } from "../random-runs";

/**
 * What lies around the rules in one history: chance, git and the worktrees. The files beside this
 * one act on it. A commit is a name for the set of work that it holds.
 */
export class World {
  random: Random;
  model: Model;
  /** How often things go wrong. At 0 every agent and gate succeeds. */
  trouble = 1;
  commits = new Map([["base", { parent: null, holds: new Set<string>() }]]);
  /** For a squash, the commit whose files it has. */
  sameTree = new Map<string, string>();
  branch = "base";
  target = "base";
  /** Attempts that were answered with something other than a complete report. */
  nonsense = new Set<string>();
  /** Jobs that end only at their time limit, or when they are stopped. */
  hung = new Set<string>();
  /** The user dropped commits from the target, so what had been applied may be gone. */
  wasRewritten = false;
  /** A person is doing just what `next` says. */
  isFollowing = false;
  onDecided: () => void = () => {};
  onLateResult: (before, after) => void = () => {};
  onRest: () => void = () => {};

  constructor(seed: number) {
    this.random = seeded(seed);
    const cases = this.random.chance(0.5)
      ? [{ id: "c1", title: "Case", steps: [], expected: "", priority: "must" }]
      : [];
    const policy = this.random.chance(0.4) ? "open" : "sealed";
    const isPlanned = policy === "sealed" && this.random.chance(0.3);
    const isJoint = policy === "sealed" && !isPlanned && this.random.chance(0.2);
    const tasks = isPlanned ? null : isJoint ? [] : randomTasks(this.random);
    const names = isJoint ? ["one", "two"] : [];
    const features = names.map((title, index) => ({
      number: index + 1,
      title,
      tasks: [`${title}/0`],
      caveats: [],
    }));
    const origin = {
      opensPullRequest: policy === "sealed" && this.random.chance(0.2),
      ...(isJoint && { joint: { batch: "batch-1", features, gaps: [] } }),
    };
    this.model = new Model(tasks, randomSettings(this.random), cases, policy, origin);
    for (const name of names) this.model.send({ type: "bring-edits", ...broughtChain(this, name) });
  }

  get run() {
    return this.model.run;
  }

  get agents() {
    return this.run.liveAttempts
      .map((id) => this.run.attempts.get(id))
      .filter(({ by }) => by === "agent");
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

  placing(attempt: string) {
    const { base, head } = this.startingPoint(this.run.attempts.get(attempt));
    return { attempt, placement: { worktree: "/w", base, head, conflicts: [] } };
  }

  /** What is in an attempt's worktree: its start, any subtasks that have landed, and new edits. */
  found(id: string) {
    const attempt = this.run.attempts.get(id);
    const work = this.run.work.get(attempt.work);
    const { base, head } = this.startingPoint(attempt);
    const claimant = [work, ...ancestorsOf(this.run, work)].find(
      ({ task }) => task.files && !task.readOnly,
    );
    const files = claimant?.task.files ?? [`f${this.random.below(3)}`];
    const holds = [work.task.id, ...(work.saved ? this.added(work.saved) : [])];
    const snapshot = snapshotOf({ base, head: this.commit(head, holds), files });
    return { attempt: id, snapshot, includes: work.saved?.head ?? null };
  }

  submission(id: string) {
    if (this.goesWrong(0.3)) this.model.send({ type: "checkpoint", ...this.found(id) });
    const status = this.goesWrong(0.1) ? "needs_help" : "done";
    return { type: "submit", ...this.found(id), reading: checkResult({ status }) };
  }

  reread(settings = {}, tasks = null) {
    const { origin, inputs, target } = this.run;
    return { origin, settings: { ...this.run.settings, ...settings }, inputs, target, tasks };
  }
}
