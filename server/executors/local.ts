import type { Ending } from "@/lib/run/attempts/ending";
import { attemptOf, nameOf, workOf } from "@/lib/run/queries";
import type { Attempt, Gate, GateResult } from "@/lib/run/state";
import { recoverAgent } from "@/server/agents/run-agent";
import { filesBetween } from "@/server/git/changes";
import { endMarked } from "@/server/process/tree";
import { logFolder } from "@/server/store/files";
import type { RunLog } from "@/server/store/run-log";
import { offer, send } from "@/server/store/send";
import { type AttemptHost, orderFor, runAttempt } from "@/server/workshop/attempt-job";
import { salvageAttempt, saveAttempt, startingPoint } from "@/server/workshop/attempt-worktree";
import { CheckoutWatch } from "@/server/workshop/checkout-watch";
import { clearDesk, layOutDesk } from "@/server/workshop/desk";
import { requestFor, runGate } from "@/server/workshop/gate-job";
import { Slot } from "@/server/workshop/slot";
import type { Workshop } from "@/server/workshop/workshop";
import type { AttemptResult, Executor } from "./executor";
import { handOverLetters } from "./letters";

/** Runs attempts and gates as processes on this machine. */
export class LocalExecutor implements Executor {
  readonly outlivesDriver = false;
  private readonly watch: CheckoutWatch;

  constructor(
    private readonly workshop: Workshop,
    private readonly log: RunLog,
  ) {
    const tell = (text: string): void => void send(log, { type: "notice", text, work: null });
    this.watch = new CheckoutWatch(workshop.repository, tell, async () => {
      const { base, tip, settings } = log.read();
      return settings.apply === "uncommitted" ? filesBetween(workshop.repository, base, tip) : [];
    });
  }

  async startAttempt(attempt: Attempt, signal: AbortSignal): Promise<AttemptResult> {
    const { workshop, log } = this;
    const run = log.read();
    const point = await startingPoint(workshop, run, attempt);
    const host: AttemptHost<AttemptResult> = {
      hasLog: true,
      place: async (slot) => {
        const placement = { ...point, worktree: slot.folder };
        send(log, { type: "place-attempt", attempt: attempt.id, placement });
      },
      layOutDesk: (port) => layOutDesk(workshop.repository, log.read(), attempt, port),
      onSetUp: (setup) => offer(log, { type: "report-setup", job: attempt.id, setup }),
      onSession: (session) => offer(log, { type: "open-session", attempt: attempt.id, session }),
      onUsage: (usage) => offer(log, { type: "report-usage", attempt: attempt.id, usage }),
      mailbox: {
        letters: () => handOverLetters(log, attempt),
        onDelivered: (message) =>
          offer(log, { type: "deliver-message", message, attempt: attempt.id }),
      },
      wrapUp: (slot, ending, remarks) => this.wrapUp(attempt, slot, ending, remarks),
    };
    const order = orderFor(run, attempt, point);
    const name = `an agent (${nameOf(workOf(run, attempt.work))})`;
    return this.watch.around(run, { id: attempt.id, name }, () =>
      runAttempt(workshop, run, order, host, signal),
    );
  }

  startGate(gate: Gate, signal: AbortSignal): Promise<GateResult> {
    const run = this.log.read();
    return this.watch.around(run, { id: gate.id, name: "the gate" }, () =>
      runGate(this.workshop, run, requestFor(run, gate), signal, {
        onSetUp: (setup) => offer(this.log, { type: "report-setup", job: gate.id, setup }),
      }),
    );
  }

  async adoptAttempt(attempt: Attempt): Promise<AttemptResult> {
    await endMarked(this.workshop.markerOf(attempt.id));
    const report = recoverAgent(logFolder(this.workshop.repository, this.log.id, attempt.id));
    const ending: Ending = report
      ? { kind: "agent", report }
      : { kind: "interrupted", why: "Its driver ended while it worked." };
    const { placement } = attempt;
    const slot = placement && Slot.reopen(this.workshop.repository, placement.worktree);
    return this.wrapUp(attempt, slot, ending);
  }

  async adoptGate(gate: Gate): Promise<GateResult> {
    await endMarked(this.workshop.markerOf(gate.id));
    return { kind: "dropped" };
  }

  private async wrapUp(
    { id }: Attempt,
    slot: Slot | null,
    ending: Ending,
    remarks: string[] = [],
  ): Promise<AttemptResult> {
    const { repository } = this.workshop;
    if (!slot?.isIntact) await salvageAttempt({ repository, log: this.log }, id);
    const run = this.log.read();
    const snapshot = await saveAttempt(repository, run, attemptOf(run, id), slot);
    await clearDesk(repository, run.id, id);
    return {
      ending,
      snapshot: snapshot && { ...snapshot, remarks: [...remarks, ...(snapshot.remarks ?? [])] },
    };
  }
}
