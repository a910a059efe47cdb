import { z } from "zod";
import { orThrow } from "@/lib/refusal";
import { noPullRequest } from "@/lib/run/delivery/accept";
import type { PullRequest } from "@/lib/run/delivery/types";
import type { Run } from "@/lib/run/state";
import { ensureDriver } from "@/server/driver/background";
import { hasWorkToDo } from "@/server/driver/driver";
import { takeUpPushes } from "@/server/driver/landing/push";
import { linkedRequest } from "@/server/forge/client";
import { gatherFeedback } from "@/server/forge/gather";
import { findOrigin, openProject, originProject } from "@/server/forge/origin";
import { describeRun, propose, refuseUnfinished } from "@/server/forge/proposal";
import { endedRefusal, publish } from "@/server/forge/publish";
import { openRepository } from "@/server/git/repository";
import { defineOperation } from "@/server/operations/define";
import { openRun, type RunHandle } from "@/server/store/open-run";
import { ask, send } from "@/server/store/send";

const run = z.string().optional().describe("The run's id; by default the latest.");
const base = z.string().trim().min(1).max(1024).optional();

function linkOf(run: Run): PullRequest {
  return run.pullRequest ?? orThrow(noPullRequest(run));
}

async function driveIfDue(handle: RunHandle): Promise<void> {
  if (hasWorkToDo({ ...handle.log.read(), stopRequested: false })) await ensureDriver(handle);
}

const forgeOrigin = defineOperation({
  name: "forge-origin",
  description: "The connected forge that origin is on, or why there is none. It asks no forge.",
  scope: "repository",
  readOnly: true,
  input: z.object({}),
  handler: async (_input, { cwd }) => findOrigin(await openRepository(cwd)),
});

/** It is not read-only, because it fetches. */
export const pullRequestPreview = defineOperation({
  name: "pull-request-preview",
  description: "The head, base, title and body that an applied run's pull request would have.",
  scope: "repository",
  readOnly: false,
  input: z.object({ run, base }),
  async handler(input, context) {
    const { repository, log } = await openRun(context.cwd, input.run);
    const current = log.read();
    refuseUnfinished(current);
    const project = await originProject(repository, context);
    const proposal = await propose({ repository, run: current, project }, input.base, context);
    const existing = await project.client.findOpen(proposal.head);
    const { head, base, notes } = proposal;
    return { ...(await describeRun(repository, current, project)), head, base, notes, existing };
  },
});

export const pullRequestCreate = defineOperation({
  name: "pull-request-create",
  cli: "pr",
  callers: ["person"],
  description:
    "Pushes an applied run and opens its pull request. Repeating it opens no second one.",
  scope: "repository",
  readOnly: false,
  input: z.object({
    run,
    base,
    title: z.string().trim().min(1, "must not be empty").optional(),
    body: z.string().optional(),
    draft: z.boolean().default(false),
    another: z.boolean().default(false),
  }),
  async handler({ run: id, ...options }, context) {
    const handle = await openRun(context.cwd, id);
    const { request, created, notes } = await publish(handle, options, context);
    await driveIfDue(handle);
    const { body: _body, ...summary } = request;
    return { forge: linkOf(handle.log.read()).forge, ...summary, created, notes };
  },
});

export const pullRequestStatus = defineOperation({
  name: "pull-request-status",
  description: "Asks the forge for the state and checks of a run's pull request.",
  scope: "repository",
  readOnly: true,
  input: z.object({ run }),
  async handler(input, context) {
    const link = linkOf((await openRun(context.cwd, input.run)).log.read());
    const { client } = await openProject(link.host, link.repository, context);
    const request = await linkedRequest(client, link);
    const notes: string[] = [];
    const checks = await client.checks(request, (text) => notes.push(text));
    const { body: _body, ...summary } = request;
    return {
      forge: link.forge,
      ...summary,
      checks: checks
        .filter(({ redundant }) => !redundant)
        .map(({ key, name, state, url }) => ({ key, name, state, url })),
      notes,
    };
  },
});

export const pullRequestSync = defineOperation({
  name: "pull-request-sync",
  cli: "pr sync",
  callers: ["person"],
  description:
    "Turns new comments and failed checks into findings, and takes up commits that others pushed. The run fixes, gates, reviews and pushes in the background.",
  scope: "repository",
  readOnly: false,
  input: z.object({
    run,
    fromAnyone: z.boolean().default(false).describe("Also from authors without write access."),
    accepted: z.array(z.string()).default([]).describe("Keys from `skipped` to take all the same."),
  }),
  async handler(input, context) {
    const handle = await openRun(context.cwd, input.run);
    const { repository, log } = handle;
    const link = linkOf(log.read());
    const project = await openProject(link.host, link.repository, context);
    const request = await linkedRequest(project.client, link);
    const before = send(log, { type: "observe-pull-request", ended: request.state !== "open" });
    if (request.state !== "open") throw endedRefusal(link, request.state);

    try {
      const pulledCommits = await takeUpPushes(handle, project, request, context);
      context.progress("Reading comments and checks");
      const where = { repository, run: before, client: project.client };
      const trust = { ...input, self: project.connection.account.login };
      const { feedback, ...leftOut } = await gatherFeedback(where, request, trust);
      const after = ask(log, context.actor, [{ type: "take-feedback", feedback }]).run;
      const findings = [...after.findings.values()]
        .filter(({ id, source }) => source === "forge" && !before.findings.has(id))
        .map(({ id, title, file, line }) => ({ id, title, file, line }));
      return { run: log.id, url: link.url, findings, pulledCommits, ...leftOut };
    } finally {
      await driveIfDue(handle);
    }
  },
});

export const pullRequestOperations = [
  forgeOrigin,
  pullRequestPreview,
  pullRequestCreate,
  pullRequestStatus,
  pullRequestSync,
] as const;
