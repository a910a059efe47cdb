import { z } from "zod";
import { type Refusal, refusalOf } from "@/lib/refusal";
import { needsPerson, type RunCard, runCard } from "@/lib/view/run-card";
import { installedAgents } from "@/server/agents/detect";
import { loadSettings } from "@/server/config/load";
import { openRepository, type Repository } from "@/server/git/repository";
import { defineOperation } from "@/server/operations/define";
import { observe } from "@/server/store/open-run";
import { runLogs } from "@/server/store/store";
import { listWorkspaces } from "@/server/workspaces/registry";

/** Of the runs that are over, only each workspace's latest few are listed. */
const MOST_RESTING = 12;

type OverviewRun = RunCard & { workspace: string; workspaceName: string; needsMe: boolean };

function cardsOf(repository: Repository): RunCard[] {
  return runLogs(repository).map((log) => {
    const { run, observed } = observe({ repository, log });
    return runCard(run, observed);
  });
}

const runCards = defineOperation({
  name: "run-cards",
  description: "The repository's runs with their titles and progress, newest first.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({}),
  handler: async (_input, { cwd }) => cardsOf(await openRepository(cwd)),
});

const overview = defineOperation({
  name: "overview",
  description:
    "The unfinished and recent runs of every workspace, and which of them need a person.",
  scope: "machine",
  readOnly: true,
  input: z.strictObject({}),
  async handler() {
    const runs: OverviewRun[] = [];
    const problems: { workspace: string; refusal: Refusal }[] = [];
    // Linked worktrees of one repository share its runs.
    const seen = new Set<string>();
    for (const { id: workspace, label: workspaceName, path } of listWorkspaces()) {
      try {
        const repository = await openRepository(path);
        if (seen.has(repository.commonDir)) continue;
        seen.add(repository.commonDir);
        for (const [age, card] of cardsOf(repository).entries()) {
          if (age >= MOST_RESTING && card.state !== "running" && card.state !== "waiting") continue;
          runs.push({ ...card, workspace, workspaceName, needsMe: needsPerson(card, age === 0) });
        }
      } catch (error) {
        problems.push({ workspace, refusal: refusalOf(error) });
      }
    }
    return { runs: runs.sort((a, b) => b.startedAt - a.startedAt), problems };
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

export const overviewOperations = [runCards, overview, agents, runSettings] as const;
