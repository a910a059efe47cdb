import type { Octokit } from "@octokit/rest";
import { type Check, webLink } from "@/lib/forge/forge";
import { CHECKS_HIDDEN, type Note } from "./client";
import { allPages, type Where } from "./github-pages";
import { failedWith, ifHidden } from "./transport";

interface WorkflowRun {
  id: number;
  workflow_id: number;
  event: string;
  check_suite_id?: number;
}

function checkState(conclusion: string | null): Check["state"] {
  if (conclusion === null || conclusion === "pending") return "running";
  if (conclusion === "success") return "passed";
  if (conclusion === "cancelled") return "cancelled";
  const isFailure = ["failure", "error", "timed_out", "startup_failure"].includes(conclusion);
  return isFailure ? "failed" : "skipped";
}

/** The newest of each kind. GitHub goes on listing a run that a later one has superseded. */
function newest<Item extends { id: number }>(
  items: Item[],
  kindOf: (item: Item) => string,
): Item[] {
  const oldestFirst = items.toSorted((a, b) => a.id - b.id);
  return [...new Map(oldestFirst.map((item) => [kindOf(item), item])).values()];
}

function triggerOf({ workflow_id, event }: WorkflowRun): string {
  return `${workflow_id} ${event}`;
}

function workflowRuns(octokit: Octokit, where: Where, commit: string): Promise<WorkflowRun[]> {
  return allPages(async (page) => {
    const query = { ...where, head_sha: commit, ...page };
    const { data, headers } = await octokit.rest.actions.listWorkflowRunsForRepo(query);
    return { data: data.workflow_runs, headers };
  });
}

/** A job that ran out of time ends as cancelled, and only an annotation tells the two apart. */
async function timeoutOf(octokit: Octokit, where: Where, id: number): Promise<string | null> {
  const annotations = await allPages((page) =>
    octokit.rest.checks.listAnnotations({ ...where, check_run_id: id, ...page }),
  ).catch(ifHidden([]));
  const found = annotations.find(({ message }) => message?.includes("maximum execution time"));
  return found?.message ?? null;
}

async function checkRuns(octokit: Octokit, where: Where, ref: string): Promise<Check[]> {
  const listed = await allPages(async (page) => {
    const { data, headers } = await octokit.rest.checks.listForRef({ ...where, ref, ...page });
    return { data: data.check_runs, headers };
  });
  // Two workflows may each have a job of one name, and neither supersedes the other.
  const hasTwins = new Set(listed.map(({ name }) => name)).size < listed.length;
  const workflows = hasTwins ? await workflowRuns(octokit, where, ref).catch(ifHidden([])) : [];
  const runs = newest(listed, ({ name, app, check_suite }) => {
    const workflow = workflows.find(({ check_suite_id }) => check_suite_id === check_suite?.id);
    return `${workflow ? triggerOf(workflow) : app?.slug} ${name}`;
  });

  const checks: Check[] = [];
  for (const { id, name, conclusion, html_url, output, app } of runs) {
    const mayBeLate = conclusion === "cancelled" && output?.annotations_count > 0;
    const timeout = mayBeLate ? await timeoutOf(octokit, where, id) : null;
    const said = [timeout, output?.title, output?.summary, output?.text];
    checks.push({
      key: `check-${id}`,
      name,
      state: timeout ? "failed" : checkState(conclusion),
      url: webLink(html_url),
      summary: said.filter(Boolean).join("\n\n") || null,
      job: app?.slug === "github-actions" ? jobAt(where, id) : null,
    });
  }
  return checks;
}

function jobAt({ owner, repo }: Where, id: number): Check["job"] {
  return { repository: `${owner}/${repo}`, id };
}

async function actionsJobs(octokit: Octokit, where: Where, commit: string): Promise<Check[]> {
  const checks: Check[] = [];
  for (const run of newest(await workflowRuns(octokit, where, commit), triggerOf)) {
    const jobs = await allPages(async (page) => {
      const query = { ...where, run_id: run.id, ...page };
      const { data, headers } = await octokit.rest.actions.listJobsForWorkflowRun(query);
      return { data: data.jobs, headers };
    });
    for (const { id, name, conclusion, html_url } of jobs) {
      const [state, url] = [checkState(conclusion), webLink(html_url)];
      checks.push({ key: `check-${id}`, name, state, url, summary: null, job: jobAt(where, id) });
    }
  }
  return checks;
}

export async function githubChecks(
  octokit: Octokit,
  where: Where,
  ref: string,
  note: Note,
): Promise<Check[]> {
  const runs = await checkRuns(octokit, where, ref).catch((error) => {
    // A fine-grained token cannot be given the Checks permission.
    if (!failedWith(error, "forbidden", "not-found")) throw error;
    return actionsJobs(octokit, where, ref).catch(ifHidden([], () => note(CHECKS_HIDDEN)));
  });
  // The combined state is "pending" when there is no status at all, so only the list is read.
  const statuses = await allPages(async (page) => {
    const reply = await octokit.rest.repos.getCombinedStatusForRef({ ...where, ref, ...page });
    return { data: reply.data.statuses, headers: reply.headers };
  }).catch(
    ifHidden([], () => note("The token may not see commit statuses, so they are left out.")),
  );
  return [
    ...runs,
    ...statuses.map(({ id, context, state, target_url, description }) => ({
      key: `status-${id}`,
      name: context,
      state: checkState(state),
      url: webLink(target_url),
      summary: description,
      job: null,
    })),
  ];
}
