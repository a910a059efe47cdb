import { z } from "zod";
import { type Fence, fenceOf, type NodeStatus, statusOf } from "@/lib/compat/ramune/graph";
import {
  checkFence,
  claimNext,
  fenced,
  holdBack,
  inSession,
  whileFenced,
} from "@/lib/compat/ramune/session";
import type { TaskId } from "@/lib/plan/plan";
import { orThrow, Refused } from "@/lib/refusal";
import type { Step } from "@/lib/run/accept";
import { attemptRef, nameOf, workOf } from "@/lib/run/queries";
import type { Run } from "@/lib/run/state";
import { hasEditsToLand } from "@/lib/run/train/gates";
import { type Context, defineOperation } from "@/server/operations/define";
import { refresh } from "@/server/operations/runs/open-run";
import { clientName } from "@/server/operations/runs/run-input";
import { catchUpWithTarget, steer, until } from "@/server/operations/runs/steer";
import { part, take } from "@/server/operations/tasks/life-cycle";
import { expectedRevision, fence, reason, roleRun, sessionRun } from "./input";

export const claimReady = defineOperation({
  name: "claim-ready",
  mcp: "weft_claim_ready",
  description:
    "Claims nodes that are ready. Each assignment has a fence, a worktree of its own and instructions: give all three to one worker. No timer takes a claim back. With none ready, `assignments` is empty.",
  scope: "repository",
  readOnly: false,
  input: z.object({
    limit: z.int().min(1).max(100).default(1).describe("The most nodes to claim."),
    node_ids: z.array(z.string()).optional().describe("Claim only among these."),
    expected_revision: expectedRevision.optional(),
    client: clientName,
  }),
  async handler(given, context) {
    const handle = await sessionRun(context.cwd);
    await refresh(handle, context);
    await catchUpWithTarget(handle, context);
    // Chosen and taken in one transaction, so that two clients never get the same node.
    const claims = Array(given.limit).fill(claimNext(`${given.client} (MCP)`, given.node_ids));
    const taken = await take(handle, context, [inSession(given.expected_revision), ...claims]);
    const run = handle.log.read();
    const assignments = taken.map(({ attempt, ...briefing }) => {
      const work = workOf(run, attempt.work);
      const effect = work.task.readOnly ? "read_only" : "repository_change";
      return { fence: fenceOf(run, work, attempt.id), title: work.task.title, effect, ...briefing };
    });
    return { revision: run.revision, goal: run.roleSession?.goal ?? null, assignments };
  },
});

interface Receipt {
  node_id: string;
  status: NodeStatus;
  files: string[];
  /** Where the edits of the claim are kept. */
  ref: string | null;
  revision: number;
}

function receipt(run: Run, { id, node_id }: Fence, task: string): Receipt {
  const work = workOf(run, task);
  const edits = run.attempts.get(id)?.edits;
  const ref = edits ? attemptRef(run, id) : null;
  return {
    node_id,
    status: statusOf(run, work),
    files: edits?.files ?? [],
    ref,
    revision: run.revision,
  };
}

const report = z.object({
  summary: reason.describe("What you did or found, and what others must know."),
  data: z.unknown().optional().describe("Any JSON that the nodes after this one should get."),
});

async function submit(
  context: Context,
  given: { fence: Fence; report: z.output<typeof report>; unchanged?: boolean },
  readOnly: boolean,
): Promise<Receipt> {
  const handle = await roleRun(context.cwd);
  const work = orThrow(fenced(handle.log.read(), given.fence, "work"));
  if ((work.task.readOnly ?? false) !== readOnly) {
    const [kind, tool] = readOnly
      ? ["changes files", "submit_candidate"]
      : ["is read-only", "record_result"];
    throw new Refused("wrong-effect", `${nameOf(work)} ${kind}.`, `Call weft_${tool}.`);
  }
  const { summary, data } = given.report;
  const text = data == null ? summary : `${summary}\n\n${JSON.stringify(data)}`;
  const result = { status: "done", summary: text, unchanged: given.unchanged };
  await part(handle, context, given.fence.id, {
    result,
    first: [whileFenced(given.fence, "work")],
  });
  // With nothing to land, the driver settles it; the nodes after it are ready only then.
  const isOver = (run: Run): boolean =>
    workOf(run, work.id).phase !== "ready" || hasEditsToLand(workOf(run, work.id));
  return receipt(await until(handle, isOver, context.signal), given.fence, work.id);
}

export const recordResult = defineOperation({
  name: "record-result",
  mcp: "weft_record_result",
  description: "Finishes a read-only node. Its report is given to the nodes that depend on it.",
  scope: "repository",
  readOnly: false,
  input: z.object({ fence, report }),
  handler: (given, context) => submit(context, given, true),
});

export const submitCandidate = defineOperation({
  name: "submit-candidate",
  mcp: "weft_submit_candidate",
  description:
    "Submits what is in your worktree, committed or not, as the node's candidate. One that wrote outside the node's files, left conflict markers or changed nothing is refused, and your claim goes on.",
  scope: "repository",
  readOnly: false,
  input: z.object({
    fence,
    report,
    unchanged: z.boolean().optional().describe("Nothing needed changing; the report says why."),
  }),
  handler: (given, context) => submit(context, given, false),
});

/** Ends a claim of either kind: a worker's attempt, or an integrator's hold on a candidate. */
async function endClaim(
  context: Context,
  claim: Fence,
  ofWorker: { result: object } | { why: string },
  ofIntegrator: (task: TaskId) => Step[],
): Promise<Receipt> {
  const handle = await roleRun(context.cwd);
  const { work, of } = orThrow(checkFence(handle.log.read(), claim));
  const first = [whileFenced(claim, of)];
  if (of === "work") await part(handle, context, claim.id, { ...ofWorker, first });
  else await steer(handle, context, [...first, ...ofIntegrator(work.id)]);
  return receipt(handle.log.read(), claim, work.id);
}

export const requestReplan = defineOperation({
  name: "request-replan",
  mcp: "weft_request_replan",
  description: "Ends your claim and blocks the node until the planner reopens it. Edits are kept.",
  scope: "repository",
  readOnly: false,
  input: z.object({ fence, reason: reason.describe("What the planner must decide or change.") }),
  handler: ({ fence: claim, reason: message }, context) =>
    endClaim(context, claim, { result: { status: "needs_help", message } }, (task) =>
      holdBack(task, message),
    ),
});

export const abandonAssignment = defineOperation({
  name: "abandon-assignment",
  mcp: "weft_abandon_assignment",
  description:
    "Ends a claim whose worker or integrator is gone. The node can be claimed again, and its next worker starts from the edits so far. Whatever comes later with this fence changes nothing.",
  scope: "repository",
  readOnly: false,
  input: z.object({ fence, reason: reason.optional() }),
  handler: (given, context) =>
    endClaim(context, given.fence, { why: `Abandoned. ${given.reason ?? ""}`.trim() }, (work) => [
      { type: "close-integration", work },
    ]),
});

export const roleWorkOperations = [
  claimReady,
  recordResult,
  submitCandidate,
  requestReplan,
  abandonAssignment,
] as const;
