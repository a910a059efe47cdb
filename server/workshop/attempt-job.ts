import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Mailbox } from "@/lib/agents/letters";
import type { AgentReport, Usage } from "@/lib/agents/report";
import { runsCommand } from "@/lib/run/attempts/agent-choice";
import type { Ending } from "@/lib/run/attempts/ending";
import { sessionToGoOnIn } from "@/lib/run/attempts/messages";
import { checkResult } from "@/lib/run/attempts/result-block";
import { isReadOnly, onlyLooks } from "@/lib/run/attempts/roles";
import { appliesEachLanding } from "@/lib/run/policy";
import { attemptsOf, userTaskOf, workOf } from "@/lib/run/queries";
import type { Attempt, Run, Work } from "@/lib/run/state";
import { totalUsage } from "@/lib/view/status";
import type { AgentRequest } from "@/server/agents/request";
import { runAgent } from "@/server/agents/run-agent";
import { furnish, type StartingPoint } from "./attempt-worktree";
import { located, scriptOf } from "./custom-command";
import { contextWriter, type Desk } from "./desk";
import { faultyAttempt } from "./faults";
import type { Slot } from "./slot";
import { UsageMeter } from "./usage-meter";
import { cancellable, type Job, type RunFacts, type Workshop } from "./workshop";

/** All that a machine needs of the run's log to carry out an attempt. Plain JSON. */
export interface AttemptOrder {
  id: string;
  task: string | null;
  point: StartingPoint;
  /** A resolver with no conflict left to resolve. */
  isMoot: boolean;
  /** The agent's folder inside the worktree. */
  dir: string;
  agent: Pick<AgentRequest, "provider" | "custom" | "model" | "role" | "readOnly">;
  /** Null unless scripts that were written for ruah may run in it. They read these. */
  ruah: Record<string, string> | null;
  /** The attempt that this one goes on from. Its session can be resumed only in its worktree. */
  earlier: { worktree: string; resume: AgentRequest["resume"] } | null;
}

/** What differs between the driver's machine and a remote worker. */
export interface AttemptHost<Result> {
  /** The run's log is on this machine, so an agent can call `weft`. */
  hasLog: boolean;
  /** The slot is ready, and the agent is about to start. */
  place(slot: Slot): Promise<void>;
  layOutDesk(port: number): Promise<Desk>;
  onSetUp: Job["onSetUp"];
  onSession(session: string): void;
  onUsage(usage: Usage): void;
  mailbox: Mailbox;
  /** The prompt, with any messages, as the agent is first given it. */
  onPrompt?(text: string): void;
  /** Saves the slot's edits. The `remarks` go to the run with them. */
  wrapUp(slot: Slot, ending: Ending, remarks: string[]): Promise<Result>;
}

export const STOPPED: Ending = { kind: "interrupted", why: "Stopped." };

function ruahVariables(run: Run, work: Work): AttemptOrder["ruah"] {
  const task = userTaskOf(work);
  if (!task || (!appliesEachLanding(run) && run.origin.format !== "ruah")) return null;
  return {
    RUAH_TASK: task.id,
    RUAH_FILES: (task.files ?? []).join(","),
    ...(task.parent !== undefined && { RUAH_PARENT_TASK: task.parent }),
  };
}

/** The attempt before this one, if it was cut short or asked something, and so has more to say. */
function unfinishedPredecessor(run: Run, attempt: Attempt): AttemptOrder["earlier"] {
  const attempts = attemptsOf(run, workOf(run, attempt.work));
  const before = attempts.at(-2);
  const kind = before?.outcome?.kind;
  const isSameAgent = before?.role === attempt.role && before.provider === attempt.provider;
  if (!isSameAgent || !before.placement || (kind !== "interrupted" && kind !== "needs-help")) {
    return null;
  }
  const session = sessionToGoOnIn(before);
  const usedSoFar = totalUsage(attempts.filter((each) => each.session === session));
  return { worktree: before.placement.worktree, resume: session ? { session, usedSoFar } : null };
}

export function orderFor(run: Run, attempt: Attempt, point: StartingPoint): AttemptOrder {
  const { id, role, model, start } = attempt;
  const work = workOf(run, attempt.work);
  const provider = attempt.provider ?? "command";
  const custom = runsCommand(work, role)
    ? { command: ["sh", "-c", work.task.command ?? ""] }
    : Object.entries(run.settings.providers).find(([name]) => name === provider)?.[1];
  return {
    id,
    task: userTaskOf(work)?.id ?? null,
    point,
    isMoot: role === "resolver" && start.kind === "merge" && point.conflicts.length === 0,
    dir: role === "worker" ? (work.task.dir ?? "") : "",
    agent: { provider, custom: custom ?? null, model, role, readOnly: isReadOnly(work, role) },
    ruah: ruahVariables(run, work),
    earlier: unfinishedPredecessor(run, attempt),
  };
}

async function callAgent(
  job: Job,
  slot: Slot,
  { agent, dir, ruah, earlier }: AttemptOrder,
  host: AttemptHost<unknown>,
): Promise<AgentReport> {
  const { settings, origin } = job.run;
  const desk = await host.layOutDesk(job.port);
  const putInContext = contextWriter(desk);
  const cwd = path.join(slot.folder, dir);
  if (statSync(cwd, { throwIfNoEntry: false })?.isFile()) {
    throw new Error(`The task's \`dir\`, ${dir}, is a file and not a folder.`);
  }
  mkdirSync(cwd, { recursive: true });
  const roots = { worktree: slot.folder, checkout: origin.checkout };
  const caller = { worktree: slot.folder, env: { ...job.env, ...desk.env }, marker: job.marker };
  const door = host.hasLog && (await job.sandbox.doorFor(caller));
  const meter = new UsageMeter((usage) => host.onUsage(usage));
  const request: AgentRequest = {
    ...agent,
    custom: agent.custom && { ...agent.custom, command: located(agent.custom.command, roots) },
    permissions: settings.permissions,
    cwd,
    worktree: slot.folder,
    prompt: desk.prompt,
    env: {
      ...job.surroundings.variablesFor(slot.folder),
      ...job.env,
      ...desk.env,
      ...door,
      ...(ruah && { ...ruah, RUAH_WORKTREE: slot.folder, RUAH_ROOT: origin.checkout }),
    },
    extraFolders: [desk.folder],
    resume: earlier?.worktree === slot.folder ? earlier.resume : null,
    logFolder: job.logFolder,
    marker: job.marker,
    sandbox: job.sandbox.forAgent(slot.worktree, [desk.folder]),
    timeouts: settings.timeouts,
    loopDetection: settings.loopDetection,
    onSession: host.onSession,
    onUsage: (usage) => meter.note(usage),
    mailbox: host.mailbox,
    onStart({ prompt, messages, isFirst }) {
      putInContext(messages);
      if (!isFirst) return;
      writeFileSync(path.join(job.logFolder, "prompt.md"), prompt);
      host.onPrompt?.(prompt);
    },
  };
  return runAgent(request, job.signal).finally(() => meter.stop());
}

/** An agent that only reads needs no setup, unless that is what makes its program. */
function onlyReads({ role, custom }: AttemptOrder["agent"], checkout: string): boolean {
  const script = custom && scriptOf(custom.command);
  return onlyLooks(role) && (!script || existsSync(path.resolve(checkout, script)));
}

/** Runs an attempt in one of the workshop's slots, from setup to the saving of its edits. */
export async function runAttempt<Result>(
  workshop: Workshop,
  run: RunFacts,
  order: AttemptOrder,
  host: AttemptHost<Result>,
  signal: AbortSignal,
): Promise<Result> {
  const { id, point } = order;
  const job = await workshop.openJob(run, id, order.task, signal, (setup) => host.onSetUp(setup));
  const slot = await workshop.pool.take(point.head, order.earlier?.worktree);
  const work = async (): Promise<Ending> => {
    const occupant = onlyReads(order.agent, run.origin.checkout) ? "reader" : "agent";
    const failure = await furnish(workshop, job, slot, point, occupant);
    if (signal.aborted) return STOPPED;
    if (failure) return { kind: "failed", failure: { reason: "setup-failed", ...failure } };
    await host.place(slot);
    if (!order.isMoot) return { kind: "agent", report: await callAgent(job, slot, order, host) };
    const summary = "It now merges cleanly, so no agent was needed.";
    return { kind: "reported", reading: checkResult({ status: "done", summary, unchanged: true }) };
  };
  const ending = await cancellable(job, work)
    .catch((error: unknown) => (signal.aborted ? STOPPED : faultyAttempt(error)))
    .finally(() => job.sandbox.close());
  const result = await host.wrapUp(slot, ending, job.sandbox.remarks);
  // Not reached if saving failed: the slot then stays taken, with the edits in it.
  await workshop.release(slot, ending.kind === "failed" && ending.failure.reason === "fault");
  return result;
}
