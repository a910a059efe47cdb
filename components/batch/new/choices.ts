import type { InputOf } from "@/components/api";
import { type LimitsValue, limitsInput } from "@/components/batch/limit-fields";
import type { AgentValue } from "@/components/start/agent-fields";
import { textsInList } from "@/lib/batch/list";
import type { Settings } from "@/lib/config/settings";
import type { SandboxMode } from "@/lib/sandbox/mode";
import { featureBranch } from "@/lib/view/feature-branch";
import { counted, listed } from "@/lib/words";

export type Way = "apart" | "together" | "project";

/** An empty `spec` is the one beside the plan, if there is one. */
export interface PickedPlan {
  plan: string;
  spec: string;
}

/** One that does not change has an empty `plan`. */
export interface PickedRepository extends PickedPlan {
  workspace: string;
  name: string;
  path: string;
}

export interface ProjectValue {
  from: "workspaces" | "folder";
  folder: string;
  name: string;
  repositories: PickedRepository[];
  contract: string;
}

/** The form, as typed. */
export interface Choices {
  way: Way;
  plans: PickedPlan[];
  issues: number[];
  label: string;
  list: string;
  project: ProjectValue;
  pr: boolean;
  watch: boolean;
  limits: LimitsValue;
  /** Undefined until it is typed, so that the proposed name follows the other choices. */
  into?: string;
  humanReview?: boolean;
  agent?: AgentValue;
  sandbox?: SandboxMode;
  allowRedBase?: boolean;
  again?: boolean;
}

/** What each part of the form gets. */
export interface FormPart {
  workspace: string;
  isConnected: boolean;
  settings: Settings;
  choices: Choices;
  choose(change: Partial<Choices>): void;
}

export function firstChoices({ concurrency }: Settings, isConnected: boolean): Choices {
  return {
    way: "apart",
    plans: [],
    issues: [],
    label: "",
    list: "",
    project: { from: "workspaces", folder: "", name: "", repositories: [], contract: "" },
    pr: isConnected,
    watch: false,
    limits: { concurrency: String(concurrency), budget: "", itemBudget: "", maxOpen: "" },
  };
}

/** Where the text has no Markdown list, each line is an item. */
function textsOf(list: string): string[] {
  const found = textsInList(list, "The list");
  if (found.ok) return found.value;
  return found.refusal.code === "no-list" ? list.split("\n").filter((line) => line.trim()) : [];
}

type Input = InputOf<"start-batch">;

function itemsOf({ plans, issues, list }: Choices): NonNullable<Input["items"]> {
  return [
    ...plans.map(({ plan, spec }) => ({ plan, spec: spec || undefined })),
    ...issues.map((issue) => ({ issue })),
    ...textsOf(list).map((text) => ({ text })),
  ];
}

function projectOf({ from, folder, name, repositories, contract }: ProjectValue): Input["project"] {
  if (from === "folder") return folder.trim();
  const repos = repositories.map(({ name, path, plan, spec }) => ({
    name,
    path,
    plan: plan.trim() || undefined,
    spec: (plan.trim() && spec.trim()) || undefined,
  }));
  return { name: name.trim(), contract, repos };
}

export function canWatch({ way, pr, label }: Choices): boolean {
  return way === "apart" && (pr || label.trim() !== "");
}

/** The branch for a joined result: a new one, so that no checkout changes. */
export function proposedBranch({ way, plans, project }: Choices, taken: readonly string[]): string {
  const names = plans.map(({ plan }) =>
    featureBranch({ paths: [plan] }, []).slice("feature/".length),
  );
  if (way !== "project") return featureBranch({ paths: [], heading: names.join(" ") }, taken);
  const isFolder = project.from === "folder";
  return featureBranch({ paths: isFolder ? [project.folder] : [], heading: project.name }, taken);
}

export function inputOf(choices: Choices, into: string): Input {
  const { way, pr, agent, sandbox, allowRedBase, humanReview } = choices;
  const { settings, itemBudgetUsd, maxOpen } = limitsInput(choices.limits);
  const isJoined = way !== "apart";
  return {
    ...(way === "project"
      ? { project: projectOf(choices.project) }
      : { items: itemsOf(choices), label: choices.label.trim() || undefined }),
    together: way === "together",
    fromTarget: isJoined,
    into: (isJoined && into.trim()) || undefined,
    selection: { again: choices.again },
    pr,
    watch: choices.watch && canWatch(choices),
    itemBudgetUsd: itemBudgetUsd ?? undefined,
    maxOpen: pr && !isJoined ? maxOpen : undefined,
    settings: {
      ...settings,
      provider: agent?.provider || undefined,
      model: agent && (agent.model.trim() || null),
      humanReview: isJoined ? humanReview : undefined,
      sandbox,
      defaultSandbox: "strict",
      allowRedBase,
    },
  };
}

/** What keeps a project's repositories from being read. */
function gapInRepositories({ from, folder, repositories }: ProjectValue): string | null {
  if (from === "folder") return folder.trim() === "" ? "Name the project's folder." : null;
  if (repositories.length < 2) return "Choose two or more workspaces.";
  return repositories.some(({ plan }) => plan.trim()) ? null : "Choose a plan for at least one.";
}

/** What is still to be chosen, in a sentence. */
export function gapIn(choices: Choices): string | null {
  const { way, label, project } = choices;
  if (way === "project") {
    const gap = gapInRepositories(project);
    if (gap !== null || project.from === "folder") return gap;
    if (project.name.trim() === "") return "Give the feature a name.";
    return project.contract.trim() === "" ? "Write the contract." : null;
  }
  const { length } = itemsOf(choices);
  if (label.trim() !== "") return null;
  if (length === 0) return "Choose what to build.";
  return way === "together" && length === 1 ? "Choose two or more items." : null;
}

export function summaryOf(choices: Choices): string {
  const { way, project } = choices;
  if (way === "project") {
    return project.from === "folder"
      ? "Builds the project."
      : `Builds one feature across ${listed(project.repositories.map(({ name }) => name))}.`;
  }
  const [{ length }, label] = [itemsOf(choices), choices.label.trim()];
  const what = [length > 0 && counted(length, "item"), label && `the issues labelled ${label}`];
  return `Builds ${what.filter(Boolean).join(" and ")}${way === "together" ? ", together" : ""}.`;
}

/** Each plan may have commands of its own, so each is asked about by itself. */
export function listingsFor(choices: Choices): InputOf<"run-commands">[] {
  if (choices.way === "project") {
    if (gapInRepositories(choices.project) !== null) return [];
    // Neither changes a command, and a contract is too long for an address.
    return [{ project: projectOf({ ...choices.project, name: "project", contract: "Unread." }) }];
  }
  return [{ fromText: true }, ...choices.plans.map(({ plan }) => ({ plan }))];
}
