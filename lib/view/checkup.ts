import type { Settings } from "@/lib/config/settings";
import type { Refusal } from "@/lib/refusal";
import { byteSize, counted } from "@/lib/words";

/** One line of `weft doctor`. Scripts rely on it, so fields and ids are only ever added. */
export interface Check {
  id:
    | "git"
    | "repository"
    | "records"
    | "config"
    | "plan"
    | "agent"
    | "identity"
    | "signing"
    | "sandbox"
    | "setup"
    | "gate"
    | "disk";
  title: string;
  /** `failed` would refuse or break a run; `skipped` could not be tried. */
  state: "ok" | "warning" | "failed" | "skipped";
  detail: string;
  hint: string | null;
}

export interface Checkup {
  /** No check failed. */
  ok: boolean;
  checks: Check[];
}

const TITLES: Record<Check["id"], string> = {
  git: "Git",
  repository: "Repository",
  records: "Past runs",
  config: "Config",
  plan: "Plan",
  agent: "Agent",
  identity: "Identity",
  signing: "Signing",
  sandbox: "Sandbox",
  setup: "Setup",
  gate: "Gate",
  disk: "Disk",
};

export function check(
  id: Check["id"],
  state: Check["state"],
  detail: string,
  hint: string | null = null,
): Check {
  return { id, title: TITLES[id], state, detail, hint };
}

export function failedCheck(id: Check["id"], { message, hint }: Refusal): Check {
  return check(id, "failed", message, hint);
}

const MB = 1024 * 1024;
/** Room for logs and git objects: the least that will do, and enough for a night. */
const LEAST_SPARE = 100 * MB;
const AMPLE_SPARE = 1024 * MB;

/** `worktree` is the size of one that is set up. */
export function diskCheck(
  { concurrency, gateConcurrency }: Pick<Settings, "concurrency" | "gateConcurrency">,
  { folder, free, worktree }: { folder: string; free: number; worktree: number },
): Check {
  // The reviewer and the tester have one each, beside the agents' and the gates'.
  const most = concurrency + gateConcurrency + 2;
  const need = worktree > 0 ? ` Up to ${most} worktrees take ${byteSize(most * worktree)}.` : "";
  const detail = `${byteSize(free)} free in ${folder}.${need}`;
  if (free >= most * worktree + AMPLE_SPARE) return check("disk", "ok", detail);
  const hint = "Run `weft clean`, lower `concurrency`, or set WEFT_HOME to a bigger disk.";
  return check("disk", free < worktree + LEAST_SPARE ? "failed" : "warning", detail, hint);
}

export function verdictOf({ checks }: Checkup): string {
  const count = (wanted: Check["state"]): number =>
    checks.filter(({ state }) => state === wanted).length;
  if (count("failed") > 0) return `${counted(count("failed"), "problem")} to fix before a run.`;
  const warnings = count("warning") > 0 ? `, with ${counted(count("warning"), "warning")}` : "";
  return `Ready to run${warnings}.`;
}
