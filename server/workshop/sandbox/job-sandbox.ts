import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { messageOf } from "@/lib/refusal";
import type { Origin } from "@/lib/run/state";
import { DOOR_VARIABLE } from "@/lib/sandbox/door";
import {
  type ConfiningMode,
  joinExceptions,
  modeFor,
  type SandboxSettings,
} from "@/lib/sandbox/mode";
import type { Worktree } from "@/server/git/git";
import type { Repository } from "@/server/git/repository";
import type { Enclosure } from "@/server/process/supervise";
import { appendNotice } from "@/server/process/transcript";
import { type Caller, openDoor } from "./door";
import { enclosure } from "./enclose";
import { storedExceptions } from "./exceptions";
import { guardedPlaces, placesOfProject, secretPlaces } from "./guarded";
import { defaultOnThisMachine } from "./probe";

interface Facts {
  id: string;
  settings: SandboxSettings;
  origin: Pick<Origin, "checkout" | "project">;
}

/** The ids of the runs that this process has told. */
const toldOfNoSandbox = new Set<string>();

/** Confines the processes of one attempt or gate. */
export class JobSandbox {
  /** What the run should be told, in words that follow the task's name. */
  readonly remarks: string[] = [];
  private scratchFolder: string | null = null;
  private closeDoor = (): void => {};

  constructor(
    private readonly repository: Repository,
    private readonly run: Facts,
    private readonly logFolder: string,
  ) {}

  /** The job's own temporary folder, which `close` removes. */
  private get scratch(): string {
    if (this.scratchFolder === null) {
      this.scratchFolder = realpathSync(mkdtempSync(path.join(tmpdir(), "weft-job-")));
      mkdirSync(path.join(this.scratchFolder, "tmp"));
    }
    return this.scratchFolder;
  }

  /** For a command of setup or the gate. Undefined if it runs unconfined. */
  forCommand(worktree: Worktree): Enclosure | undefined {
    return this.enclose(this.modeOf("command"), worktree, []);
  }

  /** `folders` are the agent's to write to as well. */
  forAgent(worktree: Worktree, folders: string[]): Enclosure | undefined {
    return this.enclose(this.modeOf("agent"), worktree, folders);
  }

  /** Writes a file that the job's processes can read, in place of whatever they left there. */
  async hand(name: string, text: string): Promise<string> {
    const file = path.join(this.scratch, name);
    await rm(file, { recursive: true, force: true });
    await writeFile(file, text, { flag: "wx" });
    return file;
  }

  /** Gives a confined agent's `weft` a way to the run's log, and returns the variable that names it. */
  async doorFor(caller: Omit<Caller, "checkout">): Promise<Record<string, string>> {
    if (modeFor(this.run.settings, "agent") === null) return {};
    const file = path.join(this.scratch, "weft");
    try {
      this.closeDoor = await openDoor(file, { ...caller, checkout: this.run.origin.checkout });
      return { [DOOR_VARIABLE]: file };
    } catch (error) {
      appendNotice(this.logFolder, `The agent cannot call \`weft\`: ${messageOf(error)}`);
      return {};
    }
  }

  async close(): Promise<void> {
    this.closeDoor();
    // What a process left there must not fail its job.
    if (this.scratchFolder !== null)
      await rm(this.scratchFolder, { recursive: true }).catch(() => {});
    this.scratchFolder = null;
  }

  /** The default gives way on a machine that lacks what the run's first one had. */
  private modeOf(process: "agent" | "command"): ConfiningMode | null {
    const { settings } = this.run;
    const mode = modeFor(settings, process);
    if (mode === null || settings.sandbox !== null) return mode;
    const { sandbox, why } = defaultOnThisMachine();
    if (sandbox === "guard") return mode;
    appendNotice(this.logFolder, `This runs without a sandbox. ${why}`);
    if (process === "agent" && !toldOfNoSandbox.has(this.run.id)) {
      toldOfNoSandbox.add(this.run.id);
      this.remarks.push(`jobs run without a sandbox. ${why}`);
    }
    return null;
  }

  private enclose(
    mode: ConfiningMode | null,
    worktree: Worktree,
    folders: string[],
  ): Enclosure | undefined {
    if (mode === null) return undefined;
    const { repository, run } = this;
    const bounds = {
      mode,
      own: [worktree.cwd, ...folders],
      scratch: this.scratch,
      guarded: [
        ...guardedPlaces(repository, run.origin.checkout),
        ...placesOfProject(run.origin.project),
      ],
      secret: secretPlaces(),
      ...joinExceptions(storedExceptions(repository), run.settings),
    };
    return enclosure(bounds, (denial) => this.remarks.push(denial));
  }
}
