import { randomInt } from "node:crypto";
import { mkdirSync } from "node:fs";
import { constants } from "node:os";
import path from "node:path";
import which from "which";
import { bubblewrapPrefix } from "@/lib/sandbox/bubblewrap";
import { explainDenial, refusedPaths } from "@/lib/sandbox/denials";
import { type Profile, profileFor, type Subject } from "@/lib/sandbox/profile";
import { seatbeltProfile } from "@/lib/sandbox/seatbelt";
import { shipped } from "@/server/paths";
import type { Enclosure, Job, ProcessEnd } from "@/server/process/supervise";
import { find, machineFor } from "./machine";
import { type Means, probe, SANDBOX_EXEC } from "./probe";

/** All that a profile needs and the process itself does not say. */
export type Bounds = Omit<Subject, "env" | "agent" | "programs">;

const MOST_DENIALS = 3;
const LONGEST_CARRIED = 500;
/** Every Linux allows process ids up to this. */
const HIGHEST_PID = 32_000;
const FATAL_SIGNALS = ["SIGHUP", "SIGINT", "SIGABRT", "SIGKILL", "SIGSEGV", "SIGTERM"] as const;

/** Reads a process's output for writes that its profile refused. */
class DenialReader {
  readonly explanations = new Set<string>();
  private unfinished = "";

  constructor(
    private readonly profile: Profile,
    private readonly cwd: string,
  ) {}

  read(piece: string): void {
    if (this.explanations.size >= MOST_DENIALS) return;
    const text = this.unfinished + piece;
    const end = text.lastIndexOf("\n") + 1;
    this.unfinished = text.slice(end).slice(-LONGEST_CARRIED);
    const whole = text.length - end > LONGEST_CARRIED ? text : text.slice(0, end);
    for (const refused of refusedPaths(whole)) {
      const explanation = explainDenial(this.profile, path.resolve(this.cwd, refused), find);
      if (explanation && this.explanations.size < MOST_DENIALS) this.explanations.add(explanation);
    }
  }
}

/** Bubblewrap reports a death by signal as a shell does. */
function asSeenInside(end: ProcessEnd): ProcessEnd {
  const signal =
    end.kind === "exited" &&
    FATAL_SIGNALS.find((name) => 128 + constants.signals[name] === end.code);
  return signal ? { kind: "killed", signal } : end;
}

function prefixFor(means: Means, profile: Profile, bounds: Bounds, cwd: string): string[] {
  if (means !== "seatbelt") {
    return bubblewrapPrefix(profile, means, { cwd, lastPid: randomInt(300, HIGHEST_PID) });
  }
  const open = [bounds.scratch, ...bounds.own, ...bounds.allowWrite].map((at) => find(at).path);
  return [SANDBOX_EXEC, "-p", seatbeltProfile(profile, open)];
}

/** Inside, a missing program would look like one that ran and failed. */
function programOf({ command: [name = ""], cwd, env }: Job): string | ProcessEnd {
  const named = name.includes("/") ? path.resolve(cwd, name) : name;
  const program = which.sync(named, { nothrow: true, path: env.PATH });
  if (program) return path.resolve(program);
  const isThere = name.includes("/") && find(named).kind !== "missing";
  const message = `${name} ${isThere ? "is not executable" : "was not found"}`;
  return { kind: "not-started", message };
}

/** Runs a process within bounds, or not at all. A denied write is explained after its output. */
export function enclosure(bounds: Bounds, onDenial: (explanation: string) => void): Enclosure {
  return async (job, run) => {
    const means = probe(bounds.mode);
    if (!means.ok) {
      return { kind: "not-started", message: `${means.refusal.message} ${means.refusal.hint}` };
    }
    const program = programOf(job);
    if (typeof program !== "string") return program;

    const scripts = job.command.flatMap((word) => word.match(/(?<![^\s"'=])\/[^\s"';&|]+/g) ?? []);
    const programs = [program, process.execPath, shipped(), ...scripts];
    const agent = path.basename(program);
    const profile = profileFor({ ...bounds, env: job.env, agent, programs }, machineFor(job.env));
    for (const folder of profile.toMake) tryToMake(folder);
    const denials = new DenialReader(profile, job.cwd);
    const end = await run({
      ...job,
      command: [...prefixFor(means.value, profile, bounds, job.cwd), ...job.command],
      env: profile.env,
      onOutput(text, stream) {
        denials.read(text);
        job.onOutput(text, stream);
      },
      onEnd: (outside) => job.onEnd?.(asSeenInside(outside)),
    });
    denials.read("\n");
    for (const explanation of denials.explanations) {
      job.onOutput(`weft: ${explanation}\n`, "stderr");
      onDenial(explanation);
    }
    return asSeenInside(end);
  };
}

function tryToMake(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch {
    // Then the process could not have made it either.
  }
}
