import { spawnSync } from "node:child_process";
import which from "which";
import { ok, type Result, refuse } from "@/lib/refusal";
import { bubblewrapPrefix, cureFor, type Way, waysFor } from "@/lib/sandbox/bubblewrap";
import type { ConfiningMode, SandboxInForce } from "@/lib/sandbox/mode";
import type { Rule } from "@/lib/sandbox/profile";
import { firstLine } from "@/lib/words";

export const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

/** How this machine confines a process. */
export type Means = Way | "seatbelt";

const TRIAL_MS = 30_000;
const working = new Map<ConfiningMode, Means>();

/** Null if the command ran. */
function complaintOf([program = "", ...args]: string[]): string | null {
  const trial = spawnSync(program, [...args, "/bin/sh", "-c", ":"], {
    encoding: "utf8",
    timeout: TRIAL_MS,
  });
  if (trial.status === 0) return null;
  return firstLine(trial.error?.message ?? trial.stderr, 300) || "it gave no reason";
}

function unavailable(cause: string, cure: string): Result<never> {
  return refuse("no-sandbox", `This machine has no sandbox: ${cause}.`, cure);
}

function trySeatbelt(): Result<Means> {
  const complaint = complaintOf([SANDBOX_EXEC, "-p", "(version 1)(allow default)"]);
  if (complaint === null) return ok("seatbelt");
  return unavailable(complaint, "macOS allows no sandbox inside another, so start Weft outside.");
}

function tryBubblewrap(mode: ConfiningMode): Result<Means> {
  const program = which.sync("bwrap", { nothrow: true });
  if (!program) {
    const cure = "Install it, for example with `sudo apt install bubblewrap`.";
    return unavailable("bubblewrap is not installed", cure);
  }
  const setpriv = which.sync("setpriv", { nothrow: true });
  const rules: Rule[] = [{ path: "/", kind: "folder", access: "read" }];
  let complaint: string | null = null;
  for (const way of waysFor(mode, { program, setpriv, isRoot: process.getuid?.() === 0 })) {
    complaint = complaintOf(bubblewrapPrefix({ mode, rules }, way, { cwd: "/", lastPid: 1000 }));
    if (complaint === null) return ok(way);
  }
  return unavailable(`bubblewrap does not start (${complaint})`, cureFor(complaint ?? ""));
}

/** Starts a sandbox to see whether one can be had. A failure is not remembered: it may be cured. */
export function probe(mode: ConfiningMode): Result<Means> {
  const known = working.get(mode);
  if (known) return ok(known);
  const tried = process.platform === "darwin" ? trySeatbelt() : tryBubblewrap(mode);
  if (tried.ok) working.set(mode, tried.value);
  return tried;
}

/** What a run gets here if nobody names a mode, and why if that is no sandbox. */
export function defaultOnThisMachine(): {
  sandbox: Exclude<SandboxInForce, "strict">;
  why: string;
} {
  if (process.platform === "darwin") {
    return { sandbox: "off", why: "On macOS it is untested, so it needs `--sandbox guard`." };
  }
  const tried = probe("guard");
  if (tried.ok) return { sandbox: "guard", why: "" };
  return { sandbox: "unavailable", why: `${tried.refusal.message} ${tried.refusal.hint}` };
}
