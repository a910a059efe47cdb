import { z } from "zod";
import { batchMarkdown } from "@/lib/batch/report";
import { reportMarkdown } from "@/lib/report/markdown";
import type { Report } from "@/lib/report/report";
import { openRepository } from "@/server/git/repository";
import { reportOf } from "@/server/inspect/report";
import { defineOperation } from "@/server/operations/define";
import { batchLogs } from "@/server/store/batch-log";
import { isProjectAt, projectBatches, repositoryAround } from "@/server/store/find-project";
import { openBatch, repositoriesOf } from "@/server/store/open-batch";
import { keptJointReport } from "@/server/upkeep/projects";
import { batchId } from "./batch-input";

export const batchStatusOperation = defineOperation({
  name: "batch-status",
  cli: "status",
  mcp: "batch_status",
  description: "Where a batch stands, and each of its items.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({ batch: batchId }),
  handler: async ({ batch }) => (await openBatch(batch)).status(),
});

export const listBatches = defineOperation({
  name: "list-batches",
  cli: "list",
  mcp: "list_batches",
  description:
    "The repository's batches, newest first. Outside a repository, those of all projects.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({}),
  async handler(_input, { cwd }) {
    const around = await repositoryAround(cwd);
    const batches = around ? batchLogs().map((log) => log.read()) : projectBatches();
    const all = batches.map((batch) => ({ batch, roots: repositoriesOf(batch) }));
    // Linked worktrees of one repository share its batches, as they do its runs.
    const here = new Set<string>();
    for (const root of new Set(all.flatMap(({ roots }) => roots))) {
      const repository = await openRepository(root).catch(() => null);
      if (repository && repository.commonDir === around?.commonDir) here.add(root);
    }
    const own = all.filter(
      ({ batch, roots }) =>
        !around || isProjectAt(batch, cwd) || roots.some((root) => here.has(root)),
    );
    return {
      batches: await Promise.all(
        own.map(async ({ batch }) => (await openBatch(batch.id)).status()),
      ),
    };
  },
});

export const batchReport = defineOperation({
  name: "batch-report",
  cli: "report",
  description:
    "One report for a batch: its status, the report of each item's run, and all as Markdown.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({ batch: batchId }),
  async handler({ batch }) {
    const handle = await openBatch(batch);
    const status = handle.status();
    const reports = new Map<number, Report>();
    for (const [{ number }, run] of handle.runs()) reports.set(number, await reportOf(run));
    const kept = keptJointReport(handle.log);
    if (kept && status.joint) reports.set(status.joint.number, kept);
    const details = [...reports].map(
      ([number, report]) => [number, reportMarkdown(report, { depth: 2 })] as const,
    );
    return {
      ...status,
      items: status.items.map((item) => ({ ...item, report: reports.get(item.number) ?? null })),
      joint: status.joint && { ...status.joint, report: reports.get(status.joint.number) ?? null },
      markdown: batchMarkdown(status, new Map(details)),
    };
  },
});

export const inspectBatchOperations = [batchStatusOperation, listBatches, batchReport] as const;
