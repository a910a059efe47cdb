import { z } from "zod";
import { type Refusal, refusalOf } from "@/lib/refusal";
import { runNeeds } from "@/lib/run/needs";
import { standing } from "@/lib/run/standing";
import { type RunCard, runCards } from "@/lib/view/run-card";
import { installedAgents } from "@/server/agents/detect";
import { loadSettings } from "@/server/config/load";
import { openRepository, type Repository } from "@/server/git/repository";
import { defineOperation } from "@/server/operations/define";
import { observe, openRun, statusOf } from "@/server/store/open-run";
import { ask } from "@/server/store/send";
import { runLogs } from "@/server/store/store";
import {
  type ListedWorkspace,
  listWorkspaces,
  unlistedWorkspaces,
} from "@/server/workspaces/registry";
import { runId } from "./run-input";

/** Of the runs that are over and need nobody, only each workspace's latest few are listed. */
const MOST_RESTING = 12;

type OverviewRun = RunCard & { workspace: string; workspaceName: string; needsMe: boolean };

function cardsOf(repository: Repository): RunCard[] {
  return runCards(runLogs(repository).map((log) => observe({ repository, log })));
}

const cards = defineOperation({
  name: "run-cards",
  description: "The repository's runs with their titles and progress, newest first.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({}),
  handler: async (_input, { cwd }) => cardsOf(await openRepository(cwd)),
});

function overviewOf({ id, label }: ListedWorkspace, repository: Repository): OverviewRun[] {
  return cardsOf(repository)
    .map((card) => ({
      ...card,
      workspace: id,
      workspaceName: label,
      needsMe: card.needs.length > 0,
    }))
    .filter(
      ({ state, needsMe }, age) =>
        age < MOST_RESTING || needsMe || state === "running" || state === "waiting",
    );
}

const overview = defineOperation({
  name: "overview",
  description:
    "The unfinished and recent runs of every repository, each with what it needs from a person.",
  scope: "machine",
  readOnly: true,
  input: z.strictObject({}),
  async handler() {
    const runs: OverviewRun[] = [];
    const problems: { workspace: string; refusal: Refusal }[] = [];
    // Linked worktrees of one repository share its runs.
    const seen = new Set<string>();
    const all: (ListedWorkspace & { commonDir?: string })[] = [
      ...listWorkspaces(),
      ...unlistedWorkspaces(),
    ];
    for (const workspace of all) {
      try {
        const { path: cwd, commonDir } = workspace;
        const repository = commonDir ? { cwd, commonDir } : await openRepository(cwd);
        if (seen.has(repository.commonDir)) continue;
        seen.add(repository.commonDir);
        runs.push(...overviewOf(workspace, repository));
      } catch (error) {
        problems.push({ workspace: workspace.id, refusal: refusalOf(error) });
      }
    }
    return { runs: runs.sort((a, b) => b.startedAt - a.startedAt), problems };
  },
});

const dismissNeeds = defineOperation({
  name: "dismiss-needs",
  callers: ["person"],
  description:
    "Takes items off the list of what needs a person, by their `key`. Nothing else changes: a run still waits for what it waited for.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ run: runId, keys: z.array(z.string()).min(1) }),
  async handler(given, { cwd, actor }) {
    const handle = await openRun(cwd, given.run);
    const { run, observed } = observe(handle);
    // Only what is on the list now, so that nothing is silenced before it has been seen.
    const keys = runNeeds(run, standing(run, observed), observed.now)
      .map(({ key }) => key)
      .filter((key) => given.keys.includes(key));
    ask(handle.log, actor, [{ type: "dismiss-needs", keys }]);
    return statusOf(handle);
  },
});

const agents = defineOperation({
  name: "installed-agents",
  description: "The built-in agents that are on PATH, the default first.",
  scope: "machine",
  readOnly: true,
  input: z.strictObject({}),
  handler: installedAgents,
});

const runSettings = defineOperation({
  name: "run-settings",
  description: "The settings that a run started here would have, and where they come from.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({}),
  handler: async (_input, { cwd }) => loadSettings((await openRepository(cwd)).cwd, {}),
});

export const overviewOperations = [cards, overview, dismissNeeds, agents, runSettings] as const;
