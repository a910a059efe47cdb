import { z } from "zod";
import { defineOperation } from "@/server/operations/define";
import { repositoryAround } from "@/server/store/find-project";
import { clean } from "@/server/upkeep/clean";

export const cleanRuns = defineOperation({
  name: "clean",
  cli: "clean",
  description:
    "Frees the worktrees and delivered branches of runs that are at rest. Work that exists nowhere else is kept.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    run: z.string().min(1).optional().describe("Only this run or batch; by default every one."),
    olderThan: z
      .number()
      .min(0)
      .optional()
      .describe(
        "Only runs that ended this many days ago. Even `force` then keeps unfinished work.",
      ),
    dryRun: z.boolean().default(false).describe("Only say what would be removed."),
    force: z
      .boolean()
      .default(false)
      .describe("Also remove saved edits, logs, and whole runs that were not applied."),
  }),
  async handler(options, { cwd }) {
    return clean(await repositoryAround(cwd), options);
  },
});
