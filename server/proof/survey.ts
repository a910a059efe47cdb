import type { Examined } from "@/lib/proof/changes";
import { testCommands } from "@/lib/proof/test-command";
import { type Survey, TRIALS, type Traced, type Weakening } from "@/lib/proof/types";
import { TRIAL_TITLES } from "@/lib/proof/wording";
import { appliesEachLanding } from "@/lib/run/policy";
import { attemptRef, workOf, workWhere } from "@/lib/run/queries";
import type { Round, Run, Sha, Work } from "@/lib/run/state";
import { type Change, changesBetween } from "@/server/git/changes";
import { resolveCommit, setRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { commitSwapped, examineChanges } from "./examine";

/** The run's gate and its check of messages, and the gates that tasks have of their own. */
function allGates({ settings, tasks }: Run): string[] {
  const ofTasks = tasks.flatMap(({ validate }) => validate || []);
  const ofMessages = settings.commitCheck === null ? [] : [settings.commitCheck];
  return [...new Set([...settings.validate, ...ofTasks, ...ofMessages])];
}

/** The commits of the run's own work that touch a file, oldest first; a subtask's come last. */
function commitsTouching(run: Run, file: string): Sha[] {
  const landed = run.landings.map(({ work }) => workOf(run, work));
  const subtasks = workWhere(run, (work) => work.commit !== null && !landed.includes(work));
  // A merge that needed no agent holds only what others committed.
  const isOwn = ({ kind, attempts }: Work): boolean => kind !== "merge" || attempts.length > 0;
  return [...landed, ...subtasks]
    .filter((work) => isOwn(work) && work.saved?.files.includes(file))
    .flatMap(({ commit }) => commit ?? []);
}

/** What one commit weakens by itself. */
export async function weakenedBy(
  repository: Repository,
  run: Run,
  commit: Sha,
): Promise<Weakening[]> {
  const parent = await resolveCommit(repository, `${commit}^`);
  if (!parent) return [];
  const changes = await changesBetween(repository, parent, commit);
  return (await examineChanges(repository, parent, changes, allGates(run))).weakened;
}

/** The base lacks the tests that the run has delivered since, and later work may weaken those. */
async function weakenedSinceApply(
  repository: Repository,
  run: Run,
  round: Round,
): Promise<Weakening[]> {
  if (!run.applied) return [];
  const changes = await changesBetween(repository, run.applied.commit, round.commit);
  return (await examineChanges(repository, run.applied.commit, changes, allGates(run))).weakened;
}

/** Once a run has delivered something, its diff also holds what others have committed since. */
function holdsOthersWork(run: Run): boolean {
  return appliesEachLanding(run) || run.applied !== null;
}

/** Names the last commit that made each weakening by itself, or else the last to touch its file. */
async function trace(repository: Repository, run: Run, weakened: Weakening[]): Promise<Traced[]> {
  const known = new Map<Sha, Weakening[]>();
  const traced: Traced[] = [];
  for (const weakening of weakened) {
    const commits = commitsTouching(run, weakening.file);
    for (const commit of commits.length > 1 || holdsOthersWork(run) ? commits : []) {
      if (!known.has(commit)) known.set(commit, await weakenedBy(repository, run, commit));
    }
    const lastWith = (matches: (other: Weakening) => boolean): Sha | undefined =>
      commits.findLast((commit) => known.get(commit)?.some(matches));
    // What several commits did together has the mark of none of them.
    const together =
      commits.length > 1 ? lastWith(({ file }) => file === weakening.file) : undefined;
    const author = lastWith(({ mark }) => mark === weakening.mark) ?? together;
    if (!author && holdsOthersWork(run)) continue;
    traced.push({ ...weakening, commit: author ?? commits.at(-1) ?? null });
  }
  return traced;
}

async function trialsOf(
  repository: Repository,
  run: Run,
  round: Round,
  { changes, swaps, areRun }: { changes: Change[]; swaps: Examined["swaps"]; areRun: boolean },
): Promise<Survey["trials"]> {
  const trials: Survey["trials"] = {};
  for (const name of TRIALS) {
    const swapped = swaps[name];
    if (!swapped) continue;
    const isOld = name === "old-tests";
    const entries = new Map(
      changes.map(({ path, before, after }) => [path, isOld ? before : after]),
    );
    const onto = isOld ? round.commit : run.diffBase;
    const commit = areRun
      ? await commitSwapped(repository, onto, swapped, entries, TRIAL_TITLES[name])
      : null;
    // It must outlast a stop, and git would prune it.
    if (commit) await setRef(repository, attemptRef(run, `${name}-${round.number}`), commit);
    trials[name] = { commit, files: swapped.map(({ file, marks }) => ({ file, marks })) };
  }
  return trials;
}

/** Reads what a round's commit does to the tests, and makes the commits for its two trials. */
export async function surveyRound(repository: Repository, run: Run, round: Round): Promise<Survey> {
  const all = await changesBetween(repository, run.diffBase, round.commit);
  const changes = holdsOthersWork(run)
    ? all.filter(({ path }) => commitsTouching(run, path).length > 0)
    : all;
  const { weakened, inSource, swaps } = await examineChanges(
    repository,
    run.diffBase,
    changes,
    allGates(run),
  );
  const later = (await weakenedSinceApply(repository, run, round)).filter(
    ({ mark }) => !weakened.some((known) => known.mark === mark),
  );
  const commands = testCommands(run.settings.validate);
  const areRun = run.settings.proof && commands.length > 0;
  return {
    weakened: await trace(repository, run, [...weakened, ...later]),
    inSource,
    commands,
    trials: await trialsOf(repository, run, round, { changes, swaps, areRun }),
  };
}
