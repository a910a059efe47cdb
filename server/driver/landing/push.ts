import { FORGE_WORDS } from "@/lib/forge/forge";
import { messageOf, Refused, refusalOf } from "@/lib/refusal";
import type { PullRequest } from "@/lib/run/delivery/types";
import type { Hold } from "@/lib/run/state";
import { linkedRequest } from "@/server/forge/client";
import { fetchedTip, incomingPushes } from "@/server/forge/incoming";
import { linkedProject } from "@/server/forge/origin";
import { refreshBody } from "@/server/forge/publish";
import { partialFilter, pushCommit } from "@/server/forge/remote-git";
import { failedWith, pauseAfter, type Waiter } from "@/server/forge/transport";
import type { RunHandle } from "@/server/store/open-run";
import { send } from "@/server/store/send";

/** Pushes lost to someone who pushed a moment earlier, before the run waits for a person. */
const MOST_RACES = 3;

async function pushResult(handle: RunHandle, link: PullRequest, waiter: Waiter): Promise<void> {
  const { repository, log } = handle;
  const run = log.read();
  const project = await linkedProject(link, waiter);
  const request = await linkedRequest(project.client, link);
  if (request.state !== "open") {
    const name = `${FORGE_WORDS[link.forge].short} ${FORGE_WORDS[link.forge].sign}${link.number}`;
    const text = `${name} was ${request.state} before the latest commits could be pushed. Propose them with \`weft pr --another\`.`;
    send(log, { type: "notice", text, work: null });
    send(log, { type: "observe-pull-request", ended: true });
    return;
  }
  if (link.head === project.source.repository.defaultBranch) {
    const message = `${link.head} has become the default branch, which Weft never pushes to.`;
    throw new Refused("default-branch", message, "Push it yourself, if that is what you want.");
  }
  const visit = { repository, run, project, request, waiter };
  const incoming = await incomingPushes(visit);
  if (incoming) {
    // They are merged and gated like a target that moved, and the push is due again after that.
    send(log, { type: "observe-target", edits: incoming.edits, pushed: incoming.pushed });
    return;
  }
  // Git leaves out of a push only what it knows the forge to have, and a partial clone lacks that.
  if (await partialFilter(repository)) await fetchedTip(visit, project.remote, request.base);
  await pushCommit(
    repository,
    project.source.remote,
    { commit: run.tip, branch: link.head },
    waiter,
  );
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
      const hold: Hold = { kind: "apply", message: held, hint };
      if (pauseAfter(error) !== null) hold.isPassing = true;
      send(handle.log, { type: "place-hold", hold });
      return;
    }
  }
}
