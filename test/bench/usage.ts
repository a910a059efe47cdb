// What a live process has used, from /proc. Linux only.
import { readFileSync } from "node:fs";

const TICK_MS = 10;

/** Empty once the process has gone. */
function about(pid: number, file: string) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** The most memory that it has had, or with "VmRSS" what it has now. */
export function megabytesOf(pid: number, field = "VmHWM") {
  const kilobytes = new RegExp(`${field}:\\s+(\\d+)`).exec(about(pid, "status"))?.[1] ?? 0;
  return (Number(kilobytes) * 1024) / 1e6;
}

/** With all its descendants, ended or not: git's time is counted to the shell that started it. */
export function processorMs(pid: number): number {
  const ticks = about(pid, "stat").split(") ").at(-1).split(" ").slice(11, 15);
  const children = about(pid, `task/${pid}/children`).split(" ").filter(Boolean);
  return [
    ...ticks.map((count) => Number(count) * TICK_MS),
    ...children.map((child) => processorMs(Number(child))),
  ].reduce((sum, ms) => sum + ms, 0);
}
