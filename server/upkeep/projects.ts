import { existsSync, readFileSync } from "node:fs";
import { rename } from "node:fs/promises";
import path from "node:path";
import writeFileAtomic from "write-file-atomic";
import { isJoint } from "@/lib/batch/joint";
import type { Report } from "@/lib/report/report";
import { attemptRef } from "@/lib/run/queries";
import { toJson } from "@/lib/to-json";
import { foldersIn } from "@/server/files/folders";
import { sizeOf } from "@/server/files/size";
import { git } from "@/server/git/git";
import { reportOf } from "@/server/inspect/report";
import {
  placesOfJointRepository,
  removeJointRepository,
  removeUnbegun,
} from "@/server/project/remove";
import type { BatchLog } from "@/server/store/batch-log";
import { runFolder } from "@/server/store/files";
import type { BatchHandle } from "@/server/store/open-batch";
import type { RunHandle } from "@/server/store/open-run";
import type { Leftover } from "./leftovers";

function reportFile({ folder }: BatchLog): string {
  return path.join(folder, "joint-report.json");
}

/** The joint round's report, once its repository is gone. */
export function keptJointReport(log: BatchLog): Report | null {
  const file = reportFile(log);
  return existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as Report) : null;
}

async function keepReportAndLogs(batch: BatchLog, joint: RunHandle): Promise<string> {
  const report = await reportOf(joint);
  const [logs, kept] = [
    runFolder(joint.repository, joint.log.id),
    path.join(batch.folder, "joint-logs"),
  ];
  const evidenceFolder =
    report.evidenceFolder && path.join(kept, path.relative(logs, report.evidenceFolder));
  if (!existsSync(kept)) {
    await writeFileAtomic(reportFile(batch), toJson({ ...report, evidenceFolder }));
    await rename(logs, kept);
  }
  return `The joint round's report stays in the batch's, and its logs are kept in ${kept}.`;
}

/** What a clean has saved from a worktree is on a ref that ends with the time. */
async function holdsRescuedEdits({ repository, log }: RunHandle): Promise<boolean> {
  const refs = await git(repository, ["for-each-ref", "--format=%(refname)", attemptRef(log, "")]);
  return /-\d{13}\b/.test(refs);
}

export function jointRunOf(handle: BatchHandle): RunHandle | undefined {
  return handle.runs().find(([item]) => isJoint(item))?.[1];
}

/** The repository that was made up for a project's joint round. Its worktrees are cleaned first. */
export async function jointRepository(handle: BatchHandle, isDone: boolean): Promise<Leftover> {
  const name = handle.log.read().home.repository;
  const joint = jointRunOf(handle);
  const isEdited = joint && (await holdsRescuedEdits(joint));
  const ofEdits = isEdited
    ? "It holds edits that were made by hand in a copy of the result."
    : null;
  return {
    kind: "project",
    name,
    bytes: await sizeOf(...(await placesOfJointRepository(name))),
    precious: isDone ? ofEdits : "The project is not finished, and a resume needs it.",
    rescue: async () => (joint ? keepReportAndLogs(handle.log, joint) : null),
    remove: () => removeJointRepository(name),
  };
}

/** What a start left that was killed while it checked the repositories. No agent has worked there. */
export async function unbegunProject(name: string): Promise<Leftover> {
  const places = await Promise.all(foldersIn(name).map(placesOfJointRepository));
  const bytes = await sizeOf(...places.flat());
  return { kind: "project", name, bytes, precious: null, remove: () => removeUnbegun(name) };
}
