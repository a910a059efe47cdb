import { z } from "zod";
import { fenceOf, statusOf } from "@/lib/compat/ramune/graph";
import {
  fenced,
  INTEGRATION_OUTCOMES,
  inSession,
  integrationState,
  nextToIntegrate,
  recordOutcome,
  whileFenced,
} from "@/lib/compat/ramune/session";
import { ok, orThrow, Refused } from "@/lib/refusal";
import type { Step } from "@/lib/run/accept";
import { landingObstacle } from "@/lib/run/delivery/target";
import { lastAttemptOf, workOf } from "@/lib/run/queries";
import type { Run, Sha } from "@/lib/run/state";
import { shortSha } from "@/lib/words";
import { branchRef, resolveCommit } from "@/server/git/refs";
import { defineOperation } from "@/server/operations/define";
import { commitId } from "@/server/operations/review/review-views";
import { refresh } from "@/server/operations/runs/open-run";
import { clientName, waitSeconds, withinSeconds } from "@/server/operations/runs/run-input";
import { steer, until } from "@/server/operations/runs/steer";
import { isDriverAlive, type RunHandle } from "@/server/store/open-run";
import { ask } from "@/server/store/send";
import { expectedRevision, fence, reason, roleRun, sessionRun } from "./input";

const expectedHead = commitId.optional().describe("Refuses if the target is at another commit.");

async function targetHead({ repository, log }: RunHandle, expected?: string): Promise<Sha | null> {
  const { target } = log.read();
  const head = await resolveCommit(repository, branchRef(target));
  if (expected === undefined || head?.startsWith(expected)) return head;
  const message = `${target} is at ${shortSha(head ?? "no commit")}, not ${shortSha(expected)}.`;
  throw new Refused("head-moved", message, "Look at what changed, then try again.");
}

export const claimIntegration = defineOperation({
  name: "claim-integration",
  mcp: "weft_claim_integration",
  description:
    "Claims the oldest candidate that awaits integration. Give the assignment to an integrator. With none waiting, `assignment` is null.",
  scope: "repository",
  readOnly: false,
  input: z.object({
    node_id: z.string().optional().describe("Claim only this one."),
    canonical_head_before: expectedHead,
    expected_revision: expectedRevision.optional(),
    client: clientName,
  }),
  async handler(given, { cwd, actor }) {
    const handle = await sessionRun(cwd);
    const head = await targetHead(handle, given.canonical_head_before);
    const claiming: Step = (current) => {
      const work = nextToIntegrate(current, given.node_id)?.id;
      const holder = `${given.client} (MCP)`;
      return ok(work === undefined ? [] : [{ type: "claim-integration", work, holder }]);
    };
    const { run, events } = ask(handle.log, actor, [inSession(given.expected_revision), claiming]);
    const [claimed] = events;
    const work = claimed?.type === "integration-claimed" ? workOf(run, claimed.work) : null;
    if (!work?.integration || !work.saved) return { revision: run.revision, assignment: null };
    const { base, head: commit, files } = work.saved;
    const assignment = {
      fence: fenceOf(run, work, work.integration.id),
      title: work.task.title,
      report: work.summary,
      candidate: { base, commit, files, attempt: lastAttemptOf(run, work)?.id ?? null },
      canonical_head: head,
    };
    return { revision: run.revision, assignment };
  },
});

export const advanceIntegration = defineOperation({
  name: "advance-integration",
  mcp: "weft_advance_integration",
  description:
    "Has Weft merge the candidate onto the newest head, gate that exact commit and apply it, and waits for the outcome. Call it again while `stage` is `integrating`. A conflict inserts a resolution node; a failed gate puts the node back for a worker, with the output.",
  scope: "repository",
  readOnly: false,
  input: z.object({ fence, expected_head: expectedHead, timeout_seconds: waitSeconds }),
  async handler(given, context) {
    const handle = await roleRun(context.cwd);
    const { id } = orThrow(fenced(handle.log.read(), given.fence, "integration"));
    const stateIn = (run: Run): ReturnType<typeof integrationState> =>
      integrationState(run, workOf(run, id));
    if (stateIn(handle.log.read()).stage === "claimed")
      await targetHead(handle, given.expected_head);
    await refresh(handle, context);
    await steer(handle, context, [
      whileFenced(given.fence, "integration"),
      (run) => ok(stateIn(run).stage === "claimed" ? [{ type: "land", work: id }] : []),
    ]);
    const isOver = (run: Run): boolean =>
      stateIn(run).stage === "finished" ||
      (landingObstacle(run) !== null && !isDriverAlive(handle));
    const run = await until(handle, isOver, withinSeconds(given.timeout_seconds, context.signal));
    return { node_id: given.fence.node_id, ...stateIn(run) };
  },
});

const outcomeKind = z.enum(INTEGRATION_OUTCOMES);

export const recordIntegrationOutcome = defineOperation({
  name: "record-integration-outcome",
  mcp: "weft_record_integration_outcome",
  description:
    "Closes an integration. `success`, `conflict` and `verification_failed` are accepted only if Weft saw just that. `candidate_rejected` turns down one that has not landed, and blocks its node for the planner.",
  scope: "repository",
  readOnly: false,
  input: z.object({
    fence,
    outcome: z.union([
      z.object({ kind: outcomeKind, reason: reason.optional() }),
      outcomeKind.transform((kind) => ({ kind })),
    ]),
  }),
  async handler(given, context) {
    const handle = await roleRun(context.cwd);
    const { id } = orThrow(fenced(handle.log.read(), given.fence, "integration"));
    const { run } = await steer(handle, context, [
      whileFenced(given.fence, "integration"),
      (current) => recordOutcome(current, workOf(current, id), given.outcome),
    ]);
    const work = workOf(run, id);
    const { node_id } = given.fence;
    return { node_id, status: statusOf(run, work), commit: work.commit, revision: run.revision };
  },
});

export const roleIntegrationOperations = [
  claimIntegration,
  advanceIntegration,
  recordIntegrationOutcome,
] as const;
