import { z } from "zod";
import { withFirstLines } from "@/lib/report/report";
import { runListing } from "@/lib/view/run-list";
import { openRepository } from "@/server/git/repository";
import { gather, reportOf } from "@/server/inspect/report";
import { defineOperation } from "@/server/operations/define";
import { observe, openRun, statusOf } from "@/server/store/open-run";
import { runLogs } from "@/server/store/store";
import { runId } from "./run-input";

export const runStatusOperation = defineOperation({
  name: "run-status",
  cli: "status",
  mcp: "run_status",
  description: "Where a run stands, what it waits for, and its tasks and findings.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({ run: runId }),
  handler: async ({ run }, { cwd }) => statusOf(await openRun(cwd, run)),
});

/** Every byte of a reply goes into an agent's context. */
const CLIENT_LINES = 30;

export const runReportOperation = defineOperation({
  name: "run-report",
  cli: "report",
  mcp: "run_report",
  description:
    "A run's report: the verdict, what is left for a person, what was built, skipped and mended, the evidence, and the time and cost.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({
    run: runId,
    lines: z
      .int()
      .min(1)
      .optional()
      .describe(`The most lines of each section. By default all, or ${CLIENT_LINES} over MCP.`),
  }),
  async handler({ run, lines }, { cwd, actor }) {
    const most = lines ?? (actor.kind === "client" ? CLIENT_LINES : Infinity);
    return withFirstLines(await reportOf(await openRun(cwd, run)), most);
  },
});

export const reportFacts = defineOperation({
  name: "report-facts",
  description: "What a run's report needs besides its events: diffstats and evidence files.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({ run: runId }),
  async handler({ run }, { cwd }) {
    const { repository, log } = await openRun(cwd, run);
    return gather(repository, log.read());
  },
});

export const listRuns = defineOperation({
  name: "list-runs",
  cli: "list",
  mcp: "list_runs",
  description: "The repository's runs, newest first.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({}),
  async handler(_input, { cwd }) {
    const repository = await openRepository(cwd);
    const runs = runLogs(repository).map((log) => {
      const { run, observed } = observe({ repository, log });
      return runListing(run, observed);
    });
    return { runs };
  },
});
