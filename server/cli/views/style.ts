import colors from "picocolors";
import { printable } from "@/lib/printable";
import type { RunState } from "@/lib/run/standing";
import type { TaskState } from "@/lib/view/status";

export type Colors = ReturnType<typeof colors.createColors>;
type Hue = "green" | "red" | "yellow" | "cyan" | "dim";

export function colorsFor(stream: NodeJS.WriteStream): Colors {
  return colors.createColors(stream.isTTY === true && !process.env.NO_COLOR);
}

const LOOKS: Record<TaskState | RunState, [string, Hue]> = {
  pending: ["·", "dim"],
  running: ["▸", "cyan"],
  landing: ["▸", "cyan"],
  blocked: ["?", "yellow"],
  waiting: ["?", "yellow"],
  interrupted: ["■", "yellow"],
  failed: ["✗", "red"],
  cancelled: ["–", "dim"],
  done: ["✓", "green"],
};

export function mark(paint: Colors, state: TaskState | RunState, symbol?: string): string {
  const [usual, hue] = LOOKS[state];
  return paint[hue](symbol ?? usual);
}

/** Someone else's text as one line of plain characters. */
export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, " ").trim();
}

export function indented(text: string, spaces: number): string {
  return printable(text).replace(/^/gm, " ".repeat(spaces));
}

export function widest(texts: readonly string[], most: number): number {
  return Math.min(
    most,
    texts.reduce((width, text) => Math.max(width, text.length), 0),
  );
}
