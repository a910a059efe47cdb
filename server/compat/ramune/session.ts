import { z } from "zod";
import { graphOf } from "@/lib/compat/ramune/graph";
import { graphOperationSchema, operationSteps } from "@/lib/compat/ramune/operations";
import { endSession, inSession } from "@/lib/compat/ramune/session";
import { defineOperation } from "@/server/operations/define";
import { openRunForWork, openRunIfAny } from "@/server/operations/runs/open-run";
import { requestId } from "@/server/operations/runs/run-input";
import { steer } from "@/server/operations/runs/steer";
import { SessionFiles } from "@/server/roles/session-files";
import { ask } from "@/server/store/send";
import { expectedRevision, graphIn, reason, sessionRun } from "./input";

export const readGraph = defineOperation({
  name: "read-graph",
  mcp: "weft_read_graph",
  description:
    "The graph of the open run: its revision, the session, and each node with its status, result and claim.",
  scope: "repository",
  readOnly: true,
  input: z.object({}),
  handler: async (_input, { cwd }) =>
    graphOf((await openRunIfAny(cwd))?.log.read() ?? null, Date.now()),
});

export const startRoleSession = defineOperation({
  name: "start-session",
  mcp: "weft_start",
  description:
    "Starts a session in which agents take roles. Until weft_end, you only orchestrate: you edit no files, and hand planning, work and integration to the subagents.",
  scope: "repository",
  readOnly: false,
  input: z.object({ goal: reason.describe("What the session is to achieve.") }),
  async handler({ goal }, context) {
    const handle = await openRunForWork(context);
    new SessionFiles(handle.repository.commonDir).markActive();
    ask(handle.log, context.actor, [{ type: "start-session", goal }]);
    return graphIn(handle);
  },
});

export const resumeRoleSession = defineOperation({
  name: "resume-session",
  mcp: "weft_resume",
  description:
    "Takes over the active session, as after a crash. Every claim keeps its worktree and edits, under a new fence that the reply gives; the old fences are stale. Hand each to a worker, or abandon it.",
  scope: "repository",
  readOnly: false,
  input: z.object({ expected_revision: expectedRevision.optional() }),
  async handler({ expected_revision }, context) {
    const handle = await sessionRun(context.cwd);
    new SessionFiles(handle.repository.commonDir).markActive();
    await steer(handle, context, [inSession(expected_revision), { type: "resume-session" }]);
    return graphIn(handle);
  },
});

export const endRoleSession = defineOperation({
  name: "end-session",
  mcp: "weft_end",
  description:
    "Ends the session, and with it every restriction. It is refused while a node is running or has yet to be integrated.",
  scope: "repository",
  readOnly: false,
  input: z.object({}),
  async handler(_input, { cwd, actor }) {
    const handle = await sessionRun(cwd);
    ask(handle.log, actor, [inSession(), endSession]);
    new SessionFiles(handle.repository.commonDir).clear();
    return graphIn(handle);
  },
});

export const applyOps = defineOperation({
  name: "apply-ops",
  mcp: "weft_apply_ops",
  description:
    "Edits the graph, all or nothing. It is refused if the graph has changed since `expected_revision`, or if it would change a node that is running or being integrated.",
  scope: "repository",
  readOnly: false,
  input: z.object({
    expected_revision: expectedRevision,
    operations: z.array(graphOperationSchema).min(1).max(1000),
    requestId,
  }),
  async handler({ expected_revision, operations, requestId }, context) {
    const handle = await sessionRun(context.cwd);
    const steps = [inSession(expected_revision), ...operationSteps(operations, context.actor)];
    await steer(handle, context, steps, { requestId });
    return graphIn(handle);
  },
});

export const roleSessionOperations = [
  readGraph,
  startRoleSession,
  resumeRoleSession,
  endRoleSession,
  applyOps,
] as const;
