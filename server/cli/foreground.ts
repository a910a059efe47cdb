import { printable } from "@/lib/printable";
import { Refused, refusalOf } from "@/lib/refusal";
import { isJointRound } from "@/lib/run/lockstep/queries";
import { isUngated } from "@/lib/run/policy";
import type { Run } from "@/lib/run/state";
import { ungatedWord } from "@/lib/view/ungated";
import { ensureDriver, untilNoDriver } from "@/server/driver/background";
import { drive } from "@/server/driver/driver";
import type { Context } from "@/server/operations/define";
import { type RunHandle, statusOf } from "@/server/store/open-run";
import { send } from "@/server/store/send";
import { cliContext, EXIT, type JsonOption, present } from "./edge";
import { interruption } from "./interrupt";
import { endWithOutcome } from "./outcome";
import { watchDuring } from "./watch";

export interface ForegroundOptions extends JsonOption {
  detach?: boolean;
  web?: boolean;
}

function introduction(run: Run): string {
  const { provider, model, concurrency, validate } = run.settings;
  const agent = [provider, model].filter(Boolean).join(", ") || "commands";
  const limited = `${concurrency} at once${run.fleet ? ", on remote workers" : ""}`;
  const pace = run.fleet?.elastic ? "as many at once as its workers take" : limited;
  const gate = isUngated(run)
    ? `${ungatedWord(isJointRound(run))}: no \`validate\` command is set`
    : `gate: ${validate.join(" && ")}`;
  return printable(`Run ${run.id} on ${run.branch} (${agent}; ${pace}; ${gate})\n`);
}

async function showInBrowser({ repository, log }: RunHandle, context: Context): Promise<void> {
  const { openInManager } = await import("@/server/web/launch");
  await openInManager(repository.cwd, log.id).catch((error: unknown) => {
    const { message, hint } = refusalOf(error);
    context.progress(`The run goes on without the web app. ${message} ${hint}`);
  });
}

/** Drives the run; or, if another process does, follows it and passes Ctrl+C on. */
async function driveOrFollow(handle: RunHandle, { signal, progress }: Context): Promise<void> {
  await drive(handle, signal).catch((error: unknown) => {
    const { message, hint } = refusalOf(error);
    progress(`weft: ${message}\n${hint}`);
  });
  await untilNoDriver(handle, signal);
  if (signal.aborted && statusOf(handle).pid !== null) send(handle.log, { type: "stop" });
  await untilNoDriver(handle);
}

/**
 * Runs what `open` gives until it rests, showing its progress and then its outcome. `open` also
 * says from which event on there is news to show.
 */
export async function runInForeground(
  options: ForegroundOptions,
  open: (context: Context) => Promise<RunHandle & { after?: number }>,
): Promise<void> {
  // The web app promises that runs go on when its terminals close, and it can still stop them.
  const outlivesTerminal = process.env.TERM_PROGRAM === "weft";
  const context = cliContext(interruption({ outlivesTerminal }));
  const handle = await open(context).catch((error: unknown) => {
    if (context.signal.aborted && error instanceof Refused) process.exitCode = EXIT.interrupted;
    throw error;
  });
  const stream = options.json ? process.stderr : process.stdout;
  stream.write(introduction(handle.log.read()));
  if (options.detach) await ensureDriver(handle);
  if (options.web) await showInBrowser(handle, context);
  if (options.detach) {
    present(
      options,
      statusOf(handle),
      ({ id }) => `It runs in the background.\nNext: weft wait ${id}`,
    );
    return;
  }
  await watchDuring(handle, { after: handle.after ?? 0, stream }, () =>
    driveOrFollow(handle, context),
  );
  stream.write("\n");
  await endWithOutcome(options, handle);
}
