import { refusalOf } from "@/lib/refusal";
import type { Ending } from "@/lib/run/attempts/ending";
import type { Gate, GateResult } from "@/lib/run/state";
import { sqliteCode } from "@/server/store/database-faults";

const NO_JOBS_FAULT = [
  "damaged-database",
  "unusable-database",
  "read-only",
  "disk-full",
  "git-stopped",
];

/** The cause of a fault that is one job's own. The store's, the disk's and a stop are thrown on. */
export function jobFault(error: unknown): string {
  const { code, message } = refusalOf(error);
  if (sqliteCode(error) || NO_JOBS_FAULT.includes(code)) throw error;
  return message;
}

export function faultyAttempt(error: unknown): Ending {
  return { kind: "failed", failure: { reason: "fault", message: jobFault(error) } };
}

export function faultyGate({ commands }: Gate, error: unknown): GateResult {
  const cause = `could not be run: ${jobFault(error).replace(/\.$/, "")}`;
  return { kind: "failed", command: commands.join(" && "), cause, tail: "" };
}
