import { DRIVER } from "@/lib/run/actors";
import { lettersFor } from "@/lib/run/attempts/messages";
import { checkResult } from "@/lib/run/attempts/result-block";
import { answersDue, isPublishable } from "@/lib/run/delivery/pull-request";
import { squashes } from "@/lib/run/policy";
import { NO_CEILINGS } from "@/lib/run/pool/types";
import { ancestorsOf, isAttemptWanted, pendingMerge } from "@/lib/run/queries";
import { effectsOf, schedule } from "@/lib/run/schedule";
import { standing } from "@/lib/run/standing";
import { type Random, seeded } from "../rig/random";
import { verdict } from "./candidate-histories";
import { ACTORS, broughtChain, forgeNews, REPORTS, REQUESTS } from "./intents";
import { agentEnding, Model, saying, snapshotOf } from "./model";
import { randomSettings, randomTasks } from "./random-runs";

/**
 * Everything around the rules, played by chance: git, agents, gates, people and clients, and a
 * driver that dies. A commit is a name for the set of work that it holds.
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

  review(attempt) {
    const { findings } = this.run.work.get(attempt.work);
    const severity = this.random.pick(["blocker", "major", "minor"]);
    const result = this.goesWrong(0.25) ? this.random.pick(["fail", "blocked"]) : "pass";
    const report = {
      findings: this.goesWrong(0.3) ? [{ severity, title: `Fault ${attempt.id}` }] : [],
      verdicts: findings
        .filter((id) => !(this.run.findings.get(id).unjudged && this.random.chance(0.2)))
        .map((id) => ({ id, fixed: !this.goesWrong(0.3) })),
      cases: this.run.inputs.cases.map(({ id }) => ({ id, result, evidence: "Tried." })),
    };
    if (attempt.role === "tester" && this.goesWrong(0.1)) return saying({ couldNotRun: true });
    if (!this.goesWrong(0.15)) return saying(report);
    this.nonsense.add(attempt.id);
    return saying(this.random.pick([{ ...report, findings: "none" }, { issues: [] }, {}]));
  }

  notes({ id, rewords }) {
    if (rewords) return { commitMessage: `Say it as ${id}` };
    if (!this.goesWrong(0.3)) return {};
    return {
      summary: `Did ${id}.`,
      decisions: [`As in ${id}.`],
      followUps: [{ title: id }],
      commitMessage: id,
    };
  }

  /** Its tasks also set what a planner may not. */
  plan() {
    const tasks = randomTasks(this.random);
    if (this.goesWrong(0.2)) tasks[0].dependencies = ["unknown"];
    return saying({ spec: "# Spec", tasks });
  }

  openPullRequest() {
    const until = this.random.pick([undefined, this.model.now + 2000]);
    const hold = { kind: "forge", message: "The forge is down.", hint: "Wait.", until };
    if (this.goesWrong(0.5)) return this.model.send({ type: "place-hold", hold });
    this.model.send({ type: "record-pull-request", link: { url: "u" }, commit: this.run.tip });
  }

  ending(attempt) {
    if (!this.goesWrong(0.25)) {
      if (attempt.role === "planner") return this.plan();
      if (attempt.role === "judge") return verdict(this);
      return ["reviewer", "tester"].includes(attempt.role)
        ? this.review(attempt)
        : saying(this.notes(attempt), { inputTokens: 1, outputTokens: 1, costUsd: 1 });
    }
    this.nonsense.add(attempt.id);
    return this.random.pick([
      agentEnding({ kind: "crashed", message: "exited with code 1" }),
      agentEnding({ kind: "finished", text: "Looks good to me." }),
      agentEnding({ kind: "idle", seconds: 9, spoke: false }),
      agentEnding({ kind: "usage-limit", message: "Limit.", resetsAt: this.model.now + 5000 }),
      agentEnding({ kind: "overloaded", message: "Busy." }),
      agentEnding({ kind: "overloaded", message: "Asleep.", isCutOff: true }),
      agentEnding({ kind: "login", message: "401", fix: "Log in." }),
      agentEnding({ kind: "login", message: "Empty.", fix: "Pay.", isCredit: true }),
      ...Array(2).fill(agentEnding({ kind: "crashed", message: "Strange.", isNew: true })),
      agentEnding({ kind: "looping", calls: "Shell ls" }),
      { kind: "interrupted", why: "Its worker was lost.", isLost: true },
      saying({ status: "needs_help", message: "Which one?" }),
      saying({ status: "error" }),
      { kind: "failed", failure: { reason: "fault", message: "git cannot add a file." } },
    ]);
  }

  /** What is in an attempt's worktree: its start, any subtasks that have landed, and new edits. */
  found(id: string) {
    const attempt = this.run.attempts.get(id);
    const work = this.run.work.get(attempt.work);
    const { base, head } = this.startingPoint(attempt);
    const claimant = [work, ...ancestorsOf(this.run, work)].find(({ task }) => task.files);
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

  finishAttempt(id: string, ending = this.ending(this.run.attempts.get(id))) {
    const { snapshot } = this.found(id);
    const before = this.run;
    this.model.send({ type: "finish-attempt", attempt: id, ending, snapshot });
    const { current } = before.work.get(before.attempts.get(id).work);
    if (current !== id) this.onLateResult(before, this.run);
  }

  /** Messages usually reach an agent before it ends, and word of that may come twice. */
  endAgent(attempt) {
    if (!attempt.placement) this.model.send({ type: "place-attempt", ...this.placing(attempt.id) });
    this.model.send({ type: "hand-over-messages", attempt: attempt.id });
    for (const { id: message } of lettersFor(this.run, attempt)) {
      for (let times = this.goesWrong(0.4) ? this.random.pick([0, 2]) : 1; times > 0; times -= 1) {
        this.model.send({ type: "deliver-message", message, attempt: attempt.id });
      }
    }
    this.finishAttempt(attempt.id);
  }

  /** What can happen to the jobs of Weft's own. One that hangs does nothing until it is stopped. */
  jobSteps() {
    const stopped = { kind: "interrupted", why: "Stopped." };
    const unlessHung = (id, finish) =>
      this.hung.has(id) ? [] : [() => (this.goesWrong(0.04) ? this.hung.add(id) : finish())];
    const ofAgents = this.agents.flatMap((attempt) =>
      isAttemptWanted(this.run, attempt) || this.goesWrong(0.5)
        ? unlessHung(attempt.id, () => this.endAgent(attempt))
        : [() => this.finishAttempt(attempt.id, stopped)],
    );
    return [
      ...ofAgents,
      ...this.run.liveGates.flatMap((id) => unlessHung(id, () => this.finishGate(id))),
    ];
  }

  reachTimeLimit() {
    const [gate] = this.run.liveGates;
    const result = { kind: "failed", command: "check", cause: "ran out of time", tail: "" };
    if (gate) return this.model.send({ type: "finish-gate", gate, result });
    const [{ id }] = this.agents;
    this.nonsense.add(id);
    this.finishAttempt(id, agentEnding({ kind: "timed-out", seconds: 3600 }));
  }

  finishGate(gate: string) {
    const { commitCheck: command } = this.run.gates.get(gate);
    if (command && this.goesWrong(0.4)) {
      const result = { kind: "failed", command, cause: "exited with code 1", tail: "" };
      return this.model.send({ type: "finish-gate", gate, result: { ...result, ofMessage: true } });
    }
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
    for (const { id } of this.agents) this.finishAttempt(id, lost);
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

  /** Puts the target on the train if it holds anything that the run's branch does not. */
  takeUpTarget() {
    const isBehind = [...this.holds(this.target)].some(
      (work) => !this.holds(this.run.tip).has(work),
    );
    const edits = { base: "base", head: this.target, files: ["f0"] };
    if (isBehind) this.model.send({ type: "observe-target", edits });
    return isBehind;
  }

  rewriteTarget() {
    if (this.run.announced) return;
    this.wasRewritten = true;
    this.target = this.commit("base");
    this.branch = this.target;
    this.model.send({ type: "observe-new-base", base: this.branch });
  }

  apply() {
    if (this.branch !== this.run.tip) return this.reconcile();
    if (this.takeUpTarget()) return;
    const { tip } = this.run;
    if (squashes(this.run) && ![tip, this.commits.get(tip).parent].includes(this.target)) {
      return this.model.send({ type: "squash", tip, parents: [this.target], title: "All" });
    }
    const hold = { kind: "apply", message: "A file is in the way.", hint: "Move it." };
    if (this.goesWrong(0.1)) return this.model.send({ type: "place-hold", hold });
    this.target = this.run.tip;
    this.model.send({ type: "record-apply", commit: this.run.tip, mode: "commits" });
  }

  build({ work, onto }) {
    const { saved, squashOnto } = this.run.work.get(work);
    const merged = () => {
      if (!squashOnto) return this.commit(onto, this.added(saved));
      const commit = this.commit(squashOnto[0], [...this.holds(onto), ...this.added(saved)]);
      if (saved.files.length === 0) this.sameTree.set(commit, this.sameTree.get(onto) ?? onto);
      return commit;
    };
    const builds = [
      [this.goesWrong(0.03), () => ({ kind: "fault", message: "git timed out." })],
      [
        saved.base !== onto && this.goesWrong(0.2),
        () => ({ kind: "conflict", paths: saved.files }),
      ],
      [true, () => ({ kind: "commit", commit: merged() })],
    ];
    const [, build] = builds.find(([happens]) => happens);
    this.model.send({ type: "record-build", work, build: { onto, ...build() } });
  }

  /** Any work may have weakened a test, and a fix pass may have put that right. */
  survey() {
    const { random, run } = this;
    const some = () => ["a.test", "b.test"].filter(() => random.chance(0.3));
    const trial = (name) => {
      const files = some().map((file) => ({ file, marks: [file] }));
      const commit = run.settings.proof ? this.commit(run.tip) : null;
      return files.length > 0 && { [name]: { files, commit } };
    };
    const survey = {
      weakened: some().map((file) => ({ file, why: "deleted", mark: file, commit: run.tip })),
      inSource: [],
      commands: ["check"],
      trials: { ...trial("old-tests"), ...trial("new-tests") },
    };
    this.model.send({ type: "record-survey", round: run.rounds.length, survey });
  }

  perform(effect) {
    const { model } = this;
    ({
      build: () => this.build(effect),
      land: () => this.land(effect.work),
      apply: () => this.apply(),
      survey: () => this.survey(),
      push: () => model.send({ type: "record-push", commit: this.run.tip }),
      "open-pull-request": () => this.openPullRequest(),
      reply: () =>
        this.goesWrong(0.2)
          ? model.send({ type: "postpone-answers" })
          : model.send({
              type: "record-answer",
              finding: answersDue(this.run)[0].finding,
              answer: "posted",
            }),
      "check-target": () => {
        model.send({ type: "drop-merge" });
        this.takeUpTarget();
        model.send({ type: "conclude-target-check" });
      },
      revoke: () =>
        model.send({ type: "release", ...this.found(effect.attempt), why: "Cancelled." }, DRIVER),
    })[effect.type]();
  }

  /** Anyone asks for anything. The driver only reports what is true, so its reports are left out. */
  sendAnything(type: string, anyone) {
    const actor =
      anyone.kind === "agent"
        ? { ...anyone, task: this.random.pick(this.run.tasks)?.id ?? "weft:plan-1" }
        : anyone;
    if (!REQUESTS[type] && actor.kind === "driver") return;
    const { ok } = this.model.send({ type, ...REQUESTS[type]?.(this) }, actor);
    if (ok && type === "reject-feedback") this.branch = this.run.tip;
  }

  /** Something that nobody planned for. */
  meddle() {
    const ended = this.random.pick(
      [...this.run.attempts.values()].filter(({ outcome }) => outcome),
    );
    const ask = () =>
      this.sendAnything(this.random.pick(Object.keys(REQUESTS)), { kind: "person" });
    const report = () => {
      const type = this.random.pick(Object.keys(REPORTS));
      const fields = REPORTS[type](this);
      if (fields) this.model.send({ type, ...fields }, DRIVER);
    };
    this.random.pick([
      ...Array(10).fill(ask),
      ...Array(4).fill(report),
      () => this.restartDriver(),
      () => this.random.chance(0.2) && this.rewriteTarget(),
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

  getFeedback() {
    if (!this.run.pullRequest)
      this.model.send({ type: "record-pull-request", link: { url: "u" }, commit: this.run.tip });
    this.model.send({ type: "observe-pull-request", ended: false });
    this.model.send({ type: "retry-delivery" });
    if (this.random.chance(0.3))
      this.model.send({ type: "observe-checks", ...REPORTS["observe-checks"](this) });
    if (this.random.chance(0.3)) this.sendAnything("take-feedback", { kind: "person" });
    else this.model.send({ type: "tend-feedback", ...forgeNews(this) });
  }

  reread(settings = {}, tasks = null) {
    const { origin, inputs, target } = this.run;
    return { origin, settings: { ...this.run.settings, ...settings }, inputs, target, tasks };
  }

  /** Does what the run's `next` says, and nothing else. */
  follow({ next, move }) {
    const work = move.task;
    const current = this.run.work.get(work ?? "")?.current;
    const takeOver = () => [
      ...(current ? [{ type: "release", ...this.found(current), why: "Taken over." }] : []),
      { type: "recall", work },
      { type: "entrust", work },
    ];
    const intents = {
      resume: () => [
        {
          type: "resume",
          reread: move.with === "budget" ? this.reread({ budgetUsd: null }) : null,
        },
      ],
      answer: () => [{ type: "answer", work, answer: "The first." }],
      "approve-plan": () => {
        const type = this.goesWrong(0.4)
          ? this.random.pick(["replan", "edit-spec"])
          : "approve-plan";
        return [{ type, ...REQUESTS[type](this) }];
      },
      approve: () => [{ type: "approve", commit: move.commit }],
      "request-changes": () => [{ type: "request-changes", commit: this.run.tip }],
      start: () => [{ type: "start", work, lands: "manual" }],
      take: takeOver,
      skip: () => [{ type: "skip", work }],
      submit: () => [this.submission(current)],
      land: () => [{ type: "land", work }],
    }[move.to]?.();
    this.isFollowing = true;
    const refused = intents?.map((intent) => this.model.send(intent)).find(({ ok }) => !ok);
    this.isFollowing = false;
    if (!intents || refused)
      throw new Error(`"${next}" does not move the run. ${refused?.refusal.message}`);
    this.restartDriver();
  }

  /** One thing happens. False once nothing is left to do. */
  step() {
    this.model.now += 1 + this.random.below(100);
    if (this.goesWrong(0.12)) this.meddle();
    if (this.goesWrong(0.3))
      this.sendAnything(this.random.pick(Object.keys(REQUESTS)), this.random.pick(ACTORS));
    if (this.run.pullRequest && this.goesWrong(0.1))
      this.sendAnything("reject-feedback", { kind: "person" });
    if (this.run.stopRequested) this.restartDriver();
    if (this.run.policy.followsTarget && !pendingMerge(this.run)) this.takeUpTarget();
    this.model.send({ type: "advance" });
    const isMoving = !this.run.dropped;
    if (isMoving) this.onDecided();
    const effects = isMoving ? effectsOf(this.run) : [];
    const possible = [
      ...effects.slice(0, 1).map((effect) => () => this.perform(effect)),
      ...this.jobSteps(),
    ];
    if (possible.length === 0 && this.agents.length + this.run.liveGates.length > 0) {
      possible.push(() => this.reachTimeLimit());
    }
    if (possible.length > 0) {
      this.random.pick(possible)();
      return true;
    }
    this.onRest();
    const stands = standing(this.run, { now: this.model.now, driverAlive: true });
    const { wakeAt } = schedule(this.run, this.model.now);
    if (stands.state === "done" || stands.waitingFor === "tasks") {
      if (isPublishable(this.run) && this.goesWrong(0.1)) this.getFeedback();
      // People come back to a run that is over.
      return this.goesWrong(0.8);
    }
    if (stands.waitingFor === "limit")
      this.model.send({ type: "see-ceilings", ceilings: NO_CEILINGS });
    else if (wakeAt !== null) this.model.now = wakeAt;
    else this.follow(stands);
    return true;
  }

  /** Trouble for a while, then calm, in which the run must finish. Everyone tries one intent. */
  play(intentOfAll: string) {
    for (let steps = 0; this.step(); steps += 1) {
      if (steps === 2) for (const actor of ACTORS) this.sendAnything(intentOfAll, actor);
      if (steps === 90) this.trouble = 0;
      if (steps > 1000) throw new Error("The run never finished.");
    }
    if (this.random.chance(0.1)) for (let looks = 0; looks < 4; looks += 1) this.playFeedback();
  }

  /** Most runs finish in the calm, so a pull request gets some trouble of its own. */
  playFeedback() {
    if (!isPublishable(this.run)) return;
    this.getFeedback();
    this.trouble = 0.6;
    for (let steps = 0; this.step(); steps += 1) {
      if (steps === 12) this.trouble = 0;
      if (steps > 1000) throw new Error("The work on the pull request never finished.");
    }
  }
}
