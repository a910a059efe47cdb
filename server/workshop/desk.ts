import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { cp } from "node:fs/promises";
import path from "node:path";
import type { Task } from "@/lib/plan/plan";
import { fixesToReview, rejectedMessage, tasksBeside } from "@/lib/prompts/briefing";
import type { Finalist } from "@/lib/prompts/judge";
import { plannersContext } from "@/lib/prompts/planner";
import { specText } from "@/lib/prompts/project";
import {
  findingsOf,
  type Materials,
  MOST_INLINE_CHARACTERS,
  promptFor,
} from "@/lib/prompts/prompt";
import { messageOf } from "@/lib/refusal";
import { repliesTo } from "@/lib/review/place";
import { messagesToBuilders } from "@/lib/run/attempts/messages";
import { proseOf } from "@/lib/run/attempts/result-block";
import { isReview, onlyReports, ROLE_TRAITS } from "@/lib/run/attempts/roles";
import { finalistsOf } from "@/lib/run/candidates/choice";
import { candidateNumberOf } from "@/lib/run/candidates/queries";
import { decisionsOf } from "@/lib/run/notes/notes";
import { userTaskOf, workOf } from "@/lib/run/queries";
import { casesOf } from "@/lib/run/review/cases";
import { reviewerOfWork, setupOf } from "@/lib/run/review/checks";
import { filesFor } from "@/lib/run/review/reviewed-files";
import type { Attempt, Landing, Run, Work } from "@/lib/run/state";
import { toJson } from "@/lib/to-json";
import { firstLine } from "@/lib/words";
import { recoverAgent } from "@/server/agents/run-agent";
import { filesBetween, PLAIN_DIFF } from "@/server/git/changes";
import { git } from "@/server/git/git";
import { recentSubjects } from "@/server/git/messages";
import { writeDiffOf } from "@/server/git/narrow-diff";
import { resolveCommit } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { discardFolder } from "@/server/git/worktree";
import { appendNotice } from "@/server/process/transcript";
import { followFindings } from "@/server/review/follow";
import { deskFolder, logFolder } from "@/server/store/files";
import { keptFolder } from "./copy-files";
import { outputLog, withNamedCopied } from "./failed-output";

/** What an agent is handed: files outside its worktree, and the prompt that points to them. */
export interface Desk {
  folder: string;
  prompt: string;
  env: Record<string, string>;
}

const MOST_REPORT_CHARACTERS = 50_000;

/** The final messages of the latest round's agents, without the findings, which are listed apart. */
function latestReports(repository: Repository, run: Run): Materials["reports"] {
  const round = run.rounds.at(-1);
  return Object.values(round?.checks ?? {}).flatMap((id) => {
    const attempt = id ? run.attempts.get(workOf(run, id).attempts.at(-1) ?? "") : undefined;
    const end = attempt && recoverAgent(logFolder(repository, run.id, attempt.id))?.end;
    if (!attempt || end?.kind !== "finished") return [];
    const text = proseOf(end.text).slice(-MOST_REPORT_CHARACTERS);
    return text ? [{ title: workOf(run, id).task.title, text }] : [];
  });
}

function writeTasks(file: string, tasks: readonly Task[]): void {
  const texts = tasks.map(({ id, title, content }) => `# Task ${id}: ${title}\n\n${content}\n`);
  writeFileSync(file, texts.join("\n"));
}

/** Null for a file that is too big for a prompt. */
function inlineText(file: string, most = MOST_INLINE_CHARACTERS): string | null {
  return statSync(file).size <= most ? readFileSync(file, "utf8") : null;
}

async function layOutFixes(
  repository: Repository,
  fixes: Landing[],
  fixDiffPath: string,
): Promise<Pick<Materials, "fixDiffPath" | "fixDiff">> {
  if (fixes.length === 0) return { fixDiffPath: null, fixDiff: null };
  const commits = fixes.map(({ commit }) => commit);
  const show = ["show", ...PLAIN_DIFF, "-M", "--format=", `--output=${fixDiffPath}`];
  await git(repository, [...show, ...commits, "--"]);
  return { fixDiffPath, fixDiff: inlineText(fixDiffPath) };
}

/** The result so far, for the roles that work on the whole. */
async function layOutWhole(
  repository: Repository,
  run: Run,
  work: Work,
  diffPath: string,
): Promise<Pick<Materials, "diffPath" | "diff" | "files">> {
  const { diffBase: base, tip: head } = run;
  const globs = setupOf(run, work)?.files ?? [];
  const changed = await filesBetween(repository, base, head);
  const files = filesFor(globs, changed);
  if (files.length < changed.length) await writeDiffOf(repository, { base, head, files }, diffPath);
  else await git(repository, ["diff", ...PLAIN_DIFF, "-M", `--output=${diffPath}`, base, head]);
  return { diffPath, diff: inlineText(diffPath), files };
}

/** For a judge: each candidate that passed, with its diff. */
async function layOutFinalists(
  repository: Repository,
  finalists: Work[],
  folder: string,
): Promise<Finalist[]> {
  const laidOut: Finalist[] = [];
  for (const { candidate, saved, summary } of finalists) {
    if (!candidate || !saved) continue;
    const diff = path.join(folder, `candidate-${candidate.number}.diff`);
    await git(repository, [
      "diff",
      ...PLAIN_DIFF,
      "-M",
      `--output=${diff}`,
      saved.base,
      saved.head,
    ]);
    const inline = inlineText(diff, MOST_INLINE_CHARACTERS / finalists.length);
    laidOut.push({ id: String(candidate.number), summary: summary ?? "", diff, inline });
  }
  return laidOut;
}

/** In a run with candidates, work that is built once is its own first candidate. */
function candidateVariable(run: Run, work: Work): Record<string, string> {
  const number = candidateNumberOf(run, work) ?? (run.settings.candidates > 1 ? 1 : null);
  return number === null || onlyReports(work) ? {} : { WEFT_CANDIDATE: String(number) };
}

/** The joint round's history is made up, and its fixes land in the project's repositories. */
async function modelSubjects(repository: Repository, run: Run): Promise<string[]> {
  const { project } = run.origin;
  if (project?.own !== null)
    return recentSubjects(repository, run.policy.followsTarget ? run.tip : run.base);
  const ofEach = project.repositories.map(async ({ path: cwd }) => {
    const head = await resolveCommit({ cwd }, "HEAD").catch(() => null);
    return head ? (await recentSubjects({ cwd }, head)).slice(0, 4) : [];
  });
  return (await Promise.all(ofEach)).flat().slice(0, 12);
}

export async function layOutDesk(
  repository: Repository,
  run: Run,
  attempt: Attempt,
  port: Materials["port"],
): Promise<Desk> {
  const folder = deskFolder(repository, run.id, attempt.id);
  const file = (name: string): string => path.join(folder, name);
  mkdirSync(file("evidence"), { recursive: true });
  const spec = specText(run.inputs);
  if (spec !== null) writeFileSync(file("spec.md"), spec);

  const work = workOf(run, attempt.work);
  const isOfOneTask = ROLE_TRAITS[attempt.role].sees === "task";
  const beside = tasksBeside(run, attempt).map(({ task }) => task);
  writeTasks(file("tasks.md"), isOfOneTask ? beside : run.tasks);
  const materials: Materials = {
    port,
    specPath: spec === null ? null : file("spec.md"),
    tasksPath: file("tasks.md"),
    evidencePath: file("evidence"),
    conflicts: attempt.role === "resolver" ? work.conflicts : [],
    recentSubjects: isReview(work) ? [] : await modelSubjects(repository, run),
    findings: await followFindings(repository, findingsOf(run, work), run.tip),
    reports: attempt.role === "fixer" ? latestReports(repository, run) : [],
    finalists:
      attempt.role === "judge"
        ? await layOutFinalists(repository, finalistsOf(run, work), folder)
        : [],
    ...(ROLE_TRAITS[attempt.role].sees === "whole"
      ? await layOutWhole(repository, run, work, file("changes.diff"))
      : { diffPath: null, diff: null, files: [] }),
    ...(await layOutFixes(repository, fixesToReview(run, attempt), file("fixes.diff"))),
  };
  const context = {
    task: userTaskOf(work),
    ...(attempt.role === "planner" && plannersContext(run)),
    ...(attempt.role === "judge" && {
      candidates: materials.finalists.map(({ id, summary, diff }) => ({ id, summary, diff })),
    }),
    spec: materials.specPath,
    diff: materials.diffPath,
    findings: materials.findings.map((finding) => ({ ...finding, replies: repliesTo(finding) })),
    cases: attempt.role === "tester" ? casesOf(run) : [],
    conflicts: materials.conflicts,
    messages: messagesToBuilders(run, attempt).map(({ text }) => text),
    fixDiff: materials.fixDiffPath,
    decisions: decisionsOf(run),
    rejectedMessage: rejectedMessage(run, attempt),
    beside: beside.map(({ id, title }) => ({ id, title })),
  };
  writeFileSync(file("context.json"), toJson(context, 2));
  const reviewer = reviewerOfWork(work);
  const env = {
    WEFT_ROLE: attempt.role,
    ...(reviewer !== null && { WEFT_REVIEWER: reviewer }),
    ...candidateVariable(run, work),
    WEFT_ATTEMPT: String(attempt.number),
    WEFT_CONTEXT: file("context.json"),
    WEFT_EVIDENCE: file("evidence"),
  };
  // An agent may be kept out of the git folder, where the logs are.
  let prompt = promptFor(run, attempt, materials);
  for (const job of [...run.gates.keys(), ...work.attempts]) {
    const logs = logFolder(repository, run.id, job);
    prompt = withNamedCopied(prompt, outputLog(logs), file(`${job}.log`));
    if (isOfOneTask) prompt = withNamedCopied(prompt, keptFolder(logs), file(`kept-from-${job}`));
  }
  return { folder, env, prompt };
}

/** Gives a function that puts the agent's own messages in its context file, after those it has. */
export function contextWriter({ folder }: Desk): (messages: string[]) => void {
  const file = path.join(folder, "context.json");
  const context: { messages: string[] } = JSON.parse(readFileSync(file, "utf8"));
  return (own) => {
    if (own.length === 0) return;
    // The agent may have left a link in its place.
    rmSync(file, { force: true, recursive: true });
    const messages = [...context.messages, ...own];
    writeFileSync(file, toJson({ ...context, messages }, 2), { flag: "wx" });
  };
}

function holdsAnything(folder: string): boolean {
  const isFolder = lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() ?? false;
  return isFolder && readdirSync(folder).length > 0;
}

/** Keeps the evidence with the attempt's log, and removes the rest. */
export async function clearDesk(
  repository: Repository,
  run: string,
  attempt: string,
): Promise<void> {
  const folder = deskFolder(repository, run, attempt);
  const evidence = path.join(folder, "evidence");
  const log = logFolder(repository, run, attempt);
  try {
    if (holdsAnything(evidence)) {
      // A link or a pipe that an agent left there is not evidence.
      const filter = (source: string): boolean =>
        lstatSync(source).isFile() || lstatSync(source).isDirectory();
      await cp(evidence, path.join(log, "evidence"), { recursive: true, filter });
      await discardFolder(evidence);
    }
    rmSync(folder, { recursive: true, force: true });
  } catch (error) {
    // An agent decides what is in there, and that must not keep its result from being recorded.
    appendNotice(log, `Not all of its evidence was kept: ${firstLine(messageOf(error))}`);
  }
}
