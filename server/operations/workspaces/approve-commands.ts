import path from "node:path";
import { z } from "zod";
import { Refused } from "@/lib/refusal";
import { addsCommands, commandsOf, type RunCommand } from "@/lib/run/commands";
import { openRepository } from "@/server/git/repository";
import { givenProject, projectNamed } from "@/server/operations/batches/project/project-input";
import { prospectsOf } from "@/server/operations/batches/project/prospects";
import { type Context, defineOperation } from "@/server/operations/define";
import { startingSettings } from "@/server/operations/runs/begin-run";
import { rereadRun } from "@/server/operations/runs/resume-run";
import { overridesSchema, selectionSchema } from "@/server/operations/runs/run-input";
import { readForStart } from "@/server/operations/runs/start-run";
import { openRun } from "@/server/store/open-run";
import { approve, digestOf, isApproved } from "@/server/workspaces/approvals";

export interface CommandsToApprove {
  commands: RunCommand[];
  /** Names this list, for `approve-commands`. */
  digest: string;
  approved: boolean;
}

const input = z.strictObject({
  plan: z.string().min(1).optional().describe("The plan that `start-run` will be given."),
  selection: selectionSchema.default({}),
  run: z.string().min(1).optional().describe("In place of a plan: the run to be resumed."),
  fromText: z.boolean().optional().describe("In place of a plan: for `start-from-text`."),
  project: givenProject.optional().describe("In place of a plan: for `start-batch`."),
  settings: overridesSchema.prefault({}),
});

function listing(checkout: string, commands: RunCommand[], isKnown = false): CommandsToApprove {
  const approved = isKnown || isApproved(checkout, commands);
  return { commands, digest: digestOf(commands), approved };
}

async function list(
  { project, ...given }: z.output<typeof input>,
  context: Context,
): Promise<CommandsToApprove> {
  if (given.plan !== undefined) {
    const repository = await openRepository(context.cwd);
    const planPath = path.resolve(context.cwd, given.plan);
    const { settings, plan } = await readForStart(repository, planPath, given);
    return listing(context.cwd, commandsOf(settings, plan.tasks));
  }
  if (project !== undefined) {
    const { commands } = await prospectsOf(await projectNamed(project, context), given);
    return listing(context.cwd, commands);
  }
  if (given.fromText) {
    const { settings } = await startingSettings(
      await openRepository(context.cwd),
      given.settings,
      null,
    );
    return listing(context.cwd, commandsOf(settings, []));
  }
  if (given.run === undefined) {
    throw new Refused("bad-input", "There is neither a plan nor a run.", "Give `plan` or `run`.");
  }
  const { repository, log } = await openRun(context.cwd, given.run);
  const run = log.read();
  const reread = await rereadRun(repository, run, given, { ...context, consent: undefined });
  const commands = commandsOf(reread.settings, reread.tasks ?? run.tasks);
  const isKnown = !addsCommands(commandsOf(run.settings, run.tasks), commands);
  return listing(context.cwd, commands, isKnown);
}

const runCommands = defineOperation({
  name: "run-commands",
  paths: ["plan", "project"],
  description:
    "Lists every command that starting a plan or resuming a run would execute, and whether the list is approved. Runs nothing.",
  scope: "repository",
  readOnly: true,
  input,
  handler: list,
});

const approveCommands = defineOperation({
  name: "approve-commands",
  callers: ["person"],
  description: "Approves, for this workspace, the list that `run-commands` gave with this digest.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ digest: z.hash("sha256") }),
  async handler({ digest }, { cwd }) {
    approve(cwd, digest);
    return { digest };
  },
});

export const approvalOperations = [runCommands, approveCommands] as const;
