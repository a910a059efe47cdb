import { createHash } from "node:crypto";
import path from "node:path";
import { z } from "zod";
import { trustedIssues } from "@/lib/batch/carry-out";
import { issueItem, type Sifted, textItem } from "@/lib/batch/items";
import type { Home, NewItem, Recipe } from "@/lib/batch/state";
import type { Settings } from "@/lib/config/settings";
import type { Task } from "@/lib/plan/plan";
import { latestOf } from "@/lib/plan/same-tasks";
import { taskFields } from "@/lib/plan/task-schema";
import { type Refusal, Refused, refuseFaults } from "@/lib/refusal";
import { headingOf } from "@/lib/view/run-card";
import { firstLine } from "@/lib/words";
import type { QueueLook } from "@/server/executors/executor";
import { originProject, type Project } from "@/server/forge/origin";
import { pauseAfter } from "@/server/forge/transport";
import type { Repository } from "@/server/git/repository";
import type { Context } from "@/server/operations/define";
import { readInputs } from "@/server/operations/runs/read-inputs";
import { readForStart } from "@/server/operations/runs/start-run";

export const givenItem = z.union(
  [
    z.strictObject({
      plan: z.string().min(1).describe("A task folder or a plan file."),
      spec: z.string().min(1).optional().describe("A spec for this plan alone."),
    }),
    z.strictObject({ text: taskFields.content.describe("What to build, for a planner.") }),
    z.strictObject({ issue: z.int().positive().describe("An open issue on origin.") }),
  ],
  "must be {plan}, {text} or {issue}",
);

export type GivenItem = z.output<typeof givenItem>;

export function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

export interface Gathered extends Sifted {
  /** What each plan would run. */
  plans: { settings: Settings; tasks: Task[] }[];
  /** By an item's key, the run that has its plan's tasks already. */
  builders: Map<string, string>;
}

function faultOfPlan(name: string, { message, hint, ...rest }: Refusal): Refusal {
  // A list, or a sentence, is easily given where a plan is expected.
  const mayBeNoPlan = /\s|\.(md|txt)$/i.test(name);
  return {
    ...rest,
    message: message.startsWith(name) ? message : `${name}: ${message}`,
    hint: mayBeNoPlan ? `${hint} For a Markdown list of things to build, pass --file LIST.` : hint,
  };
}

/** Reads every item, so that a fault in any is found before an agent is paid. */
class Gathering {
  readonly found: Gathered = { items: [], remarks: [], plans: [], builders: new Map() };
  private project: Promise<Project> | undefined;

  constructor(
    private readonly repository: Repository,
    private readonly home: Home,
    private readonly recipe: Recipe,
    private readonly queue: QueueLook | null,
    private readonly context: Context,
  ) {}

  private forge(): Promise<Project> {
    this.project ??= originProject(this.repository, this.context);
    return this.project;
  }

  private async plan({
    plan: named,
    spec: namedSpec,
  }: Extract<GivenItem, { plan: string }>): Promise<NewItem> {
    const { repository, recipe, home, context } = this;
    const file = path.resolve(context.cwd, named);
    const { found, settings, plan } = await readForStart(repository, file, recipe, this.queue);
    const ownSpec = namedSpec && path.resolve(context.cwd, namedSpec);
    const specPath = ownSpec ?? (recipe.spec === undefined ? found.specPath : recipe.spec);
    const { spec } = await readInputs(repository.cwd, specPath, plan.cases, context);
    for (const warning of plan.warnings) context.progress(`${named}: ${warning}`);
    this.found.plans.push({ settings, tasks: plan.tasks });
    const name = path.relative(repository.cwd, file) || ".";
    // One spec for all the plans would give them all one title.
    const heading = ownSpec || recipe.spec === undefined ? headingOf(spec?.text ?? "") : undefined;
    const key = `plan ${name} ${digest(plan.tasks)}`;
    const builder = latestOf(plan.tasks, found.others);
    if (builder) this.found.builders.set(key, `run ${builder.id}`);
    return {
      ...home,
      key,
      title: firstLine(heading ?? name),
      source: { kind: "plan", path: file, ...(ownSpec && { spec: ownSpec }) },
    };
  }

  private async issue(number: number): Promise<NewItem> {
    const { client, repository } = await this.forge();
    if ((await client.issueState(number)).open)
      return issueItem(this.home, await client.issue(number), null);
    const message = `${repository.fullName} has no open issue #${number} that the token can see.`;
    throw new Refused("no-issue", message, "Check the number, or reopen the issue.");
  }

  /** Gives the item's fault, if it has one of its own. */
  async add(given: GivenItem): Promise<Refusal | null> {
    try {
      if ("text" in given) this.found.items.push(textItem(this.home, given.text));
      else if ("plan" in given) this.found.items.push(await this.plan(given));
      else this.found.items.push(await this.issue(given.issue));
      return null;
    } catch (error) {
      if (!(error instanceof Refused) || pauseAfter(error) !== null) throw error;
      if (!("plan" in given)) return error.refusal;
      if (error.refusal.code !== "nothing-to-do") return faultOfPlan(given.plan, error.refusal);
      this.found.remarks.push(`${given.plan} is left out, because all its tasks are done.`);
      return null;
    }
  }

  async addLabelled(label: string): Promise<void> {
    const { client } = await this.forge();
    const issues = await client.labelledIssues(label);
    const { items, remarks } = await trustedIssues(client, issues, { home: this.home, label });
    this.found.items.push(...items);
    this.found.remarks.push(...remarks);
  }
}

export async function gatherItems(
  given: { items: readonly GivenItem[]; label: string | null },
  ...where: ConstructorParameters<typeof Gathering>
): Promise<Gathered> {
  const gathering = new Gathering(...where);
  const faults: (Refusal | null)[] = [];
  for (const item of given.items) faults.push(await gathering.add(item));
  refuseFaults(faults);
  if (given.label !== null) await gathering.addLabelled(given.label);
  return gathering.found;
}
