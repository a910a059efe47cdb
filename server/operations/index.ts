import { roleIntegrationOperations } from "@/server/compat/ramune/integration";
import { roleSessionOperations } from "@/server/compat/ramune/session";
import { roleWorkOperations } from "@/server/compat/ramune/work";
import { dispatchOperations } from "@/server/compat/ranni/dispatch";
import { taskListOperations } from "@/server/compat/ruah/task-list";
import { taskMergeOperations } from "@/server/compat/ruah/task-merge";
import { taskStartOperations } from "@/server/compat/ruah/task-start";
import { workflowOperations } from "@/server/compat/ruah/workflows";
import { batchOperations } from "./batches";
import { forgeOperations } from "./forge/forges";
import { pullRequestOperations } from "./forge/pull-requests";
import { watchOperations } from "./forge/watch";
import { cleanRuns } from "./machine/clean";
import { doctor } from "./machine/doctor";
import { installOperations } from "./machine/install";
import { limitOperations } from "./machine/limits";
import { sandboxOperations } from "./machine/sandbox";
import { reviewOperations } from "./review/review";
import { tryOperations } from "./review/try-result";
import { startDemo } from "./runs/demo";
import { jobOperations } from "./runs/inspect-job";
import { listRuns, reportFacts, runReportOperation, runStatusOperation } from "./runs/inspect-run";
import { manageOperations } from "./runs/manage-run";
import { overviewOperations } from "./runs/overview";
import { plannersPlanOperations } from "./runs/planners-plan";
import { planOperations } from "./runs/plans";
import { resumeChanges, resumeRun } from "./runs/resume-run";
import { startFromText } from "./runs/start-from-text";
import { startRun } from "./runs/start-run";
import { stopRun } from "./runs/stop-run";
import { editOperations } from "./tasks/edit-run";
import { takeFollowUp } from "./tasks/follow-up";
import { answerTask, retryTask, skipTask, tellAgent } from "./tasks/steer-run";
import { takeoverOperations } from "./tasks/take-over";
import { approvalOperations } from "./workspaces/approve-commands";
import { terminalOperations } from "./workspaces/terminals";
import { workspaceOperations } from "./workspaces/workspaces";

/** Every operation. HTTP serves them all; the CLI and MCP present the ones they need. */
export const operations = [
  startRun,
  startFromText,
  resumeRun,
  resumeChanges,
  runStatusOperation,
  runReportOperation,
  reportFacts,
  listRuns,
  stopRun,
  skipTask,
  answerTask,
  tellAgent,
  retryTask,
  takeFollowUp,
  startDemo,
  doctor,
  cleanRuns,
  ...batchOperations,
  ...sandboxOperations,
  ...limitOperations,
  ...editOperations,
  ...takeoverOperations,
  ...jobOperations,
  ...overviewOperations,
  ...reviewOperations,
  ...tryOperations,
  ...workspaceOperations,
  ...planOperations,
  ...plannersPlanOperations,
  ...forgeOperations,
  ...pullRequestOperations,
  ...watchOperations,
  ...installOperations,
  ...terminalOperations,
  ...approvalOperations,
  ...taskListOperations,
  ...taskStartOperations,
  ...taskMergeOperations,
  ...workflowOperations,
  ...dispatchOperations,
  ...manageOperations,
  ...roleSessionOperations,
  ...roleWorkOperations,
  ...roleIntegrationOperations,
] as const;
