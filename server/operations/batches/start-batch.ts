import path from "node:path";
import { z } from "zod";
import type { BatchIntent } from "@/lib/batch/accept";
import { type Sifted, withoutThoseHeld } from "@/lib/batch/items";
import { jointItem } from "@/lib/batch/joint";
import {
  BATCH_PREFIX,
  type BatchFacts,
  DEFAULT_POLL_SECONDS,
  type Home,
  MOST_ITEMS,
  type Recipe,
} from "@/lib/batch/state";
import { jointTargetOf } from "@/lib/batch/ways";
import type { Settings } from "@/lib/config/settings";
import type { Task } from "@/lib/plan/plan";
import { type Refusal, Refused, refuseFaults } from "@/lib/refusal";
import { commandsOf } from "@/lib/run/commands";
import { ensureBatchDriver } from "@/server/driver/background";
import { checkBaseAhead, newRunId } from "@/server/driver/start/create-run";
import { setupFaults } from "@/server/driver/start/preflight";
import { routeFaults, routeOf } from "@/server/driver/start/route";
import { surveyFolders } from "@/server/driver/start/survey";
import type { QueueLook } from "@/server/executors/executor";
import { checkQueue, isQueueTheDefault } from "@/server/executors/queue-choice";
import { openRepository, type Repository } from "@/server/git/repository";
import { type Context, defineOperation } from "@/server/operations/define";
import { startFields, startingSettings } from "@/server/operations/runs/begin-run";
import { specPathOf } from "@/server/operations/runs/read-inputs";
import { pullRequestFault, selectionSchema, usesQueue } from "@/server/operations/runs/run-input";
import { batchLogs, beginBatch } from "@/server/store/batch-log";
import { recordsFolder } from "@/server/store/files";
import { withLock } from "@/server/store/lock";
import { type BatchHandle, openBatch } from "@/server/store/open-batch";
import { oneStartAtATime } from "@/server/store/starts";
import {
  authorityOf,
  noTargetToName,
  termFaults,
  termFields,
  termsOf,
  withBudgetOf,
} from "./batch-input";
import { settingsFor, whoHas } from "./effects";
import { digest, type Gathered, gatherItems, givenItem } from "./gather-items";
import { givenProject } from "./project/project-input";
import { beginProject } from "./project/start-project";
import { AGAIN, goOnWith } from "./resume-batch";

const input = z.strictObject({
  items: z.array(givenItem).max(MOST_ITEMS).default([]),
  label: z
    .string()
    .trim()
    .min(1)
    .max(255)
    .optional()
    .describe("Also origin's open issues to which someone with write access gave this label."),
  spec: z.string().min(1).nullish().describe("For every item; by default each plan's own."),
  selection: selectionSchema
    .default({})
    .describe("With `again`, even what another batch or run has."),
  noPlan: z
    .boolean()
    .default(false)
    .describe("A text or an issue is one task, and no planner runs."),
  together: z
    .boolean()
    .default(false)
    .describe("Join the items' results, review them as a whole, and apply them once."),
  project: givenProject.optional(),
  fromTarget: startFields.fromTarget,
  queue: usesQueue,
  ...termFields,
});

type Given = z.output<typeof input>;

/** Stands for the tasks that a planner has yet to write. */
const SOME_TASK: Task = { id: "1", title: "", content: "", dependencies: [], done: false };

/** What the runs would be started with: one entry for each plan, and one for each other kind of item. */
async function prospectsOf(
  repository: Repository,
  { home, recipe, label }: BatchFacts,
  { items, plans }: Gathered,
  queue: QueueLook | null,
): Promise<{ settings: Settings; tasks: Task[] }[]> {
  const kinds = new Set(items.map(({ source }) => source.kind));
  if (label !== null) kinds.add("issue");
  kinds.delete("plan");
  const others = [...kinds].map(async (kind) => {
    const overrides = await settingsFor({ ...home, source: { kind } }, recipe.settings);
    const { settings } = await startingSettings(repository, overrides, queue);
    return { settings, tasks: [SOME_TASK] };
  });
  return [...plans, ...(await Promise.all(others))];
}

/** Checks what every item needs and then the base, once for each set of settings that differ. */
async function checkAhead(
  repository: Repository,
  { home, limits }: BatchFacts,
  prospects: Awaited<ReturnType<typeof prospectsOf>>,
  context: Context,
  { onQueue }: { onQueue: boolean },
): Promise<BatchIntent[]> {
  const alike = new Map<string, { settings: Settings; tasks: Task[] }>();
  for (const { settings, tasks } of prospects) {
    context.consent?.(commandsOf(settings, tasks));
    const key = digest(settings);
    alike.set(key, { settings, tasks: [...(alike.get(key)?.tasks ?? []), ...tasks] });
  }
  for (const { settings, tasks } of alike.values()) {
    refuseFaults(await setupFaults(repository, withBudgetOf(limits, settings), tasks, { onQueue }));
  }
  // On a queue it is a worker that checks the base, as the first item starts.
  if (onQueue) return [];
  const checks = new Map<string, Extract<BatchIntent, { type: "record-base-check" }>>();
  const baseChecks: Context["baseChecks"] = async (key, run) => {
    const check = checks.get(key)?.check ?? (await run());
    checks.set(key, { type: "record-base-check", key, check });
    return check;
  };
  for (const { settings } of alike.values())
    await checkBaseAhead(repository, { settings, base: home.base }, { ...context, baseChecks });
  return [...checks.values()];
}

function hasMoreToDo(handle: BatchHandle): boolean {
  const { state, items, joint } = handle.status();
  // A plan that was corrected since is read again by a resume, and the other features stay built.
  if (joint) return state !== "done";
  return (
    state === "running" || state === "interrupted" || items.some((item) => item.state === "pending")
  );
}

async function factsOf(
  repository: Repository,
  given: Given,
  context: Context,
): Promise<BatchFacts> {
  const { together, into, fromTarget } = given;
  if (fromTarget && !together) throw noTargetToName();
  const route = await routeOf(repository, together ? { into, fromTarget } : {});
  const { base, startBranch } = route;
  const home: Home = { repository: repository.cwd, base, baseBranch: startBranch };
  const { label = null, selection, noPlan } = given;
  const { loaded } = await startingSettings(repository, {}, null);
  const { concurrency } = loaded.settings;
  const terms = termsOf(given, {
    limits: {
      concurrency,
      budgetUsd: null,
      maxOpen: null,
      watch: false,
      pollSeconds: DEFAULT_POLL_SECONDS,
    },
    delivery: {
      ...(together ? { way: "together", into: null } : { way: "apart" }),
      pullRequests: false,
    },
  });
  const id = BATCH_PREFIX + newRunId();
  const { delivery } = terms;
  const target = delivery.pullRequests ? jointTargetOf({ id, home, delivery }) : route.target;
  const settings = { ...loaded.settings, ...terms.settings };
  refuseFaults([
    ...termFaults(terms, label),
    ...(together ? await routeFaults(repository, id, { ...route, target }, settings) : []),
    terms.delivery.pullRequests ? await pullRequestFault(repository, context) : null,
    ...(surveyFolders(repository).faults ?? []),
  ]);
  for (const note of route.notes) context.progress(note);
  const spec = given.spec === undefined ? undefined : specPathOf(given.spec, null, context);
  const queue = given.queue ?? isQueueTheDefault();
  const recipe: Recipe = { settings: terms.settings, selection, spec, noPlan, queue };
  const named = given.items.map((item) =>
    "plan" in item ? path.resolve(context.cwd, item.plan) : item,
  );
  return {
    id,
    home,
    request: digest([repository.cwd, named, label, ...(together ? ["together"] : [])]),
    label,
    delivery: terms.delivery,
    limits: terms.limits,
    recipe,
    authority: authorityOf(context, []),
  };
}

function emptyFault(
  { label, limits }: BatchFacts,
  gathered: Gathered,
  fresh: Sifted,
): Refusal | null {
  if (fresh.items.length > 0 || (limits.watch && label !== null)) return null;
  const remarks = [...gathered.remarks, ...fresh.remarks];
  const isLabelBare = label !== null && remarks.length === 0;
  const cause = isLabelBare
    ? `No open issue has the label ${label}.`
    : "There is nothing to build.";
  const hint =
    fresh.remarks.length > 0
      ? AGAIN
      : "Name a plan, a list or an open issue, or pass --watch to wait for labels.";
  return { code: "nothing-to-do", message: [cause, ...remarks].join("\n"), hint };
}

/** What is delivered together would lack an item that is left out here, and nobody asked for that. */
function incompleteFault(gathered: Gathered, fresh: Sifted): Refusal | null {
  const keys = gathered.items.map(({ key }) => key);
  const twice = gathered.items.find(
    ({ key, source }, index) => source.kind === "plan" && keys.indexOf(key) < index,
  );
  if (twice) {
    const message = `The plan of "${twice.title}" is named twice.`;
    return { code: "bad-input", message, hint: "Give each feature a plan of its own." };
  }
  if (fresh.remarks.length === 0) return null;
  const message = ["These cannot all be delivered together.", ...fresh.remarks].join("\n");
  return { code: "already-built", message, hint: AGAIN };
}

async function create(
  repository: Repository,
  given: Given,
  context: Context,
): Promise<BatchHandle> {
  const facts = await factsOf(repository, given, context);
  const { home, recipe, label } = facts;
  const { again = false } = recipe.selection;
  const twin = again ? undefined : batchLogs().find((log) => log.read().request === facts.request);
  const earlier = twin && (await openBatch(twin.id));
  if (earlier && hasMoreToDo(earlier)) return goOnWith(earlier, given, context);

  const queue = recipe.queue ? await checkQueue(repository, home.base) : null;
  const gathered = await gatherItems(
    { items: given.items, label },
    repository,
    home,
    recipe,
    queue,
    context,
  );
  const builders = given.together ? null : gathered.builders;
  const sift = (): Sifted =>
    withoutThoseHeld(gathered.items, (item) =>
      again ? null : (whoHas(repository, item) ?? builders?.get(item.key) ?? null),
    );
  const faultOf = (sifted: Sifted): Refusal | null =>
    emptyFault(facts, gathered, sifted) ??
    (given.together ? incompleteFault(gathered, sifted) : null);
  const fresh = sift();
  if (fresh.items.length === 0 && earlier) return goOnWith(earlier, given, context);
  refuseFaults([faultOf(fresh)]);

  const prospects = await prospectsOf(repository, facts, { ...gathered, ...fresh }, queue);
  const checks = await checkAhead(repository, facts, prospects, context, { onQueue: recipe.queue });
  const commands = prospects.flatMap(({ settings, tasks }) => commandsOf(settings, tasks));
  const distinct = [...new Map(commands.map((each) => [digest(each), each])).values()];
  const joint = given.together ? [jointItem(facts.id, home)] : [];
  // The base check may take minutes, in which `weft do` can have taken an item.
  const log = await oneStartAtATime(repository, async () => {
    const left = sift();
    refuseFaults([faultOf(left)]);
    const remarks = [...gathered.remarks, ...left.remarks];
    return beginBatch({ ...facts, authority: authorityOf(context, distinct) }, [
      ...checks,
      ...remarks.map((text): BatchIntent => ({ type: "notice", text })),
      { type: "add-items", items: [...left.items, ...joint], again },
    ]);
  });
  return openBatch(log.id);
}

/** A new batch, or the one that has these items already. */
async function begin(given: Given, context: Context): Promise<BatchHandle> {
  if (given.project !== undefined) {
    const hasOthers =
      given.items.length > 0 || given.together || (given.label ?? given.spec) !== undefined;
    if (!hasOthers) return beginProject(given.project, given, context);
    const message = "A project has its tasks and specs in its own folder, and takes no others.";
    throw new Refused("bad-input", message, "Give --project alone, or leave it out.");
  }
  if (given.items.length === 0 && given.label === undefined) {
    const hint = "Name plans, or pass --file LIST, --issue NUMBER or --issue-label NAME.";
    throw new Refused("bad-input", "The batch has no items.", hint);
  }
  const repository = await openRepository(context.cwd);
  const lock = path.join(recordsFolder(repository), "batch-start.lock");
  return withLock(lock, () => create(repository, given, context));
}

export const startBatch = defineOperation({
  name: "start-batch",
  cli: "batch",
  mcp: "start_batch",
  paths: ["items", "spec", "project"],
  description:
    "Builds several plans, texts or issues in the background, each as a run with a branch of its own; `together` then joins them and applies them once. `project` builds one feature across several repositories. What another batch has is left out, and the same request again goes on with its batch.",
  scope: "repository",
  readOnly: false,
  input,
  async handler(given, context) {
    const handle = await begin(given, context);
    await ensureBatchDriver(handle.log);
    return handle.status();
  },
});

/** The same without a driver, for a terminal that drives the batch itself. */
export const startBatchHere = { ...startBatch, handler: begin };
