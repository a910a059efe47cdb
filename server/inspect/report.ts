import path from "node:path";
import { reportingAttempt } from "@/lib/report/evidence";
import type { Diffstat, Gathered } from "@/lib/report/line";
import { type Report, runReport } from "@/lib/report/report";
import { LIVE_TEST } from "@/lib/run/review/checks";
import type { Run, Sha } from "@/lib/run/state";
import { tryGit } from "@/server/git/git";
import type { Repository } from "@/server/git/repository";
import { logFolder } from "@/server/store/files";
import { observe, type RunHandle } from "@/server/store/open-run";
import { listEvidence } from "./evidence";

/** Each of `lines` is a commit, or a commit and what to compare it with. One that git has lost gives nothing. */
async function measure(repository: Repository, lines: string[]): Promise<Record<Sha, Diffstat>> {
  const args = ["diff-tree", "--stdin", "-r", "-M", "--numstat", "--no-textconv"];
  const { stdout } = await tryGit(repository, args, { input: `${lines.join("\n")}\n` });
  const stats: Record<Sha, Diffstat> = {};
  let stat: Diffstat = { files: 0, additions: 0, deletions: 0 };
  for (const row of stdout.split("\n").filter(Boolean)) {
    const [first = "", deleted] = row.split("\t");
    if (deleted === undefined) {
      stat = { files: 0, additions: 0, deletions: 0 };
      stats[first] = stat;
      continue;
    }
    // A binary file has dashes in place of its counts.
    stat.files += 1;
    stat.additions += Number(first) || 0;
    stat.deletions += Number(deleted) || 0;
  }
  return stats;
}

export async function gather(repository: Repository, run: Run): Promise<Gathered> {
  const landed = [...run.work.values()].flatMap(({ commit }) => commit ?? []);
  const tester = reportingAttempt(run, LIVE_TEST);
  const folder = tester && logFolder(repository, run.id, tester);
  const [commits, whole, saved] = await Promise.all([
    measure(repository, landed),
    measure(repository, [`${run.tip} ${run.diffBase}`]),
    folder ? listEvidence(folder) : [],
  ]);
  return {
    diffstats: { commits, whole: whole[run.tip] ?? null },
    evidence: {
      folder: folder && saved.length > 0 ? path.join(folder, "evidence") : null,
      files: saved.map(({ name }) => name),
    },
  };
}

export async function reportOf(handle: RunHandle): Promise<Report> {
  const { run, observed } = observe(handle);
  return runReport(run, observed, await gather(handle.repository, run));
}
