import type { PipelineSchema } from "@gitbeaker/rest";
import { type Check, type RemotePullRequest, webLink } from "@/lib/forge/forge";
import { type GitlabApi, PAGES } from "./gitlab-api";
import { ifHidden } from "./transport";

type Pipeline = Pick<PipelineSchema, "id" | "project_id" | "sha" | "ref" | "status" | "web_url">;

function stateOf(status: string, allowFailure = false): Check["state"] {
  if (status === "success") return "passed";
  if (status === "failed") return allowFailure ? "skipped" : "failed";
  if (status === "canceled") return "cancelled";
  return ["skipped", "manual"].includes(status) ? "skipped" : "running";
}

/** Whether the parts say all that the whole does. */
function isExplained(state: Check["state"], parts: readonly Check[]): boolean {
  const isUnsettled = state === "failed" || state === "running";
  return isUnsettled ? parts.some((part) => part.state === state) : parts.length > 0;
}

/** The newest pipeline that ran on the request's latest commit. */
async function pipelineOf(
  api: GitlabApi,
  id: string,
  { number, headCommit }: RemotePullRequest,
): Promise<Pipeline | undefined> {
  const listed = (await api.MergeRequests.allPipelines(id, number, { page: 1 })) as Pipeline[];
  const isOfMerge = ({ ref }: Pipeline): boolean => ref === `refs/merge-requests/${number}/merge`;
  const newest = listed.find((each) => each.sha === headCommit || isOfMerge(each));
  if (!newest || newest.sha === headCommit) return newest;
  // A merged-results pipeline runs on a merge of GitLab's own making, perhaps of an older commit.
  const merge = await api.Commits.show(newest.project_id, newest.sha).catch(ifHidden(null));
  if (merge?.parent_ids?.includes(headCommit)) return newest;
  return listed.find(({ sha }) => sha === headCommit);
}

/** Its jobs, its trigger jobs, and the jobs of its child pipelines, whose names begin with `path`. */
async function jobsOf(api: GitlabApi, pipeline: Pipeline, path = ""): Promise<Check[]> {
  // The pipeline of a request from a fork runs in the fork.
  const repository = String(pipeline.project_id);
  const jobs = await api.Jobs.all(repository, { pipelineId: pipeline.id, ...PAGES });
  const checks: Check[] = jobs.map((job) => ({
    key: `job-${job.id}`,
    name: path + job.name,
    state: stateOf(job.status, job.allow_failure),
    url: webLink(job.web_url),
    summary: null,
    job: { repository, id: job.id },
  }));
  const everyPage: object = PAGES;
  for (const bridge of await api.Jobs.allPipelineBridges(repository, pipeline.id, everyPage)) {
    const name = path + bridge.name;
    const next: Pipeline | null = bridge.downstream_pipeline;
    // Another project's pipeline tests other code, so only the trigger's own verdict counts.
    const isChild = next?.project_id === pipeline.project_id && !bridge.allow_failure;
    const below = isChild ? await jobsOf(api, next, `${name} / `) : [];
    const state = stateOf(bridge.status, bridge.allow_failure);
    const url = webLink(next?.web_url ?? bridge.web_url);
    const redundant = isExplained(state, below);
    checks.push({ key: `job-${bridge.id}`, name, state, url, summary: null, job: null, redundant });
    checks.push(...below);
  }
  return checks;
}

export async function gitlabChecks(
  api: GitlabApi,
  id: string,
  request: RemotePullRequest,
): Promise<Check[]> {
  const pipeline = await pipelineOf(api, id, request);
  if (!pipeline) return [];
  const jobs = await jobsOf(api, pipeline);
  const state = stateOf(pipeline.status);
  const redundant = isExplained(state, jobs);
  // It can fail with no job to blame, as when its configuration is not valid.
  const isBare = state === "failed" && !redundant;
  const details = isBare ? await api.Pipelines.show(pipeline.project_id, pipeline.id) : null;
  const whole: Check = {
    key: `pipeline-${pipeline.id}`,
    name: "pipeline",
    state,
    url: webLink(pipeline.web_url),
    summary: typeof details?.yaml_errors === "string" ? details.yaml_errors : null,
    job: null,
    redundant,
  };
  return [...jobs, whole];
}
