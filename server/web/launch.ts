import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { isBatchId } from "@/lib/batch/state";
import { type Refusal, Refused } from "@/lib/refusal";
import { dataFolder, shipped } from "@/server/paths";
import { isLocked } from "@/server/store/lock";
import { registerFolder } from "@/server/workspaces/registry";
import type { Invitation } from "./launcher-routes";
import { lockFile, type ManagerRecord, managerFile, readRecord } from "./manager-files";

const PATIENCE_MS = 30_000;

/** What a manager in the background tells the command that started it. */
export type StartReport = { ready: true } | { error: Refusal };

function unresponsive(record: ManagerRecord | null): Refused {
  return new Refused(
    "manager-unresponsive",
    "A manager is running but does not answer.",
    `If it was suspended, resume it with \`fg\`; or end ${record ? `process ${record.pid}` : "it"}.`,
  );
}

/** The running manager, or null. One that is starting or stopping is waited for. */
export async function findManager(): Promise<ManagerRecord | null> {
  const deadline = Date.now() + PATIENCE_MS;
  while (isLocked(lockFile())) {
    const record = readRecord();
    if (record) return record;
    if (Date.now() > deadline) throw unresponsive(null);
    await delay(25);
  }
  return null;
}

export async function askManager<Reply>(
  manager: ManagerRecord,
  action: "invite" | "reset-password" | "stop",
  body: object = {},
): Promise<Reply> {
  const response = await fetch(`${manager.url}/api/manager/${action}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${manager.token}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => null);
  if (!response?.ok) throw unresponsive(manager);
  return (await response.json()) as Reply;
}

/** False if none was running. */
export async function stopManager(): Promise<boolean> {
  const manager = await findManager();
  if (!manager) return false;
  // It may close the connection before its answer is out; the record tells whether it stopped.
  await askManager(manager, "stop").catch(() => {});
  const deadline = Date.now() + PATIENCE_MS;
  while ((await findManager())?.token === manager.token) {
    if (Date.now() > deadline) throw unresponsive(manager);
    await delay(25);
  }
  return true;
}

async function startInBackground(): Promise<void> {
  const log = openSync(managerFile("manager.log"), "w", 0o600);
  const child = spawn(process.execPath, [shipped("dist", "cli.js"), "manager", "--background"], {
    cwd: dataFolder(),
    // A relative one would mean another folder there.
    env: { ...process.env, ...(process.env.WEFT_HOME && { WEFT_HOME: dataFolder() }) },
    detached: true,
    stdio: ["ignore", log, log, "ipc"],
  });
  closeSync(log);
  const report = await new Promise<StartReport | null>((resolve, reject) => {
    child.once("message", (message) => resolve(message as StartReport));
    child.once("disconnect", () => resolve(null));
    child.once("error", reject);
  });
  if (child.connected) child.disconnect();
  child.unref();
  if (report && "error" in report) {
    throw new Refused(report.error.code, report.error.message, report.error.hint);
  }
}

/** Finds the running manager, or starts one that outlives this process. */
export async function ensureManager(): Promise<ManagerRecord> {
  if (!(await findManager())) await startInBackground();
  const manager = await findManager();
  if (manager) return manager;
  throw new Refused(
    "manager-failed",
    "The manager did not start.",
    `Run \`weft manager\` to see why, or read ${managerFile("manager.log")}.`,
  );
}

export function signInLines(invitation: Invitation): string[] {
  const chosen = invitation.passwordSource === "environment" ? "WEFT_PASSWORD" : "Settings";
  return [
    `Password: ${invitation.password ?? `(the one you set in ${chosen})`}`,
    `Or sign in by this link, which works once, for two minutes: ${invitation.link}`,
  ];
}

/** The link is printed too, so a machine with no browser loses nothing. */
export async function openBrowser(invitation: Invitation): Promise<void> {
  const { default: open, apps } = await import("open");
  const page = pathToFileURL(invitation.file).href;
  // Developers often have .html files open in an editor, so the browser is asked for by name. That
  // fails for one that the library does not know.
  const opener = await open(page, { app: { name: apps.browser } })
    .catch(() => open(page))
    .catch(() => null);
  opener?.on("error", () => {});
}

/** For `--web`: says on stderr where the run or batch is shown, and opens it if a person is there. */
export async function openInManager(cwd: string, id: string): Promise<{ url: string }> {
  const workspace = await registerFolder(cwd);
  const manager = await ensureManager();
  const kind = isBatchId(id) ? "batch" : "run";
  const page = `/${kind}/?${new URLSearchParams({ workspace: workspace.id, [kind]: id })}`;
  const invitation = await askManager<Invitation>(manager, "invite", { page });
  const lines = [
    `Watch the ${kind} at ${invitation.page}`,
    ...signInLines(invitation),
    `\`weft manager --stop\` closes the web app; the ${kind} goes on without it.`,
  ];
  process.stderr.write(`${lines.join("\n")}\n`);
  if (process.stderr.isTTY) await openBrowser(invitation);
  return { url: invitation.page };
}
