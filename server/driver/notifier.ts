import { existsSync } from "node:fs";
import { printable } from "@/lib/printable";
import { type Alert, dueAlerts } from "@/lib/run/alerts";
import type { Run } from "@/lib/run/state";
import { firstLine } from "@/lib/words";
import { runShell } from "@/server/process/shell";
import { logFolder } from "@/server/store/files";
import type { RunHandle } from "@/server/store/open-run";
import { send } from "@/server/store/send";

const MOST_MESSAGE_CHARACTERS = 2000;

/** An agent's words are in the message, so the facts travel as variables and never as shell text. */
function variablesOf(run: Run, alert: Alert): Record<string, string> {
  return {
    WEFT_RUN: run.id,
    WEFT_STATE: alert.state,
    WEFT_WAITING_FOR: alert.waitingFor ?? "",
    WEFT_NEED: alert.need ?? "",
    WEFT_MESSAGE: printable(alert.message).slice(0, MOST_MESSAGE_CHARACTERS),
    WEFT_NEXT: alert.next ?? "",
    WEFT_TASK: alert.work ?? "",
    WEFT_UNTIL: alert.until === null ? "" : new Date(alert.until).toISOString(),
    WEFT_BRANCH: run.branch,
    WEFT_TARGET: run.target,
    WEFT_REPOSITORY: run.origin.checkout,
  };
}

/** Runs the `notify` command once for each piece of news, beside the run and never in its way. */
export class Notifier {
  private sending: Promise<void> = Promise.resolve();

  constructor(private readonly handle: RunHandle) {}

  look(): void {
    const { log } = this.handle;
    const run = log.read();
    const command = run.settings.notify;
    if (command === null) return;
    for (const alert of dueAlerts(run, Date.now())) {
      for (const key of alert.keys) send(log, { type: "record-alert", key });
      // A log that cannot be written stops the driver at its next step, with the cause.
      this.sending = this.sending.then(() => this.notify(run, command, alert)).catch(() => {});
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

  private async notify(run: Run, command: string, alert: Alert): Promise<void> {
    const { repository, log } = this.handle;
    const folder = logFolder(repository, run.id, "notify");
    const request = {
      command,
      cwd: existsSync(run.origin.checkout) ? run.origin.checkout : repository.cwd,
      env: variablesOf(run, alert),
      logFolder: folder,
      marker: folder,
      timeoutSeconds: run.settings.timeouts.notify,
    };
    const result = await runShell(request, new AbortController().signal);
    if (result.ok) return;
    const said = firstLine(result.tail.trim().split("\n").at(-1) ?? "");
    const text = `The notify command ${result.cause}. ${said}`.trim();
    send(log, { type: "notice", text, work: null });
  }
}
