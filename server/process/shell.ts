import { childEnvironment, knownSecrets, type Variables } from "@/server/process/environment";
import { causeOf, type Enclosure, supervise } from "@/server/process/supervise";
import { appendNotice, TranscriptWriter } from "@/server/process/transcript";

export interface ShellRequest {
  command: string;
  cwd: string;
  /** Added to the inherited variables. */
  env: Variables;
  logFolder: string;
  marker: string;
  timeoutSeconds: number;
  sandbox?: Enclosure;
}

export type ShellResult =
  { ok: true } | { ok: false; stopped: boolean; cause: string; tail: string };

const TAIL_CHARACTERS = 4000;

/** Runs a gate or setup command. A command that fails or is missing is a result, not an error. */
export async function runShell(request: ShellRequest, signal: AbortSignal): Promise<ShellResult> {
  const transcript = new TranscriptWriter(request.logFolder, knownSecrets(request.env));
  transcript.add({ type: "command", command: request.command });
  const end = await supervise(
    {
      // One pipe for both streams keeps errors in their place among the other lines.
      command: ["/bin/sh", "-c", `exec 2>&1; ${request.command}`],
      cwd: request.cwd,
      env: childEnvironment(request.env),
      marker: request.marker,
      timeoutSeconds: request.timeoutSeconds,
      sandbox: request.sandbox,
      onOutput: (text, stream) => transcript.output(text, stream),
    },
    signal,
  ).finally(() => transcript.close());
  if (end.kind === "exited" && end.code === 0) return { ok: true };

  const cause = causeOf(end);
  appendNotice(request.logFolder, `The command ${cause}.`);
  return {
    ok: false,
    stopped: end.kind === "stopped",
    cause,
    tail: transcript.tail(TAIL_CHARACTERS),
  };
}
