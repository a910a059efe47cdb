import { FORGE_WORDS, type RemotePullRequest } from "@/lib/forge/forge";
import { messageOf, Refused, refusalOf } from "@/lib/refusal";
import type { PullRequest } from "@/lib/run/delivery/types";
import { linkedRequest } from "@/server/forge/client";
import { openProject, type Project } from "@/server/forge/origin";
import { refreshBody } from "@/server/forge/publish";
import { fetchBranches, pushCommit, remoteTips, trackingRef } from "@/server/forge/remote-git";
import { failedWith, type Waiter } from "@/server/forge/transport";
import { tryGit } from "@/server/git/git";
import { isAncestor, resolveCommit } from "@/server/git/refs";
import type { RunHandle } from "@/server/store/open-run";
import { send } from "@/server/store/send";
import { takeUpTarget } from "./target";

/** Pushes lost to someone who pushed a moment earlier, before the run waits for a person. */
const MOST_RACES = 3;

/**
 * Puts commits that others pushed to the pull request on the train. They are merged and gated like
 * a target that moved, and reach the target with the next apply. False if there are none.
 */
export async function takeUpPushes(
  handle: RunHandle,
  { remote }: Project,
  { head, base }: RemotePullRequest,
  waiter: Waiter,
): Promise<boolean> {
  const { repository, log } = handle;
  const run = log.read();
  const tips = await remoteTips(repository, remote, [head, base], waiter);
  const listed = tips.get(head);
  const isHere = listed && (await resolveCommit(repository, listed));
  if (!listed || (isHere && (await isAncestor(repository, listed, run.tip)))) return false;
  await fetchBranches(repository, remote, tips.has(base) ? [head, base] : [head], waiter);
  const theirs = await resolveCommit(repository, trackingRef(head));
  if (!theirs) return false;
  // "Update branch" merges the base in, and its changes are not for this run's reviewer to judge.
  const shared = (
    await tryGit(repository, ["merge-base", theirs, trackingRef(base)])
  ).stdout.trim();
  const isNewer = shared !== "" && (await isAncestor(repository, run.diffBase, shared));
  return takeUpTarget(handle, theirs, {
    branch: `origin/${head}`,
    diffBase: isNewer ? shared : null,
  });
}

async function pushResult(handle: RunHandle, link: PullRequest, waiter: Waiter): Promise<void> {
  const { repository, log } = handle;
  const run = log.read();
  const project = await openProject(link.host, link.repository, waiter);
  const request = await linkedRequest(project.client, link);
  if (request.state !== "open") {
    const name = `${FORGE_WORDS[link.forge].short} ${FORGE_WORDS[link.forge].sign}${link.number}`;
    const text = `${name} was ${request.state} before the latest commits could be pushed. Propose them with \`weft pr --another\`.`;
    send(log, { type: "notice", text, work: null });
    send(log, { type: "observe-pull-request", ended: true });
    return;
  }
  if (link.head === project.repository.defaultBranch) {
    const message = `${link.head} has become the default branch, which Weft never pushes to.`;
    throw new Refused("default-branch", message, "Push it yourself, if that is what you want.");
  }
  if (await takeUpPushes(handle, project, request, waiter)) return;
  await pushCommit(repository, project.remote, { commit: run.tip, branch: link.head }, waiter);
  try {
    // Read again, since someone may have edited the body during the push.
    await refreshBody(repository, run, project, await linkedRequest(project.client, link));
  } catch (error) {
    const text = `${link.url} has the new commits, and its body was not updated. ${messageOf(error)}`;
    send(log, { type: "notice", text, work: null });
  }
  send(log, { type: "record-push", commit: run.tip });
}

/** Brings the applied result to the run's pull request, or records what stands in the way. */
export async function push(handle: RunHandle, signal: AbortSignal): Promise<void> {
  const link = handle.log.read().pullRequest;
  for (let tries = 1; link && !signal.aborted; tries++) {
    try {
      return await pushResult(handle, link, { signal, progress: () => {} });
    } catch (error) {
      if (signal.aborted || (failedWith(error, "diverged") && tries < MOST_RACES)) continue;
      const { message, hint } = refusalOf(error);
      const held = `The result is applied, but has not reached ${link.url}. ${message}`;
      send(handle.log, { type: "place-hold", hold: { kind: "apply", message: held, hint } });
      return;
    }
  }
}
