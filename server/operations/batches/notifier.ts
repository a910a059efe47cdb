import path from "node:path";
import { alertAtRest, alertsBetween, type BatchAlert } from "@/lib/batch/alerts";
import { projectOf } from "@/lib/batch/project/members";
import type { Batch } from "@/lib/batch/state";
import type { Settings } from "@/lib/config/settings";
import { refusalOf } from "@/lib/refusal";
import { commandsOf } from "@/lib/run/commands";
import { notify } from "@/server/process/notify";
import { loadRunSettings } from "@/server/project/settings";
import type { BatchHandle } from "@/server/store/open-batch";
import { guardsOf } from "./effects";

const LOOK_MS = 500;

/** Null if there is no command, or none that may run. The items then fail with the cause. */
async function settingsOf(batch: Batch): Promise<Settings | null> {
  const { repository } = batch.home;
  try {
    const project = projectOf(batch);
    const joint = project ? { ...project, own: null } : undefined;
    const { settings } = await loadRunSettings(repository, batch.recipe.settings, joint);
    guardsOf(batch, repository).consent?.(commandsOf(settings, []));
    return settings.notify === null ? null : settings;
  } catch {
    return null;
  }
}

async function tell({ log }: BatchHandle, settings: Settings, alert: BatchAlert): Promise<void> {
  const { repository } = log.read().home;
  const news = { ...alert, run: log.id, batch: log.id, repository };
  const where = { cwd: repository, logFolder: path.join(log.folder, "notify") };
  const text = await notify(settings, news, where);
  if (text !== null) log.send({ type: "notice", text });
}

/** Runs the `notify` command for the batch's own news while `driving` lasts, and for its end. */
export async function notifying(handle: BatchHandle, driving: () => Promise<void>): Promise<void> {
  const { log } = handle;
  let seen = log.read();
  const settings = await settingsOf(seen);
  if (!settings) return driving();
  const atStart = seen.resting ? handle.status() : null;
  let sending = Promise.resolve();
  // A log that cannot be used stops the driver, which says so itself.
  const send = (find: () => (BatchAlert | null)[]): void => {
    sending = sending
      .then(async () => {
        for (const alert of find()) if (alert) await tell(handle, settings, alert);
      })
      .catch(() => {});
  };
  const news = (): BatchAlert[] => {
    const before = seen;
    seen = log.read();
    return alertsBetween(before, seen);
  };
  const timer = setInterval(() => send(news), LOOK_MS);
  try {
    await driving();
    send(news);
    send(() => [alertAtRest(atStart, handle.status({ isLeaving: true }))]);
  } catch (error) {
    const { message, hint } = refusalOf(error);
    const gaveUp = { message: `${message} ${hint}`, next: `weft resume ${log.id}` };
    send(() => [{ ...gaveUp, state: "interrupted", need: "interrupted" }]);
    throw error;
  } finally {
    clearInterval(timer);
    await sending;
  }
}
