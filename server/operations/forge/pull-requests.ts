import { z } from "zod";
import { isNew } from "@/lib/run/delivery/feedback";
import { gatherFeedback, WRITERS_ONLY } from "@/server/forge/gather";
import { findOrigin, originProject } from "@/server/forge/origin";
import { propose, refuseUnfinished } from "@/server/forge/proposal";
import { isHandWritten, ownText, publish } from "@/server/forge/publish";
import { openRepository } from "@/server/git/repository";
import { defineOperation } from "@/server/operations/define";
import { openRun } from "@/server/store/open-run";
import { ask } from "@/server/store/send";
import { driveIfDue, linkOf, lookAfter, syncFeedback, visitOf } from "./look";

const run = z.string().optional().describe("The run's id; by default the latest.");
const base = z.string().trim().min(1).max(1024).optional();

const KEY = /^((line|review|comment|note)-\d+|(check:.*|conflict)@\w+)$/s;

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
    const own = await ownText(repository, current, project, existing);
    const keepsBody = existing !== null && isHandWritten(existing);
    return {
      title: existing?.title ?? own.title,
      body: keepsBody ? existing.body : own.body,
      /** What Weft would have written, where the body is a person's. */
      unusedBody: keepsBody ? own.body : null,
      head,
      base,
      notes,
      existing,
    };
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
    const { project, request } = await visitOf(await openRun(context.cwd, input.run), context);
    const notes: string[] = [];
    const checks = await project.client.checks(request, (text) => notes.push(text));
    const { body: _body, ...summary } = request;
    return {
      forge: project.connection.kind,
      ...summary,
      checks: checks
        .filter(({ redundant }) => !redundant)
        .map(({ key, name, state, url }) => ({ key, name, state, url })),
      notes,
    };
  },
});

export const pullRequestFeedback = defineOperation({
  name: "pull-request-feedback",
  description: "The comments and failed checks that a sync would take, and those it would not.",
  scope: "repository",
  readOnly: true,
  input: z.object({ run }),
  async handler(input, context) {
    const visit = await visitOf(await openRun(context.cwd, input.run), context);
    const { feedback, skipped, remaining, notes } = await gatherFeedback(visit, WRITERS_ONLY);
    const fresh = feedback
      .filter((each) => isNew(visit.run, each))
      .map(({ keys, title, detail, file, line }) => ({ keys, title, detail, file, line }));
    return { feedback: fresh, conflicts: visit.request.conflicts, skipped, remaining, notes };
  },
});

export const pullRequestLeaveOut = defineOperation({
  name: "pull-request-leave-out",
  cli: "pr leave-out",
  callers: ["person"],
  description: "Marks comments and failed checks as needing no work, so that no sync takes them.",
  scope: "repository",
  readOnly: false,
  input: z.object({
    run,
    keys: z
      .array(z.string().regex(KEY, "must be a key that `weft pr sync --dry-run` lists").max(1000))
      .min(1)
      .max(3000),
  }),
  async handler({ run: id, keys }, { cwd, actor }) {
    const { log } = await openRun(cwd, id);
    ask(log, actor, [{ type: "leave-out-feedback", keys }]);
    return { run: log.id, keys };
  },
});

export const pullRequestSync = defineOperation({
  name: "pull-request-sync",
  cli: "pr sync",
  callers: ["person"],
  description:
    "Turns new comments and failed checks into findings, and takes up commits that others pushed and a base that conflicts. The run fixes, gates, reviews, pushes and replies in the background.",
  scope: "repository",
  readOnly: false,
  input: z.object({
    run,
    fromAnyone: z.boolean().default(false).describe("Also from authors without write access."),
    accepted: z.array(z.string()).default([]).describe("Keys from `skipped` to take all the same."),
    retry: z.boolean().default(false).describe("Also checks that the fixer has tried in vain."),
  }),
  handler: async ({ run: id, ...options }, context) =>
    syncFeedback(await openRun(context.cwd, id), options, context),
});

export const pullRequestLook = defineOperation({
  name: "pull-request-look",
  callers: ["person"],
  description:
    "One look of a watch: sends writers' new comments, failed checks and conflicts to the agents, while `prRounds` allows.",
  scope: "repository",
  readOnly: false,
  input: z.object({ run }),
  handler: async (input, context) => lookAfter(await openRun(context.cwd, input.run), context),
});

export const pullRequestOperations = [
  forgeOrigin,
  pullRequestPreview,
  pullRequestCreate,
  pullRequestStatus,
  pullRequestFeedback,
  pullRequestLeaveOut,
  pullRequestSync,
  pullRequestLook,
] as const;
