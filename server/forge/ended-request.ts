import type { RemotePullRequest } from "@/lib/forge/forge";
import type { Run } from "@/lib/run/state";
import { isAncestor, resolveCommit } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { isAsStamped } from "@/server/stamp";
import { chooseHead, type Publishing } from "./proposal";

async function proposed(
  repository: Repository,
  run: Run,
  { body, headCommit }: RemotePullRequest,
): Promise<boolean> {
  if (isAsStamped(body) && body.includes(run.id)) return true;
  const commit = await resolveCommit(repository, headCommit);
  return commit !== null && isAncestor(repository, run.tip, commit);
}

/**
 * The merged or closed pull request that had this run's result, unless another is open. A run that
 * was killed as it opened one has no record of it.
 */
export async function endedRequest(
  { repository, run, project }: Publishing,
  chosenBase: string | undefined,
): Promise<RemotePullRequest | null> {
  const { head } = await chooseHead({ repository, run, project }, chosenBase);
  const all = await project.client.requestsFrom(head);
  if (all.some(({ state }) => state === "open")) return null;
  for (const request of all) if (await proposed(repository, run, request)) return request;
  return null;
}
