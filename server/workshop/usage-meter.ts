import type { Usage } from "@/lib/agents/report";
import { pauseAfterReport } from "@/lib/run/attempts/usage";

/** Passes on what an agent has used: at once the first time, and then the latest now and then. */
export class UsageMeter {
  private readonly startedAt = Date.now();
  private unreported: Usage | null = null;
  private pause: NodeJS.Timeout | null = null;

  constructor(private readonly report: (usage: Usage) => void) {}

  note(usage: Usage): void {
    this.unreported = usage;
    if (!this.pause) this.flush();
  }

  /** The attempt's result carries its total. */
  stop(): void {
    if (this.pause) clearTimeout(this.pause);
  }

  private flush(): void {
    const usage = this.unreported;
    this.unreported = null;
    this.pause =
      usage && setTimeout(() => this.flush(), pauseAfterReport(Date.now() - this.startedAt));
    try {
      if (usage) this.report(usage);
    } catch {
      // Thrown from a timer it would end the driver, and the next report says as much.
    }
  }
}
