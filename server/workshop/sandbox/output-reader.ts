import path from "node:path";
import { explainDenial, refusedPaths } from "@/lib/sandbox/denials";
import type { Profile } from "@/lib/sandbox/profile";
import type { Job, OutputStream } from "@/server/process/supervise";
import { find } from "./machine";

const MOST_DENIALS = 3;
const LONGEST_CARRIED = 500;

/** Passes a confined process's output on to its job, and notes what the sandbox had to say in it. */
export class OutputReader {
  private readonly explanations = new Set<string>();
  private unfinished = "";
  /** The start of the output. */
  private opening = "";

  constructor(
    private readonly profile: Profile,
    private readonly job: Pick<Job, "cwd" | "onOutput">,
  ) {}

  read(text: string, stream: OutputStream): void {
    if (this.opening.length < LONGEST_CARRIED) this.opening += text;
    this.findDenials(text);
    this.job.onOutput(text, stream);
  }

  /** Bubblewrap's words, if they are all there is: it could not mount, so nothing ran. */
  get complaint(): string | null {
    return /^bwrap: Can't (create|mkdir|find|get|bind|mount tmpfs).*\n$/.test(this.opening)
      ? this.opening
      : null;
  }

  /** The writes that the profile refused. Call it once the output has ended. */
  denials(): string[] {
    this.findDenials("\n");
    return [...this.explanations].slice(0, MOST_DENIALS);
  }

  private findDenials(piece: string): void {
    if (this.explanations.size >= MOST_DENIALS) return;
    const text = this.unfinished + piece;
    const end = text.lastIndexOf("\n") + 1;
    this.unfinished = text.slice(end).slice(-LONGEST_CARRIED);
    const whole = text.length - end > LONGEST_CARRIED ? text : text.slice(0, end);
    for (const refused of refusedPaths(whole)) {
      const explanation = explainDenial(this.profile, path.resolve(this.job.cwd, refused), find);
      if (explanation) this.explanations.add(explanation);
    }
  }
}
