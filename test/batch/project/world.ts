import { acceptForBatch } from "@/lib/batch/accept";
import { carryOut } from "@/lib/batch/carry-out";
import { foldBatch, numbered } from "@/lib/batch/events";
import { jointItem } from "@/lib/batch/joint";
import { deliverStep, type ProjectEffects } from "@/lib/batch/project/carry-out";
import { fixAsTask, resultAsTask } from "@/lib/batch/project/joint-inputs";
import { changedMembers } from "@/lib/batch/project/members";
import { itemsToResume, scheduleBatch } from "@/lib/batch/schedule";
import { sightOf } from "@/lib/batch/sight";
import { batchStatus } from "@/lib/batch/status";
import { Refused } from "@/lib/refusal";
import { DRIVER } from "@/lib/run/actors";
import { isWithheld } from "@/lib/run/lockstep/queries";
import { schedule } from "@/lib/run/schedule";
import type { Random } from "../../rig/random";
import { Model, saying, snapshotOf, task } from "../../rules/model";

export const NAMES = ["api", "client", "docs"];
export const JOINT = "joint";
const NEVER = new Promise<never>(() => {});

type Tree = Record<string, string>;

function differences(from: Tree, to: Tree) {
  return Object.keys({ ...from, ...to }).filter((file) => from[file] !== to[file]);
}

/** The files of one repository in a tree of the joint round. */
export function partOf(tree: Tree, name: string): Tree {
  const own = Object.entries(tree).filter(([file]) => file.startsWith(`repos/${name}/`));
  return Object.fromEntries(own.map(([file, text]) => [file.split("/")[2], text]));
}

/** A project under the real rules of runs and of batches. Only git, the agents and the forge are made up. */
export class ProjectWorld {
  now = 2_000_000;
  batch = null;
  /** By the name of the repository. */
  readonly runs = new Map<string, Model>();
  readonly driven = new Set<string>();
  readonly commits = new Map([["base", { tree: {} as Tree, parents: [] as string[] }]]);
  readonly targets = Object.fromEntries(NAMES.map((name) => [name, "base"]));
  readonly dirty = new Set<string>();
  readonly requests: string[] = [];
  /** Nothing goes wrong any more. */
  isCalm = false;
  onMove: (name: string, commit: string) => void = () => {};
  /** Effects that have been asked for, and that happen or answer when the history says so. */
  gates: (() => void)[] = [];
  driver: { underWay: Set<object> } | null = null;
  private readonly seen = new WeakMap();
  private readonly project = {
    name: "Shop",
    folder: "/shop",
    repositories: NAMES.map((name) => ({ name, path: name })),
  };

  constructor(
    private readonly random: Random,
    readonly terms: { pullRequests: boolean; humanReview: boolean },
  ) {
    const homeOf = (repository) => ({ repository, base: "base", baseBranch: "main" });
    const homes = Object.fromEntries(NAMES.map((name) => [name, homeOf(name)]));
    const facts = {
      id: "batch-1",
      home: homeOf(JOINT),
      label: null,
      delivery: {
        way: "project",
        into: null,
        project: this.project,
        homes,
        pullRequests: terms.pullRequests,
      },
      limits: { concurrency: 2, budgetUsd: null, maxOpen: null, watch: false, pollSeconds: 3 },
      recipe: { settings: {} },
    };
    this.append([{ type: "batch-started", facts }]);
    const items = NAMES.slice(0, 2).map((name) => ({
      ...homes[name],
      key: name,
      title: name,
      source: { kind: "plan" },
    }));
    this.send({ type: "add-items", items: [...items, jointItem(facts.id, facts.home)] });
  }

  private append(events) {
    this.batch = foldBatch(this.batch, numbered(this.batch, events, this.now));
    return this.batch;
  }

  send(intent) {
    return this.append(acceptForBatch(this.batch, intent, { now: this.now, others: () => [] }));
  }

  private sightOf(name: string) {
    const { run } = this.runs.get(name);
    const driverAlive = this.driven.has(name);
    if (this.seen.get(run)?.isDriven !== driverAlive)
      this.seen.set(run, sightOf(run, { now: this.now, driverAlive }));
    return this.seen.get(run);
  }

  sights() {
    const begun = this.batch.items.filter(({ repository }) => this.runs.has(repository));
    return new Map(begun.map(({ number, repository }) => [number, this.sightOf(repository)]));
  }

  status() {
    return batchStatus(this.batch, {
      now: this.now,
      sights: this.sights(),
      driverAlive: this.driver !== null,
    });
  }

  treeOf(commit: string) {
    return this.commits.get(commit).tree;
  }

  commit(parents: string[], changes: Tree) {
    const id = `c${this.commits.size}`;
    const files = Object.entries({ ...this.treeOf(parents[0]), ...changes });
    this.commits.set(id, { tree: Object.fromEntries(files.filter(([, text]) => text)), parents });
    return id;
  }

  holds(commit: string, ancestor: string) {
    return (
      commit === ancestor ||
      this.commits.get(commit).parents.some((each) => this.holds(each, ancestor))
    );
  }

  private edits(base: string, changes: Tree) {
    return { base, head: this.commit([base], changes), files: Object.keys(changes) };
  }

  private changesOf(from: Tree, to: Tree) {
    return Object.fromEntries(differences(from, to).map((file) => [file, to[file]]));
  }

  private goesWrong(probability: number) {
    return !this.isCalm && this.random.chance(probability);
  }

  wake(name: string) {
    if (this.driven.has(name)) return;
    this.driven.add(name);
    this.runs.get(name).send({ type: "start-driver", pid: 1 });
    if (this.batch.resting) this.startDriver();
  }

  private tell(name: string, intent) {
    const model = this.runs.get(name);
    model.send(intent, DRIVER);
    const { events, effects } = schedule(model.run, model.now);
    if (events.length + effects.length > 0) this.wake(name);
  }

  private takeUpTarget(name: string) {
    const model = this.runs.get(name);
    const { tip, targetSeen } = model.run;
    const head = this.targets[name];
    if (tip === "base" || this.holds(tip, head) || this.holds(head, tip)) return false;
    const files = differences(this.treeOf(targetSeen), this.treeOf(head));
    model.send({ type: "observe-target", edits: { base: targetSeen, head, files } });
    return true;
  }

  private isInTheWay(name: string) {
    const model = this.runs.get(name);
    if (!this.dirty.has(name) || model.run.tip === "base") return false;
    model.send({
      type: "place-hold",
      hold: { kind: "apply", message: "A file is in the way.", hint: "" },
    });
    return true;
  }

  /** The move and the record of it are two turns, so that a kill can fall between them. */
  private apply(name: string) {
    const model = this.runs.get(name);
    const { tip: commit } = model.run;
    const isThere = name === JOINT || this.holds(this.targets[name], commit);
    if (!isThere && this.takeUpTarget(name)) return;
    if (isWithheld(model.run)) return model.send({ type: "offer-result", commit });
    if (isThere)
      return model.send({ type: "record-apply", commit, mode: model.run.settings.apply });
    if (this.isInTheWay(name)) return;
    this.onMove(name, commit);
    this.targets[name] = commit;
  }

  private build(model: Model, { work, onto }) {
    const { saved, subject } = model.run.work.get(work);
    const changes = this.changesOf(this.treeOf(saved.base), this.treeOf(saved.head));
    const commit = this.commit(subject ? [onto, subject] : [onto], changes);
    model.send({ type: "record-build", work, build: { onto, kind: "commit", commit } });
  }

  /** A fix may break a repository's gate, and that repository's worker then mends it its own way. */
  private editsOf(name: string, { id, role, start }) {
    const { base, head = base } = start.edits ?? start;
    const before = this.changesOf(this.treeOf(base), this.treeOf(head));
    const broken = Object.keys(before).filter((file) => before[file] === "broken");
    const fixed = NAMES.filter(() => this.random.chance(0.5)).map((each) => [
      `repos/${each}/${id}`,
      this.goesWrong(0.4) ? "broken" : "fixed",
    ]);
    const made =
      name === JOINT && role === "fixer"
        ? fixed
        : [[`own-${id}`, "built"], ...broken.map((file) => [file, "mended"])];
    return this.edits(base, { ...before, ...Object.fromEntries(made) });
  }

  private finishAttempt(name: string, attempt) {
    const model = this.runs.get(name);
    const { findings: given } = model.run.work.get(attempt.work);
    const isReport = ["reviewer", "tester"].includes(attempt.role);
    const findings =
      name === JOINT && this.goesWrong(0.3) ? [{ severity: "major", title: attempt.id }] : [];
    const verdicts = given.map((id) => ({ id, fixed: true, evidence: "Seen." }));
    const snapshot = isReport ? null : snapshotOf(this.editsOf(name, attempt));
    model.send({
      type: "finish-attempt",
      attempt: attempt.id,
      ending: saying({ findings, verdicts }),
      snapshot,
    });
  }

  /** One turn of a run's driver. */
  turn(name: string) {
    const model = this.runs.get(name);
    const [effect] = model.decide().effects;
    const { liveAttempts, liveGates, attempts, gates } = model.run;
    if (effect?.type === "apply") this.apply(name);
    else if (effect?.type === "build") this.build(model, effect);
    else if (effect?.type === "land") {
      model.send({ type: "announce-landing", work: effect.work });
      model.send({ type: "conclude-landing", landed: true });
    } else if (liveGates.length > 0) {
      const isRed = Object.values(this.treeOf(gates.get(liveGates[0]).commit)).includes("broken");
      const result = isRed
        ? { kind: "failed", command: "check", cause: "failed", tail: "" }
        : { kind: "passed", flaky: false, warnings: [] };
      model.send({ type: "finish-gate", gate: liveGates[0], result });
    } else if (liveAttempts.length > 0) this.finishAttempt(name, attempts.get(liveAttempts[0]));
    else this.driven.delete(name);
  }

  private startRun({ repository: name, source }) {
    const own = name === JOINT ? null : name;
    const settings = own
      ? {}
      : { validate: [], apply: "none", humanReview: this.terms.humanReview };
    const tasks = source.kind === "plan" ? [task("1")] : [];
    const origin = { project: { ...this.project, batch: "batch-1", own } };
    if (!this.runs.has(name)) this.runs.set(name, new Model(tasks, settings, [], "sealed", origin));
    this.wake(name);
  }

  private layOut(commit: string, parts) {
    const joint = this.runs.get(JOINT).run;
    const brought = Object.keys(parts).flatMap((name) => {
      const changes = Object.entries(
        this.changesOf(partOf(this.treeOf(commit), name), this.treeOf(parts[name])),
      );
      const edits = this.edits(
        commit,
        Object.fromEntries(changes.map(([file, text]) => [`repos/${name}/${file}`, text])),
      );
      return changes.length > 0
        ? resultAsTask(joint, { name, run: this.runs.get(name).run }, edits)
        : [];
    });
    const confirm = {
      type: "confirm-layout",
      layout: { commit, parts, cases: [] },
      diffBase: "base",
    };
    this.tell(JOINT, brought.length > 0 ? { type: "bring-edits", brought } : confirm);
  }

  private handOver(commit: string, name: string) {
    const joint = this.runs.get(JOINT).run;
    const { work, parent } = joint.landings.find((each) => each.commit === commit);
    const changes = this.changesOf(
      partOf(this.treeOf(parent), name),
      partOf(this.treeOf(commit), name),
    );
    const edits = this.edits(this.runs.get(name).run.tip, changes);
    this.tell(name, {
      type: "bring-edits",
      brought: [fixAsTask(joint, joint.work.get(work), edits)],
    });
  }

  private publish(name: string) {
    const model = this.runs.get(name);
    if (!this.requests.includes(name)) this.requests.push(name);
    if (this.goesWrong(0.3)) throw new Refused("forge-down", "Its answer was lost.", "");
    model.send({
      type: "record-pull-request",
      link: { url: `https://forge/${name}` },
      commit: model.run.tip,
    });
    return "open";
  }

  /** A kill can fall before an effect, or between it and its answer. */
  private effectsOf(driver) {
    const gate = () =>
      new Promise<void>((resolve) => this.gates.push(resolve)).then(() =>
        this.driver === driver ? undefined : NEVER,
      );
    const slowly =
      (effect) =>
      async (...given) => {
        await gate();
        const value = effect(...given);
        await gate();
        return value;
      };
    const shared = {
      read: () => this.batch,
      send: (intent) => this.send(intent),
      sights: () => this.sights(),
    };
    const ofProject: ProjectEffects = {
      ...shared,
      handOver: slowly(({ commit }, { name }) => this.handOver(commit, name)),
      layOut: slowly((commit, parts) => this.layOut(commit, parts)),
      holdJoint: slowly((hold) =>
        this.tell(JOINT, { type: "place-hold", hold: { kind: "apply", ...hold } }),
      ),
      rehearse: slowly(({ name }) => {
        if (!this.takeUpTarget(name)) return !this.isInTheWay(name);
        this.wake(name);
        return false;
      }),
      clear: slowly(({ name }, commit) => this.tell(name, { type: "clear-apply", commit })),
      release: slowly((member) => {
        const requests = changedMembers(this.batch, this.sights()).map(({ name, sight }) => ({
          name,
          url: sight.pullRequest?.url ?? null,
        }));
        this.tell(member?.name ?? JOINT, {
          type: "deliver-project",
          companions: { requests, verdict: "" },
        });
      }),
    };
    return {
      ...shared,
      newRunId: () => "r",
      start: slowly((item) => this.startRun(item)),
      wake: slowly(({ repository }) => this.wake(repository)),
      retry: slowly(({ repository }) => {
        this.runs.get(repository).send({ type: "resume", reread: null });
        this.wake(repository);
      }),
      publish: slowly(({ repository }) => this.publish(repository)),
      deliver: (_item, step) => deliverStep(step, ofProject),
      waitAfter: (error) => (error.refusal?.code === "forge-down" ? 0 : null),
      isStopping: () => false,
    };
  }

  private startDriver() {
    if (this.driver) return;
    this.driver = { underWay: new Set() };
    this.send({ type: "start-driver", pid: 1 });
  }

  tick() {
    const { driver, now } = this;
    if (!driver) return;
    const world = { now, sights: this.sights(), underWay: [...driver.underWay], lookedAt: now };
    const { actions, canRest } = scheduleBatch(this.batch, world);
    if (canRest) {
      this.send({ type: "rest" });
      this.driver = null;
    }
    for (const action of actions) {
      driver.underWay.add(action);
      void carryOut(action, this.effectsOf(driver)).then(() => driver.underWay.delete(action));
    }
  }

  kill() {
    this.driver = null;
    this.gates = [];
  }

  resume() {
    this.send({
      type: "resume",
      ...this.batch,
      ...itemsToResume(this.batch, this.sights(), () => true),
    });
    this.startDriver();
  }
}
