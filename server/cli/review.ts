import { createInterface } from "node:readline/promises";
import { text as readAll } from "node:stream/consumers";
import { Refused } from "@/lib/refusal";
import { placeText } from "@/lib/review/place";
import type { Scope } from "@/lib/review/scope";
import { openFindings } from "@/lib/run/queries";
import { isApprovable } from "@/lib/run/review/accept";
import type { Finding } from "@/lib/run/state";
import { counted, shortSha } from "@/lib/words";
import { perform } from "@/server/operations/define";
import * as operations from "@/server/operations/review/review";
import { reviewDiff, reviewFile, reviewThreads } from "@/server/operations/review/review-views";
import { requestReview } from "@/server/operations/runs/manage-run";
import { openRun } from "@/server/store/open-run";
import { cliContext, present } from "./edge";
import { presentStatus } from "./outcome";
import { diffText, overviewText, type Review } from "./views/review";
import { colorsFor, oneLine } from "./views/style";
import { type RunOption, type SteeringOption, steeringInput } from "./which-run";

async function readReview({ run, task, sinceReview }: RunOption & Scope): Promise<Review> {
  const review = await perform(reviewThreads, { run, task, sinceReview }, cliContext());
  const { from, to } = review;
  const { files } = await perform(reviewDiff, { run: review.run, from, to }, cliContext());
  return { ...review, files };
}

export async function show(options: RunOption & Scope): Promise<void> {
  const review = await readReview(options);
  const files = review.files.map(({ hunks: _hunks, ...file }) => file);
  present(options, { ...review, files }, () => overviewText(colorsFor(process.stdout), review));
}

export async function diff(paths: string[], options: RunOption & Scope): Promise<void> {
  const review = await readReview(options);
  const { run, from, to } = review;
  const files =
    paths.length > 0 ? review.files.filter(({ path }) => paths.includes(path)) : review.files;
  // A file that is asked for by name is shown even if it is folded, or refused if it is unknown.
  for (const path of paths) {
    const file = files.find((each) => each.path === path);
    if (typeof file?.hunks === "string") continue;
    const { hunks } = await perform(reviewFile, { run, from, to, path }, cliContext());
    if (file) file.hunks = hunks;
  }
  present(options, { ...review, files }, (value) => diffText(colorsFor(process.stdout), value));
}

interface CommentOptions extends RunOption {
  file?: string;
  line?: string;
  old?: boolean;
  suggest?: string;
  liveCheck?: boolean;
  commit?: string;
}

function parseLines(given: string | undefined): { line?: number; endLine?: number } {
  if (given === undefined) return {};
  const [, first, last] = /^([1-9]\d*)(?:-([1-9]\d*))?$/.exec(given.trim()) ?? [];
  if (first) return { line: Number(first), endLine: last ? Number(last) : undefined };
  throw new Refused(
    "usage",
    `--line ${given} is no line.`,
    "Give a number from 1, or a range: 10-14.",
  );
}

export async function comment(words: string[], options: CommentOptions): Promise<void> {
  const { run, file, old: oldSide, suggest, liveCheck, commit } = options;
  const context = cliContext();
  const suggestion =
    suggest === "-" ? (await readAll(process.stdin)).replace(/\r?\n$/, "") : suggest;
  const place = { file, ...parseLines(options.line), oldSide, commit };
  const input = { run, text: words.join(" "), suggestion, liveCheck, ...place };
  present(options, await perform(operations.addComment, input, context), (added) =>
    [
      oneLine(`Added comment ${added.id} on ${placeText(added) ?? "the whole result"}.`),
      `Next: weft review request-changes --run ${added.run}`,
    ].join("\n"),
  );
}

export async function request(options: RunOption): Promise<void> {
  presentStatus(options, await perform(requestReview, {}, cliContext()));
}

export async function requestChanges(words: string[], options: SteeringOption): Promise<void> {
  const input = { ...steeringInput(options), text: words.join(" ") };
  presentStatus(options, await perform(operations.requestChanges, input, cliContext()));
}

export async function resolve(id: string, options: SteeringOption): Promise<void> {
  const input = { ...steeringInput(options), id };
  presentStatus(options, await perform(operations.resolveComment, input, cliContext()));
}

export async function reopen(id: string, words: string[], options: SteeringOption): Promise<void> {
  const input = { ...steeringInput(options), id, reply: words.join(" ") };
  presentStatus(options, await perform(operations.reopenComment, input, cliContext()));
}

async function confirmOverride(commit: string, open: Finding[]): Promise<void> {
  const list = open.map(({ id, severity, title }) => `  ${id} (${severity}): ${oneLine(title)}\n`);
  process.stderr.write(`${counted(open.length, "finding")} still open:\n${list.join("")}`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((settle) => {
    terminal.once("close", () => settle(""));
    const question = `Approve ${shortSha(commit)} anyway? This is recorded. [y/N] `;
    terminal.question(question).then(settle, () => settle(""));
  });
  terminal.close();
  if (/^y(es)?$/i.test(answer.trim())) return;
  const hint = "Run `weft review request-changes` to send them to the fixer.";
  throw new Refused("declined", "Nothing was approved.", hint);
}

export async function approve(
  options: SteeringOption & { commit?: string; yes?: boolean },
): Promise<void> {
  const context = cliContext();
  const run = (await openRun(context.cwd, options.run)).log.read();
  const commit = options.commit ?? run.tip;
  const open = openFindings(run);
  const mayAsk = process.stdin.isTTY && process.stderr.isTTY && !options.yes;
  const wouldPass = isApprovable(run) && run.tip.startsWith(commit.toLowerCase());
  if (mayAsk && wouldPass && open.length > 0) await confirmOverride(run.tip, open);
  const input = {
    ...steeringInput(options),
    run: run.id,
    commit,
    despite: mayAsk ? open.map(({ id }) => id) : undefined,
  };
  presentStatus(options, await perform(operations.approveRun, input, context));
}

export async function drop(options: RunOption): Promise<void> {
  presentStatus(options, await perform(operations.dropRun, { run: options.run }, cliContext()));
}
