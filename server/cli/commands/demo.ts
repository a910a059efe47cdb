import type { Command } from "commander";
import { printable } from "@/lib/printable";
import { shellWord } from "@/lib/words";
import type { ForegroundOptions } from "../foreground";
import { addForegroundOptions } from "../run-options";

const INTRODUCTION = `Six tasks add a feature to a small link shortener. Watch for a merge conflict, a failed gate, an
agent that is caught skipping a test, and a review finding. The agent is a script, not a model;
everything else is real.
`;

async function demo(options: ForegroundOptions): Promise<void> {
  const { runInForeground } = await import("../foreground");
  const { perform } = await import("@/server/operations/define");
  const { createDemoRepository, DEMO_RUN } = await import("@/server/operations/runs/demo");
  const { startRunHere } = await import("@/server/operations/runs/start-run");
  const stream = options.json ? process.stderr : process.stdout;

  stream.write(`${INTRODUCTION}\n`);
  const cwd = await createDemoRepository();
  await runInForeground(options, (context) => perform(startRunHere, DEMO_RUN, { ...context, cwd }));
  stream.write(
    printable(`\nThe demo has a repository of its own. Go there first:\n  cd ${shellWord(cwd)}\n`),
  );
}

export function registerDemo(program: Command): void {
  const command = program
    .command("demo")
    .summary("run the bundled example; needs no agent")
    .description(
      "Builds a feature in a new copy of the bundled example, with a script as the agent. Your own repositories are not touched.",
    );
  addForegroundOptions(command).action(demo);
}
