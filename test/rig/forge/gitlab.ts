import { type Context, Hono } from "hono";
import { pageOf } from "./paging";
import {
  type FakeComment,
  type FakeIssue,
  type FakePipeline,
  type FakeRepository,
  type FakeRequest,
  type Grant,
  PEOPLE,
  type Person,
  type World,
} from "./world";

type Env = { Variables: { grant: Grant; repository: FakeRepository; request: FakeRequest } };

const P = "/v4/projects/:id";
const MR = `${P}/merge_requests/:iid`;
const NOT_FOUND = { message: "404 Not found" };
const ACCESS_LEVELS = [50, 30, 20];
const STATUSES = { cancelled: "canceled", "timed-out": "failed" };

const paged = <Item>(c: Context, items: Item[]) => pageOf(c, items, 20);

function projectJson(repository: FakeRepository) {
  return {
    id: repository.id,
    path_with_namespace: repository.fullName,
    description: repository.description,
    visibility: "private",
    default_branch: "main",
    http_url_to_repo: repository.cloneUrl,
    web_url: repository.webUrl,
  };
}

async function requestJson(repository: FakeRepository, request: FakeRequest) {
  return {
    iid: request.number,
    title: request.title,
    description: request.body,
    draft: request.draft,
    state: request.state === "open" ? "opened" : request.state,
    source_branch: request.head,
    target_branch: request.base,
    source_project_id: request.fromFork ? 1 : (request.fork ?? repository).id,
    target_project_id: repository.id,
    sha: await repository.headOf(request),
    web_url: `${repository.webUrl}/-/merge_requests/${request.number}`,
  };
}

const userJson = (person: Person) => ({ id: PEOPLE.indexOf(person) + 1, username: person });

function noteJson({ id, body, author, system = false, resolved, file, line, commit }: FakeComment) {
  const position = file && { new_path: file, new_line: line ?? null, head_sha: commit };
  return { id, body, system, resolved, position, author: userJson(author) };
}

function issueJson(repository: FakeRepository, { number, title, body, labels, closed }: FakeIssue) {
  return {
    iid: number,
    title,
    description: body,
    labels,
    state: closed ? "closed" : "opened",
    web_url: `${repository.webUrl}/-/issues/${number}`,
    author: { username: "reader" },
  };
}

/** A trigger job here waits for its child pipeline, and takes on its status. */
function statusOf(repository: FakeRepository, pipeline: FakePipeline): string {
  const parts = [
    ...repository.jobs
      .filter((job) => job.pipeline === pipeline)
      .map(({ result }) => STATUSES[result] ?? result),
    ...childrenOf(repository, pipeline).map((child) => statusOf(repository, child)),
  ];
  if (pipeline.error) return "failed";
  return ["running", "failed", "canceled"].find((status) => parts.includes(status)) ?? "success";
}

function childrenOf({ pipelines }: FakeRepository, pipeline: FakePipeline): FakePipeline[] {
  return pipelines.filter(({ trigger }) => trigger?.parent === pipeline);
}

function pipelineJson(repository: FakeRepository, pipeline: FakePipeline) {
  return {
    id: pipeline.id,
    project_id: repository.id,
    sha: pipeline.commit,
    status: statusOf(repository, pipeline),
    web_url: `${repository.webUrl}/-/pipelines/${pipeline.id}`,
  };
}

function lengthFault(title: string, description: string): object | null {
  if (title.length > 255) return { title: ["is too long (maximum is 255 characters)"] };
  return description.length > 1_048_576 ? { description: ["is too long"] } : null;
}

/** A title's prefix makes a draft, and a description's quick actions are obeyed. */
function write(request: FakeRequest, title: string, body: string): FakeRequest {
  if (/^\/close\b/m.test(body)) request.state = "closed";
  return Object.assign(request, { title, body, draft: title.startsWith("Draft: ") });
}

function addMergeRequests(api: Hono<Env>, world: World): void {
  api.get(`${P}/merge_requests`, async (c) => {
    const { repository } = c.var;
    const { source_branch: head, state = "all" } = c.req.query();
    const found = paged(c, repository.requestsFrom(head, state === "all"));
    return c.json(await Promise.all(found.map((one) => requestJson(repository, one))));
  });
  // GitLab checks neither that the branch exists nor that it has commits.
  api.post(`${P}/merge_requests`, async (c) => {
    const {
      title,
      description = "",
      source_branch: head,
      target_branch: base,
      target_project_id: target,
    } = await c.req.json();
    const fork = target === undefined ? undefined : c.var.repository;
    const repository = fork ? world.find(String(target)) : c.var.repository;
    if (!repository || (fork && fork.parent !== repository)) return c.json(NOT_FOUND, 404);
    const fault = lengthFault(title, description);
    if (fault) return c.json({ message: fault }, 400);
    const other = repository.requestsFrom(head).find(({ fromFork }) => !fromFork);
    if (other) {
      const text = `Another open merge request already exists for this source branch: !${other.number}`;
      return c.json({ message: [text] }, 409);
    }
    const request = write(repository.open({ head, base, fork }), title, description);
    return c.json(await requestJson(repository, request), 201);
  });
  api.use(`${MR}/*`, async (c, next) => {
    const found = c.var.repository.requests.find(
      ({ number }) => `${number}` === c.req.param("iid"),
    );
    if (!found) return c.json(NOT_FOUND, 404);
    c.set("request", found);
    await next();
  });
  api.get(MR, async (c) => {
    const { repository, request } = c.var;
    const has_conflicts = await repository.conflicts(request);
    return c.json({ ...(await requestJson(repository, request)), has_conflicts });
  });
  api.put(MR, async (c) => {
    const { repository, request } = c.var;
    const { title = request.title, description = request.body } = await c.req.json();
    const fault = lengthFault(title, description);
    if (fault) return c.json({ message: fault }, 400);
    return c.json(await requestJson(repository, write(request, title, description)));
  });
  api.get(`${MR}/discussions`, (c) => {
    const notes = c.var.request.comments.filter(({ review }) => review !== "APPROVED");
    const discussions = notes
      .filter(({ replyTo }) => !replyTo)
      .map((first) => ({
        id: `thread-${first.id}`,
        notes: [first, ...notes.filter(({ replyTo }) => replyTo === first.id)].map((note) =>
          noteJson({ ...note, resolved: first.resolved }),
        ),
      }));
    return c.json(paged(c, discussions));
  });
  // A note's quick actions are obeyed too.
  api.post(`${MR}/discussions/:thread/notes`, async (c) => {
    const { repository, request } = c.var;
    const first = request.comments.find(({ id }) => `thread-${id}` === c.req.param("thread"));
    if (!first) return c.json(NOT_FOUND, 404);
    const { body } = await c.req.json();
    if (/^\/close\b/m.test(body)) request.state = "closed";
    const note = { author: "owner", body, replyTo: first.id } as const;
    return c.json(noteJson({ id: repository.comment(note, request), ...note }), 201);
  });
  api.get(`${MR}/pipelines`, (c) => {
    const { head, number, fork } = c.var.request;
    const repository = fork ?? c.var.repository;
    const pipelines = repository.pipelines
      .filter(({ trigger }) => !trigger)
      .map((pipeline) => ({
        ...pipelineJson(repository, pipeline),
        ref: pipeline.isOfMerge ? `refs/merge-requests/${number}/merge` : head,
      }));
    return c.json(paged(c, pipelines.reverse()));
  });
}

function addJobsAndIssues(api: Hono<Env>): void {
  const jobOf = (c: Context<Env>) =>
    c.var.repository.jobs.find(({ id }) => String(id) === c.req.param("job"));
  const issueOf = (c: Context<Env>) =>
    c.var.repository.issues.find(({ number }) => String(number) === c.req.param("iid"));

  const pipelineOf = (c: Context<Env>) =>
    c.var.repository.pipelines.find(({ id }) => String(id) === c.req.param("pipeline"));

  api.use(`${P}/pipelines/:pipeline/*`, async (c, next) =>
    pipelineOf(c) ? next() : c.json(NOT_FOUND, 404),
  );
  api.get(`${P}/pipelines/:pipeline`, (c) => {
    const pipeline = pipelineOf(c);
    const yaml_errors = pipeline.error ?? null;
    return c.json({ ...pipelineJson(c.var.repository, pipeline), yaml_errors });
  });
  api.get(`${P}/pipelines/:pipeline/jobs`, (c) => {
    const { jobs, webUrl } = c.var.repository;
    const inPipeline = jobs.filter(({ pipeline }) => pipeline === pipelineOf(c));
    return c.json(
      paged(c, inPipeline).map(({ id, name, result }) => ({
        id,
        name,
        status: STATUSES[result] ?? result,
        allow_failure: false,
        web_url: `${webUrl}/-/jobs/${id}`,
      })),
    );
  });
  api.get(`${P}/pipelines/:pipeline/bridges`, (c) => {
    const { repository } = c.var;
    return c.json(
      paged(c, childrenOf(repository, pipelineOf(c))).map((child) => ({
        id: child.id,
        name: child.trigger?.name,
        status: statusOf(repository, child),
        allow_failure: false,
        web_url: `${repository.webUrl}/-/jobs/${child.id}`,
        downstream_pipeline: pipelineJson(repository, child),
      })),
    );
  });
  api.get(`${P}/repository/commits/:sha`, async (c) => {
    const line = await c.var.repository.git("rev-list", "--parents", "-1", c.req.param("sha"));
    const [id, ...parent_ids] = line.split(" ");
    return c.json({ id, parent_ids });
  });
  api.get(`${P}/jobs/:job/trace`, (c) => c.text(jobOf(c)?.log ?? ""));
  api.get(`${P}/issues`, (c) => {
    const { labels, sort } = c.req.query();
    const open = c.var.repository.openIssues(labels);
    const sorted = labels && sort !== "asc" ? open.reverse() : open;
    return c.json(paged(c, sorted).map((issue) => issueJson(c.var.repository, issue)));
  });
  api.get(`${P}/issues/:iid/resource_label_events`, (c) =>
    c.json(
      paged(c, issueOf(c)?.labelEvents ?? []).map(({ id, label, by, added }) => ({
        id,
        action: added ? "add" : "remove",
        user: userJson(by),
        label: { name: label },
      })),
    ),
  );
  api.get(`${P}/issues/:iid`, (c) => {
    const issue = issueOf(c);
    return issue ? c.json(issueJson(c.var.repository, issue)) : c.json(NOT_FOUND, 404);
  });
  api.get(`${P}/issues/:iid/notes`, (c) =>
    c.json(paged(c, issueOf(c)?.comments ?? []).map(noteJson)),
  );
}

/** The part of GitLab's API that Weft uses, to be mounted at `/api`. */
export function gitlabApi(world: World): Hono<Env> {
  const api = new Hono<Env>();
  api.use(async (c, next) => {
    const grant = world.grants.get(c.req.header("private-token") ?? "");
    if (!grant) return c.json({ message: "401 Unauthorized" }, 401);
    const enough = c.req.method === "GET" ? ["api", "read_api"] : ["api"];
    if (!enough.some((scope) => grant.scopes?.includes(scope))) {
      return c.json({ error: "insufficient_scope" }, 403);
    }
    c.set("grant", grant);
    await next();
  });
  api.use(`${P}/*`, async (c, next) => {
    const repository = world.find(c.req.param("id") ?? "");
    if (!repository) return c.json({ message: "404 Project Not Found" }, 404);
    c.set("repository", repository);
    await next();
  });
  api.get("/v4/user", (c) => c.json({ id: 1, username: "owner", name: null }));
  api.get("/v4/personal_access_tokens/self", (c) =>
    c.json({ scopes: c.var.grant.scopes, expires_at: "2099-01-31" }),
  );
  api.get("/v4/projects", (c) => {
    const found = world.repositories.filter(({ fullName }) =>
      fullName.includes(c.req.query("search")?.toLowerCase() ?? ""),
    );
    return c.json(paged(c, found).map(projectJson));
  });
  api.get(P, (c) => {
    const { parent, readOnly } = c.var.repository;
    return c.json({
      ...projectJson(c.var.repository),
      forked_from_project: parent ? projectJson(parent) : undefined,
      permissions: { project_access: readOnly ? null : { access_level: 50 }, group_access: null },
    });
  });
  api.get(`${P}/members/all/:user`, (c) => {
    const level = ACCESS_LEVELS[Number(c.req.param("user")) - 1];
    return level ? c.json({ access_level: level }) : c.json(NOT_FOUND, 404);
  });
  addMergeRequests(api, world);
  addJobsAndIssues(api);
  return api;
}
