import { type Context, Hono } from "hono";
import { pageOf } from "./paging";
import type {
  FakeComment,
  FakeIssue,
  FakeJob,
  FakeRepository,
  FakeRequest,
  Grant,
  World,
} from "./world";

type Env = { Variables: { grant: Grant; repository: FakeRepository } };

const R = "/v3/repos/:owner/:repo";
const NOT_FOUND = { message: "Not Found" };
const PERMISSIONS: Record<string, string> = { owner: "admin", writer: "write", reader: "read" };
// The reader is a member of the organization, which is no proof of write access.
const ASSOCIATIONS = { owner: "OWNER", writer: "MEMBER", reader: "MEMBER", stranger: "NONE" };
const CONCLUSIONS = {
  success: "success",
  failed: "failure",
  running: null,
  cancelled: "cancelled",
  "timed-out": "cancelled",
};

const paged = <Item>(c: Context, items: Item[]) => pageOf(c, items, 30);

function invalid(c: Context, error: object) {
  const errors = [{ resource: "PullRequest", code: "custom", ...error }];
  return c.json({ message: "Validation Failed", errors }, 422);
}

function lengthFault({ title = "", body = "" }): string | null {
  if (title.length > 256) return "title is too long (maximum is 256 characters)";
  return body.length > 65_536 ? "body is too long (maximum is 65536 characters)" : null;
}

function repositoryJson(repository: FakeRepository) {
  return {
    id: repository.id,
    full_name: repository.fullName,
    description: repository.description,
    private: true,
    default_branch: "main",
    clone_url: repository.cloneUrl,
    html_url: repository.webUrl,
    permissions: { push: !repository.readOnly },
  };
}

async function pullJson(repository: FakeRepository, request: FakeRequest) {
  const { number, title, body, draft, state, head, base, fromFork, fork } = request;
  const repo = { full_name: fromFork ? "stranger/fork" : (fork ?? repository).fullName };
  return {
    number,
    title,
    body,
    draft,
    state: state === "open" ? "open" : "closed",
    merged_at: state === "merged" ? new Date().toISOString() : null,
    html_url: `${repository.webUrl}/pull/${number}`,
    head: { ref: head, sha: await repository.headOf(request), repo },
    base: { ref: base },
  };
}

/** A review, a comment on a line and a general comment each have fields of their own. */
function commentJson(repository: FakeRepository, comment: FakeComment) {
  const isVisitor = repository.readOnly && comment.author === "owner";
  return {
    id: comment.id,
    body: comment.body,
    user: { login: comment.author },
    author_association: isVisitor ? "CONTRIBUTOR" : ASSOCIATIONS[comment.author],
    html_url: `${repository.webUrl}#comment-${comment.id}`,
    state: comment.review,
    path: comment.file,
    line: comment.line,
    start_line: comment.startLine,
    commit_id: comment.commit,
    in_reply_to_id: comment.replyTo,
  };
}

function issueJson(world: World, repository: FakeRepository, subject: FakeIssue | FakeRequest) {
  const { number, title, body } = subject;
  const isOpen = "head" in subject ? subject.state === "open" : !subject.closed;
  return {
    number,
    title,
    body,
    state: isOpen ? "open" : "closed",
    labels: "head" in subject ? [] : subject.labels.map((name) => ({ name })),
    html_url: `${repository.webUrl}/issues/${number}`,
    repository_url: `${world.url}/api/v3/repos/${repository.fullName}`,
    user: { login: "reader" },
    ...("head" in subject && { pull_request: {} }),
  };
}

async function createPull(world: World, c: Context<Env>) {
  const { repository } = c.var;
  const { title, body, head: label, base, draft = false } = await c.req.json();
  const fault = lengthFault({ title, body });
  if (fault) return invalid(c, { message: fault });
  const [head, owner = c.req.param("owner")] = label.split(":").reverse();
  const fork = world.repositories.find(
    ({ parent, fullName }) => parent === repository && fullName.startsWith(`${owner}/`),
  );
  const commit = await repository.headOf({ fork, head });
  if (!commit) return invalid(c, { field: "head", code: "invalid" });
  if (!(await repository.tip(base))) return invalid(c, { field: "base", code: "invalid" });
  if ((await repository.git("rev-list", `${base}..${commit}`)) === "") {
    return invalid(c, { message: `No commits between ${base} and ${head}` });
  }
  const isSame = (other: FakeRequest) =>
    other.state === "open" && !other.fromFork && other.head === head && other.base === base;
  if (repository.requests.some(isSame)) {
    return invalid(c, { message: `A pull request already exists for ${owner}:${head}.` });
  }
  if (draft && !repository.allowsDrafts) {
    return c.json({ message: "Draft pull requests are not supported in this repository." }, 422);
  }
  const request = repository.open({ title, body, head, base, draft, fork });
  return c.json(await pullJson(repository, request), 201);
}

function addPulls(api: Hono<Env>, world: World): void {
  const subjectOf = (c: Context<Env>) =>
    [...c.var.repository.requests, ...c.var.repository.issues].find(
      ({ number }) => String(number) === c.req.param("number"),
    );
  const comments = (keep: (comment: FakeComment) => unknown) => (c: Context<Env>) =>
    c.json(
      paged(c, subjectOf(c)?.comments.filter(keep) ?? []).map((comment) =>
        commentJson(c.var.repository, comment),
      ),
    );

  const say = async (c: Context<Env>, place: Partial<FakeComment> = {}) => {
    const { repository } = c.var;
    const comment = { ...place, author: "owner", body: (await c.req.json()).body } as const;
    const id = repository.comment(comment, subjectOf(c));
    return c.json(commentJson(repository, { id, ...comment }), 201);
  };

  api.post(`${R}/pulls`, (c) => createPull(world, c));
  api.get(`${R}/pulls`, async (c) => {
    // Like Gitea and like GitHub with a malformed filter, it lists forks' branches too.
    const head = c.req.query("head")?.split(":")[1];
    const { repository } = c.var;
    const found = repository.requestsFrom(head, c.req.query("state") === "all");
    return c.json(await Promise.all(paged(c, found).map((one) => pullJson(repository, one))));
  });
  api.on(["GET", "PATCH"], `${R}/pulls/:number`, async (c) => {
    const request = subjectOf(c);
    if (!request || !("head" in request)) return c.json(NOT_FOUND, 404);
    if (c.req.method === "PATCH") {
      const { title = request.title, body = request.body } = await c.req.json();
      const fault = lengthFault({ title, body });
      if (fault) return invalid(c, { message: fault });
      Object.assign(request, { title, body });
    }
    const mergeable = !(await c.var.repository.conflicts(request));
    return c.json({ ...(await pullJson(c.var.repository, request)), mergeable });
  });
  // A reply to a reply is not possible.
  api.post(`${R}/pulls/:number/comments/:comment/replies`, (c) => {
    const first = subjectOf(c)?.comments.find(({ id }) => String(id) === c.req.param("comment"));
    if (!first?.file || first.replyTo) return c.json(NOT_FOUND, 404);
    return say(c, { file: first.file, line: first.line, commit: first.commit, replyTo: first.id });
  });
  api.post(`${R}/issues/:number/comments`, (c) => say(c));
  api.get(
    `${R}/pulls/:number/comments`,
    comments(({ file }) => file),
  );
  api.get(
    `${R}/pulls/:number/reviews`,
    comments(({ review }) => review),
  );
  api.get(
    `${R}/issues/:number/comments`,
    comments(({ file, review, system }) => !file && !review && !system),
  );
  api.get(`${R}/issues`, (c) => {
    const { repository } = c.var;
    const { labels, direction } = c.req.query();
    const all = [...(labels ? [] : repository.requests), ...repository.openIssues(labels)];
    const sorted = labels && direction !== "asc" ? all.reverse() : all;
    return c.json(paged(c, sorted).map((subject) => issueJson(world, repository, subject)));
  });
  api.get(`${R}/issues/:number`, (c) => {
    const subject = subjectOf(c);
    return subject ? c.json(issueJson(world, c.var.repository, subject)) : c.json(NOT_FOUND, 404);
  });
  api.get(`${R}/issues/:number/events`, (c) => {
    const issue = subjectOf(c);
    if (!issue || "head" in issue) return c.json(NOT_FOUND, 404);
    return c.json(
      paged(c, issue.labelEvents).map(({ id, label, by, added }) => ({
        id,
        event: added ? "labeled" : "unlabeled",
        actor: { login: by },
        label: { name: label },
      })),
    );
  });
}

function addChecks(api: Hono<Env>, world: World): void {
  const jobsOf = (c: Context<Env>, matches: (job: FakeJob) => boolean) =>
    paged(
      c,
      c.var.repository.jobs.filter((job) => !job.isStatus && matches(job)),
    );
  const jobJson = (c: Context<Env>, { id, name, result }: FakeJob) => ({
    id,
    name,
    conclusion: CONCLUSIONS[result],
    html_url: `${c.var.repository.webUrl}/runs/${id}`,
  });
  const annotationsOf = ({ result }: FakeJob) =>
    ({
      "timed-out": [{ message: "The job has exceeded the maximum execution time of 10m0s" }],
      cancelled: [{ message: "The operation was canceled." }],
    })[result] ?? [];

  api.get(`${R}/commits/:sha/check-runs`, (c) => {
    if (!c.var.grant.scopes) {
      return c.json({ message: "Resource not accessible by personal access token" }, 403);
    }
    const runs = jobsOf(c, ({ commit }) => commit === c.req.param("sha")).map((job) => ({
      ...jobJson(c, job),
      output: {
        title: null,
        summary: null,
        text: null,
        annotations_count: annotationsOf(job).length,
      },
      check_suite: { id: job.pipeline.id },
      app: { slug: "github-actions" },
    }));
    return c.json({ check_runs: runs });
  });
  api.get(`${R}/check-runs/:job/annotations`, (c) =>
    c.json(jobsOf(c, ({ id }) => String(id) === c.req.param("job")).flatMap(annotationsOf)),
  );
  api.get(`${R}/commits/:sha/status`, (c) => {
    const statuses = c.var.repository.jobs
      .filter((job) => job.commit === c.req.param("sha") && job.isStatus)
      .map(({ id, name, result, log }) => ({
        id,
        context: name,
        state: CONCLUSIONS[result] ?? "pending",
        description: log ?? null,
        target_url: null,
      }));
    const state = statuses[0]?.state ?? "pending";
    return c.json({ state, total_count: statuses.length, statuses: paged(c, statuses) });
  });
  api.get(`${R}/actions/runs`, (c) => {
    const runs = c.var.repository.pipelines
      .filter(({ commit }) => commit === c.req.query("head_sha"))
      .map(({ id, workflow = 1 }) => ({
        id,
        workflow_id: workflow,
        event: "pull_request",
        check_suite_id: id,
      }));
    return c.json({ workflow_runs: paged(c, runs.reverse()) });
  });
  api.get(`${R}/actions/runs/:run/jobs`, (c) => {
    const jobs = jobsOf(c, ({ pipeline }) => String(pipeline.id) === c.req.param("run"));
    return c.json({ jobs: jobs.map((job) => jobJson(c, job)) });
  });
  // As on GitHub, the log is on another origin.
  api.get(`${R}/actions/jobs/:job/logs`, (c) =>
    c.redirect(`${world.url.replace("127.0.0.1", "localhost")}/logs/${c.req.param("job")}`),
  );
}

function threadsJson(comments: FakeComment[]) {
  const nodes = comments
    .filter(({ file, replyTo }) => file && !replyTo)
    .map(({ id, resolved = false }) => ({
      isResolved: resolved,
      comments: { nodes: [{ fullDatabaseId: String(id) }] },
    }));
  return { reviewThreads: { nodes, pageInfo: { hasNextPage: false, endCursor: null } } };
}

function reviewsJson(comments: FakeComment[]) {
  const nodes = comments
    .filter(({ review }) => review)
    .map(({ author }) => ({
      author: { login: author },
      authorCanPushToRepository: author === "writer",
    }));
  return { reviews: { nodes } };
}

/** The part of GitHub Enterprise's API that Weft uses, to be mounted at `/api`. */
export function githubApi(world: World): Hono<Env> {
  const api = new Hono<Env>();
  api.use(async (c, next) => {
    const grant = world.grants.get(c.req.header("authorization")?.split(" ")[1] ?? "");
    if (!grant) return c.json({ message: "Bad credentials" }, 401);
    if (grant.scopes) c.header("x-oauth-scopes", grant.scopes.join(", "));
    c.set("grant", grant);
    await next();
  });
  api.use(`${R}/*`, async (c, next) => {
    const { scopes, needsSso } = c.var.grant;
    const repository = world.find(`${c.req.param("owner")}/${c.req.param("repo")}`);
    if (!repository || (scopes && !scopes.includes("repo"))) return c.json(NOT_FOUND, 404);
    if (needsSso) {
      c.header("x-github-sso", `required; url=${world.url}/orgs/acme/sso`);
      return c.json({ message: "Resource protected by organization SAML enforcement." }, 403);
    }
    c.set("repository", repository);
    await next();
  });
  api.get("/v3/user", (c) => c.json({ login: "owner", name: null }));
  api.get("/v3/user/repos", (c) => c.json(paged(c, world.repositories).map(repositoryJson)));
  api.get(R, (c) => {
    const { repository } = c.var;
    const parent = repository.parent ? repositoryJson(repository.parent) : undefined;
    return c.json({ ...repositoryJson(repository), parent });
  });
  api.get(`${R}/collaborators/:login/permission`, (c) =>
    c.var.repository.readOnly
      ? c.json({ message: "Must have push access to view collaborator permission." }, 403)
      : c.json({ permission: PERMISSIONS[c.req.param("login")] ?? "none" }),
  );
  api.post("/graphql", async (c) => {
    const { query, variables } = await c.req.json();
    const { owner, repo, number } = variables;
    const request = world.find(`${owner}/${repo}`)?.requests.find((one) => one.number === number);
    const answer = query.includes("reviewThreads") ? threadsJson : reviewsJson;
    return c.json({ data: { repository: { pullRequest: answer(request?.comments ?? []) } } });
  });
  addPulls(api, world);
  addChecks(api, world);
  return api;
}
