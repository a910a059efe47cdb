import { existsSync, mkdirSync, readdirSync, rmdirSync } from "node:fs";
import path from "node:path";
import type { Reservations } from "@/lib/run/attempts/agent-session";
import type { Sha } from "@/lib/run/state";
import type { Repository } from "@/server/git/repository";
import { slotLockFile } from "@/server/store/files";
import { type Lock, tryLock } from "@/server/store/lock";
import { Slot } from "./slot";

const REUSED = "slot-";
const THROW_AWAY = "fresh-";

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

  /** Takes a reused slot: the `wanted` one if it is free, as an agent's session belongs to a folder. */
  async take(at: Sha, wanted?: string): Promise<Slot> {
    const isOurs = wanted?.startsWith(path.join(this.folder, REUSED));
    const folder = wanted && isOurs && this.tryTake(wanted, true) ? wanted : this.takeFirstFree();
    const known = this.slots.get(folder) ?? Slot.open(folder);
    const slot = known?.isIntact ? known : await this.create(folder, at);
    this.slots.set(folder, slot);
    return slot;
  }

  /** Makes a worktree that has seen nothing else. */
  takeFresh(job: string, at: Sha): Promise<Slot> {
    return this.create(path.join(this.folder, `${THROW_AWAY}${job}`), at);
  }

  /** Whatever edits the slot holds must be on a ref by now. */
  async giveBack(slot: Slot): Promise<void> {
    this.taken.get(slot.folder)?.release();
    if (!this.taken.delete(slot.folder)) await Slot.remove(this.repository, slot.folder);
  }

  /** Removes the throw-away worktrees that a dead driver left. */
  async removeFresh(): Promise<void> {
    await this.removeNamed((name) => name.startsWith(THROW_AWAY));
  }

  /** Claims have their worktrees in the same folder. Those may hold unsaved edits, and stay. */
  async removeAll(): Promise<void> {
    await this.removeNamed((name) => name.startsWith(REUSED) || name.startsWith(THROW_AWAY));
    this.slots.clear();
    if (existsSync(this.folder) && readdirSync(this.folder).length === 0) rmdirSync(this.folder);
  }

  private async removeNamed(matches: (name: string) => boolean): Promise<void> {
    const names = existsSync(this.folder) ? readdirSync(this.folder) : [];
    const slots = new Set(names.filter(matches).map((name) => name.replace(/\.json.*$/, "")));
    await Promise.all(
      [...slots].map((name) => Slot.remove(this.repository, path.join(this.folder, name))),
    );
  }

  private create(folder: string, at: Sha): Promise<Slot> {
    mkdirSync(this.folder, { recursive: true });
    return Slot.create(this.repository, folder, at);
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

  private takeFirstFree(): string {
    for (let number = 1; ; number += 1) {
      const folder = path.join(this.folder, `${REUSED}${number}`);
      if (this.tryTake(folder, false)) return folder;
    }
  }
}
