import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import writeFileAtomic from "write-file-atomic";
import { attemptRef } from "@/lib/run/queries";
import { shellWord } from "@/lib/words";
import { nulSeparated, tryGit } from "@/server/git/git";
import { setRef } from "@/server/git/refs";
import { runFolder } from "@/server/store/files";
import type { RunHandle } from "@/server/store/open-run";
import { send } from "@/server/store/send";

/** Each entry's message, by its commit. */
type Entries = Record<string, string>;

/** All worktrees share one stash, so an agent's `git stash pop` can take the user's entry. */
export class StashGuard {
  private readonly file: string;
  private pinned: Entries;

  constructor(private readonly handle: RunHandle) {
    this.file = path.join(runFolder(handle.repository, handle.log.id), "stash.json");
    this.pinned = existsSync(this.file) ? JSON.parse(readFileSync(this.file, "utf8")) : {};
  }

  /** Pins the user's entries. While agents work, those made on a detached HEAD are taken for theirs. */
  async pin(): Promise<void> {
    const { repository, log } = this.handle;
    const { liveAttempts, attempts } = log.read();
    const isAlone = liveAttempts.every((id) => !attempts.get(id)?.placement);
    const found = Object.entries(await this.entries()).filter(
      ([, message]) => isAlone || !/^(WIP on|On) \(no branch\)/.test(message),
    );
    const fresh = found.filter(([commit]) => !(commit in this.pinned));
    for (const [commit] of fresh)
      await setRef(repository, attemptRef(log, `stash-${commit}`), commit);
    // What went while no agent ran, the user took themselves.
    this.remember({ ...(isAlone ? {} : this.pinned), ...Object.fromEntries(found) });
  }

  /** Reports the pinned entries that are gone, now that an agent of `work` has ended. */
  async check(work: string): Promise<void> {
    if (Object.keys(this.pinned).length === 0) return;
    const present = await this.entries();
    const pinned = Object.entries(this.pinned);
    for (const [commit, message] of pinned.filter(([commit]) => !(commit in present))) {
      const restore = `git stash store -m ${shellWord(message)} ${commit}`;
      const text = `The stash entry "${message}" disappeared while agents worked. If you did not take it, an agent did, and its changes may be in the result. Restore it with: ${restore}`;
      send(this.handle.log, { type: "notice", text, work });
    }
    this.remember(Object.fromEntries(pinned.filter(([commit]) => commit in present)));
  }

  private async entries(): Promise<Entries> {
    const { repository } = this.handle;
    const mayExist = ["logs/refs/stash", "reftable"].some((name) =>
      existsSync(path.join(repository.commonDir, name)),
    );
    if (!mayExist) return {};
    const args = [
      "log",
      "--walk-reflogs",
      "--no-show-signature",
      "-z",
      "--format=%H %gs",
      "refs/stash",
      "--",
    ];
    const lines = nulSeparated((await tryGit(repository, args)).stdout);
    return Object.fromEntries(
      lines.map((line) => [line.replace(/ .*/s, ""), line.replace(/^\S+ /, "")]),
    );
  }

  private remember(entries: Entries): void {
    if (JSON.stringify(entries) === JSON.stringify(this.pinned)) return;
    this.pinned = entries;
    writeFileAtomic.sync(this.file, JSON.stringify(entries));
  }
}
