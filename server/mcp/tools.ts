import type { ToolName } from "@/lib/roles/policy";
import {
  advanceIntegration,
  claimIntegration,
  recordIntegrationOutcome,
} from "@/server/compat/ramune/integration";
import {
  applyOps,
  endRoleSession,
  readGraph,
  resumeRoleSession,
  startRoleSession,
} from "@/server/compat/ramune/session";
import {
  abandonAssignment,
  claimReady,
  recordResult,
  requestReplan,
  submitCandidate,
} from "@/server/compat/ramune/work";
import {
  cancelTask,
  dispatchTask,
  getPendingResults,
  listActiveWorkers,
  waitForResults,
} from "@/server/compat/ranni/dispatch";
import type { Operation } from "@/server/operations/define";
import { addComment, approveRun, requestChanges } from "@/server/operations/review/review";
import { reviewDiff } from "@/server/operations/review/review-views";
import { listRuns, runStatusOperation } from "@/server/operations/runs/inspect-run";
import {
  inspectTask,
  requestReview,
  runWithTask,
  waitForRun,
} from "@/server/operations/runs/manage-run";
import { checkPlan } from "@/server/operations/runs/plans";
import { resumeRun } from "@/server/operations/runs/resume-run";
import { startRun } from "@/server/operations/runs/start-run";
import { answerTask, retryTask, skipTask, stopRun } from "@/server/operations/tasks/steer-run";

/** A manager names the tasks it dispatched without naming a run, even once a newer run exists. */
function findingItsRun(operation: Operation): Operation {
  return {
    ...operation,
    async handler(input, context) {
      const given = input as { task: string; run?: string };
      const { log } = await runWithTask(context.cwd, given.task, given.run);
      return operation.handler({ ...given, run: log.id }, context);
    },
  };
}

export const TOOLS: Record<ToolName, Operation> = {
  dispatch_task: dispatchTask,
  list_active_workers: listActiveWorkers,
  get_pending_results: getPendingResults,
  wait_for_results: waitForResults,
  cancel_task: cancelTask,
  inspect_task: inspectTask,

  check_plan: checkPlan,
  start_run: startRun,
  list_runs: listRuns,
  run_status: runStatusOperation,
  wait_for_run: waitForRun,
  resume_run: resumeRun,
  stop_run: stopRun,
  answer_task: findingItsRun(answerTask),
  retry_task: findingItsRun(retryTask),
  skip_task: findingItsRun(skipTask),
  request_review: requestReview,
  review_diff: reviewDiff,
  add_comment: addComment,
  request_changes: requestChanges,
  approve_result: approveRun,

  weft_read_graph: readGraph,
  weft_start: startRoleSession,
  weft_end: endRoleSession,
  weft_resume: resumeRoleSession,
  weft_claim_ready: claimReady,
  weft_claim_integration: claimIntegration,
  weft_abandon_assignment: abandonAssignment,
  weft_apply_ops: applyOps,
  weft_record_result: recordResult,
  weft_submit_candidate: submitCandidate,
  weft_request_replan: requestReplan,
  weft_advance_integration: advanceIntegration,
  weft_record_integration_outcome: recordIntegrationOutcome,
};
