import type { Command } from "commander";
import { registerBatch } from "./batch";
import { registerDemo } from "./demo";
import { registerForge } from "./forge";
import { registerInit } from "./init";
import { registerInspect } from "./inspect";
import { registerInstall } from "./install";
import { registerLimits } from "./limits";
import { registerManager } from "./manager";
import { registerMcp } from "./mcp";
import { registerPlan } from "./plan";
import { registerPr } from "./pr";
import { registerReview } from "./review";
import { registerRun } from "./run";
import { registerSandbox } from "./sandbox";
import { registerSteer } from "./steer";
import { registerSuite } from "./suite";
import { registerTask } from "./task";
import { registerTry } from "./try";
import { registerUpkeep } from "./upkeep";
import { registerWorker } from "./worker";
import { registerWorkflow } from "./workflow";

/**
 * A command's file declares its flags and loads the rest with `import()` when it runs, so that
 * quick commands start quickly.
 */
export function registerCommands(program: Command): void {
  program.showSuggestionAfterError();

  program.commandsGroup("Every day:");
  registerRun(program);
  registerBatch(program);
  registerSuite(program);
  registerInspect(program);
  registerTry(program);
  registerReview(program);
  registerPr(program);
  registerManager(program);

  program.commandsGroup("Prepare and look after a project:");
  registerDemo(program);
  registerInit(program);
  registerPlan(program);
  registerUpkeep(program);
  registerSandbox(program);
  registerLimits(program);
  registerInstall(program);
  registerForge(program);
  program.helpCommand("help [command]", "show a command's arguments and flags");

  program.commandsGroup("Steer a run:");
  registerSteer(program);

  program.commandsGroup("Serve other agents and machines:");
  registerMcp(program);
  registerWorker(program);

  program.commandsGroup("Tasks by hand and workflows, as ruah spells them:");
  registerTask(program);
  registerWorkflow(program);
}
