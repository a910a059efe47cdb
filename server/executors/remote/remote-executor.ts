import { mkdirSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { messageOf, Refused, refusalOf } from "@/lib/refusal";
import type { Ending } from "@/lib/run/attempts/ending";
import { laneOf } from "@/lib/run/fleet/fleet";
import { fold, record } from "@/lib/run/fold";
import { attemptOf, attemptRef, attemptsOf, workOf } from "@/lib/run/queries";
import type { Attempt, Edits, Gate, GateResult } from "@/lib/run/state";
import { saveReport } from "@/server/agents/saved-report";
import type { AttemptResult, Executor } from "@/server/executors/executor";
import { handOverLetters } from "@/server/executors/letters";
import { noQueueUrl } from "@/server/executors/queue-choice";
import { appendNotice } from "@/server/process/transcript";
import { logFolder } from "@/server/store/files";
import type { RunLog } from "@/server/store/run-log";
import { offer } from "@/server/store/send";
import { orderFor, STOPPED } from "@/server/workshop/attempt-job";
import { droppedSides, saveAttempt, startingPoint } from "@/server/workshop/attempt-worktree";
import { layOutDesk } from "@/server/workshop/desk";
import { withFailingParts } from "@/server/workshop/failed-output";
import { keepIfFailed, requestFor } from "@/server/workshop/gate-job";
import type { Workshop } from "@/server/workshop/workshop";
import { type Dispatch, Dispatcher, type Fate } from "./dispatcher";
import { repeat } from "./lease";
import { Link } from "./link";
import { Lookout } from "./lookout";
import { packFolder, unpackFolder } from "./packed-folder";
import type { Message, Outcome, SentEdits, Ticket } from "./protocol";
import { acceptEdits, checkVerdict } from "./verify";

/** Past this many in a row, sending the job again is no use, and may be paid for each time. */
const MOST_MISHAPS = 5;
const CLOSING_MS = 2000;
const POST_MS = 200;

/** Runs attempts and gates on remote workers. It alone writes what they say to the log. */
export class RemoteExecutor implements Executor {
  readonly outlivesDriver = true;
  /** Without the URL a driver can still do whatever needs no worker, such as applying. */
  private readonly queue: { dispatcher: Dispatcher; lookout: Lookout } | null = null;
  private forgetting: Promise<unknown> = Promise.resolve();
  private mishaps = 0;

  constructor(
    private readonly workshop: Workshop,
    private readonly log: RunLog,
  ) {
    if (!process.env.WEFT_QUEUE) return;
    const link = new Link();
    const dispatcher = new Dispatcher(link, workshop.repository, log.id);
    this.queue = { dispatcher, lookout: new Lookout(link, log) };
  }

  async startAttempt(attempt: Attempt, signal: AbortSignal): Promise<AttemptResult> {
    const prepare = (): ReturnType<Dispatch["prepare"]> => this.prepare(attempt);
    const hear = (message: Message, ticket: Ticket): Promise<void> =>
      this.hear(attempt, message, ticket);
    const carrying = this.carryOut(attempt, { prepare, hear }, signal);
    const stopPosting = this.postLetters(attempt);
    // Not waited for, since a post hangs for as long as the queue is out of reach.
    const fate = await carrying.finally(() => void stopPosting());
    if (fate.kind === "withdrawn") return this.cutShort(attempt, STOPPED);
    const result = await this.settle(attempt, fate, async (outcome) => {
      if (outcome.kind !== "attempt") throw new Error("It answered as if to a gate.");
      return this.takeIn(attempt, outcome);
    });
    return "why" in result ? this.cutShort(attempt, { kind: "interrupted", ...result }) : result;
  }

  async startGate(gate: Gate, signal: AbortSignal): Promise<GateResult> {
    const { repository } = this.workshop;
    const request = requestFor(this.log.read(), gate);
    const job = { commits: [gate.commit], assignment: { kind: "gate", gate: request } as const };
    const fate = await this.carryOut(gate, { prepare: async () => job, hear: () => {} }, signal);
    if (fate.kind === "withdrawn") return { kind: "dropped" };
    const result = await this.settle(gate, fate, async (outcome) => {
      if (outcome.kind !== "gate") throw new Error("It answered as if to an attempt.");
      await checkVerdict(repository, gate.commit, outcome.result);
      await keepIfFailed(repository, this.log, request, outcome.result);
      if (outcome.result.kind !== "failed") return outcome.result;
      // The worker named its own copy of the whole output.
      return withFailingParts(outcome.result, logFolder(repository, this.log.id, gate.id));
    });
    return "why" in result ? { kind: "dropped", lostWorker: result.isLost } : result;
  }

  /** A job's id is the same for every driver, so starting it again only follows it. */
  adoptAttempt = this.startAttempt;
  adoptGate = this.startGate;

  /** Its jobs may well be going on, and the next driver follows them. */
  isOwnFault(error: unknown): boolean {
    return !/^(git-|too-big-for-queue|worker-failed)/.test(refusalOf(error).code);
  }

  forget(job: string): void {
    // What a failure here leaves in the server expires.
    this.forgetting = Promise.allSettled([
      this.forgetting,
      this.queue?.dispatcher.forget(job),
    ]).then(() => {});
  }

  async close(isOver: boolean): Promise<void> {
    if (!this.queue) return;
    const { dispatcher, lookout } = this.queue;
    lookout.close();
    const tidying = [this.forgetting, isOver && dispatcher.endRun(this.log.read().base)];
    await Promise.race([Promise.allSettled(tidying), delay(CLOSING_MS, null, { ref: false })]);
    dispatcher.close();
  }

  private get connected(): NonNullable<RemoteExecutor["queue"]> {
    if (!this.queue) throw noQueueUrl(this.log.id);
    return this.queue;
  }

  private workerOf(id: string): string | undefined {
    const run = this.log.read();
    return (run.attempts.get(id) ?? run.gates.get(id))?.worker;
  }

  /** Passes on the messages for an attempt's agent as they are sent. */
  private postLetters(attempt: Attempt): () => Promise<void> {
    let posted = 0;
    return repeat(POST_MS, async () => {
      const letters = handOverLetters(this.log, attempt);
      if (letters.length > posted) await this.connected.dispatcher.post(attempt.id, letters);
      posted = letters.length;
    });
  }

  private carryOut(
    job: Attempt | Gate,
    { prepare, hear }: Pick<Dispatch, "prepare" | "hear">,
    signal: AbortSignal,
  ): Promise<Fate> {
    const { dispatcher, lookout } = this.connected;
    const run = this.log.read();
    const { id } = job;
    const dispatch: Dispatch = {
      run,
      id,
      lane: laneOf(run, job),
      wasTaken: () => this.workerOf(id) !== undefined,
      isOrphaned: () => lookout.hasLost(this.workerOf(id)),
      prepare,
      hear: (message, ticket) => {
        if (message.type === "taken") {
          offer(this.log, { type: "take-job", job: id, worker: message.worker });
        } else if (message.type === "set-up") {
          offer(this.log, { type: "report-setup", job: id, setup: message.setup });
        }
        return hear(message, ticket);
      },
    };
    return lookout.unlessCutOff(dispatcher.carryOut(dispatch, signal), signal);
  }

  /** Takes in a job's outcome, or says why there is none to take. That blames nobody's work. */
  private async settle<Result>(
    job: Attempt | Gate,
    fate: Exclude<Fate, { kind: "withdrawn" }>,
    takeIn: (outcome: Outcome) => Promise<Result>,
  ): Promise<Result | { why: string; isLost?: true }> {
    const name = this.workerOf(job.id);
    const worker = name === undefined ? "Its worker" : `The worker ${name}`;
    let why = `${worker} was lost.`;
    if (fate.kind === "broken") why = `${worker} could not do it: ${fate.message}`;
    else if (fate.kind !== "lost") {
      try {
        const result = await takeIn(fate);
        this.mishaps = 0;
        return result;
      } catch (error) {
        // The result is sound, and stays in the queue for a resume.
        if (refusalOf(error).code === "disk-full") throw error;
        why = `${worker} sent a result that was refused. ${messageOf(error)}`;
      }
    }
    appendNotice(logFolder(this.workshop.repository, this.log.id, job.id), why);
    // A job that no worker ever took was lost by the queue.
    if (fate.kind === "lost") return name === undefined ? { why } : { why, isLost: true };
    offer(this.log, { type: "notice", text: why, work: null });
    this.mishaps += 1;
    if (this.mishaps < MOST_MISHAPS) return { why };
    this.mishaps = 0;
    const message = `${MOST_MISHAPS} jobs in a row came to nothing. ${why}`;
    throw new Refused("worker-failed", message, "Mend or stop that worker, then resume.");
  }

  /** It goes on from the last edits that its worker sent. */
  private async cutShort({ id }: Attempt, ending: Ending): Promise<AttemptResult> {
    const run = this.log.read();
    return {
      ending,
      snapshot: await saveAttempt(this.workshop.repository, run, attemptOf(run, id), null),
    };
  }

  private async prepare(attempt: Attempt): ReturnType<Dispatch["prepare"]> {
    const { dispatcher } = this.connected;
    const point = await startingPoint(this.workshop, this.log.read(), attempt);
    const before = this.log.read();
    // The prompt is that of a placed attempt, whose conflicts are known.
    const placed = {
      type: "attempt-placed",
      attempt: attempt.id,
      placement: { ...point, worktree: "" },
    } as const;
    const run = fold(before, record(before, [placed], Date.now()));
    const port = `WEFT_PORT_OF_${run.id}_${attempt.id}`;
    const desk = await layOutDesk(this.workshop.repository, run, attempt, port);
    const { bytes } = await packFolder(desk.folder);
    await rm(desk.folder, { recursive: true, force: true });
    const files = await dispatcher.link.put(dispatcher.parcelsOf(attempt.id), "desk", bytes);
    // A resolver is told where to find the side that it merges.
    const incoming = attemptsOf(run, workOf(run, attempt.work))
      .flatMap(({ start }) => (start.kind === "merge" ? start.edits.head : []))
      .slice(-1);
    return {
      commits: [point.base, point.head, ...incoming],
      assignment: {
        kind: "attempt",
        order: orderFor(run, attempt, point),
        desk: { ...desk, files, port },
        letters: handOverLetters(this.log, attempt),
      },
    };
  }

  private async hear({ id }: Attempt, message: Message, { assignment }: Ticket): Promise<void> {
    const known = attemptOf(this.log.read(), id);
    if (message.type === "placed" && assignment.kind === "attempt" && !known.placement) {
      const placement = { ...assignment.order.point, worktree: message.worktree };
      offer(this.log, { type: "place-attempt", attempt: id, placement });
    } else if (message.type === "session" && known.session !== message.session) {
      offer(this.log, { type: "open-session", attempt: id, session: message.session });
    } else if (message.type === "usage") {
      offer(this.log, { type: "report-usage", attempt: id, usage: message.usage });
    } else if (message.type === "delivered") {
      offer(this.log, { type: "deliver-message", message: message.message, attempt: id });
    } else if (message.type === "prompt") {
      const folder = logFolder(this.workshop.repository, this.log.id, id);
      mkdirSync(folder, { recursive: true });
      writeFileSync(path.join(folder, "prompt.md"), message.text);
    } else if (message.type === "checkpoint") {
      // The worker keeps only its newest in the server, and that one follows.
      await this.takeEdits(id, message.edits).catch(() => {});
    }
  }

  private async takeEdits(id: string, sent: SentEdits): Promise<Edits> {
    const { dispatcher } = this.connected;
    const base = attemptOf(this.log.read(), id).placement?.base;
    if (!base) throw new Error("It sent edits, but had no worktree.");
    const bundle = await dispatcher.link.get(dispatcher.parcelsOf(id), sent.bundle);
    return acceptEdits(this.workshop.repository, sent, bundle, {
      base,
      ref: attemptRef(this.log, id),
    });
  }

  private async takeIn(
    attempt: Attempt,
    { ending, saved, evidence }: Extract<Outcome, { kind: "attempt" }>,
  ): Promise<AttemptResult> {
    const { repository } = this.workshop;
    const { dispatcher } = this.connected;
    const folder = logFolder(repository, this.log.id, attempt.id);
    mkdirSync(folder, { recursive: true });
    // First, so that they are on their ref whatever else is refused.
    const edits = saved && (await this.takeEdits(attempt.id, saved));
    if (evidence) {
      const bytes = await dispatcher.link.get(dispatcher.parcelsOf(attempt.id), evidence);
      await unpackFolder(bytes, path.join(folder, "evidence"));
    }
    // The fixer is given the reviewers' last words from here.
    if (ending.kind === "agent") saveReport(folder, ending.report);
    if (ending.kind === "failed" && ending.failure.reason === "setup-failed") {
      ending.failure = await withFailingParts(ending.failure, folder);
    }
    if (!saved || !edits) return { ending, snapshot: null };
    const dropped = await droppedSides(repository, this.log.read(), attempt, edits.head);
    const { markers, secrets, nested, remarks, strayed, fault, committed } = saved;
    return {
      ending,
      snapshot: { edits, markers, secrets, nested, remarks, strayed, fault, dropped, committed },
    };
  }
}
