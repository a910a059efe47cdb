import path from "node:path";
import { reviewersFileSchema } from "@/lib/config/reviewers";
import type { FileReviewer } from "@/lib/config/settings";
import { badConfig, configObject } from "@/lib/config/weft-json";
import { Refused } from "@/lib/refusal";
import { problemsOf } from "@/lib/schema";
import { confine } from "@/server/files/confine";
import { readIfPresent } from "./files";

export const REVIEWERS_VARIABLE = "GRAPH_EXECUTION_REVIEWERS";

/** An agent is given its text, so it must not be a link out of the repository. */
async function readGuide(root: string, name: string): Promise<FileReviewer["guide"]> {
  await confine(root, name);
  const text = await readIfPresent(root, name);
  return text?.trim() ? { name, text } : null;
}

/** The reviewers that are enabled in a file of graph-execution's, each with its guide. */
export async function readReviewersFile(root: string, file: string): Promise<FileReviewer[]> {
  const text = await readIfPresent("/", path.resolve(root, file));
  if (text === null) {
    const hint = `Correct the path in --reviewers or ${REVIEWERS_VARIABLE}.`;
    throw new Refused("bad-config", `The reviewers file ${file} does not exist.`, hint);
  }
  const parsed = reviewersFileSchema.safeParse(configObject(file, text));
  if (!parsed.success) throw badConfig(file, problemsOf(parsed.error));
  return Promise.all(
    parsed.data.reviewers
      .filter(({ enabled }) => enabled)
      .map(async ({ enabled: _enabled, type: _type, repoFile, ...reviewer }) => ({
        ...reviewer,
        guide: await readGuide(root, repoFile),
      })),
  );
}
