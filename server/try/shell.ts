import { randomUUID } from "node:crypto";
import { Refused } from "@/lib/refusal";
import type { Worktree } from "@/server/git/git";
import type { Variables } from "@/server/process/environment";
import { causeOf, type Job as Process, type ProcessEnd } from "@/server/process/supervise";
import { forgetTree, watchTree } from "@/server/process/supervisor";
import { endTree, markerVariable } from "@/server/process/tree";
import { commandOf } from "@/server/terminals/programs";
import type { Job } from "@/server/workshop/workshop";

export interface ShellLaunch {
  argv: readonly string[];
  cwd: string;
  env: Record<string, string>;
}

/** Where a shell is shown: in the browser, or in the terminal that `weft` runs in. */
export interface ShellHost {
  environment(extra: Variables): Record<string, string>;
  /** Runs it on a new pseudo-terminal, hangs up at the signal, and settles when it has ended. */
  run(launch: ShellLaunch, signal: AbortSignal): Promise<void>;
}

/** Runs the user's shell, confined as an agent is. When this settles, nothing it started is left. */
export async function runShellIn(job: Job, worktree: Worktree, host: ShellHost): Promise<void> {
  const { cwd } = worktree;
  const [variable, value] = [markerVariable(job.marker), randomUUID()];
  const tree = { mark: `${variable}=${value}`, group: null };
  const variables = { ...job.surroundings.variablesFor(cwd), ...job.env, [variable]: value };
  const shell: Process = {
    command: await commandOf("shell"),
    cwd,
    env: host.environment(variables),
    marker: job.marker,
    hasOwnTerminal: true,
    timeoutSeconds: Number.POSITIVE_INFINITY,
    onOutput: () => {},
  };
  const run = async ({ command, env }: Process): Promise<ProcessEnd> => {
    await host.run({ argv: command, cwd, env }, job.signal);
    return { kind: "stopped" };
  };
  watchTree(tree);
  try {
    const end = await (job.sandbox.forAgent(worktree, [])?.(shell, run) ?? run(shell));
    if (end.kind === "not-started") {
      throw new Refused("no-shell", `The shell ${causeOf(end)}`, `The copy is in ${cwd}.`);
    }
  } finally {
    await endTree(tree, true);
    forgetTree(tree);
  }
}
