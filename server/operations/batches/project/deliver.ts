import path from "node:path";
import { deliverStep, type ProjectEffects } from "@/lib/batch/project/carry-out";
import { fixAsTask, resultAsTask, untriedCases } from "@/lib/batch/project/joint-inputs";
import { changedMembers, type Member } from "@/lib/batch/project/members";
import type { Fix } from "@/lib/batch/project/sight";
import { jointVerdict } from "@/lib/batch/project/verdict";
import type { Intent } from "@/lib/run/accept";
import type { Brought } from "@/lib/run/graph/brought";
import { attemptRef, workOf } from "@/lib/run/queries";
import type { Run, Sha } from "@/lib/run/state";
import { listed, shortSha } from "@/lib/words";
import { ensureDriver } from "@/server/driver/background";
import { hasWorkToDo } from "@/server/driver/driver";
import { rehearseApply } from "@/server/driver/landing/apply";
import { linkedRequest } from "@/server/forge/client";
import { linkedProject } from "@/server/forge/origin";
import { refreshBody } from "@/server/forge/publish";
import { filesBetween } from "@/server/git/changes";
import { commitTree } from "@/server/git/merge";
import { writeDiffOf } from "@/server/git/narrow-diff";
import { branchRef, resolveCommit, setRef } from "@/server/git/refs";
import type { Context } from "@/server/operations/define";
import { provideCopies } from "@/server/project/copies";
import { repositoryOf, shareOf, sideBySide } from "@/server/project/side-by-side";
import type { BatchHandle } from "@/server/store/open-batch";
import type { RunHandle } from "@/server/store/open-run";
import { offer, send } from "@/server/store/send";
import { ProjectRuns } from "./project-runs";

async function driveIfDue(handle: RunHandle): Promise<void> {
  if (hasWorkToDo(handle.log.read())) await ensureDriver(handle);
}

/** For what is true of one commit. If the run has moved on, a later step sees to it. */
function offerTo(handle: RunHandle, intent: Intent): Promise<void> {
  offer(handle.log, intent);
  return driveIfDue(handle);
}

async function bring(handle: RunHandle, brought: Brought[]): Promise<void> {
  for (const { edits } of brought)
    await setRef(
      handle.repository,
      attemptRef(handle.log, `brought-${shortSha(edits.head)}`),
      edits.head,
    );
  send(handle.log, { type: "bring-edits", brought });
  await driveIfDue(handle);
}

/** Does a project's steps in git, in the runs' logs and on the forge. */
class Delivery implements ProjectEffects {
  private readonly runs: ProjectRuns;

  constructor(
    private readonly handle: BatchHandle,
    private readonly context: Context,
  ) {
    this.runs = new ProjectRuns(handle);
  }

  read: ProjectEffects["read"] = () => this.handle.log.read();
  send: ProjectEffects["send"] = (intent) => this.handle.log.send(intent);
  sights: ProjectEffects["sights"] = () => this.handle.sights();

  async handOver({ commit }: Fix, { name, item }: Member): Promise<void> {
    const [joint, own] = [this.runs.joint, this.runs.of(item)];
    const run = joint.log.read();
    const landing = run.landings.find((each) => each.commit === commit);
    if (!landing) return;
    const fix = workOf(run, landing.work);
    const piece = { member: this.runs.entry(name), commit: own.log.read().tip };
    const { edits, left } = await shareOf(joint.repository, landing, piece);
    if (left.length > 0) {
      const patch = path.join(this.handle.log.folder, `${name}-${shortSha(commit)}.patch`);
      await writeDiffOf(
        joint.repository,
        { base: landing.parent, head: commit, files: left },
        patch,
      );
      const text = `${fix.task.title} changed files that lie in a submodule or that git keeps through a filter, which cannot land from the joint round: ${listed(left)}. They are put back, and the edits are kept in ${patch}.`;
      send(joint.log, { type: "notice", text, work: fix.id });
      this.send({ type: "notice", text });
    }
    if (edits) await bring(own, [fixAsTask(run, fix, edits)]);
  }

  async layOut(commit: Sha, parts: Record<string, Sha>): Promise<void> {
    const { joint } = this.runs;
    const { repository } = joint;
    const run = joint.log.read();
    const built = this.runs.built();
    await provideCopies(repository, this.runs.project, run.origin.overrides);
    const brought: Brought[] = [];
    for (const each of built) {
      const piece = {
        member: this.runs.entry(each.name),
        commit: parts[each.name] ?? each.run.tip,
      };
      const tree = await sideBySide(repository, [piece], commit);
      const files = await filesBetween(repository, commit, tree);
      if (files.length === 0) continue;
      const head = await commitTree(repository, tree, [commit], `The result in ${each.name}`);
      brought.push(resultAsTask(run, each, { base: commit, head, files }));
    }
    if (brought.length > 0) return bring(joint, brought);
    const layout = { commit, parts, cases: built.flatMap(untriedCases) };
    await offerTo(joint, { type: "confirm-layout", layout, diffBase: await this.diffBaseOf(run) });
  }

  /** What the user has committed meanwhile is no part of the diff that is reviewed. */
  private async diffBaseOf(run: Run): Promise<Sha> {
    const { repository } = this.runs.joint;
    const pieces = this.runs
      .built()
      .map(({ name, run }) => ({ member: this.runs.entry(name), commit: run.diffBase }));
    const tree = await sideBySide(repository, pieces, run.diffBase);
    if ((await filesBetween(repository, run.diffBase, tree)).length === 0) return run.diffBase;
    const commit = await commitTree(
      repository,
      tree,
      [run.diffBase],
      "New commits of the repositories",
    );
    await setRef(repository, "refs/weft/base", commit);
    return commit;
  }

  async holdJoint(hold: { message: string; hint: string }): Promise<void> {
    send(this.runs.joint.log, { type: "place-hold", hold: { kind: "apply", ...hold } });
  }

  async rehearse({ item }: Member): Promise<boolean> {
    const own = this.runs.of(item);
    const canApply = await rehearseApply(own);
    await driveIfDue(own);
    return canApply;
  }

  clear({ item }: Member, commit: Sha): Promise<void> {
    return offerTo(this.runs.of(item), { type: "clear-apply", commit });
  }

  async release(member: Member | null): Promise<void> {
    if (member === null) await this.tellOfUnjudgedCommits();
    const own = member ? this.runs.of(member.item) : this.runs.joint;
    const requests = changedMembers(this.read(), this.sights()).map(({ name, sight }) => ({
      name,
      url: sight?.pullRequest?.url ?? null,
    }));
    const verdict =
      own.log.read().lockstep.companions?.verdict ?? jointVerdict(this.runs.joint.log.read());
    await offerTo(own, { type: "deliver-project", companions: { requests, verdict } });
    const run = own.log.read();
    if (!run.pullRequest || run.pullRequest.ended) return;
    const project = await linkedProject(run.pullRequest, this.context);
    await refreshBody(
      own.repository,
      run,
      project,
      await linkedRequest(project.client, run.pullRequest),
    );
    this.send({ type: "report-answer" });
  }

  /** A repository that does not change is laid out as the project found it. */
  private async tellOfUnjudgedCommits(): Promise<void> {
    const { delivery, items } = this.read();
    for (const [name, { repository, base, baseBranch }] of Object.entries(
      delivery.way === "project" ? delivery.homes : {},
    )) {
      if (baseBranch === null || items.some((item) => item.repository === repository)) continue;
      const now = await resolveCommit(
        repositoryOf(this.runs.entry(name)),
        branchRef(baseBranch),
      ).catch(() => base);
      const text = `${name} did not change, and was tried as it was at ${shortSha(base)}. Its branch ${baseBranch} has moved since.`;
      if (now !== base) this.send({ type: "notice", text });
    }
  }
}

export function deliverProject(handle: BatchHandle, step: string, context: Context): Promise<void> {
  return deliverStep(step, new Delivery(handle, context));
}
