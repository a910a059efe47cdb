import type { SetupTime } from "@/lib/run/attempts/setup-time";
import type { Run } from "@/lib/run/state";
import { counted, duration } from "@/lib/words";

/** The time that all of a run's jobs spent in setup, and how often that meant an install. */
export interface SetupTotal {
  seconds: number;
  installs: number;
}

const HOW: Record<SetupTime["how"], string> = {
  installed: "installed the dependencies",
  copied: "copied the dependencies",
  reused: "reused the dependencies",
  ran: "ran",
};

export function setupText({ how }: SetupTime): string {
  return `setup ${HOW[how]}`;
}

export function setupTotal(run: Run): SetupTotal | null {
  const all = [...run.attempts.values(), ...run.gates.values()].flatMap(({ setup }) => setup ?? []);
  if (all.length === 0) return null;
  return {
    seconds: Math.round(all.reduce((sum, { ms }) => sum + ms, 0) / 100) / 10,
    installs: all.filter(({ how }) => how === "installed").length,
  };
}

export function setupTotalText({ seconds, installs }: SetupTotal): string {
  const ofInstalls = installs > 0 ? ` (${counted(installs, "install")})` : "";
  return `setup ${duration(seconds * 1000)}${ofInstalls}`;
}
