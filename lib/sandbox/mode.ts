export const SANDBOX_MODES = ["guard", "strict", "off"] as const;
export type SandboxMode = (typeof SANDBOX_MODES)[number];
export type ConfiningMode = Exclude<SandboxMode, "off">;

/**
 * What the default came to when a run started. With `agents-only`, setup and the gate run outside,
 * because they failed on the base only inside. Start run asks for `strict` to be tried first.
 */
export type DefaultSandbox = "strict" | "guard" | "agents-only" | "off" | "unavailable";

/** Absolute paths of files and folders that are opened although the mode would close them. */
export interface Exceptions {
  allowWrite: string[];
  allowRead: string[];
}

export interface SandboxSettings extends Exceptions {
  /** The mode that someone named. It is never loosened. */
  sandbox: SandboxMode | null;
  /** Null in a run from before there was a sandbox, which goes on without one. */
  defaultSandbox: DefaultSandbox | null;
}

export type SandboxInForce = SandboxMode | "unavailable";

type Choice = Pick<SandboxSettings, "sandbox" | "defaultSandbox">;

export function sandboxInForce({ sandbox, defaultSandbox }: Choice): SandboxInForce | null {
  return sandbox ?? (defaultSandbox === "agents-only" ? "guard" : defaultSandbox);
}

export function leavesCommandsOutside({ sandbox, defaultSandbox }: Choice): boolean {
  return sandbox === null && defaultSandbox === "agents-only";
}

/** Null for a process that runs unconfined. A `command` is one of setup or of the gate. */
export function modeFor(choice: Choice, process: "agent" | "command"): ConfiningMode | null {
  if (process === "command" && leavesCommandsOutside(choice)) return null;
  const mode = sandboxInForce(choice);
  return mode === "guard" || mode === "strict" ? mode : null;
}

export const SANDBOX_MEANINGS: Record<SandboxInForce, string> = {
  guard: "Agents, setup and gates cannot write to your checkout, its git folder or Weft's data.",
  strict:
    "Agents, setup and gates write only to their worktree and to caches, and cannot read your ssh, cloud or forge credentials.",
  off: "Agents, setup and gates can do whatever you can.",
  unavailable: "This machine has none, so agents, setup and gates can do whatever you can.",
};

/** "guard", or "guard, for agents only". */
export function sandboxLabel(choice: Choice): string | null {
  return leavesCommandsOutside(choice) ? "guard, for agents only" : sandboxInForce(choice);
}

export function joinExceptions(...all: Partial<Exceptions>[]): Exceptions {
  const joined = (key: keyof Exceptions): string[] => [
    ...new Set(all.flatMap((each) => each[key] ?? [])),
  ];
  return { allowWrite: joined("allowWrite"), allowRead: joined("allowRead") };
}

/** A run that reads its settings again keeps its sandbox, until someone names another. */
export function keptSandbox(before: Choice, reread: Choice): Choice {
  return { sandbox: reread.sandbox ?? before.sandbox, defaultSandbox: before.defaultSandbox };
}

export function loosensSandbox(settings: Record<string, unknown>): boolean {
  const { sandbox = "strict", allowWrite, allowRead } = settings;
  return sandbox !== "strict" || allowWrite !== undefined || allowRead !== undefined;
}

const LOOSER = [
  {
    defaultSandbox: "guard",
    where: "under guard",
    outcome: "inside the strict sandbox, so this run uses guard.",
  },
  {
    defaultSandbox: "agents-only",
    where: "outside",
    outcome: "only inside the sandbox, so setup and the gate run outside it. Agents stay inside.",
  },
] as const;

/** What to try, in order, while the base fails. */
export function looserDefaults({
  sandbox,
  defaultSandbox,
}: Choice): readonly (typeof LOOSER)[number][] {
  if (sandbox !== null) return [];
  if (defaultSandbox === "strict") return LOOSER;
  return defaultSandbox === "guard" ? LOOSER.slice(1) : [];
}
