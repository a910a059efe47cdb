import { z } from "zod";
import { waitingInBatch } from "@/lib/batch/waiting-request";
import type { Settings } from "@/lib/config/settings";
import { issueSpec } from "@/lib/forge/issue-spec";
import type { Plan } from "@/lib/plan/plan";
import { taskFields } from "@/lib/plan/task-schema";
import { titleOf } from "@/lib/plan/title";
import { orThrow, Refused, refuseFaults } from "@/lib/refusal";
import { runOfRequest } from "@/lib/run/planning/same-request";
import type { Request } from "@/lib/run/planning/types";
import { loadSettings } from "@/server/config/load";
import { ensureDriver } from "@/server/driver/background";
import { newBranchFor, routeOf } from "@/server/driver/start/route";
import { openRepository } from "@/server/git/repository";
import { type Context, defineOperation } from "@/server/operations/define";
import { runsOfRequest } from "@/server/plan/history";
import { batchLogs } from "@/server/store/batch-log";
import { statusOf } from "@/server/store/open-run";
import { checkoutsOf } from "@/server/workshop/sandbox/guarded";
import { type Begun, beginRun, startFields, startingSettings } from "./begin-run";
import { specPathOf } from "./read-inputs";

const input = z.strictObject({
  text: taskFields.content.optional().describe("What to build: a sentence, or pages of Markdown."),
  issue: z
    .int()
    .positive()
    .optional()
    .describe("An issue on origin, which the pull request closes. Without `text`, it is read."),
  note: taskFields.content.optional().describe("Words of your own to go with the issue."),
  noPlan: z.boolean().optional().describe("The text is the only task, and no planner runs."),
  yes: z.boolean().optional().describe("Build the planner's plan without waiting for approval."),
  again: z.boolean().optional().describe("Even if another run has had the same request."),
  spec: z.string().min(1).nullish().describe("A spec of your own, in place of the planner's."),
  newBranch: z.boolean().optional().describe("Without `into`, the target is a new branch."),
  ...startFields,
});

type Given = z.output<typeof input>;

async function requestOf({ text, issue, note }: Given, context: Context): Promise<Request> {
  let asked = text?.trim();
  if (asked === undefined && issue !== undefined) {
    const { readIssue } = await import("@/server/workspaces/issue-spec");
    asked = issueSpec(await readIssue(await openRepository(context.cwd), issue, context)).trim();
  }
  if (asked === undefined) {
    throw new Refused("bad-input", "There is neither a text nor an issue.", "Say what to build.");
  }
  const added = note ? `\n\n## What the user adds\n\n${note.trim()}` : "";
  return { text: asked + added, issue: issue ?? null };
}

function asOnlyTask({ text }: Request): Plan {
  const task = { id: "1", title: titleOf(text), content: text, dependencies: [], done: false };
  return { format: "weft", tasks: [task], cases: [], warnings: [] };
}

/** Anyone can write an issue, so its run is strict unless the user has named a mode. */
export async function settingsForIssue(
  root: string,
  given: Partial<Settings>,
): Promise<Partial<Settings>> {
  const { sandbox } = (await loadSettings(root, given)).settings;
  return { ...given, sandbox: sandbox ?? "strict" };
}

async function begin(given: Given, context: Context): Promise<Begun> {
  const request = await requestOf(given, context);
  const { noPlan = false, yes = false, spec } = given;
  return beginRun(given, context, async ({ repository, id, queue }) => {
    const isNewBranch = given.into === undefined && (given.pr || given.newBranch);
    const topic = { paths: [], heading: titleOf(request.text) };
    const into = isNewBranch ? await newBranchFor(repository, id, topic) : given.into;
    const route = await routeOf(repository, { ...given, into });
    const isWantedAnyway = given.again || given.id;
    const earlier = isWantedAnyway ? [] : runsOfRequest(repository, request);
    const target = isNewBranch ? undefined : route.target;
    const joining = orThrow(runOfRequest({ target, noPlan }, earlier));
    if (joining) return { ...joining, resumption: { spec, approvePlan: yes } };
    const batches = isWantedAnyway ? [] : batchLogs().map((log) => log.read());
    const checkouts = [repository.cwd, ...checkoutsOf(repository)];
    refuseFaults([waitingInBatch(request, checkouts, batches)]);
    const overrides =
      request.issue === null
        ? given.settings
        : await settingsForIssue(repository.cwd, given.settings);
    return {
      how: "create",
      ...(await startingSettings(repository, overrides, queue)),
      origin: { planPath: null, specPath: specPathOf(spec, null, context), selection: {}, request },
      route,
      plan: asOnlyTask(request),
      planner: noPlan ? undefined : { unseen: yes },
    };
  });
}

export const startFromText = defineOperation({
  name: "start-from-text",
  cli: "do",
  mcp: "start_from_text",
  paths: ["spec"],
  description:
    "Has a planner turn a text or an issue into a spec and tasks, and builds them in the background. A plan of several tasks waits for `approvePlan` or `replan` in a resume. A request that another run has begun returns that run; `again` starts a new one.",
  scope: "repository",
  readOnly: false,
  input,
  async handler(given, context) {
    const handle = await begin(given, context);
    await ensureDriver(handle);
    return statusOf(handle);
  },
});

/** The same without a driver, for a terminal that drives the run itself. */
export const startFromTextHere = { ...startFromText, handler: begin };
