import { expect } from "vitest";
import type { ForgeKind } from "@/lib/forge/forge";
import { openForge } from "@/server/forge/connect";
import { credentialFor } from "@/server/forge/connections";
import { githubApi } from "../../rig/forge/github";
import { gitlabApi } from "../../rig/forge/gitlab";
import { PATIENT, withClient } from "../setup";

export interface Exchange {
  method: string;
  /** From after `/api`. */
  path: string;
  query: Record<string, string>;
  sent: unknown;
  status: number;
  reply: unknown;
}

function record(forge): Exchange[] {
  const exchanges: Exchange[] = [];
  forge.onExchange = async (request: Request, response: Response) => {
    const { pathname, searchParams } = new URL(request.url);
    const sent = await request.text();
    const isJson = response.headers.get("content-type")?.includes("json");
    exchanges.push({
      method: request.method,
      path: pathname.replace(/^\/api/, ""),
      query: Object.fromEntries(searchParams),
      sent: sent ? JSON.parse(sent) : undefined,
      status: response.status,
      reply: isJson ? await response.json() : undefined,
    });
  };
  return exchanges;
}

/** Gives a repository something of every kind that the fake can show. */
async function furnish(remote) {
  const commit = await remote.commit("feature", { "a.txt": "a\n" });
  const issue = remote.issue("A wish", null);
  remote.label(issue, "weft");
  remote.unlabel(issue, "weft");
  remote.label(issue, "weft");
  remote.comment({ author: "writer", body: "Please" }, issue);

  const parent = remote.pipeline({ commit, workflow: 2, isOfMerge: true });
  const pipeline = remote.pipeline({ commit, trigger: { name: "web", parent } });
  for (const result of ["success", "failed", "running", "cancelled", "timed-out"]) {
    remote.job({ commit, pipeline, name: "unit", result, log: "Output" });
  }
  remote.job({ commit, name: "deploy", result: "failed", isStatus: true });
  return commit;
}

async function discuss(remote, client, request) {
  const on = remote.requests.at(-1);
  const place = { file: "a.txt", line: 2, startLine: 1, commit: request.headCommit };
  const first = remote.comment({ author: "writer", body: "Here", resolved: true, ...place }, on);
  remote.comment({ author: "reader", body: "Yes", replyTo: first, ...place }, on);
  remote.comment({ author: "writer", body: "No", review: "CHANGES_REQUESTED" }, on);
  remote.comment({ author: "stranger", body: "Hello" }, on);
  for (const { thread } of await client.comments(request))
    await client.reply(request, thread, "Done");
  await client.resolvedThreads(request, () => {});
}

/** Has Weft's client make every call that it knows, and returns what was sent and answered. */
export async function tour(kind: ForgeKind): Promise<Exchange[]> {
  const { forge, remote, reconnect } = await withClient(kind);
  const exchanges = record(forge);
  const commit = await furnish(remote);
  const fork = await remote.fork("acme/fork");
  const top = await openForge(credentialFor(forge.host), PATIENT);
  await top.account();
  await top.repositories("notes", 10);
  const [{ id }, { id: forkId }] = await Promise.all(
    [remote, fork].map(({ fullName }) => top.repository(fullName)),
  );

  const client = top.project(id);
  await Promise.all([client.openIssues(), client.labelledIssues("weft"), client.issue(1)]);
  await Promise.all([client.labelledBy(1, "weft"), client.issueState(1)]);
  const asked = { title: "A title", body: "A body", head: "feature", base: "main", draft: true };
  const request = await client.create(asked);
  await client.findOpen("feature");
  await client.update(request, { title: "Another", body: "Another" });
  await discuss(remote, client, await client.pullRequest(request.number));
  const checks = await client.checks(request, () => {});
  await client.jobLog(checks.find(({ job }) => job).job);

  const merge = await remote.git(
    "commit-tree",
    "main^{tree}",
    "-p",
    "main",
    "-p",
    commit,
    "-m",
    "M",
  );
  remote.pipeline({ commit: merge, isOfMerge: true, error: "Not valid" });
  await client.checks(request, () => {});
  remote.request.state = "merged";
  await client.pullRequest(request.number);

  remote.readOnly = true;
  const ofFork = top.project(id, forkId);
  await discuss(remote, ofFork, await ofFork.create({ ...asked, maintainersMayPush: true }));
  if (kind === "github") {
    await (await reconnect(forge.grant({ scopes: null }))).checks(request, () => {});
  }

  // A route that the tour misses would never be compared.
  const { routes } = kind === "github" ? githubApi(forge) : gitlabApi(forge);
  const isMade = (route) =>
    exchanges.some(
      ({ method, path }) => method === route.method && patternOf(route.path, /:\w+/g).test(path),
    );
  expect(routes.filter((route) => route.method !== "ALL" && !isMade(route))).toEqual([]);
  return exchanges;
}

/** Matches the paths that a template stands for. */
export function patternOf(template: string, parameters: RegExp): RegExp {
  return new RegExp(`^${template.replace(parameters, "[^/]+")}$`);
}
