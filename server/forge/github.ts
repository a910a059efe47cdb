import { Octokit, type RestEndpointMethodTypes } from "@octokit/rest";
import type { ForgeAddress, RemotePullRequest, RemoteRepository } from "@/lib/forge/forge";
import type { ForgeClient, ProjectClient } from "./client";
import { githubChecks } from "./github-checks";
import { githubComments, githubReply, resolvedThreads } from "./github-comments";
import { githubIssues } from "./github-issues";
import { allPages, whereIs } from "./github-pages";
import type { Transport } from "./transport";

type Reply<
  Group extends keyof RestEndpointMethodTypes,
  Method extends keyof RestEndpointMethodTypes[Group],
> = RestEndpointMethodTypes[Group][Method] extends { response: { data: infer Data } }
  ? Data
  : never;

type RepositoryReply = Reply<"repos", "get"> | Reply<"repos", "listForAuthenticatedUser">[number];
type PullReply = Reply<"pulls", "get"> | Reply<"pulls", "list">[number];

function toRepository(reply: RepositoryReply): RemoteRepository {
  return {
    id: reply.full_name,
    fullName: reply.full_name,
    description: reply.description ?? null,
    private: reply.private,
    defaultBranch: reply.default_branch,
    cloneUrl: reply.clone_url,
    webUrl: reply.html_url,
    parent: ("parent" in reply && reply.parent?.full_name) || null,
    canPush: reply.permissions?.push === true,
  };
}

function toPullRequest(reply: PullReply): RemotePullRequest {
  const closedAs = reply.merged_at ? "merged" : "closed";
  return {
    number: reply.number,
    url: reply.html_url,
    title: reply.title,
    body: reply.body ?? "",
    state: reply.state === "open" ? "open" : closedAs,
    draft: reply.draft ?? false,
    head: reply.head.ref,
    base: reply.base.ref,
    headCommit: reply.head.sha,
    conflicts: "mergeable" in reply && reply.mergeable === false,
  };
}

function project(octokit: Octokit, fullName: string, source = fullName): ProjectClient {
  const where = whereIs(fullName);
  const from = whereIs(source);
  const { pulls, actions } = octokit.rest;
  async function list(head: string, state: "open" | "all"): Promise<RemotePullRequest[]> {
    const query = { ...where, state, head: `${from.owner}:${head}` };
    const listed = await allPages((page) => pulls.list({ ...query, ...page }));
    // A filter that GitHub does not understand is ignored, and a fork may have the same branch.
    const isOurs = (pull: PullReply): boolean =>
      pull.head.ref === head && pull.head.repo?.full_name.toLowerCase() === source.toLowerCase();
    return listed.filter(isOurs).map(toPullRequest);
  }
  return {
    ...githubIssues(octokit, where),
    findOpen: async (head) => (await list(head, "open"))[0] ?? null,
    requestsFrom: (head) => list(head, "all"),
    async create({ maintainersMayPush = false, ...request }) {
      const ofFork = source !== fullName && {
        head: `${from.owner}:${request.head}`,
        maintainer_can_modify: maintainersMayPush,
        // Within one organization, the owner does not tell the fork from its parent.
        ...(from.owner === where.owner && { head_repo: source }),
      };
      return toPullRequest((await pulls.create({ ...where, ...request, ...ofFork })).data);
    },
    update: async ({ number }, text) =>
      toPullRequest((await pulls.update({ ...where, pull_number: number, ...text })).data),
    pullRequest: async (number) =>
      toPullRequest((await pulls.get({ ...where, pull_number: number })).data),
    comments: ({ number }) => githubComments(octokit, where, number),
    resolvedThreads: ({ number }, note) => resolvedThreads(octokit, where, number, note),
    reply: ({ number }, thread, body) => githubReply(octokit, where, { number, thread, body }),
    checks: ({ headCommit }, note) => githubChecks(octokit, where, headCommit, note),
    async jobLog({ id }) {
      const { data } = await actions.downloadJobLogsForWorkflowRun({ ...where, job_id: id });
      return data instanceof ArrayBuffer ? new TextDecoder().decode(data) : String(data);
    },
  };
}

export function githubClient(address: ForgeAddress, token: string, fetch: Transport): ForgeClient {
  const silent = (): void => {};
  const octokit = new Octokit({
    auth: token,
    baseUrl: address.apiUrl,
    userAgent: "weft",
    request: { fetch },
    log: { debug: silent, info: silent, warn: silent, error: silent },
  });
  // Octokit wraps whatever the transport throws.
  octokit.hook.error("request", (error) => {
    throw error.cause ?? error;
  });
  const { users, repos } = octokit.rest;
  return {
    async account() {
      const { data, headers } = await users.getAuthenticated();
      const expiry = headers["github-authentication-token-expiration"];
      return {
        login: data.login,
        name: data.name ?? null,
        scopes: headers["x-oauth-scopes"]?.split(/,\s*/).filter(Boolean) ?? null,
        expiresAt: typeof expiry === "string" ? expiry.slice(0, 10) : null,
      };
    },
    async repositories(search, most) {
      // GitHub's own search spans everyone's repositories, so one's own list is filtered here.
      const words = search.toLowerCase().split(/\s+/);
      const matches = (reply: RepositoryReply): boolean =>
        reply.permissions?.push !== false &&
        words.every((word) => reply.full_name.toLowerCase().includes(word));
      const listed = await allPages(
        (page) => repos.listForAuthenticatedUser({ sort: "pushed", ...page }),
        (soFar) => soFar.filter(matches).length >= most,
      );
      return listed.filter(matches).slice(0, most).map(toRepository);
    },
    repository: async (fullName) => toRepository((await repos.get(whereIs(fullName))).data),
    project: (id, fork) => project(octokit, id, fork),
  };
}
