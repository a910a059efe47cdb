import { classify } from "@/lib/agents/classify";
import type { Progress } from "@/lib/agents/progress";
import type { AgentEnd } from "@/lib/agents/report";
import type { Fault } from "@/lib/agents/streams/fact";
import { isBadSetup } from "@/lib/agents/wordings";
import type { Dialect } from "@/server/agents/invocation";
import type { Variables } from "@/server/process/environment";
import { causeOf, type ProcessEnd } from "@/server/process/supervise";

export interface Evidence {
  program: string;
  dialect: Dialect | null;
  /** The agent's whole environment, which says what key pays. */
  env: Variables;
  progress: Progress;
  stderr: string;
}

function endOfFault(fault: Fault, { account }: Dialect, { env, progress }: Evidence): AgentEnd {
  const { limit } = progress;
  const end = classify(fault, account, Date.now(), env);
  if (!limit || (end.kind !== "usage-limit" && end.kind !== "overloaded")) return end;
  const resetsAt = limit.resetsAt ?? (end.kind === "usage-limit" ? end.resetsAt : null);
  return { kind: "usage-limit", message: fault.message, resetsAt };
}

/** A clean exit, and the codes of a script that cannot run or find its program. */
const NO_OUTAGE = [0, 126, 127];

/** A CLI that exits with no closing event may have explained itself on stderr alone. */
function earlyExit(code: number, how: string, evidence: Evidence): AgentEnd {
  const { program, dialect, env, progress, stderr } = evidence;
  const crash = { kind: "crashed", message: `${program} ${how}.` } as const;
  const message = stderr.split("\n").at(-1)?.trim();
  if (!dialect || !message) return crash;
  const end = classify({ message, status: null }, dialect.account, Date.now(), env);
  // Once it has worked, the last line may be an old warning, so its meaning is not relied on.
  if (end.kind !== "crashed" && !progress.worked) return end;
  const isOwnFault =
    NO_OUTAGE.includes(code) || (end.kind === "crashed" && !end.isNew) || isBadSetup(stderr);
  return isOwnFault ? crash : { ...crash, message: `${program} ${how}: ${message}`, isNew: true };
}

/** How the agent ended. What its stream said counts for more than how its process went. */
export function judge(end: ProcessEnd, evidence: Evidence): AgentEnd {
  const { program, dialect, progress } = evidence;
  const fault = progress.fault ?? dialect?.adapter.faultInText?.(progress.finalText);
  const stoppedByCaller = end.kind === "stopped" && !progress.hopeless;
  if (fault && dialect && !stoppedByCaller) return endOfFault(fault, dialect, evidence);
  if (progress.finished && !fault) return { kind: "finished", text: progress.finalText };
  if (progress.loop !== null) return { kind: "looping", calls: progress.loop };

  switch (end.kind) {
    case "stopped":
    case "timed-out":
      return end;
    case "idle":
      return { ...end, spoke: progress.spoke };
    case "not-started":
    case "killed":
      return { kind: "crashed", message: `${program} ${causeOf(end)}.` };
    case "exited":
      if (end.code !== 0) return earlyExit(end.code, causeOf(end), evidence);
      if (progress.isPlain) return { kind: "finished", text: progress.finalText };
      return earlyExit(end.code, "exited before it finished its turn", evidence);
  }
}
