import type { BuiltInAgent, BuiltInName } from "@/lib/agents/catalog";
import {
  attemptOf,
  attemptsOf,
  hasBegun,
  isHeldOutside,
  isSettled,
  workOf,
} from "@/lib/run/queries";
import type { Attempt, Run, Work } from "@/lib/run/state";
import { builtInOf } from "./agent-choice";
import { onlyReports } from "./roles";

/** Each one costs the disk a worktree, so only the latest are kept free. */
const MOST_SPARED = 3;

export function canTakeOver(run: Run, work: Work): boolean {
  return !onlyReports(work) && !isSettled(work) && !isHeldOutside(run, work) && hasBegun(work);
}

export function takeoverOf(run: Run, work: Work): Attempt | null {
  const attempt = work.current === null ? null : attemptOf(run, work.current);
  return attempt?.by === "person" ? attempt : null;
}

export interface Session {
  agent: BuiltInAgent;
  command: string[];
  /** Where it ran, which is the best place to open it. */
  worktree: string;
}

/** The conversation of the work's last agent, if a person can open it. */
export function sessionOf(run: Run, work: Work): Session | null {
  const last = attemptsOf(run, work).findLast(({ by }) => by === "agent");
  // A remote worker's sessions are on its own disk.
  if (last?.worker !== undefined) return null;
  const agent = builtInOf(run.settings, last?.provider ?? null);
  // The id comes from the agent's output, and must not pass for a flag.
  const id = last?.session?.match(/^\w[\w-]*$/)?.[0];
  const command = id && agent?.interactiveResume(id);
  return agent && command && last?.placement
    ? { agent, command, worktree: last.placement.worktree }
    : null;
}

/**
 * The agents whose session can go on in another folder, with the arguments that takes. Qwen Code
 * does not find it there, and OpenCode goes back to the old folder, which may be another task's.
 */
const CARRIES_SESSION: Partial<Record<BuiltInName, string[]>> = {
  claude: [],
  codex: ["--cd", "."],
};

export function commandIn({ agent, command, worktree }: Session, folder: string): string[] | null {
  if (folder === worktree) return command;
  const args = CARRIES_SESSION[agent.name];
  return args ? [...command, ...args] : null;
}

/** The worktrees that other work must stay out of. */
export interface Reservations {
  /** A person works there, or is about to. */
  held: Set<string>;
  /** An agent's session there waits for an answer or a person. Its own task may go on in it. */
  spared: Set<string>;
}

export function reservationsOf(run: Run): Reservations {
  const held = new Set<string>();
  const stuck: string[] = [];
  for (const { id, work: workId, holder, placement, session, outcome } of run.attempts.values()) {
    if (holder !== null && placement) held.add(placement.worktree);
    if (holder !== null || session === null || !placement) continue;
    const work = workOf(run, workId);
    if (isSettled(work)) continue;
    if (work.control.starts === "manual" && sessionOf(run, work)?.worktree === placement.worktree) {
      held.add(placement.worktree);
    }
    const isStuck = work.phase === "failed" || outcome?.kind === "needs-help";
    if (isStuck && work.attempts.at(-1) === id) stuck.push(placement.worktree);
  }
  return { held, spared: new Set(stuck.slice(-MOST_SPARED)) };
}
