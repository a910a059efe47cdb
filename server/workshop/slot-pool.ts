import { existsSync, mkdirSync, readdirSync, rmdirSync } from "node:fs";
import path from "node:path";
import type { Reservations } from "@/lib/run/attempts/agent-session";
import type { Sha } from "@/lib/run/state";
import { namesIn } from "@/server/files/folders";
import type { Repository } from "@/server/git/repository";
import { slotLockFile } from "@/server/store/files";
import { type Lock, tryLock } from "@/server/store/lock";
import { Slot } from "./slot";

const FOR_AGENTS = "slot-";
const FOR_GATES = "gate-";
/** An earlier version made one of these for each review. */
const THROW_AWAY = "fresh-";

/** No agent has had such a worktree, so it holds nobody's edits. */
export function isForGates(folder: string): boolean {
  return path.basename(folder).startsWith(FOR_GATES);
}

/** One run's worktrees. Only its driver takes from the pool, and it makes a slot only when needed. */
export class SlotPool {
  private readonly slots = new Map<string, Slot>();
  private readonly taken = new Map<string, Lock>();
  /** Asked once a slot is locked, since a person who wants it records that and then tries the lock. */
  reservations: () => Reservations = () => ({ held: new Set(), spared: new Set() });

  constructor(
    private readonly repository: Repository,
    readonly folder: string,
  ) {}

  /** Takes an agent's slot: the `wanted` one if it is free, as a session belongs to a folder. */
  take(at: Sha, wanted?: string): Promise<Slot> {
    const isOurs = wanted?.startsWith(path.join(this.folder, FOR_AGENTS));
    const isTaken = wanted && isOurs && this.tryTake(wanted, true);
    return this.slotIn(isTaken ? wanted : this.takeFirstFree(FOR_AGENTS), at);
  }

  takeForGate(at: Sha): Promise<Slot> {
    return this.slotIn(this.takeFirstFree(FOR_GATES), at);
  }

  /** Whatever edits the slot holds must be on a ref by now. */
  giveBack(slot: Slot): void {
    this.taken.get(slot.folder)?.release();
    this.taken.delete(slot.folder);
  }

  /** Claims have their worktrees in the same folder. Those may hold unsaved edits, and stay. */
  async removeAll(): Promise<void> {
    const isOurs = (name: string): boolean =>
      [FOR_AGENTS, FOR_GATES, THROW_AWAY].some((prefix) => name.startsWith(prefix));
    const names = namesIn(this.folder);
    const slots = new Set(names.filter(isOurs).map((name) => name.replace(/\.json.*$/, "")));
    await Promise.all(
      [...slots].map((name) => Slot.remove(this.repository, path.join(this.folder, name))),
    );
    this.slots.clear();
    if (existsSync(this.folder) && readdirSync(this.folder).length === 0) rmdirSync(this.folder);
  }

  private async slotIn(folder: string, at: Sha): Promise<Slot> {
    const known = this.slots.get(folder) ?? Slot.open(folder);
    if (known?.isIntact) {
      this.slots.set(folder, known);
      return known;
    }
    mkdirSync(this.folder, { recursive: true });
    const slot = await Slot.create(this.repository, folder, at);
    this.slots.set(folder, slot);
    return slot;
  }

  private tryTake(folder: string, isWanted: boolean): boolean {
    if (this.taken.has(folder)) return false;
    const lock = tryLock(slotLockFile(this.repository, path.basename(this.folder), folder));
    if (!lock) return false;
    const { held, spared } = this.reservations();
    if (held.has(folder) || (spared.has(folder) && !isWanted)) lock.release();
    else this.taken.set(folder, lock);
    return this.taken.has(folder);
  }

  private takeFirstFree(prefix: string): string {
    for (let number = 1; ; number += 1) {
      const folder = path.join(this.folder, `${prefix}${number}`);
      if (this.tryTake(folder, false)) return folder;
    }
  }
}
