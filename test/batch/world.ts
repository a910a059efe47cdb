import { acceptForBatch } from "@/lib/batch/accept";
import { type BatchEffects, carryOut } from "@/lib/batch/carry-out";
import { foldBatch, numbered } from "@/lib/batch/events";
import { issueItem, textItem } from "@/lib/batch/items";
import { featuresOf, jointItem, leaveOutFault } from "@/lib/batch/joint";
import { isBudgetSpent } from "@/lib/batch/queries";
import { itemsToResume, scheduleBatch } from "@/lib/batch/schedule";
import type { Sight } from "@/lib/batch/sight";
import type { Batch, Limits } from "@/lib/batch/state";
import { batchStatus } from "@/lib/batch/status";
import { Refused } from "@/lib/refusal";
import type { Random } from "../rig/random";

export const LABEL = "weft";
const HOME = { repository: "/repo", base: "base", baseBranch: "main" };
const NEVER = new Promise<never>(() => {});

export interface ModelIssue {
  number: number;
  open: boolean;
  labelledBy: "writer" | "stranger" | null;
  wasEverTrusted: boolean;
}

export interface ModelRun {
  key: string;
  item: number;
  phase: "working" | "asking" | "over-budget" | "failed" | "done";
  isDriven: boolean;
  isStopped: boolean;
  isDropped?: boolean;
  /** For a joint run: the items that it took, each with how its run stood then. */
  joined?: [item: number, phase: string][];
  costUsd: number;
  /** How often it was given fresh attempts. */
  retries: number;
  pullRequest: ModelRequest | null;
  updatedAt: number;
}

interface ModelRequest {
  key: string;
  state: "open" | "merged";
}

/** Runs and a forge in memory, around the real rules and the real order of each action's steps. */
export class BatchWorld {
  now = 0;
  batch: Batch;
  readonly log = [];
  readonly issues: ModelIssue[] = [];
  readonly runs = new Map<string, ModelRun>();
  readonly requests: ModelRequest[] = [];
  /** How often a person asked for each item to be tried again. */
  readonly asked = new Map<number, number>();
  /** How the joint run stood at each step of the delivery. */
  readonly steps: string[] = [];
  isForgeDown = false;
  /** No effect fails for good, and no answer is lost. */
  isCalm = false;
  /** Effects that have been asked for, and that happen or answer when the history says so. */
  gates: (() => void)[] = [];
  driver: { underWay: Set<object>; lookedAt: number | null } | null = null;
  private lastRun = 0;

  constructor(
    private readonly random: Random,
    limits: Limits,
    texts: number,
    way: "apart" | "together" = "apart",
  ) {
    const facts = {
      id: "batch-1",
      home: HOME,
      request: "",
      label: LABEL,
      delivery: {
        way,
        pullRequests: random.chance(0.8),
        ...(way === "together" && { into: null }),
      },
      limits,
      recipe: { settings: {}, selection: {}, noPlan: false, queue: false },
      authority: { by: "person", commands: null },
    };
    this.append([{ type: "batch-started", facts }]);
    const items = Array.from({ length: texts }, (_, index) => textItem(HOME, `Text ${index}`));
    this.send({ type: "add-items", items: [...items, ...items.slice(0, 1)] });
    if (way === "together") this.addIssueAndJoint();
  }

  private addIssueAndJoint() {
    this.issues.push({ number: 1, open: true, labelledBy: "writer", wasEverTrusted: true });
    const issue = issueItem(HOME, { number: 1, title: "Issue 1", url: "", author: "" }, LABEL);
    this.send({ type: "add-items", items: [issue, jointItem(this.batch.id, HOME)] });
  }

  runOf(item: number) {
    return [...this.runs.values()].find((run) => run.item === item);
  }

  private featuresNow(): ModelRun["joined"] {
    return featuresOf(this.batch)
      .filter(({ withdrawn }) => withdrawn === null)
      .map(({ number }) => [number, this.runOf(number)?.phase]);
  }

  private append(events) {
    const recorded = numbered(this.batch ?? null, events, this.now);
    this.log.push(...recorded);
    this.batch = foldBatch(this.batch ?? null, recorded);
    return this.batch;
  }

  send(intent) {
    return this.append(acceptForBatch(this.batch, intent, { now: this.now, others: () => [] }));
  }

  sights() {
    const STATES = { asking: "waiting", "over-budget": "waiting", failed: "failed", done: "done" };
    const sightOf = (run: ModelRun): Sight => ({
      state: STATES[run.phase] ?? (run.isDriven ? "running" : "interrupted"),
      waitingFor: { asking: "answer", "over-budget": "budget" }[run.phase] ?? null,
      message: run.phase,
      next: null,
      needs: [],
      isDriven: run.isDriven,
      isStopped: run.isStopped,
      isDropped: run.isDropped ?? false,
      places: Number(run.isDriven),
      hasResult: run.phase === "done",
      target: run.key,
      pullRequest: run.pullRequest && { url: run.key, ended: false },
      costUsd: run.costUsd,
      updatedAt: run.updatedAt,
    });
    return new Map([...this.runs.values()].map((run) => [run.item, sightOf(run)]));
  }

  status() {
    const observed = { now: this.now, sights: this.sights(), driverAlive: this.driver !== null };
    return batchStatus(this.batch, observed);
  }

  drive(run: ModelRun, phase: ModelRun["phase"] = run.phase) {
    const isHeld = phase === "over-budget" && isBudgetSpent(this.batch, this.sights());
    const next = phase === "over-budget" && !isHeld ? "working" : phase;
    Object.assign(run, {
      phase: next,
      isDriven: next === "working",
      isStopped: false,
      updatedAt: this.now,
    });
  }

  /** A kill can fall before an effect, or between it and its answer. */
  private effectsOf(driver): BatchEffects {
    const gate = () =>
      new Promise<void>((resolve) => this.gates.push(resolve)).then(() =>
        this.driver === driver ? undefined : NEVER,
      );
    const slowly = async (effect) => {
      await gate();
      const value = effect();
      await gate();
      return value;
    };
    const ofForge = (effect) =>
      slowly(() => {
        const down = new Refused("forge-down", "The forge failed.", "");
        if (this.isForgeDown) throw down;
        const value = effect();
        if (!this.isCalm && this.random.chance(0.1)) throw down;
        return value;
      });
    const refuseSometimes = () => {
      if (!this.isCalm && this.random.chance(0.05)) throw new Refused("bad-plan", "No.", "");
    };
    const issue = (number) => this.issues[number - 1];
    const tracker = {
      labelledIssues: () =>
        ofForge(() =>
          this.issues
            .filter(({ open, labelledBy }) => open && labelledBy)
            .map(({ number }) => ({ number, title: `Issue ${number}`, url: "", author: "" })),
        ),
      labelledBy: (number) =>
        ofForge(() => {
          const login = issue(number).labelledBy;
          return login && { login, canWrite: login === "writer" };
        }),
      issueState: (number) =>
        ofForge(() => ({
          open: issue(number).open,
          labels: issue(number).labelledBy ? [LABEL] : [],
        })),
    };
    return {
      read: () => this.batch,
      send: (intent) => this.send(intent),
      sights: () => this.sights(),
      newRunId: () => `run-${++this.lastRun}`,
      start: ({ run, key, number, source }) =>
        (source.kind === "issue" ? ofForge : slowly)(() => {
          refuseSometimes();
          if (!this.runs.has(run)) {
            this.runs.set(run, {
              key,
              item: number,
              phase: "working",
              costUsd: 0,
              retries: 0,
              ...(source.kind === "joint" && { joined: this.featuresNow() }),
              pullRequest: null,
            });
          }
          this.drive(this.runs.get(run));
        }),
      wake: ({ run }) => slowly(() => this.drive(this.runs.get(run))),
      retry: ({ run }) =>
        slowly(() => {
          this.runs.get(run).retries += 1;
          this.runs.get(run).isDropped = false;
          this.drive(this.runs.get(run), "working");
        }),
      stop: ({ run }) => slowly(() => this.stopRun(this.runs.get(run))),
      publish: async ({ run, key }) => {
        const request = await ofForge(() => {
          const found = this.requests.find((each) => each.key === key);
          if (found) return found;
          refuseSometimes();
          this.requests.push({ key, state: "open" });
          return this.requests.at(-1);
        });
        this.runs.get(run).pullRequest = request;
        return request.state;
      },
      deliver: ({ run }) =>
        slowly(() => {
          refuseSometimes();
          this.steps.push(this.runs.get(run).phase);
        }),
      lookAtPullRequest: ({ run }) => ofForge(() => this.runs.get(run).pullRequest.state),
      holderOf: () => null,
      tracker: async () => tracker,
      waitAfter: (error) => (error.refusal?.code === "forge-down" ? 0 : null),
      isStopping: () => false,
    };
  }

  stopRun(run: ModelRun) {
    if (run.isDriven) Object.assign(run, { isDriven: false, isStopped: true });
  }

  startDriver() {
    if (this.driver) return;
    this.driver = { underWay: new Set(), lookedAt: null };
    this.send({ type: "start-driver", pid: 1 });
  }

  tick() {
    const { driver } = this;
    if (!driver) return;
    const world = {
      now: this.now,
      sights: this.sights(),
      underWay: [...driver.underWay],
      lookedAt: driver.lookedAt,
    };
    const { actions, canRest } = scheduleBatch(this.batch, world);
    if (canRest) {
      this.send({ type: "rest" });
      this.driver = null;
    }
    for (const action of actions) {
      driver.underWay.add(action);
      void carryOut(action, this.effectsOf(driver)).then(() => {
        if (action.type === "look") driver.lookedAt = this.now;
        driver.underWay.delete(action);
      });
    }
    return actions;
  }

  kill() {
    this.driver = null;
    this.gates = [];
  }

  /** With `retries`, as `weft resume` does; without, as the same command again does. */
  resume(retries: boolean, limits: Partial<Limits> = {}) {
    const items = itemsToResume(this.batch, this.sights(), () => retries);
    for (const item of items.retry) this.asked.set(item, (this.asked.get(item) ?? 0) + 1);
    this.send({
      type: "resume",
      ...this.batch,
      limits: { ...this.batch.limits, ...limits },
      ...items,
    });
    this.startDriver();
  }

  /** As `weft resume --leave-out` does, unless that is refused. */
  leaveOut(item: number) {
    if (leaveOutFault(this.batch, this.sights(), [item])) return;
    const leaveOut = [{ item, why: "Left out." }];
    this.send({ type: "resume", ...this.batch, wake: [], retry: [], leaveOut });
    this.startDriver();
  }
}
