import { z } from "zod";
import { orThrow, Refused } from "@/lib/refusal";
import { type Fence, fenceOf, type NodeStatus, statusOf } from "@/lib/roles/graph";
import {
  abandonIntegration,
  checkFence,
  fenced,
  holdBack,
  inSession,
  nextToClaim,
  whileFenced,
} from "@/lib/roles/session";
import { accept, type Step } from "@/lib/run/accept";
import { emit } from "@/lib/run/acceptors";
import { attemptOf, attemptRef, nameOf, workOf } from "@/lib/run/queries";
import type { AttemptId, Run } from "@/lib/run/state";
import { defineOperation } from "@/server/operations/define";
import { act, catchUpWithTarget, nudge, refresh, until } from "@/server/operations/runs/open-run";
import { clientName } from "@/server/operations/runs/run-input";
import type { RunHandle } from "@/server/store/open-run";
import { sendAll } from "@/server/store/send";
import { Claim } from "@/server/workshop/claim";
import { expectedRevision, fence, reason, roleRun, sessionRun } from "./input";

/** Chooses and claims in one transaction, so that two clients never get the same node. */
function takeClaims(
  { log }: RunHandle,
  given: { limit: number; node_ids?: string[]; expected_revision?: number; client: string },
): AttemptId[] {
  const claimed: string[] = [];
  const claimNext: Step = (run) => {
    const next = nextToClaim(run, given.node_ids);
    if (!next.ok) return next;
    if (!next.value) return emit();
    claimed.push(next.value.id);
    const holder = `${given.client} (MCP)`;
    return accept(run, { type: "claim", work: next.value.id, holder }, Date.now());
  };
  const claims = Array.from({ length: given.limit }, () => claimNext);
  const run = sendAll(log, [inSession(given.expected_revision), ...claims]);
  return claimed.flatMap((id) => workOf(run, id).current ?? []);
}

export const claimReady = defineOperation({
  name: "claim-ready",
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
    const claims = takeClaims(handle, given).map((id) => new Claim(handle, id));
    const made = await Promise.allSettled(claims.map((claim) => claim.furnish(context.signal)));
    const run = handle.log.read();
    const assignments = [];
    for (const [index, { id }] of claims.entries()) {
      const briefing = made[index];
      if (briefing?.status !== "fulfilled") {
        // The caller hears only the refusal, so it must hold no claim that it does not know of.
        for (const claim of claims) await claim.abandon("Another worktree of the batch failed.");
        throw briefing?.reason;
      }
      const work = workOf(run, attemptOf(run, id).work);
      const effect = work.task.readOnly ? "read_only" : "repository_change";
      assignments.push({
        fence: fenceOf(run, work, id),
        title: work.task.title,
        effect,
        ...briefing.value,
      });
    }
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

async function handIn(
  cwd: string,
  given: { fence: Fence; report: z.output<typeof report>; unchanged?: boolean },
  readOnly: boolean,
): Promise<{ handle: RunHandle; task: string }> {
  const handle = await roleRun(cwd);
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
  await new Claim(handle, given.fence.id).handIn(result, [whileFenced(given.fence, "work")]);
  await nudge(handle);
  return { handle, task: work.id };
}

/** With nothing to land, the driver settles it; the nodes after it are ready only then. */
async function receiptOnceSettled(
  { handle, task }: { handle: RunHandle; task: string },
  claim: Fence,
  signal: AbortSignal,
): Promise<Receipt> {
  const isOver = (run: Run): boolean => {
    const { phase, saved } = workOf(run, task);
    return phase !== "ready" || (saved?.files.length ?? 0) > 0;
  };
  return receipt(await until(handle, isOver, signal), claim, task);
}

export const recordResult = defineOperation({
  name: "record-result",
  description: "Finishes a read-only node. Its report is given to the nodes that depend on it.",
  scope: "repository",
  readOnly: false,
  input: z.object({ fence, report }),
  handler: async (given, { cwd, signal }) =>
    receiptOnceSettled(await handIn(cwd, given, true), given.fence, signal),
});

export const submitCandidate = defineOperation({
  name: "submit-candidate",
  description:
    "Submits what is in your worktree, committed or not, as the node's candidate. One that wrote outside the node's files, left conflict markers or changed nothing is refused, and your claim goes on.",
  scope: "repository",
  readOnly: false,
  input: z.object({
    fence,
    report,
    unchanged: z.boolean().optional().describe("Nothing needed changing; the report says why."),
  }),
  handler: async (given, { cwd, signal }) =>
    receiptOnceSettled(await handIn(cwd, given, false), given.fence, signal),
});

export const requestReplan = defineOperation({
  name: "request-replan",
  description: "Ends your claim and blocks the node until the planner reopens it. Edits are kept.",
  scope: "repository",
  readOnly: false,
  input: z.object({ fence, reason: reason.describe("What the planner must decide or change.") }),
  async handler(given, { cwd }) {
    const handle = await roleRun(cwd);
    const { work, of } = orThrow(checkFence(handle.log.read(), given.fence));
    const isCurrent = whileFenced(given.fence, of);
    if (of === "work") {
      const result = { status: "needs_help", message: given.reason };
      await new Claim(handle, given.fence.id).handIn(result, [isCurrent]);
    } else {
      sendAll(handle.log, [isCurrent, (run) => holdBack(run, workOf(run, work.id), given.reason)]);
    }
    await nudge(handle);
    return receipt(handle.log.read(), given.fence, work.id);
  },
});

export const abandonAssignment = defineOperation({
  name: "abandon-assignment",
  description:
    "Ends a claim whose worker or integrator is gone. The node can be claimed again, and its next worker starts from the edits so far. Whatever comes later with this fence changes nothing.",
  scope: "repository",
  readOnly: false,
  input: z.object({ fence, reason: reason.optional() }),
  async handler(given, { cwd }) {
    const handle = await roleRun(cwd);
    const { work, of } = orThrow(checkFence(handle.log.read(), given.fence));
    const isCurrent = whileFenced(given.fence, of);
    if (of === "work") {
      await new Claim(handle, given.fence.id).abandon(`Abandoned. ${given.reason ?? ""}`.trim(), [
        isCurrent,
      ]);
      await nudge(handle);
    } else {
      await act(handle, () => [isCurrent, () => abandonIntegration(work)]);
    }
    return receipt(handle.log.read(), given.fence, work.id);
  },
});

export const roleWorkOperations = [
  claimReady,
  recordResult,
  submitCandidate,
  requestReplan,
  abandonAssignment,
] as const;
