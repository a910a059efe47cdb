import { FitAddon } from "@xterm/addon-fit";
import { SearchAddon } from "@xterm/addon-search";
import type { Terminal as Xterm } from "@xterm/xterm";
import { openSocket, type Socket } from "@/components/api/socket";
import type { Refusal } from "@/lib/refusal";
import type { Scheme } from "@/lib/terminal/palette";
import {
  MAX_COLS,
  MAX_ROWS,
  REPORT_EVERY_BYTES,
  type TerminalMessage,
  type ViewerMessage,
} from "@/lib/terminal/protocol";
import { bindKeys, type Shortcuts } from "./keys";
import { createXterm, themeOf } from "./xterm";

export type Status =
  | { state: "connecting" | "live" | "lost" }
  | { state: "exited"; code: number }
  | { state: "refused"; refusal: Refusal };

export interface ConnectionOptions extends Shortcuts {
  path: string;
  scheme: Scheme;
  onStatus(status: Status): void;
}

const INPUT_FRAME_BYTES = 64 * 1024;
const FULL_RESET = "\x1bc";

/** An xterm on the page, joined to a terminal in the manager. */
export class Connection {
  readonly xterm: Xterm;
  readonly search = new SearchAddon();
  private readonly fit = new FitAddon();
  private readonly socket: Socket;
  private readonly resizes = new ResizeObserver(() => this.claimSize());
  private readonly onStatus: (status: Status) => void;
  private scheme: Scheme;
  private unreported = 0;
  private isSizedElsewhere = false;
  private askedSize = "";
  /** What is typed while the first connection is made; null from then on. */
  private early: Uint8Array[] | null = [];

  constructor(element: HTMLElement, options: ConnectionOptions) {
    this.onStatus = options.onStatus;
    this.scheme = options.scheme;
    this.xterm = createXterm(element, options.scheme);
    this.xterm.loadAddon(this.fit);
    this.xterm.loadAddon(this.search);
    bindKeys(this.xterm, options);
    this.xterm.onData((text) => this.type(new TextEncoder().encode(text)));
    this.xterm.onBinary((text) => this.type(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
    // With several tabs open, the one in use decides the size.
    this.xterm.onKey(() => this.isSizedElsewhere && this.claimSize());
    this.xterm.textarea?.addEventListener("focus", () => this.claimSize());
    this.resizes.observe(element);
    this.socket = openSocket<TerminalMessage>(options.path, {
      message: (message) => this.receive(message),
      bytes: (bytes) => this.draw(bytes),
      lost: () => {
        this.early = null;
        this.onStatus({ state: "lost" });
      },
      refused: (refusal) => this.onStatus({ state: "refused", refusal }),
    });
  }

  setScheme(scheme: Scheme): void {
    this.scheme = scheme;
    this.xterm.options.theme = themeOf(scheme);
    this.send({ type: "scheme", scheme });
  }

  dispose(): void {
    this.resizes.disconnect();
    this.socket.close();
    this.xterm.dispose();
  }

  private send(message: ViewerMessage): void {
    this.socket.send(message);
  }

  private type(keys: Uint8Array): void {
    if (this.early) return void this.early.push(keys);
    for (let start = 0; start < keys.length; start += INPUT_FRAME_BYTES) {
      this.socket.send(keys.subarray(start, start + INPUT_FRAME_BYTES));
    }
  }

  private sendEarlyKeys(): void {
    const early = this.early ?? [];
    this.early = null;
    for (const keys of early) this.type(keys);
  }

  private draw(bytes: Uint8Array): void {
    this.xterm.write(bytes, () => {
      this.unreported += bytes.length;
      if (this.unreported < REPORT_EVERY_BYTES) return;
      this.send({ type: "drawn", bytes: this.unreported });
      this.unreported = 0;
    });
  }

  /** Asks for the size that fits here. It takes effect when the server says so, in the output. */
  private claimSize(): void {
    const fitting = this.fit.proposeDimensions();
    if (!fitting?.cols || !fitting.rows) return;
    const cols = Math.min(fitting.cols, MAX_COLS);
    const rows = Math.min(fitting.rows, MAX_ROWS);
    this.askedSize = `${cols}x${rows}`;
    this.isSizedElsewhere = false;
    this.send({ type: "resize", cols, rows });
  }

  private resizeInTurn({ cols, rows }: { cols: number; rows: number }): void {
    this.isSizedElsewhere = this.askedSize !== `${cols}x${rows}`;
    this.xterm.write("", () => this.xterm.resize(cols, rows));
  }

  private receive(message: TerminalMessage): void {
    switch (message.type) {
      case "screen":
        this.xterm.write(FULL_RESET);
        this.resizeInTurn(message);
        this.xterm.write(message.content);
        this.onStatus({ state: "live" });
        this.send({ type: "scheme", scheme: this.scheme });
        if (!document.hidden) this.claimSize();
        this.sendEarlyKeys();
        break;
      case "size":
        this.resizeInTurn(message);
        break;
      case "exit":
        this.onStatus({ state: "exited", code: message.code });
        break;
    }
  }
}
