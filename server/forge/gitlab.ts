import type { MergeRequestSchema, ProjectSchema, SimpleProjectSchema } from "@gitbeaker/rest";
import {
  type ForgeAddress,
  type ForgeComment,
  type RemotePullRequest,
  type RemoteRepository,
  TITLE_LIMIT,
  webLink,
} from "@/lib/forge/forge";
import { cut } from "@/lib/forge/markdown";
import { CHECKS_HIDDEN, type ForgeClient, type ProjectClient } from "./client";
import { type GitlabApi, gitlabApi, PAGES } from "./gitlab-api";
import { gitlabChecks } from "./gitlab-checks";
import { DEVELOPER, gitlabIssues, gitlabWriters } from "./gitlab-issues";
import { ifHidden, type Transport } from "./transport";

const DRAFT_PREFIX = /^draft:\s*/i;

function toRepository(reply: SimpleProjectSchema): RemoteRepository {
  const parent = reply.forked_from_project as SimpleProjectSchema | undefined;
  const roles = Object.values((reply as ProjectSchema).permissions ?? {});
  return {
    id: String(reply.id),
    fullName: reply.path_with_namespace,
    description: reply.description || null,
    private: reply.visibility === "private",
    defaultBranch: reply.default_branch ?? null,
    cloneUrl: reply.http_url_to_repo,
    webUrl: reply.web_url,
    parent: parent ? String(parent.id) : null,
    canPush: roles.some((role) => role?.access_level >= DEVELOPER),
  };
}

function toPullRequest(reply: MergeRequestSchema): RemotePullRequest {
  return {
    number: reply.iid,
    url: reply.web_url,
    title: reply.title.replace(DRAFT_PREFIX, ""),
    body: reply.description ?? "",
    state: reply.state === "merged" || reply.state === "closed" ? reply.state : "open",
    draft: DRAFT_PREFIX.test(reply.title) || reply.draft === true,
    head: reply.source_branch,
    base: reply.target_branch,
    headCommit: reply.sha,
    conflicts: reply.has_conflicts === true,
  };
}

/** On GitLab a draft is a prefix of the title, and counts towards its length. */
function titled(title: string, draft: boolean): string {
  return draft ? cut(`Draft: ${title.replace(DRAFT_PREFIX, "")}`, TITLE_LIMIT) : title;
}

interface NotePosition {
  new_path?: string;
  old_path?: string;
  new_line?: number | null;
  head_sha?: string;
}

function placeOf(position: NotePosition | undefined): ForgeComment["place"] {
  const file = position?.new_path ?? position?.old_path;
  if (!file) return null;
  return { file, line: position?.new_line ?? null, commit: position?.head_sha ?? null };
}

function project(api: GitlabApi, id: string, source = id): ProjectClient {
  async function list(head: string, filter: { state?: "opened" }): Promise<RemotePullRequest[]> {
    const query = { projectId: id, sourceBranch: head, ...filter, ...PAGES };
    const isOurs = (request: MergeRequestSchema): boolean =>
      request.source_branch === head && String(request.source_project_id) === source;
    return (await api.MergeRequests.all(query)).filter(isOurs).map(toPullRequest);
  }
  return {
    ...gitlabIssues(api, id),
    findOpen: async (head) => (await list(head, { state: "opened" }))[0] ?? null,
    requestsFrom: (head) => list(head, {}),
    // A request from a fork is made in the fork, and then lives in the repository it is for.
    async create({ head, base, title, body, draft, maintainersMayPush = false }) {
      const options = {
        description: body,
        ...(source !== id && {
          targetProjectId: Number(id),
          allowCollaboration: maintainersMayPush,
        }),
      };
      return toPullRequest(
        await api.MergeRequests.create(source, head, base, titled(title, draft), options),
      );
    },
    async update({ number, draft }, { title, body }) {
      const options = { title: titled(title, draft), description: body };
      return toPullRequest(await api.MergeRequests.edit(id, number, options));
    },
    pullRequest: async (number) => toPullRequest(await api.MergeRequests.show(id, number)),
    async comments({ number, url }) {
      const discussions = await api.MergeRequestDiscussions.all(id, number, PAGES);
      const notes = discussions.flatMap(({ id: thread, notes = [] }) =>
        notes.filter((note) => !note.system).map((note) => ({ thread, note })),
      );
      const writers = await gitlabWriters(
        api,
        id,
        notes.map(({ note }) => note.author),
      );
      return notes.map(({ thread, note }) => ({
        key: `note-${note.id}`,
        thread,
        author: note.author.username,
        authorCanWrite: writers.has(note.author.id),
        body: note.body,
        url: webLink(`${url}#note_${note.id}`),
        resolved: note.resolved === true,
        place: placeOf(note.position as NotePosition | undefined),
      }));
    },
    resolvedThreads: async () => [],
    async reply({ number }, thread, body) {
      await api.MergeRequestDiscussions.addNote(id, number, thread, body);
    },
    checks: (request, note) =>
      gitlabChecks(api, id, request).catch(ifHidden([], () => note(CHECKS_HIDDEN))),
    jobLog: (job) => api.Jobs.showLog(job.repository, job.id),
  };
}

export function gitlabClient(address: ForgeAddress, token: string, send: Transport): ForgeClient {
  const api = gitlabApi(address, token, send);
  return {
    async account() {
      const user = await api.Users.showCurrentUser();
      const self = await api.PersonalAccessTokens.show().catch(ifHidden(null));
      return {
        login: user.username,
        name: user.name ?? null,
        scopes: self?.scopes ?? null,
        expiresAt: self?.expires_at ?? null,
      };
    },
    async repositories(search, most) {
      const projects = await api.Projects.all({
        membership: true,
        minAccessLevel: DEVELOPER,
        simple: true,
        orderBy: "last_activity_at",
        sort: "desc",
        ...(search && { search, searchNamespaces: true }),
        perPage: most,
        maxPages: 1,
      });
      return projects.map((each) => ({ ...toRepository(each), canPush: true }));
    },
    repository: async (fullName) => toRepository(await api.Projects.show(fullName)),
    project: (id, fork) => project(api, id, fork),
  };
}
