import { existsSync } from "node:fs";
import path from "node:path";
import { isBatchId } from "@/lib/batch/state";
import type { BatchStatus } from "@/lib/batch/status";
import { Refused } from "@/lib/refusal";
import { isWithin } from "@/lib/sandbox/profile";
import type { GivenItem } from "@/server/operations/batches/gather-items";
import { listBatches } from "@/server/operations/batches/inspect-batch";
import { perform } from "@/server/operations/define";
import { type BatchOptions, resume, startItems } from "./batch";
import { cliContext } from "./edge";

export interface SuiteOptions extends BatchOptions {
  feature?: string[];
  resume?: string | true;
  run?: string;
}

const USAGE = "Give --feature TASKS:SPEC once for each feature, or --project DIR.";

/** Either path may hold a colon, so the one that counts is the first after something that exists. */
function featureIn(text: string): GivenItem {
  const colons = [...text.matchAll(/:/g)].map(({ index }) => index);
  const whole = existsSync(text) ? undefined : colons[0];
  const at = colons.find((index) => existsSync(text.slice(0, index))) ?? whole;
  const [plan, spec] = at === undefined ? [text] : [text.slice(0, at), text.slice(at + 1)];
  if (plan && spec !== "") return { plan, spec };
  throw new Refused("usage", `--feature "${text}" lacks its ${plan ? "spec" : "tasks"}.`, USAGE);
}

/** The id of one of a suite's runs names the suite too. */
async function suiteToResume(named: string | undefined, folder = "."): Promise<string> {
  if (isBatchId(named)) return named;
  const cwd = path.resolve(folder);
  const { batches } = await perform(listBatches, {}, { ...cliContext(), cwd });
  // Outside a repository all projects are listed, and only the one that is here can be meant.
  const isMeant = ({ project, items }: BatchStatus): boolean =>
    named !== undefined ||
    !project ||
    [project.folder, ...items.map((item) => item.repository)].some(
      (place) => isWithin(place, cwd) || isWithin(cwd, place),
    );
  const suites = batches.filter((each) => each.joint !== null && isMeant(each));
  const found =
    named === undefined
      ? (suites.find(({ state }) => state !== "done") ?? suites[0])
      : suites.find(({ items, joint }) => [...items, joint].some((each) => each?.run === named));
  if (found) return found.id;
  const message = `This repository has no suite${named === undefined ? "" : ` "${named}"`}.`;
  throw new Refused(
    "unknown-batch",
    message,
    "`weft list --batches` lists its suites and batches.",
  );
}

export async function suite(options: SuiteOptions): Promise<void> {
  const { feature: features = [], resume: resumed, run, leaveOut } = options;
  if (resumed)
    return resume(await suiteToResume(resumed === true ? run : resumed, options.project), options);
  if (run !== undefined || leaveOut !== undefined) {
    const message = "--run and --leave-out are for a suite that has begun.";
    throw new Refused("usage", message, "Add --resume.");
  }
  const items = features.map(featureIn);
  if (options.project !== undefined) return startItems(items, options);
  if (items.length < 2) {
    const hint = items.length === 0 ? USAGE : "For one, run `weft run TASKS --spec SPEC`.";
    throw new Refused("usage", "A suite needs two or more features.", hint);
  }
  return startItems(items, { ...options, together: true });
}
