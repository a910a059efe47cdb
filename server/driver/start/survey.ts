import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import type { Refusal } from "@/lib/refusal";
import type { Run, Sha } from "@/lib/run/state";
import { filesMatching } from "@/lib/setup/plan";
import { counted, listed } from "@/lib/words";
import { diskFault } from "@/server/files/disk";
import { networkShareOf } from "@/server/files/network";
import { git, nulSeparated, tryGit } from "@/server/git/git";
import { lfsState } from "@/server/git/lfs";
import { branchRef, resolveCommit } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import {
  hasSubmodules,
  sourceOf,
  staleSubmodule,
  submodulesIn,
  usersCheckouts,
} from "@/server/git/submodules";
import { dataFolder, isAwkwardPath, worktreeRoots } from "@/server/paths";
import { filesToCopy, notIgnored } from "@/server/workshop/copy-files";
import { Surroundings } from "@/server/workshop/surroundings";
import { dependenciesOutside } from "./outside";

/** What a look at the repository found, before anything is started in it. */
export interface Survey {
  /** These would make the run fail. */
  faults: Refusal[];
  /** These change what agents see or what is applied, so they stay on the run's record. */
  notices: string[];
  /** These are said once. */
  remarks: string[];
}

export type Surveyed = Pick<Run, "settings" | "base" | "target"> & {
  origin: Pick<Run["origin"], "planPath" | "specPath">;
};

type Found = Partial<Survey>;

/** Weft reads these from the checkout, so they need no commit. */
const OWN_FILES = ["weft.json", "REVIEW.md", "TESTING.md", ".worktreeinclude"];

export function surveyFolders(repository: Repository): Found {
  const [worktrees] = worktreeRoots();
  for (const folder of [repository.commonDir, dataFolder(), worktrees]) {
    const fault = diskFault(folder);
    if (fault) return { faults: [fault] };
  }
  if (realpathSync(worktrees).startsWith(repository.cwd + path.sep)) {
    const notice = `Worktrees are made inside your checkout, in ${worktrees}, where tools may pick up your own files, such as node_modules. Set WEFT_HOME to a folder outside it.`;
    return { notices: [notice] };
  }
  const remark = `Worktrees are made in ${worktrees}. Some tools fail in a path that has a space or a hidden folder; if yours do, set WEFT_HOME to a folder that has neither.`;
  return isAwkwardPath(worktrees) ? { remarks: [remark] } : {};
}

async function network(repository: Repository): Promise<Found> {
  const share = await networkShareOf(repository.commonDir);
  const remark = `This repository is on a network folder (${share}), where file locks are unreliable and runs.db, Weft's record of its runs, can be damaged. Work in a clone on a local disk.`;
  return share ? { remarks: [remark] } : {};
}

async function uncommitted(repository: Repository, run: Surveyed): Promise<Found> {
  const { planPath, specPath } = run.origin;
  const copied = await filesToCopy(repository.cwd, run.settings.copy);
  const inputs = [planPath, specPath].flatMap((file) =>
    file && existsSync(file) ? path.relative(repository.cwd, realpathSync(file)) : [],
  );
  const known = [...OWN_FILES, ...inputs, ...copied];
  const isKnown = (file: string): boolean =>
    known.some((own) => `${file}/`.startsWith(`${own}/`) || own.startsWith(file));
  const status = ["status", "--porcelain", "-z", "--no-renames", "-unormal"];
  const lines = nulSeparated(await git(repository, status)).filter((l) => !isKnown(l.slice(3)));
  const names = (isUntracked: boolean): string[] =>
    lines.filter((line) => line.startsWith("??") === isUntracked).map((line) => line.slice(3));
  const say = (files: string[], text: string): string[] =>
    files.length > 0 ? [`${text}: ${listed(files)}.`] : [];
  return {
    notices: [
      ...say(names(false), "Agents start from your last commit, without your uncommitted edits to"),
      ...say(
        await notIgnored(repository.cwd, copied),
        "`copy` matches files that git does not ignore. Agents get them, but they are never committed",
      ),
    ],
    remarks: say(names(true), "Agents will not see these untracked files"),
  };
}

async function lfs(repository: Repository, base: Sha): Promise<Found> {
  const state = await lfsState(repository, base);
  const fault = (message: string, hint: string): Found => ({
    faults: [{ code: "lfs", message: `This repository uses Git LFS, but ${message}`, hint }],
  });
  switch (state.kind) {
    case "unused":
      return {};
    case "not-installed":
      return fault("git-lfs is not installed.", "Install it, then run `git lfs install`.");
    case "not-set-up":
      return fault("git is not set up for it.", "Run `git lfs install`, then `git lfs pull`.");
    case "pointers-only":
      return { notices: ["Git LFS is set to skip downloads, so agents see only pointer files."] };
    case "ready":
      if (state.missing.length === 0) return {};
      return fault(`it lacks the content of ${listed(state.missing)}.`, "Run `git lfs pull`.");
  }
}

async function submodules(repository: Repository, base: Sha): Promise<Found> {
  if (!hasSubmodules(repository)) return {};
  const checkouts = await usersCheckouts(repository);
  const queue = await submodulesIn(repository, base);
  const faults: Refusal[] = [];
  const absent: string[] = [];
  for (const submodule of queue) {
    const source = await sourceOf(checkouts, submodule);
    if (source === "stale") faults.push(staleSubmodule(submodule));
    else if (source === "absent") absent.push(submodule.path);
    else queue.push(...(await submodulesIn(source, submodule.commit, submodule.path)));
  }
  const notice = `Submodules that you have not checked out are empty for agents too: ${listed(absent)}. \`git submodule update --init --recursive\` fills them.`;
  return { faults, notices: absent.length > 0 ? [notice] : [] };
}

async function sparseness(repository: Repository): Promise<Found> {
  const { stdout } = await tryGit(repository, ["config", "--type=bool", "core.sparseCheckout"]);
  const notice =
    "This checkout is sparse, and so are the worktrees: agents and the gate see only the folders that you see.";
  return stdout === "true\n" ? { notices: [notice] } : {};
}

async function hooks(repository: Repository, { settings }: Surveyed): Promise<Found> {
  // Weft's own calls set core.hooksPath, so the last value listed is ours.
  const paths = await git(repository, ["config", "--type=path", "--get-all", "core.hooksPath"]);
  const own = paths.split("\n").at(-2) ?? path.join(repository.commonDir, "hooks");
  const found = ["pre-commit", ...(settings.commitCheck === null ? ["commit-msg"] : [])].filter(
    (hook) => existsSync(path.resolve(repository.cwd, own, hook)),
  );
  const places = found.map((hook) => (hook === "commit-msg" ? "`commitCheck`" : "`validate`"));
  const remark = `Your git hooks (${listed(found)}) do not run on Weft's commits. Put their checks in ${places.join(" and ")}.`;
  return found.length > 0 ? { remarks: [remark] } : {};
}

async function distance(repository: Repository, { base, target }: Surveyed): Promise<Found> {
  const commit = await resolveCommit(repository, branchRef(target));
  if (commit === null || commit === base) return {};
  if ((await tryGit(repository, ["merge-base", commit, base])).code !== 0) {
    const message = `${target} shares no history with HEAD, so the result could not be applied to it.`;
    const hint = "Choose another branch. In a shallow clone, run `git fetch --unshallow`.";
    return { faults: [{ code: "unrelated-target", message, hint }] };
  }
  const ahead = Number(await git(repository, ["rev-list", "--count", `${commit}..${base}`]));
  const notice = `The run starts from HEAD, which has ${counted(ahead, "commit")} that ${target} lacks. Applying the result brings those along; --from-target leaves them out.`;
  return ahead > 0 ? { notices: [notice] } : {};
}

async function environment(repository: Repository, { settings }: Surveyed): Promise<Found> {
  const names = (await Surroundings.of(repository, repository.cwd, settings.setup)).changedNames;
  const remark = `In each worktree, these variables lead to its own files instead of your checkout, your Python environment or a shared build folder: ${listed(names)}.`;
  return names.length > 0 ? { remarks: [remark] } : {};
}

async function neighbours(repository: Repository, { settings }: Surveyed): Promise<Found> {
  const outside = await dependenciesOutside(repository.cwd, settings);
  const notice = `The project names ${listed(outside)}, which lies outside the repository. Worktrees are made elsewhere, so agents and the gate will not find it. Refer to it by an absolute path, or make it a submodule.`;
  return outside.length > 0 ? { notices: [notice] } : {};
}

async function setupInputs(repository: Repository, { settings, base }: Surveyed): Promise<Found> {
  if (!settings.setupInputs?.length) return {};
  const files = nulSeparated(await git(repository, ["ls-tree", "-r", "-z", "--name-only", base]));
  const idle = settings.setupInputs.filter((glob) => filesMatching(files, [glob]).length === 0);
  const remark = `In \`setupInputs\`, no committed file matches ${listed(idle)}. A glob starts at the repository's root.`;
  return idle.length > 0 ? { remarks: [remark] } : {};
}

function sandbox(): Found {
  const remark =
    "This looks like a sandbox without network, where agents cannot reach their models. If they fail, run Weft outside it.";
  return process.env.CODEX_SANDBOX_NETWORK_DISABLED ? { remarks: [remark] } : {};
}

export async function survey(repository: Repository, run: Surveyed): Promise<Survey> {
  const found = await Promise.all([
    surveyFolders(repository),
    network(repository),
    lfs(repository, run.base).then(async (ofLfs) =>
      // Without its LFS filter, git cannot tell what is uncommitted.
      ofLfs.faults ? [ofLfs] : [await uncommitted(repository, run), ofLfs],
    ),
    submodules(repository, run.base),
    sparseness(repository),
    hooks(repository, run),
    distance(repository, run),
    environment(repository, run),
    neighbours(repository, run),
    setupInputs(repository, run),
    sandbox(),
  ]).then((all) => all.flat());
  return {
    faults: found.flatMap(({ faults }) => faults ?? []),
    notices: found.flatMap(({ notices }) => notices ?? []),
    remarks: found.flatMap(({ remarks }) => remarks ?? []),
  };
}
