import { existsSync } from "node:fs";
import path from "node:path";
import which from "which";
import { BUILT_IN_AGENTS, builtInAgent } from "@/lib/agents/catalog";
import { ROLES, type Settings } from "@/lib/config/settings";
import type { Task } from "@/lib/plan/plan";
import { type Refusal, Refused, refusalOf } from "@/lib/refusal";
import { budgetFault } from "@/lib/run/attempts/agent-choice";
import type { Sha } from "@/lib/run/state";
import { installedAgents } from "@/server/agents/detect";
import { git, tryGit } from "@/server/git/git";
import { commitSigned, wantsSigning } from "@/server/git/merge";
import { branchRef, isBranchName, resolveCommit } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { scriptOf } from "@/server/workshop/custom-command";
import { sandboxFault } from "./choose-sandbox";

export async function headOf(repository: Repository): Promise<Sha> {
  const head = await resolveCommit(repository, "HEAD");
  if (head) return head;
  const hint = 'Make a first one: `git commit --allow-empty -m "Start"`.';
  throw new Refused("no-commit", "This repository has no commit to start from.", hint);
}

export async function gitVersionFault(repository: Repository): Promise<Refusal | null> {
  const version = await git(repository, ["--version"]);
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
  if (major > 2 || minor >= 38) return null;
  return { code: "old-git", message: `This is ${version}.`, hint: "Install git 2.38 or newer." };
}

export async function identityFault(repository: Repository): Promise<Refusal | null> {
  for (const role of ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"]) {
    const { code } = await tryGit(repository, ["var", role], {
      config: ["user.useConfigOnly=true"],
    });
    if (code === 0) continue;
    return {
      code: "no-identity",
      message: "git has no identity to commit with.",
      hint: 'Run `git config --global user.name "Your Name"` and `git config --global user.email you@example.com`.',
    };
  }
  return null;
}

export async function signingFault(
  repository: Repository,
  settings: Settings,
): Promise<Refusal | null> {
  if (!(await wantsSigning(repository))) return null;
  const trial = { tree: "HEAD^{tree}", parents: [], message: "Signing trial" };
  return commitSigned(repository, trial, settings.timeouts.signing).then(() => null, refusalOf);
}

/** Git keeps branches as paths, so `a` and `a/b` cannot both exist. */
async function branchInTheWay(repository: Repository, branch: string): Promise<string | null> {
  const names = await git(repository, ["for-each-ref", "--format=%(refname)", "refs/heads"]);
  const ref = branchRef(branch);
  const found = names
    .split("\n")
    .find((old) => ref.startsWith(`${old}/`) || old.startsWith(`${ref}/`));
  return found?.replace("refs/heads/", "") || null;
}

export async function branchFault(repository: Repository, branch: string): Promise<Refusal | null> {
  if (!(await isBranchName(repository, branch))) {
    const hint = "Choose a name such as feature/export.";
    return { code: "bad-branch", message: `"${branch}" is not a valid branch name.`, hint };
  }
  if (branch === "graph") {
    const message = "A branch named graph cannot exist beside the runs' own, graph/RUN.";
    return { code: "bad-branch", message, hint: "Choose another name." };
  }
  const isRemote = await resolveCommit(repository, `refs/remotes/${branch}`);
  if (isRemote && !(await resolveCommit(repository, branchRef(branch)))) {
    const hint = `Name the branch alone: ${branch.slice(branch.indexOf("/") + 1)}.`;
    return { code: "bad-branch", message: `${branch} belongs to a remote.`, hint };
  }
  const other = await branchInTheWay(repository, branch);
  if (other === null) return null;
  return {
    code: "branch-in-the-way",
    message: `git cannot make the branch ${branch} while one named ${other} exists.`,
    hint: `Rename it: \`git branch -m ${other} NEW-NAME\`.`,
  };
}

/** Fills in the provider when the user named none: the first agent on PATH. */
export async function withProvider(settings: Settings): Promise<Settings> {
  return { ...settings, provider: settings.provider ?? (await installedAgents())[0] ?? null };
}

/** Every provider that the run may call, with null for a role that has none. */
export function providersInUse(settings: Settings, tasks: readonly Task[]): (string | null)[] {
  const ofRole = (role: (typeof ROLES)[number]): string | null =>
    settings.roles[role]?.provider ?? settings.provider;
  const agentTasks = tasks.filter(({ done, command }) => !done && command === undefined);
  const hasCandidates = [settings, ...agentTasks].some(({ candidates = 1 }) => candidates > 1);
  const needed = [
    ...(hasCandidates ? [...settings.candidateProviders, ofRole("judge")] : []),
    ...agentTasks.map((task) => task.provider ?? ofRole("worker")),
    ...(settings.review ? [ofRole("reviewer"), ofRole("tester"), ofRole("fixer")] : []),
  ];
  const named = ROLES.flatMap((role) => settings.roles[role]?.provider ?? []);
  const reviewers = settings.review
    ? [...(settings.fileReviewers ?? []), ...settings.reviewers]
    : [];
  const ofReviewers = reviewers.flatMap(({ provider }) => provider ?? []);
  return [...new Set([...needed, ...named, ...ofReviewers, ...settings.fallback])];
}

export async function providerFault(
  repository: Repository,
  settings: Settings,
  name: string | null,
  { onQueue } = { onQueue: false },
): Promise<Refusal | null> {
  if (name === null && onQueue) {
    const message = "No agent was named, and no connected worker offers one.";
    return { code: "no-agent", message, hint: "Pass --provider NAME, or start a worker first." };
  }
  if (name === null) {
    const programs = BUILT_IN_AGENTS.map(({ program }) => program).join(", ");
    return {
      code: "no-agent",
      message: `No coding agent is on PATH (looked for ${programs}).`,
      hint: "Install one, or name any program under `providers` in weft.json. `weft demo` needs none.",
    };
  }
  const custom = Object.hasOwn(settings.providers, name) ? settings.providers[name] : undefined;
  const builtIn = custom ? undefined : builtInAgent(name);
  const program = custom?.command[0] ?? builtIn?.program;
  if (program === undefined) {
    const known = [
      ...BUILT_IN_AGENTS.map((agent) => agent.name),
      ...Object.keys(settings.providers),
    ];
    const hint = `Use one of ${known.join(", ")}, or add it under \`providers\` in weft.json.`;
    return { code: "unknown-provider", message: `There is no provider named "${name}".`, hint };
  }
  const location = program.includes("/") ? path.resolve(repository.cwd, program) : program;
  // On a queue it is the workers that need the program, and the run says so if none has it.
  if (!onQueue && !(await which(location, { nothrow: true }))) {
    return {
      code: "no-agent",
      message: `The agent "${name}" needs \`${program}\`, which is not on PATH or not executable.`,
      hint: builtIn
        ? `Install it: \`${builtIn.installCommand}\`.`
        : "Correct its command in weft.json.",
    };
  }
  // Setup may be what makes the script.
  const script = custom && !onQueue && settings.setup.length === 0 && scriptOf(custom.command);
  if (script && !existsSync(path.resolve(repository.cwd, script))) {
    return {
      code: "no-agent",
      message: `The agent "${name}" runs ${script}, which does not exist.`,
      hint: "Correct its command in weft.json. A relative path is from the repository's root.",
    };
  }
  return budgetFault(settings, name);
}

/** What would make the run fail later, found now while nothing has been paid for. */
export async function setupFaults(
  repository: Repository,
  settings: Settings,
  tasks: readonly Task[],
  where = { onQueue: false },
): Promise<(Refusal | null)[]> {
  const identity = await identityFault(repository);
  return Promise.all([
    gitVersionFault(repository),
    where.onQueue ? null : sandboxFault(settings),
    identity ?? signingFault(repository, settings),
    ...providersInUse(settings, tasks).map((name) =>
      providerFault(repository, settings, name, where),
    ),
  ]);
}
