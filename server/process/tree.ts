import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { listProcesses, type ProcessRow } from "@/server/process/table";

/** Everything that one child started. */
export interface Tree {
  /** Text that its processes inherit in their environment. */
  mark: string;
  /** The child's process group, once known. */
  group: number | null;
  /** Its processes when they were last looked at, each by `identity`. */
  noted?: string[];
}

const GRACE_MS = 2000;
/** A process stuck in the kernel survives SIGKILL, and must not hold the run for ever. */
const GIVE_UP_MS = 10_000;

/** Each marker has a variable of its own, so a run inside a run adds to the marks it inherits. */
export function markerVariable(marker: string): string {
  return `WEFT_MARK_${createHash("sha256").update(marker).digest("hex").slice(0, 20)}`;
}

function identity(row: ProcessRow): string {
  return `${row.pid}@${row.started}`;
}

/** The marked processes and those seen before, with all their descendants and group mates. */
function membersOf(tree: Tree, rows: ProcessRow[], seen: Set<string>): ProcessRow[] {
  const ownGroup = rows.find((row) => row.pid === process.pid)?.group;
  const others = rows.filter((row) => row.pid > 1 && row.group !== ownGroup);
  const members = new Set(
    others.filter(
      (row) =>
        row.group === tree.group || seen.has(identity(row)) || row.hasInEnvironment(tree.mark),
    ),
  );
  for (const member of members) {
    for (const row of others) {
      const sameGroup = member.group > 1 && row.group === member.group;
      if (sameGroup || row.parent === member.pid) members.add(row);
    }
  }
  return [...members];
}

/**
 * The tree's processes that can be told by descent alone. Noting them now and then finds an orphan
 * that shows no mark: macOS hides the environment of its own programs, such as /bin/zsh.
 */
export function descendantsOf(tree: Tree, rows: ProcessRow[]): string[] {
  const unmarked = rows.map((row) => ({ ...row, hasInEnvironment: () => false }));
  return membersOf(tree, unmarked, new Set(tree.noted)).map(identity);
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It ended by itself, or it is another user's.
  }
}

/**
 * SIGTERM, a short grace, then SIGKILL. Only pids from a fresh listing are signalled.
 * `startedHere` says that this very process started the tree.
 */
export async function endTree(tree: Tree, startedHere: boolean): Promise<void> {
  const begun = performance.now();
  const seen = new Set(tree.noted);
  const asked = new Set<string>();
  let target = tree;
  for (let pause = 5; ; pause = Math.min(2 * pause, 100)) {
    const members = membersOf(target, await listProcesses(startedHere), seen);
    const waited = performance.now() - begun;
    if (members.length === 0) return;
    for (const member of members) {
      if (waited >= GRACE_MS) send(member.pid, "SIGKILL");
      else if (!asked.has(identity(member))) send(member.pid, "SIGTERM");
      asked.add(identity(member));
      seen.add(identity(member));
    }
    if (waited > GIVE_UP_MS) return;
    // The number of an empty group may be given to a stranger.
    if (!members.some((member) => member.group === tree.group)) target = { ...tree, group: null };
    await sleep(pause);
  }
}

/** Ends whatever was started with this marker, by any driver. A marker is unique on the machine. */
export function endMarked(marker: string): Promise<void> {
  return endTree({ mark: `${markerVariable(marker)}=`, group: null }, false);
}
