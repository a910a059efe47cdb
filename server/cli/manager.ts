import path from "node:path";
import { Refused, refusalOf, refuseFaults } from "@/lib/refusal";
import { forbidden } from "@/lib/run/actors";
import { agentBehind } from "@/server/operations/actor";
import { shipped } from "@/server/paths";
import { choosePort, DEFAULT_HOST, isLoopback } from "@/server/web/address";
import { forgetStoredPassword } from "@/server/web/auth/password";
import {
  askManager,
  ensureManager,
  findManager,
  openBrowser,
  type StartReport,
  signInLines,
  stopManager,
} from "@/server/web/launch";
import type { Invitation } from "@/server/web/launcher-routes";
import type { Manager } from "@/server/web/manager";
import type { ManagerRecord } from "@/server/web/manager-files";
import { registerFolder } from "@/server/workspaces/registry";
import { type JsonOption, present } from "./edge";

export interface ManagerFlags extends JsonOption {
  port?: string;
  host?: string;
  allowHost?: string[];
  open: boolean;
  stop?: boolean;
  resetPassword?: boolean;
  /** Started by another command, which shows the way in; this one prints no secret to its log. */
  background?: boolean;
}

/** Null if a manager is running already. */
async function start(flags: ManagerFlags): Promise<Manager | null> {
  const password = process.env.WEFT_PASSWORD;
  delete process.env.WEFT_PASSWORD;
  const host = flags.host || DEFAULT_HOST;
  const port = choosePort(flags.port);
  if (await findManager()) return null;

  const { startManager } = await import("@/server/web/manager");
  const manager = await startManager({ host, port, allowedHosts: flags.allowHost ?? [], password });
  if (!manager) return null;
  if (!isLoopback(host)) {
    process.stderr.write(
      `Warning: listening on ${host} over plain HTTP. Anyone on that network can read the ` +
        "password as you send it, and the password gives a shell. Prefer an SSH tunnel.\n",
    );
  }
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, manager.stop);
  // Requests still under way must not keep a stopped manager alive.
  void manager.stopped.then(() => setTimeout(() => process.exit(), 3000).unref());
  return manager;
}

async function registerCurrentRepository(): Promise<void> {
  // `npm start` runs in Weft's own clone, which is not the project that the user came for.
  if (process.env.npm_lifecycle_event === "start" && process.cwd() === path.resolve(shipped()))
    return;
  try {
    await registerFolder(process.cwd());
  } catch (error) {
    const unlistable = ["not-a-repository", "holds-data-folder"];
    if (!(error instanceof Refused && unlistable.includes(error.refusal.code))) throw error;
  }
}

async function announce(
  manager: ManagerRecord,
  flags: ManagerFlags,
  words: { first: string; last: string },
): Promise<Invitation> {
  const invitation = await askManager<Invitation>(manager, "invite", { page: "/" });
  const { password, link } = invitation;
  present(flags, { url: manager.url, pid: manager.pid, password, link }, () =>
    [`${words.first} ${manager.url}`, ...signInLines(invitation), words.last].join("\n"),
  );
  return invitation;
}

async function resetPassword(flags: ManagerFlags): Promise<void> {
  const manager = await findManager();
  if (!manager) {
    forgetStoredPassword();
    present(
      flags,
      { reset: true },
      () => "The password is reset. `weft manager` prints a new one.",
    );
    return;
  }
  await askManager(manager, "reset-password");
  await announce(manager, flags, {
    first: "The password is reset for",
    last: "Every browser was signed out.",
  });
}

async function stop(flags: ManagerFlags): Promise<void> {
  present(flags, { stopped: await stopManager() }, ({ stopped }) =>
    stopped ? "The manager has stopped. Runs go on." : "No manager is running.",
  );
}

async function serveInBackground(flags: ManagerFlags): Promise<void> {
  const report = await start(flags).then(
    (): StartReport => ({ ready: true }),
    (error): StartReport => ({ error: refusalOf(error) }),
  );
  // The command that asked may be gone by now, which is no reason to stop.
  process.send?.(report, undefined, undefined, () => {});
}

export async function manage(flags: ManagerFlags): Promise<void> {
  // Whoever signs in is taken for a person.
  const agent = await agentBehind(process.cwd());
  refuseFaults([agent && forbidden(agent, "open the web app")]);
  if (flags.stop) return stop(flags);
  if (flags.resetPassword) return resetPassword(flags);
  if (flags.background) return serveInBackground(flags);

  await registerCurrentRepository();
  const started = await start(flags);
  const invitation = started
    ? await announce(started.record, flags, {
        first: "Weft is running at",
        last: "Ctrl+C closes the web app and its terminals; runs go on.",
      })
    : await announce(await ensureManager(), flags, {
        first: "Weft is already running at",
        last: "To change its port or address, first run `weft manager --stop`.",
      });
  if (flags.open) await openBrowser(invitation);
}
