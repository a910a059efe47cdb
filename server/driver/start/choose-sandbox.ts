import { existsSync } from "node:fs";
import type { Settings } from "@/lib/config/settings";
import type { Refusal } from "@/lib/refusal";
import type { GateResult, Run } from "@/lib/run/state";
import { denialIn } from "@/lib/sandbox/denials";
import { type DefaultSandbox, keptSandbox, looserDefaults, modeFor } from "@/lib/sandbox/mode";
import { listed } from "@/lib/words";
import { defaultOnThisMachine, probe } from "@/server/workshop/sandbox/probe";

/** Settings with the default sandbox settled, and what the user should know of it. */
export interface SandboxChoice {
  settings: Settings;
  notices: string[];
}

export function missingPathFault(paths: readonly string[]): Refusal | null {
  const missing = paths.filter((each) => !existsSync(each));
  if (missing.length === 0) return null;
  return {
    code: "no-such-path",
    message: `The sandbox cannot open what does not exist: ${listed(missing)}.`,
    hint: "Make it first, or name the folder that it will be in.",
  };
}

/** Why the mode or the exceptions that someone named cannot be had on this machine. */
export function sandboxFault({ sandbox, allowWrite, allowRead }: Settings): Refusal | null {
  if (sandbox === "off") return null;
  const tried = sandbox && probe(sandbox);
  if (!tried || tried.ok) return missingPathFault([...allowWrite, ...allowRead]);
  const { code, message, hint } = tried.refusal;
  return {
    code,
    message: `This run needs the ${sandbox} sandbox. ${message}`,
    hint: `${hint} To run without one, pass --sandbox off.`,
  };
}

/** On a queue it is the workers that need a sandbox, and each says so if it has none. */
export function chooseSandbox(settings: Settings, { onQueue } = { onQueue: false }): SandboxChoice {
  const settled = (defaultSandbox: DefaultSandbox): Settings => ({ ...settings, defaultSandbox });
  const wanted = settings.defaultSandbox ?? "guard";
  if (settings.sandbox !== null) return { settings, notices: [] };
  if (onQueue) return { settings: settled(wanted), notices: [] };
  const { sandbox, why } = defaultOnThisMachine();
  const notices =
    sandbox === "unavailable" ? [`Agents, setup and gates run unconfined. ${why}`] : [];
  return { settings: settled(sandbox === "guard" ? wanted : sandbox), notices };
}

/**
 * A run keeps its sandbox. An open run never ends, though, so one without any gets the default as
 * soon as it can. Its base was never checked inside, so setup and the gate stay outside.
 */
export function sandboxToGoOn(
  run: Run,
  reread: Settings,
): Pick<Settings, "sandbox" | "defaultSandbox"> {
  const kept = keptSandbox(run.settings, reread);
  if (run.policy.name !== "open" || reread.sandbox || modeFor(kept, "agent")) return kept;
  const { sandbox } = defaultOnThisMachine();
  return { sandbox: null, defaultSandbox: sandbox === "guard" ? "agents-only" : sandbox };
}

/**
 * Checks the base. If it gets further with a looser default, as when setup calls sudo, the whole
 * run gets that one. A mode that someone named is checked once, and stays.
 */
export async function checkBaseInSandbox(
  settings: Settings,
  check: (settings: Settings) => Promise<GateResult>,
  progress: (message: string) => void,
): Promise<SandboxChoice & { result: GateResult }> {
  const commands = [...settings.setup, ...settings.validate, settings.commitCheck];
  let best = { settings, notices: [] as string[], result: await check(settings) };
  for (const { defaultSandbox, where, outcome } of looserDefaults(settings)) {
    const failure = best.result;
    if (failure.kind !== "failed") break;
    progress(`That failed. In case the sandbox is the cause, it is tried once ${where}.`);
    const looser = { ...settings, defaultSandbox };
    const result = await check({ ...looser, gateRetries: 0 });
    const getsFurther =
      result.kind !== "failed" ||
      commands.indexOf(result.command) > commands.indexOf(failure.command);
    if (!getsFurther) continue;
    const notice = [`\`${failure.command}\` fails on the base ${outcome}`, denialIn(failure.tail)];
    best = { settings: looser, notices: [notice.join(" ").trim()], result };
  }
  return best;
}
