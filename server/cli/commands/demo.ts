import type { Command } from "commander";
import { printable } from "@/lib/printable";
import { shellWord } from "@/lib/words";
import type { ForegroundOptions } from "../foreground";
import { addForegroundOptions } from "../run-options";

const INTRODUCTION = `Six tasks add a feature to a small link shortener. Watch for a merge conflict, a failed gate, an
agent that is caught skipping a test, and a review finding. The agent is a script, not a model;
everything else is real.
`;

const OF_PROJECT = `An API and its client each get a price. Both gates pass, and then the joint round's tester runs one
against the other and finds that they disagree. The agent is a script, not a model; everything else
is real.
`;

async function projectDemo(options: ForegroundOptions): Promise<void> {
  const { startItems } = await import("../batch");
  const { createDemoProject } = await import("@/server/operations/batches/project/demo");
  const stream = options.json ? process.stderr : process.stdout;

  stream.write(`${OF_PROJECT}\n`);
  const project = await createDemoProject();
  await startItems([], { ...options, project, merge: true, queue: false });
  stream.write(
    printable(
      `\nThe demo has repositories of its own. For its report:\n  cd ${shellWord(project)} && weft report\n`,
    ),
  );
}

async function demo({
  project,
  ...options
}: ForegroundOptions & { project?: boolean }): Promise<void> {
  if (project) return projectDemo(options);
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
    )
    .option("--project", "run the example of two repositories, an API and its client");
  addForegroundOptions(command).action(demo);
}
