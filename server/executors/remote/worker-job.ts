import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Mailbox } from "@/lib/agents/letters";
import type { Usage } from "@/lib/agents/report";
import { messageOf } from "@/lib/refusal";
import type { Ending } from "@/lib/run/attempts/ending";
import type { SetupTime } from "@/lib/run/attempts/setup-time";
import { attemptRef } from "@/lib/run/queries";
import type { Sha } from "@/lib/run/state";
import { listed } from "@/lib/words";
import { bundleOf, checkWhole, takeCommits } from "@/server/git/bundle";
import { git } from "@/server/git/git";
import { limitGit } from "@/server/git/limits";
import { resolveCommit } from "@/server/git/refs";
import { keepAwake } from "@/server/process/keep-awake";
import { appendNotice } from "@/server/process/transcript";
import { deskFolder } from "@/server/store/files";
import { type AttemptHost, type AttemptOrder, runAttempt } from "@/server/workshop/attempt-job";
import { saveSlot } from "@/server/workshop/attempt-worktree";
import { clearDesk, type Desk } from "@/server/workshop/desk";
import { type GateRequest, runGate } from "@/server/workshop/gate-job";
import { lookingSieve, savingSieve } from "@/server/workshop/sieve";
import type { Slot } from "@/server/workshop/slot";
import type { RunFacts, Workshop } from "@/server/workshop/workshop";
import { type Lease, repeat } from "./lease";
import { packFolder, unpackFolder } from "./packed-folder";
import type { Outcome, PackedDesk, Parcel, SentEdits } from "./protocol";
import type { Yard } from "./yard";

const CHECKPOINT_SECONDS = 60;
const MOST_EVIDENCE_MEGABYTES = 50;

/** Where a worker does its jobs. */
export interface Site {
  name: string;
  yard: Yard;
  /** The folder that holds its own files for `copy`. */
  copyFrom: string | null;
}

/** An attempt's surroundings on a worker: whatever the driver must know goes through the lease. */
class RemoteHost implements AttemptHost<Outcome> {
  readonly hasLog = false;
  private isPlaced = false;
  private sent: { tree: Sha; bundle: Parcel } | null = null;
  stopCheckpoints: () => Promise<void> = async () => {};

  constructor(
    private readonly site: Site,
    private readonly workshop: Workshop,
    private readonly lease: Lease,
    private readonly job: { run: RunFacts; order: AttemptOrder; desk: PackedDesk },
  ) {}

  async place(slot: Slot): Promise<void> {
    this.isPlaced = true;
    await this.lease.say({ type: "placed", worktree: `${this.site.name}:${slot.folder}` });
    const seconds = Math.min(CHECKPOINT_SECONDS, this.job.run.settings.timeouts.lease / 2);
    this.stopCheckpoints = repeat(seconds * 1000, () => this.checkpoint(slot));
  }

  onSetUp(setup: SetupTime): void {
    tellOfSetup(this.lease, setup);
  }

  async layOutDesk(port: number): Promise<Desk> {
    const { run, order, desk } = this.job;
    const folder = deskFolder(this.workshop.repository, run.id, order.id);
    mkdirSync(path.join(folder, "evidence"), { recursive: true });
    await unpackFolder(await this.lease.get(desk.files), folder);
    const moved = (text: string): string => text.split(desk.folder).join(folder);
    const movedJson = (json: string): unknown =>
      JSON.parse(json, (_key, value) => (typeof value === "string" ? moved(value) : value));
    const context = path.join(folder, "context.json");
    writeFileSync(context, JSON.stringify(movedJson(readFileSync(context, "utf8")), null, 2));
    const prompt = moved(desk.prompt).replaceAll(desk.port, String(port));
    return { folder, prompt, env: movedJson(JSON.stringify(desk.env)) as Desk["env"] };
  }

  /** The report names the session too. */
  onSession = (session: string): void =>
    void this.lease.say({ type: "session", session }).catch(() => {});

  onUsage(usage: Usage): void {
    this.lease.say({ type: "usage", usage }).catch(() => {});
  }

  onPrompt(text: string): void {
    this.lease.say({ type: "prompt", text }).catch(() => {});
  }

  /** If word of a delivery is lost, the driver has the agent go on with that message. */
  readonly mailbox: Mailbox = {
    letters: () => this.lease.letters,
    onDelivered: (message) => void this.lease.say({ type: "delivered", message }).catch(() => {}),
  };

  async wrapUp(slot: Slot, ending: Ending, remarks: string[]): Promise<Outcome> {
    await this.stopCheckpoints();
    const isWanted = this.isPlaced && !this.lease.isLost;
    if (!isWanted) return { kind: "attempt", ending, saved: null, evidence: null };
    const saved = slot.isIntact ? await this.save(slot, remarks) : null;
    // The edits reach the driver only with this outcome, so evidence must not cost it.
    const evidence = await this.sendEvidence().catch((error: unknown) => {
      appendNotice(
        this.workshop.markerOf(this.job.order.id),
        `Its evidence was not sent: ${messageOf(error)}`,
      );
      return null;
    });
    return { kind: "attempt", ending, saved, evidence };
  }

  private async save(
    slot: Slot,
    ofJob: string[],
  ): Promise<Extract<Outcome, { kind: "attempt" }>["saved"]> {
    const { run, order } = this.job;
    const ref = attemptRef(run, order.id);
    const folder = path.join(this.site.yard.folder, "copied", `${run.id}-${order.id}`);
    const places = { checkout: run.origin.checkout, folder };
    const { repository } = this.workshop;
    const sieve = savingSieve(repository, run, order.id, order.point);
    const { edits, ...found } = await saveSlot(slot, { ...order.point, ref, sieve }, places);
    const aside = found.strayed ? await resolveCommit(repository, `${ref}-aside`) : null;
    const remarks = [...ofJob, ...found.remarks].map((remark) => `on ${this.site.name}, ${remark}`);
    return { ...found, remarks, ...(await this.sendEdits("edits", edits.head, aside)) };
  }

  private async checkpoint(slot: Slot): Promise<void> {
    const { point } = this.job.order;
    const { head } = (await slot.read(point.base, { sieve: lookingSieve(this.job.run, point) }))
      .edits;
    const tree = await git(slot.worktree, ["rev-parse", `${head}^{tree}`]);
    const earlier = this.sent;
    if (tree === earlier?.tree || this.lease.isLost) return;
    const edits = await this.sendEdits(`checkpoint-${head}`, head, null);
    await this.lease.say({ type: "checkpoint", edits });
    this.sent = { tree, bundle: edits.bundle };
    if (earlier) await this.lease.discard(earlier.bundle);
  }

  private async sendEdits(name: string, head: Sha, aside: Sha | null): Promise<SentEdits> {
    const commits = aside ? [head, aside] : [head];
    const bytes = await bundleOf(this.workshop.repository, commits, this.job.order.point.base);
    return { head, aside, bundle: await this.lease.put(name, bytes ?? Buffer.alloc(0)) };
  }

  private async sendEvidence(): Promise<Parcel | null> {
    const { run, order } = this.job;
    await clearDesk(this.workshop.repository, run.id, order.id);
    const logFolder = this.workshop.markerOf(order.id);
    const { bytes, count, leftOut } = await packFolder(
      path.join(logFolder, "evidence"),
      MOST_EVIDENCE_MEGABYTES * 1e6,
    );
    if (leftOut.length > 0) {
      appendNotice(
        logFolder,
        `Evidence past ${MOST_EVIDENCE_MEGABYTES} MB was not sent: ${listed(leftOut)}.`,
      );
    }
    return count > 0 ? this.lease.put("evidence", bytes) : null;
  }
}

/** It is only for the totals, so losing it must not hold the job up. */
function tellOfSetup(lease: Lease, setup: SetupTime): void {
  lease.say({ type: "set-up", setup }).catch(() => {});
}

async function gateHere(
  workshop: Workshop,
  run: RunFacts,
  gate: GateRequest,
  lease: Lease,
): Promise<Outcome> {
  let tree: Sha | undefined;
  const result = await runGate(workshop, run, gate, lease.signal, {
    onSetUp: (setup) => tellOfSetup(lease, setup),
    async onReady({ worktree }) {
      tree = await git(worktree, ["rev-parse", "HEAD^{tree}"]);
    },
  });
  return { kind: "gate", result: result.kind === "dropped" ? result : { ...result, tree } };
}

/** A session belongs to a folder of the worker that began it. */
function seenFrom({ name }: Site, order: AttemptOrder): AttemptOrder {
  const { earlier } = order;
  if (!earlier?.worktree.startsWith(`${name}:`)) return { ...order, earlier: null };
  return { ...order, earlier: { ...earlier, worktree: earlier.worktree.slice(name.length + 1) } };
}

async function workIn(site: Site, workshop: Workshop, lease: Lease): Promise<Outcome> {
  const { repository } = workshop;
  const { ticket } = lease;
  const { assignment } = ticket;
  if (ticket.bundle)
    await takeCommits(repository, await lease.get(ticket.bundle), { strict: false });
  await checkWhole(repository, ticket.commits, ticket.base);
  const checkout = site.copyFrom ?? path.join(site.yard.folder, "no-checkout");
  const run = { ...ticket.run, origin: { checkout } };
  if (assignment.kind === "gate") return gateHere(workshop, run, assignment.gate, lease);
  const order = seenFrom(site, assignment.order);
  const host = new RemoteHost(site, workshop, lease, { run, order, desk: assignment.desk });
  return runAttempt(workshop, run, order, host, lease.signal).finally(() => host.stopCheckpoints());
}

/** Carries out a job with the same code as on the driver's machine, and sends its log meanwhile. */
export function doJob(site: Site, lease: Lease): Promise<Outcome> {
  const { assignment, run } = lease.ticket;
  const { id } = assignment.kind === "gate" ? assignment.gate : assignment.order;
  return site.yard.use(lease.ticket, async (workshop) => {
    const logFolder = workshop.markerOf(id);
    const finishLog = lease.relayLog(logFolder);
    if (run.settings.copy.length > 0 && site.copyFrom === null) {
      appendNotice(
        logFolder,
        `${site.name} was started without --copy-from, so it has none of the files that \`copy\` names.`,
      );
    }
    const letSleep = keepAwake();
    try {
      return await limitGit(run.settings, undefined, () => workIn(site, workshop, lease));
    } finally {
      letSleep();
      await finishLog();
      await site.yard.clearJob(workshop, id);
    }
  });
}
