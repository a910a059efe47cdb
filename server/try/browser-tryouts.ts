import { type Refusal, refusalOf } from "@/lib/refusal";
import type { Scheme } from "@/lib/terminal/palette";
import { shortSha } from "@/lib/words";
import type { RunHandle } from "@/server/store/open-run";
import { terminalEnvironment } from "@/server/terminals/programs";
import {
  closeTerminals,
  getTerminal,
  listTerminals,
  openTerminal,
  type TerminalInfo,
} from "@/server/terminals/registry";
import type { CopyState } from "./copy";
import type { PreviewCommand } from "./preview";
import { type PreviewState, Tryout } from "./tryout";

export interface OpenTryout {
  state: "open" | "left" | "cleaned";
  copy: CopyState;
  terminal: TerminalInfo;
  preview: (PreviewState & { output: string }) | null;
}

/** A tryout that the manager holds, as a page shows it. */
export type TryoutView =
  { state: "preparing"; progress: string } | { state: "refused"; refusal: Refusal } | OpenTryout;

function noteOn({ copy, isOver }: Tryout): Pick<TerminalInfo, "note" | "lapsed"> {
  if (isOver) return {};
  const usual = `A copy of the result at \`${shortSha(copy.commit)}\`. It follows each fix. What you change here stays here, and does not reach the run.`;
  return { note: copy.behind ?? usual, lapsed: copy.behind !== null };
}

const held = new Map<string, BrowserTryout>();

/** Every tab that tries a run's result shares one terminal and one preview. */
export class BrowserTryout {
  private progress = "Preparing a copy of the result.";
  private refusal: Refusal | null = null;
  private tryout: Tryout | null = null;
  private terminalId: string | null = null;
  private opening: Promise<void> = Promise.resolve();
  private readonly closing = new AbortController();

  private constructor(
    private readonly root: string,
    private readonly handle: RunHandle,
  ) {}

  static find(root: string, run: string): BrowserTryout | undefined {
    return held.get(`${root}\0${run}`);
  }

  /** The run's tryout, once its terminal is there. One that is over makes way for a new one. */
  static async open(
    root: string,
    handle: RunHandle,
    { scheme, signal }: { scheme: Scheme; signal: AbortSignal },
  ): Promise<BrowserTryout> {
    const earlier = BrowserTryout.find(root, handle.log.id);
    const isLive = earlier && !earlier.refusal && !earlier.tryout?.isOver;
    const current = isLive ? earlier : new BrowserTryout(root, handle);
    if (!isLive) {
      held.set(current.key, current);
      current.opening = current.begin(earlier, scheme, signal).catch((error: unknown) => {
        current.refusal = refusalOf(error);
        throw error;
      });
    }
    await current.opening;
    return current;
  }

  get view(): TryoutView {
    const { tryout, refusal } = this;
    if (refusal) return { state: "refused", refusal };
    const terminal = listTerminals(this.root).find(({ id }) => id === this.terminalId);
    if (!tryout || !terminal) return { state: "preparing", progress: this.progress };
    const { copy, preview, isOver } = tryout;
    return {
      state: tryout.isCleaned ? "cleaned" : isOver ? "left" : "open",
      copy,
      terminal,
      preview: preview && !isOver ? { ...preview, output: tryout.previewOutput } : null,
    };
  }

  /** One that runs is left alone, unless it is to start `again`. */
  startPreview(asked: PreviewCommand, { again }: { again: boolean }): void {
    if (again || !this.tryout?.hasLivePreview) this.tryout?.startPreview(asked);
  }

  async close(): Promise<void> {
    if (held.get(this.key) === this) held.delete(this.key);
    this.closing.abort();
    await this.opening.catch(() => {});
    await closeTerminals(({ id }) => id === this.terminalId);
    await this.tryout?.end();
  }

  private get key(): string {
    return `${this.root}\0${this.handle.log.id}`;
  }

  private async begin(
    earlier: BrowserTryout | undefined,
    scheme: Scheme,
    signal: AbortSignal,
  ): Promise<void> {
    await earlier?.close();
    const tryout = await Tryout.open(this.handle, {
      signal: AbortSignal.any([signal, this.closing.signal]),
      progress: (message) => {
        this.progress = message;
      },
    });
    this.tryout = tryout;
    const { root } = this;
    const label = `Result of ${this.handle.log.id}`;
    await new Promise<void>((onShown, onFault) => {
      const shell = tryout.runShell({
        environment: terminalEnvironment,
        run: async (launch, over) => {
          const cleanUp = async (): Promise<void> => {
            if (this.terminalId !== null) await this.close();
          };
          const request = {
            ...launch,
            root,
            label,
            scheme,
            cleanUp,
            standing: () => noteOn(tryout),
          };
          const { id } = await openTerminal({ ...request, program: "shell" });
          const terminal = getTerminal(root, id);
          this.terminalId = id;
          over.addEventListener("abort", () => void terminal.close());
          onShown();
          await (over.aborted ? terminal.close() : terminal.exited);
        },
      });
      shell.catch(onFault);
    });
  }
}
