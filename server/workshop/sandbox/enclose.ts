import { randomInt } from "node:crypto";
import { mkdirSync } from "node:fs";
import { constants } from "node:os";
import path from "node:path";
import which from "which";
import { bubblewrapPrefix } from "@/lib/sandbox/bubblewrap";
import { type Profile, profileFor, type Subject } from "@/lib/sandbox/profile";
import { bringsOwnSandbox, seatbeltProfile } from "@/lib/sandbox/seatbelt";
import { shipped } from "@/server/paths";
import type { Enclosure, Job, ProcessEnd } from "@/server/process/supervise";
import { find, machineFor } from "./machine";
import { OutputReader } from "./output-reader";
import { type Means, probe, SANDBOX_EXEC } from "./probe";

/** All that a profile needs and the process itself does not say. */
export type Bounds = Omit<Subject, "env" | "agent" | "programs">;

const ONLY_ONE =
  "macOS cannot put its own sandbox inside the strict one. Pass --permissions full to turn its own off.";
/** In a shell command: the path that a command starts with, or one of a script. Not its output. */
const SCRIPT =
  /(?<=(?:^|[;&|]|exec) *["']?)\/[^\s"';&|]+|(?<=[\s"'])\/[^\s"';&|]+\.(?:[cm]?[jt]s|sh|py|rb|pl)\b/g;
const MOST_TRIES = 4;
/** Every Linux allows process ids up to this. */
const HIGHEST_PID = 32_000;
const FATAL_SIGNALS = ["SIGHUP", "SIGINT", "SIGABRT", "SIGKILL", "SIGSEGV", "SIGTERM"] as const;

/** Bubblewrap reports a death by signal as a shell does. */
function asSeenInside(end: ProcessEnd): ProcessEnd {
  const signal =
    end.kind === "exited" &&
    FATAL_SIGNALS.find((name) => 128 + constants.signals[name] === end.code);
  return signal ? { kind: "killed", signal } : end;
}

function prefixFor(means: Means, profile: Profile, bounds: Bounds, job: Job): string[] {
  if (means !== "seatbelt") {
    return bubblewrapPrefix(profile, means, { ...job, lastPid: randomInt(300, HIGHEST_PID) });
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

function profileOf(bounds: Bounds, { command, env }: Job, program: string): Profile {
  const scripts = command.flatMap((word) =>
    word.startsWith("/") ? word : (word.match(SCRIPT) ?? []),
  );
  const programs = [program, process.execPath, shipped(), ...scripts];
  const agent = path.basename(program);
  const profile = profileFor({ ...bounds, env, agent, programs }, machineFor(env));
  for (const folder of profile.toMake) tryToMake(folder);
  return profile;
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
    if (means.value === "seatbelt" && bringsOwnSandbox(path.basename(program), job.command)) {
      return bounds.mode === "guard" ? run(job) : { kind: "not-started", message: ONLY_ONE };
    }

    for (let tries = 1; ; tries += 1) {
      const profile = profileOf(bounds, job, program);
      const output = new OutputReader(profile, job);
      const end = await run({
        ...job,
        command: [...prefixFor(means.value, profile, bounds, job), ...job.command],
        env: profile.env,
        onOutput: (text, stream) => output.read(text, stream),
        onEnd: (outside) => job.onEnd?.(asSeenInside(outside)),
      });
      // A socket or folder that was to be covered may have gone in the meantime.
      if (output.complaint && end.kind === "exited") {
        if (tries < MOST_TRIES) continue;
        return { kind: "not-started", message: `its sandbox failed (${output.complaint.trim()})` };
      }
      for (const explanation of output.denials()) {
        job.onOutput(`weft: ${explanation}\n`, "stderr");
        onDenial(explanation);
      }
      return asSeenInside(end);
    }
  };
}

function tryToMake(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch {
    // Then the process could not have made it either.
  }
}
