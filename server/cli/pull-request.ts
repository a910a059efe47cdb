import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { FORGE_WORDS } from "@/lib/forge/forge";
import { printable } from "@/lib/printable";
import { messageOf, Refused } from "@/lib/refusal";
import { counted, listed } from "@/lib/words";
import { type Context, perform } from "@/server/operations/define";
import {
  pullRequestCreate,
  pullRequestPreview,
  pullRequestStatus,
  pullRequestSync,
} from "@/server/operations/forge/pull-requests";
import { cliContext, type JsonOption, present } from "./edge";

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
  const outcome = opened.created ? `Opened ${name}` : `Found ${name} open already`;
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
      checks.length === 0 && notes.length === 0 && "No checks.",
      ...checks.map((check) => `  ${check.state.padEnd(8)} ${check.name}`),
      ...notes,
    ),
  );
}

export async function syncPullRequest(
  options: RunOption & { fromAnyone?: boolean },
): Promise<void> {
  const input = { run: options.run, fromAnyone: options.fromAnyone };
  const synced = await perform(pullRequestSync, input, context());
  const { run, findings, pulledCommits, skipped, remaining, notes } = synced;
  const authors = listed([...new Set(skipped.map(({ author }) => author))]);
  const isComplete = skipped.length === 0 && notes.length === 0;
  const nothing = isComplete ? "No new comments or failed checks." : "No new findings.";
  present(options, synced, () =>
    lines(
      findings.length === 0 ? nothing : `${counted(findings.length, "new finding")}:`,
      ...findings.map(({ id, title }) => `  ${id}  ${title}`),
      pulledCommits && "Commits that others pushed are being merged and gated.",
      skipped.length > 0 &&
        `Left out ${counted(skipped.length, "comment")} by people whose write access the forge did not confirm (${authors}). Read them first; --from-anyone takes them.`,
      ...notes,
      remaining > 0 && `${remaining} more wait for the next sync.`,
      (findings.length > 0 || pulledCommits) &&
        `The result is pushed once it has passed. Follow it with \`weft wait ${run}\`.`,
    ),
  );
}
