import { EventEmitter } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { Ending, readableTail } from "@/lib/agents/excerpt";
import { redact } from "@/lib/agents/redact";
import { messageOf, Refused } from "@/lib/refusal";
import { firstLine } from "@/lib/words";
import type { Watcher } from "@/server/executors/executor";
import type { Worktree } from "@/server/git/git";
import { knownSecrets } from "@/server/process/environment";
import type { RunHandle } from "@/server/store/open-run";
import { Slot } from "@/server/workshop/slot";
import type { Job } from "@/server/workshop/workshop";
import { type CopyState, ResultCopy } from "./copy";
import { type PreviewCommand, servePreview } from "./preview";
import { runShellIn, type ShellHost } from "./shell";

export interface PreviewState {
  state: "starting" | "serving" | "failed";
  command: string;
  url: string;
  /** Why it failed. */
  message: string | null;
}

interface Events {
  /** The copy has moved, or has a new reason not to. */
  copy: [CopyState];
  preview: [PreviewState];
  output: [string];
}

const LOOK_EVERY_MS = 300;
/** A copy that is behind is read whole at each look. */
const LOOK_WHEN_BEHIND_MS = 2000;
const OUTPUT_CHARACTERS = 8000;

/** A person's stay in the copy of a run's result, which follows the run for as long as it lasts. */
export class Tryout extends EventEmitter<Events> {
  preview: PreviewState | null = null;
  /** The copy was removed, which ended this. */
  isCleaned = false;
  /** Settles when the tryout is over, and all its processes are gone. */
  readonly ended: Promise<void>;
  private readonly over = new AbortController();
  private output = new Ending(OUTPUT_CHARACTERS);
  private served: { asked: PreviewCommand; stop: AbortController } | null = null;
  /** One job for every start, so that the preview keeps its address. */
  private previewJob: Promise<Job> | null = null;
  private serving: Promise<void> = Promise.resolve();
  private shell: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly handle: RunHandle,
    private readonly place: ResultCopy,
    public copy: CopyState,
  ) {
    super();
    this.ended = this.keepUp().then(async () => {
      await Promise.allSettled([this.serving, this.shell]);
      await this.previewJob?.then(({ sandbox }) => sandbox.close()).catch(() => {});
    });
  }

  static async open(handle: RunHandle, watcher: Watcher): Promise<Tryout> {
    const run = handle.log.read();
    const place = new ResultCopy(handle.repository, run.id);
    const copy = await place.open(run, watcher);
    // Only setup heeds the signal, and nothing may start for someone who has gone meanwhile.
    watcher.signal.throwIfAborted();
    return new Tryout(handle, place, copy);
  }

  get isOver(): boolean {
    return this.over.signal.aborted;
  }

  get hasLivePreview(): boolean {
    return this.served !== null && this.preview?.state !== "failed";
  }

  /** The end of what the preview has printed since it last started. */
  get previewOutput(): string {
    return readableTail(redact(this.output.text, knownSecrets()), OUTPUT_CHARACTERS);
  }

  end(): Promise<void> {
    this.over.abort();
    return this.ended;
  }

  /** Leaving the shell ends the tryout. */
  async runShell(host: ShellHost): Promise<void> {
    const running = this.openJob().then((job) =>
      runShellIn(job, this.worktree(), host).finally(() => job.sandbox.close()),
    );
    this.shell = running;
    try {
      await running;
      this.isCleaned ||= !this.isOver && (await this.place.isGone());
    } finally {
      await this.end();
    }
  }

  /** Starts the preview, in place of one that runs. It starts again whenever the copy moves. */
  startPreview(asked: PreviewCommand): void {
    if (this.isOver) return;
    this.haltPreview();
    const stop = new AbortController();
    this.served = { asked, stop };
    const signal = AbortSignal.any([stop.signal, this.over.signal]);
    this.serving = this.serving.then(() => this.serve(asked, signal));
  }

  /** Stops the preview, which is about to start again. */
  private haltPreview(): void {
    this.served?.stop.abort();
    this.preview &&= { ...this.preview, state: "starting", message: null };
  }

  private async serve(asked: PreviewCommand, signal: AbortSignal): Promise<void> {
    let url = "";
    const show = (state: PreviewState["state"], message: string | null = null): void => {
      if (signal.aborted) return;
      this.preview = { state, command: asked.command, url, message };
      this.emit("preview", this.preview);
    };
    const onOutput = (text: string): void => {
      this.output.add(text);
      this.emit("output", text);
    };
    try {
      this.previewJob ??= this.openJob();
      const job = await this.previewJob;
      url = `http://localhost:${job.port}/`;
      this.output = new Ending(OUTPUT_CHARACTERS);
      show("starting");
      const listener = { onOutput, onAnswer: () => show("serving") };
      const why = await servePreview(job, this.worktree(), asked, listener, signal);
      // A clean, or a move by another process, may be what ended it.
      if (!signal.aborted) await this.follow();
      show("failed", why);
    } catch (error) {
      show("failed", `The preview could not start: ${messageOf(error)}`);
    }
  }

  private openJob(): Promise<Job> {
    return this.place.openJob(this.handle.log.read(), this.over.signal);
  }

  private worktree(): Worktree {
    const slot = Slot.open(this.copy.path);
    if (slot) return slot.worktree;
    throw new Refused("lost-copy", "The copy of the result is gone.", "Try it again.");
  }

  private async keepUp(): Promise<void> {
    const { signal } = this.over;
    while (!signal.aborted) {
      const pause = this.copy.behind ? LOOK_WHEN_BEHIND_MS : LOOK_EVERY_MS;
      await delay(pause, null, { signal }).catch(() => {});
      if (signal.aborted || !this.isDue()) continue;
      // A server that watches its files would reload its page just as it is stopped for the move.
      if (this.served && !this.copy.behind) {
        this.haltPreview();
        await this.serving;
      }
      await this.follow();
    }
  }

  private isDue(): boolean {
    const { behind, commit } = this.copy;
    try {
      return !this.place.exists || behind !== null || this.handle.log.read().tip !== commit;
    } catch {
      // Following meets the same fault, and reports it.
      return true;
    }
  }

  private async follow(): Promise<void> {
    const next = await this.place
      .follow(this.handle.log, { signal: this.over.signal, progress: () => {} }, this.copy)
      .catch((error: unknown) => {
        const behind = `The copy could not follow the result: ${firstLine(messageOf(error), 300)}`;
        return { ...this.copy, behind };
      });
    if (this.isOver) return;
    if (!next) {
      this.isCleaned = true;
      return this.over.abort();
    }
    const before = this.copy;
    this.copy = next;
    const hasMoved = next.commit !== before.commit;
    if (hasMoved || next.behind !== before.behind) this.emit("copy", next);
    if (this.served && (hasMoved || this.served.stop.signal.aborted))
      this.startPreview(this.served.asked);
  }
}
