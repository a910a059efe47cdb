import { printable } from "@/lib/printable";
import { shortSha } from "@/lib/words";
import { type Context, perform } from "@/server/operations/define";
import { tryRun, tryRunHere } from "@/server/operations/review/try-result";
import { openRun } from "@/server/store/open-run";
import type { CopyState } from "@/server/try/copy";
import type { PreviewCommand } from "@/server/try/preview";
import { previewSetting } from "@/server/try/preview-setting";
import type { Tryout } from "@/server/try/tryout";
import { cliContext, EXIT, type JsonOption, present } from "./edge";
import { interruption } from "./interrupt";
import { RELAYED_SHELL } from "./relayed-shell";

export interface TryOptions extends JsonOption {
  exec: boolean;
  open: boolean;
  preview?: boolean;
}

function say(...lines: (string | null)[]): void {
  for (const line of lines) if (line) process.stderr.write(`${printable(line)}\n`);
}

function news({ commit, behind, setupFailure }: CopyState): string {
  const moved = `The copy now has the newer result, ${shortSha(commit)}.`;
  return [behind ?? moved, setupFailure].filter(Boolean).join("\n");
}

async function openPage(url: string): Promise<void> {
  const { default: open } = await import("open");
  (await open(url).catch(() => null))?.on("error", () => {});
}

async function showPreview(
  tryout: Tryout,
  asked: PreviewCommand,
  options: TryOptions,
): Promise<void> {
  let hasServed = false;
  tryout.on("output", (text) => process.stderr.write(printable(text)));
  tryout.on("preview", ({ state, url, message }) => {
    if (state === "starting") return say(`Starting the preview: ${asked.command}`);
    if (state === "failed") {
      say(`weft: ${message}`);
      if (options.json && !hasServed) {
        const hint = "Mend the `preview` command in weft.json, or the result.";
        const error = {
          code: "preview-failed",
          message: `${message}\n${tryout.previewOutput}`,
          hint,
        };
        present(options, { error }, () => "");
      }
      process.exitCode = EXIT.failed;
      return void tryout.end();
    }
    if (hasServed) return say(`The preview is back at ${url}`);
    hasServed = true;
    present(options, { ...tryout.copy, url }, () => `The preview is at ${url}`);
    say("It follows each fix. Ctrl+C ends it.");
    if (options.open && process.stderr.isTTY) void openPage(url);
  });
  tryout.startPreview(asked);
  await tryout.ended;
}

async function goToCopy(
  run: string | undefined,
  options: TryOptions,
  context: Context,
): Promise<void> {
  const isAtTerminal = process.stdin.isTTY && process.stdout.isTTY;
  if (!options.preview && (!options.exec || options.json || !isAtTerminal)) {
    const copy = await perform(tryRun, { run }, context);
    say(copy.behind, copy.setupFailure);
    if (copy.setupFailure) process.exitCode = EXIT.failed;
    return present(options, copy, ({ path }) => path);
  }

  const asked = options.preview && (await previewSetting(await openRun(context.cwd, run)));
  const tryout = await perform(tryRunHere, { run }, context);
  const { copy } = tryout;
  context.signal.addEventListener("abort", () => void tryout.end());
  tryout.on("copy", (state) => say(`\nweft: ${news(state)}`));
  say(copy.behind, copy.setupFailure);
  if (asked) await showPreview(tryout, asked, options);
  else {
    say(
      `This is a copy of the result of run ${copy.run}, at ${shortSha(copy.commit)}, in ${copy.path}`,
      "It follows each fix. What you change here does not reach the run. Leave with `exit`.",
    );
    await tryout.runShell(RELAYED_SHELL);
  }
  say(
    tryout.isCleaned
      ? "The run was cleaned, and its copy is gone."
      : `The copy stays until you run \`weft clean\`. \`weft try ${copy.run}\` goes back to it.`,
  );
}

export async function tryResult(run: string | undefined, options: TryOptions): Promise<void> {
  const context = cliContext(interruption());
  await goToCopy(run, options, context).catch((error: unknown) => {
    if (!context.signal.aborted) throw error;
    say("Stopped before the copy was ready.");
    process.exitCode = EXIT.interrupted;
  });
}
