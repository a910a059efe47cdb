import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { FORGE_WORDS } from "@/lib/forge/forge";
import { quoted } from "@/lib/forge/markdown";
import { printable } from "@/lib/printable";
import { messageOf, Refused } from "@/lib/refusal";
import { counted, listed, shellWord } from "@/lib/words";
import { type Context, perform } from "@/server/operations/define";
import {
  pullRequestCreate,
  pullRequestFeedback,
  pullRequestLeaveOut,
  pullRequestPreview,
  pullRequestStatus,
  pullRequestSync,
} from "@/server/operations/forge/pull-requests";
import { watchHere } from "@/server/operations/forge/watch";
import { cliContext, EXIT, ignoreClosedOutput, type JsonOption, present } from "./edge";
import { interruption } from "./interrupt";

interface RunOption extends JsonOption {
  run?: string;
}

interface OpenOptions extends RunOption {
  draft?: boolean;
  title?: string;
  bodyFile?: string;
  base?: string;
  another?: boolean;
  dryRun?: boolean;
}

interface SyncOptions extends RunOption {
  fromAnyone?: boolean;
  retry?: boolean;
  watch?: boolean;
  poll?: string;
  dryRun?: boolean;
}

/** Git's percentages suit a progress bar, and would be hundreds of lines here. */
function context(): Context {
  const { progress, ...rest } = cliContext();
  return { ...rest, progress: (message) => message.endsWith("%") || progress(message) };
}

function lines(...parts: (string | false)[]): string {
  return printable(parts.filter((part) => part !== false).join("\n"));
}

async function readBody(file: string): Promise<string> {
  try {
    return new TextDecoder().decode(await (file === "-" ? buffer(process.stdin) : readFile(file)));
  } catch (error) {
    const message = `Cannot read ${file}: ${messageOf(error)}`;
    throw new Refused("bad-input", message, "Give --body-file a Markdown file, or - for stdin.");
  }
}

export async function openPullRequest(options: OpenOptions): Promise<void> {
  const { run, base, title, draft, another, bodyFile } = options;
  const body = bodyFile === undefined ? undefined : await readBody(bodyFile);
  if (options.dryRun) {
    const preview = await perform(pullRequestPreview, { run, base }, context());
    const shown = { ...preview, title: title ?? preview.title, body: body ?? preview.body };
    const route = `${shown.head} into ${shown.base}`;
    return present(options, shown, () => lines(shown.title, route, ...shown.notes, "", shown.body));
  }
  const input = { run, base, title, body, draft, another };
  const opened = await perform(pullRequestCreate, input, context());
  const { request, sign } = FORGE_WORDS[opened.forge];
  const name = `${opened.draft ? "draft " : ""}${request} ${sign}${opened.number}`;
  const outcome = opened.created ? `Opened ${name}` : `Found ${name} ${opened.state} already`;
  present(options, opened, ({ head, base, notes, url }) =>
    lines(`${outcome}: ${head} into ${base}.`, ...notes, url),
  );
}

export async function showPullRequest(options: RunOption): Promise<void> {
  const status = await perform(pullRequestStatus, { run: options.run }, context());
  present(options, status, ({ forge, number, title, state, draft, url, checks, notes }) =>
    lines(
      `${FORGE_WORDS[forge].sign}${number} ${title} (${draft && state === "open" ? "draft" : state})`,
      url,
      status.conflicts && state === "open" && `It conflicts with ${status.base}.`,
      checks.length === 0 && notes.length === 0 && "No checks.",
      ...checks.map((check) => `  ${check.state.padEnd(8)} ${check.name}`),
      ...notes,
    ),
  );
}

async function watch(options: SyncOptions): Promise<void> {
  if (options.fromAnyone || options.retry || options.dryRun) {
    throw new Refused(
      "bad-input",
      "--watch acts with nobody looking, so it takes only what is new and from people with write access.",
      "Use --from-anyone, --retry or --dry-run in a sync of their own.",
    );
  }
  const signal = interruption();
  ignoreClosedOutput();
  const poll = options.poll === undefined ? undefined : Number(options.poll);
  if (Number.isNaN(poll)) {
    throw new Refused("bad-input", `--poll takes a number of seconds.`, "Give one such as 60.");
  }
  const look = await perform(watchHere, { run: options.run, poll }, cliContext(signal));
  if (signal.aborted) process.exitCode = EXIT.interrupted;
  present(options, look, () => "No longer watching.");
}

async function listFeedback(options: SyncOptions): Promise<void> {
  const found = await perform(pullRequestFeedback, { run: options.run }, context());
  const { feedback, conflicts, skipped, remaining, notes } = found;
  const isEmpty = feedback.length + skipped.length + notes.length === 0 && !conflicts;
  present(options, found, () =>
    lines(
      isEmpty && "No new comments or failed checks.",
      conflicts && "It conflicts with its base, which a sync merges in.",
      feedback.length > 0 && "A sync would take:",
      ...feedback.map(({ keys, title }) => `  ${keys.map(shellWord).join(" ")}  ${title}`),
      remaining > 0 && `  and ${remaining} more`,
      feedback.length > 0 && "To have it pass one over, run `weft pr leave-out KEY`.",
      skipped.length > 0 &&
        "It would leave out these, since their authors may not be able to write:",
      ...skipped.map(({ key, author, body }) => `\n${key}, by ${author}\n${quoted(body)}`),
      ...notes,
    ),
  );
}

export async function leaveOut(keys: string[], options: RunOption): Promise<void> {
  const left = await perform(pullRequestLeaveOut, { run: options.run, keys }, context());
  present(options, left, () => lines(`No sync will take ${listed(keys)}.`));
}

export async function syncPullRequest(options: SyncOptions): Promise<void> {
  if (options.watch) return watch(options);
  if (options.poll !== undefined) {
    throw new Refused("bad-input", "--poll is for a sync that goes on looking.", "Add --watch.");
  }
  if (options.dryRun) return listFeedback(options);
  const input = { run: options.run, fromAnyone: options.fromAnyone, retry: options.retry };
  const synced = await perform(pullRequestSync, input, context());
  const { run, findings, pulledCommits, mergesBase, skipped, stillFailing, remaining, notes } =
    synced;
  const authors = listed([...new Set(skipped.map(({ author }) => author))]);
  const isComplete = skipped.length + stillFailing.length + notes.length === 0;
  const nothing = isComplete ? "No new comments or failed checks." : "No new findings.";
  present(options, synced, () =>
    lines(
      findings.length === 0 ? nothing : `${counted(findings.length, "new finding")}:`,
      ...findings.map(({ id, title }) => `  ${id}  ${title}`),
      pulledCommits && "Commits that others pushed are being merged and gated.",
      mergesBase && "It conflicts with its base, which is being merged in.",
      stillFailing.length > 0 &&
        `The fixer has tried these, and they are as they were: ${listed(stillFailing)}. --retry sends them again.`,
      skipped.length > 0 &&
        `Left out ${counted(skipped.length, "comment")} by people whose write access the forge did not confirm (${authors}). Read them first, with --dry-run; --from-anyone takes them.`,
      ...notes,
      remaining > 0 && `${remaining} more wait for the next sync.`,
      (findings.length > 0 || pulledCommits || mergesBase) &&
        `The result is pushed once it has passed. Follow it with \`weft wait ${run}\`.`,
    ),
  );
}
