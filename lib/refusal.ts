/** Why Weft will not do what was asked, and the step that helps. */
export interface Refusal {
  code: string;
  message: string;
  hint: string;
}

export type Result<Value> = { ok: true; value: Value } | { ok: false; refusal: Refusal };

export function ok<Value>(value: Value): Result<Value> {
  return { ok: true, value };
}

export function refuse(code: string, message: string, hint: string): Result<never> {
  return { ok: false, refusal: { code, message, hint } };
}

/** Carries a refusal from an operation to the edge that presents it. */
export class Refused extends Error {
  readonly refusal: Refusal;

  constructor(code: string, message: string, hint: string) {
    super(message);
    this.refusal = { code, message, hint };
  }
}

export function orThrow<Value>(result: Result<Value>): Value {
  if (result.ok) return result.value;
  const { code, message, hint } = result.refusal;
  throw new Refused(code, message, hint);
}

/** Throws every fault at once, so that the user mends them in one go. */
export function refuseFaults(found: readonly (Refusal | null)[]): void {
  const faults = found.filter((fault) => fault !== null);
  const [first] = faults;
  if (!first) return;
  const all = (part: "message" | "hint"): string =>
    [...new Set(faults.map((fault) => fault[part]))].join("\n");
  throw new Refused(first.code, all("message"), all("hint"));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** As Node, the C library, git and SQLite say it. */
const DISK_FULL = /ENOSPC|No space left on device|Out of diskspace|disk is full/;

/** What an edge shows for anything thrown. */
export function refusalOf(error: unknown): Refusal {
  const isOurWording = error instanceof Refused && error.refusal.code !== "git-failed";
  if (!isOurWording && DISK_FULL.test(messageOf(error))) {
    return {
      code: "disk-full",
      message: `The disk is full (${messageOf(error)}).`,
      hint: "Free some space; `weft clean` may help.",
    };
  }
  if (error instanceof Refused) return error.refusal;
  return {
    code: "unexpected",
    message: messageOf(error),
    hint: "Nothing recorded was lost. Fix the cause above and try again.",
  };
}
