import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Run } from "@/lib/run/state";
import { modeFor } from "@/lib/sandbox/mode";
import { changesAround, type Evidence, type UsersState } from "@/lib/sandbox/trespass";
import { listed } from "@/lib/words";
import type { Repository } from "@/server/git/repository";
import { usersState } from "@/server/git/users-state";
import { transcriptFile } from "@/server/process/transcript";
import { logFolder as logFolderOf } from "@/server/store/files";

function traceFile(logFolder: string): string {
  return path.join(logFolder, "git-trace");
}

/** Makes every git that a watched job starts note where it ran. */
export function traceVariables(logFolder: string): Record<string, string> {
  const file = traceFile(logFolder);
  return existsSync(file) ? { GIT_TRACE2: file, GIT_TRACE2_BRIEF: "1" } : {};
}

function evidenceIn(logFolder: string, { cwd, commonDir }: Repository): Evidence {
  const textOf = (file: string): Buffer => (existsSync(file) ? readFileSync(file) : Buffer.of());
  const trace = textOf(traceFile(logFolder));
  let transcript: Buffer | undefined;
  return {
    ranGitThere: trace.includes(`worktree ${cwd}\n`) || trace.includes(commonDir),
    names(file) {
      transcript ??= textOf(transcriptFile(logFolder));
      return transcript.includes(path.join(cwd, file));
    },
  };
}

/** Where no sandbox keeps jobs out of the user's repository, this says what changed around them. */
export class CheckoutWatch {
  private readonly told = new Set<string>();
  private hasAsked = false;

  constructor(
    private readonly repository: Repository,
    private readonly tell: (text: string) => void,
    /** The files that Weft itself has written to the checkout. */
    private readonly applied: () => Promise<string[]> = async () => [],
  ) {}

  async around<Value>(
    run: Pick<Run, "id" | "settings">,
    { id, name }: { id: string; name: string },
    job: () => Promise<Value>,
  ): Promise<Value> {
    if (modeFor(run.settings, "command") !== null) return job();
    const logFolder = logFolderOf(this.repository, run.id, id);
    const before = await this.look();
    mkdirSync(logFolder, { recursive: true });
    writeFileSync(traceFile(logFolder), "");
    const result = await job();
    const after = before && (await this.look());
    if (before && after)
      await this.report(name, before, after, evidenceIn(logFolder, this.repository));
    rmSync(traceFile(logFolder), { force: true });
    return result;
  }

  /** A checkout that cannot be read, or a stop, must not cost the job its result. */
  private look(): Promise<UsersState | null> {
    return usersState(this.repository).catch(() => null);
  }

  private async report(
    name: string,
    before: UsersState,
    after: UsersState,
    evidence: Evidence,
  ): Promise<void> {
    const { phrases, unexplained } = changesAround(before, after, evidence);
    // Someone who works in their checkout meanwhile is asked about it once.
    if (unexplained.length > 0 && !this.hasAsked) {
      const ours = ["weft.json", ...(await this.applied().catch(() => []))];
      const files = unexplained.filter((file) => !ours.includes(file));
      this.hasAsked = files.length > 0;
      if (this.hasAsked) phrases.push(`the file ${listed(files)}`);
    }
    const news = phrases.filter((phrase) => !this.told.has(phrase));
    if (news.length === 0) return;
    for (const phrase of news) this.told.add(phrase);
    this.tell(
      `While ${name} ran without a sandbox, this changed in ${this.repository.cwd}: ${news.join("; ")}. If that was not you, check it: it did not go through the gate.`,
    );
  }
}
