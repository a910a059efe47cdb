import { loadavg } from "node:os";
import { test } from "vitest";
import { counted } from "@/lib/words";
import { publish, tableOf } from "./report";

export interface Figure {
  measure: string;
  /** What a ratio is taken to. */
  baseline?: string;
  value: number;
  /** By default a ratio. */
  unit?: "" | "×" | " MB" | " ms" | "%";
  /** The most that it may be. */
  target?: number;
  /** The times behind a ratio. */
  detail?: string;
}

/**
 * Declares a row, in a file `rows/NAME.row.ts`. It runs as a test, so the rigs clean up after it
 * and it fails if the product does. A missed target is recorded, and fails nothing.
 */
export function row(name: string, measure: () => Promise<Figure[]>) {
  test(name, async () => {
    const loads = [loadavg()[0]];
    const sampling = setInterval(() => loads.push(loadavg()[0]), 5000).unref();
    const measured = await measure().finally(() => clearInterval(sampling));
    const figures = measured.map((figure) => ({
      unit: "×",
      ...figure,
      value: Number(figure.value.toFixed(3)),
      load: Number(median(loads).toFixed(1)),
    }));
    console.log(tableOf(figures));
    // Figures of anything but the installed package are for whoever is tuning.
    if (!process.env.WEFT_BENCH_CLI) publish(name, figures);
  });
}

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function inWords(ms: number) {
  return ms < 1000 ? `${Number(ms.toPrecision(3))} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** The median ratio of pairs of milliseconds, as a figure's value and detail. */
export function ratioOf(pairs: [product: number, baseline: number][]) {
  const typical = (side: number) => inWords(median(pairs.map((pair) => pair[side])));
  const value = median(pairs.map(([product, baseline]) => product / baseline));
  return { value, detail: `${typical(0)} to ${typical(1)}` };
}

/** Takes turns, so that a busy moment of the machine hits both alike. Each gives milliseconds. */
export async function alternate(
  rounds: number,
  product: () => Promise<number>,
  baseline: () => Promise<number>,
) {
  const pairs: [number, number][] = [];
  const wanted = Math.min(rounds, Number(process.env.WEFT_BENCH_PAIRS ?? rounds));
  while (pairs.length < wanted) pairs.push([await product(), await baseline()]);
  const { value, detail } = ratioOf(pairs);
  return { value, detail: `${detail}; ${counted(wanted, "pair")}` };
}

export async function timed(action: () => Promise<unknown>) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}
