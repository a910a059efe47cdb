import type { Octokit, RestEndpointMethodTypes } from "@octokit/rest";
import { hasLabel, type IssueSummary, isSameLabel } from "@/lib/forge/forge";
import { Refused } from "@/lib/refusal";
import { GONE, type IssueClient, PAGE_SIZE } from "./client";
import { githubWriters } from "./github-comments";
import { allPages, type Where } from "./github-pages";
import { failedWith } from "./transport";

type IssueReply = RestEndpointMethodTypes["issues"]["get"]["response"]["data"];

function toSummary({ number, title, html_url, user }: IssueReply): IssueSummary {
  return { number, title, url: html_url, author: user?.login ?? "ghost" };
}

function labelsOf({ labels }: IssueReply): string[] {
  return labels.flatMap((label) => (typeof label === "string" ? label : (label.name ?? [])));
}

export function githubIssues(octokit: Octokit, where: Where): IssueClient {
  const { issues } = octokit.rest;
  return {
    async openIssues() {
      const query = { ...where, state: "open", sort: "updated", per_page: PAGE_SIZE } as const;
      const { data } = await issues.listForRepo(query);
      return data.filter((issue) => !issue.pull_request).map(toSummary);
    },

    async labelledIssues(label) {
      const query = { ...where, state: "open", sort: "created", direction: "asc" } as const;
      const listed = await allPages((page) =>
        issues.listForRepo({ ...query, labels: label, ...page }),
      );
      return listed
        .filter((issue) => !issue.pull_request && hasLabel({ labels: labelsOf(issue) }, label))
        .map(toSummary);
    },

    async labelledBy(number, label) {
      const events = await allPages((page) =>
        issues.listEvents({ ...where, issue_number: number, ...page }),
      );
      const last = events.findLast(
        (each) => "label" in each && isSameLabel(each.label.name, label),
      );
      if (last?.event !== "labeled" || !last.actor) return null;
      const writers = await githubWriters(octokit, where, [{ user: last.actor }]);
      return { login: last.actor.login, canWrite: writers.size > 0 };
    },

    async issueState(number) {
      try {
        const { data } = await issues.get({ ...where, issue_number: number });
        // For an issue that was transferred, GitHub redirects to the one that it became.
        const home = `/${where.owner}/${where.repo}`.toLowerCase();
        if (!data.repository_url.toLowerCase().endsWith(home)) return GONE;
        return { open: data.state === "open", labels: labelsOf(data) };
      } catch (error) {
        if (failedWith(error, "not-found")) return GONE;
        throw error;
      }
    },

    async issue(number) {
      const query = { ...where, issue_number: number };
      const { data } = await issues.get(query);
      if (data.pull_request) {
        throw new Refused("not-an-issue", `#${number} is a pull request.`, "Choose an issue.");
      }
      const comments = await allPages((page) => issues.listComments({ ...query, ...page }));
      const writers = await githubWriters(octokit, where, comments);
      return {
        ...toSummary(data),
        body: data.body ?? "",
        comments: comments.map(({ user, body }) => ({
          author: user?.login ?? "ghost",
          authorCanWrite: writers.has(user?.login ?? ""),
          body: body ?? "",
        })),
      };
    },
  };
}
