import type { IssueSchema } from "@gitbeaker/rest";
import { hasLabel, type IssueSummary, isSameLabel } from "@/lib/forge/forge";
import { GONE, type IssueClient, PAGE_SIZE, writersAmong } from "./client";
import { type GitlabApi, PAGES } from "./gitlab-api";
import { failedWith, ifHidden } from "./transport";

export const DEVELOPER = 30;

/** The ids of those of these users who may push to the project. */
export function gitlabWriters(
  api: GitlabApi,
  id: string,
  users: readonly { id: number }[],
): Promise<Set<number>> {
  return writersAmong(
    users.map((user) => user.id),
    async (user) => {
      const asked = api.ProjectMembers.show(id, user, { includeInherited: true });
      return ((await asked.catch(ifHidden(null)))?.access_level ?? 0) >= DEVELOPER;
    },
  );
}

function toSummary({ iid, title, web_url, author }: IssueSchema): IssueSummary {
  return { number: iid, title, url: web_url, author: author.username };
}

function labelsOf({ labels }: IssueSchema): string[] {
  return labels.map((label) => (typeof label === "string" ? label : label.name));
}

export function gitlabIssues(api: GitlabApi, id: string): IssueClient {
  const open = { projectId: id, state: "opened" } as const;
  return {
    async openIssues() {
      const query = { ...open, orderBy: "updated_at", perPage: PAGE_SIZE, maxPages: 1 } as const;
      return (await api.Issues.all(query)).map(toSummary);
    },

    async labelledIssues(label) {
      const query = { ...open, labels: label, orderBy: "created_at", sort: "asc" } as const;
      // To GitLab's filter, "None" and "Any" are not names of labels.
      return (await api.Issues.all({ ...query, ...PAGES }))
        .filter((issue) => hasLabel({ labels: labelsOf(issue) }, label))
        .map(toSummary);
    },

    async labelledBy(number, label) {
      // An event outlives its label and its user.
      const last = (await api.IssueLabelEvents.all(id, number, PAGES))
        .filter((event) => isSameLabel(event.label?.name ?? "", label))
        .toSorted((a, b) => a.id - b.id)
        .at(-1);
      if (last?.action !== "add" || !last.user) return null;
      const writers = await gitlabWriters(api, id, [last.user]);
      return { login: last.user.username, canWrite: writers.size > 0 };
    },

    async issueState(number) {
      try {
        const issue = await api.Issues.show(number, { projectId: id });
        return { open: issue.state === "opened", labels: labelsOf(issue) };
      } catch (error) {
        if (failedWith(error, "not-found")) return GONE;
        throw error;
      }
    },

    async issue(number) {
      const issue = await api.Issues.show(number, { projectId: id });
      const all = await api.IssueNotes.all(id, number, { sort: "asc", ...PAGES });
      const notes = all.filter((note) => !note.system);
      const authors = notes.map(({ author }) => author);
      const writers = await gitlabWriters(api, id, authors);
      return {
        ...toSummary(issue),
        body: issue.description ?? "",
        comments: notes.map(({ author, body }) => ({
          author: author.username,
          authorCanWrite: writers.has(author.id),
          body,
        })),
      };
    },
  };
}
