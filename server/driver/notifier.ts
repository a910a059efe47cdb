import { existsSync } from "node:fs";
import { batchIdOf } from "@/lib/batch/state";
import { type Alert, dueAlerts } from "@/lib/run/alerts";
import type { Run } from "@/lib/run/state";
import { notify } from "@/server/process/notify";
import { logFolder } from "@/server/store/files";
import type { RunHandle } from "@/server/store/open-run";
import { send } from "@/server/store/send";

/** Runs the `notify` command once for each piece of news, beside the run and never in its way. */
export class Notifier {
  private sending: Promise<void> = Promise.resolve();

  constructor(private readonly handle: RunHandle) {}

  look(): void {
    const { log } = this.handle;
    const run = log.read();
    if (run.settings.notify === null) return;
    for (const alert of dueAlerts(run, Date.now())) {
      for (const key of alert.keys) send(log, { type: "record-alert", key });
      // A log that cannot be written stops the driver at its next step, with the cause.
      this.sending = this.sending.then(() => this.tell(run, alert)).catch(() => {});
    }
  }

  /** The last look, as the driver leaves. */
  async finish(): Promise<void> {
    try {
      this.look();
    } catch {
      // The driver is leaving because the log cannot be written, and says so itself.
    }
    await this.sending;
  }

  private async tell(run: Run, alert: Alert): Promise<void> {
    const { repository, log } = this.handle;
    const { id, branch, target, origin, settings } = run;
    const batch = batchIdOf(run) ?? undefined;
    const news = { ...alert, run: id, batch, branch, target, repository: origin.checkout };
    const text = await notify(settings, news, {
      cwd: existsSync(origin.checkout) ? origin.checkout : repository.cwd,
      logFolder: logFolder(repository, id, "notify"),
    });
    if (text !== null) send(log, { type: "notice", text, work: null });
  }
}
