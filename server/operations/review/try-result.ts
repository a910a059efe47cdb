import { z } from "zod";
import { type Refusal, refusalOf } from "@/lib/refusal";
import { type Context, defineOperation } from "@/server/operations/define";
import { runId } from "@/server/operations/runs/run-input";
import { openRun, type RunHandle } from "@/server/store/open-run";
import { BrowserTryout, type TryoutView } from "@/server/try/browser-tryouts";
import { type CopyState, ResultCopy } from "@/server/try/copy";
import { previewSetting } from "@/server/try/preview-setting";
import { Tryout } from "@/server/try/tryout";
import { digestOf, isApproved } from "@/server/workspaces/approvals";

export interface TryoutStatus {
  /** The preview command, or why there is none. `digest` is for `approve-commands`. */
  offer: { command: string; approved: boolean; digest: string } | { refusal: Refusal };
  tryout: TryoutView | null;
}

const input = z.strictObject({ run: runId });

async function statusOfTryout(handle: RunHandle, { cwd }: Context): Promise<TryoutStatus> {
  const offer = await previewSetting(handle).then(
    ({ command, toApprove }) => ({
      command,
      approved: isApproved(cwd, toApprove),
      digest: digestOf(toApprove),
    }),
    (error: unknown) => ({ refusal: refusalOf(error) }),
  );
  return { offer, tryout: BrowserTryout.find(cwd, handle.log.id)?.view ?? null };
}

export const tryRun = defineOperation({
  name: "try-run",
  cli: "try",
  description:
    "Prepares a copy of a run's result, with its setup done, and names its folder. Asked again, it brings the same copy up to date and keeps the edits in it.",
  scope: "repository",
  readOnly: false,
  input,
  async handler({ run }, context): Promise<CopyState> {
    const { repository, log } = await openRun(context.cwd, run);
    return new ResultCopy(repository, log.id).open(log.read(), context);
  },
});

/** The same for a terminal that stays in the copy, which then follows the run. */
export const tryRunHere = {
  ...tryRun,
  handler: async ({ run }: z.output<typeof input>, context: Context): Promise<Tryout> =>
    Tryout.open(await openRun(context.cwd, run), context),
};

const tryout = defineOperation({
  name: "tryout",
  description:
    "Says whether a run's result is being tried in the browser, how its preview stands, and which preview command there is.",
  scope: "repository",
  readOnly: true,
  input,
  handler: async ({ run }, context) => statusOfTryout(await openRun(context.cwd, run), context),
});

const openTryout = defineOperation({
  name: "open-tryout",
  description:
    "Opens a confined terminal in the copy of a run's result, unless there is one. `preview` also starts the preview command, or restarts it.",
  scope: "repository",
  readOnly: false,
  input: input.extend({
    preview: z.enum(["start", "restart"]).optional(),
    scheme: z.enum(["light", "dark"]).default("dark"),
  }),
  async handler({ run, preview, scheme }, context) {
    const handle = await openRun(context.cwd, run);
    const setting = preview && (await previewSetting(handle));
    if (setting) context.consent?.(setting.toApprove);
    const opened = await BrowserTryout.open(context.cwd, handle, {
      scheme,
      signal: context.signal,
    });
    if (setting) opened.startPreview(setting, { again: preview === "restart" });
    return statusOfTryout(handle, context);
  },
});

const closeTryout = defineOperation({
  name: "close-tryout",
  description: "Ends the terminal and the preview of a run's result. Its copy stays.",
  scope: "repository",
  readOnly: false,
  input,
  async handler({ run }, context) {
    const handle = await openRun(context.cwd, run);
    await BrowserTryout.find(context.cwd, handle.log.id)?.close();
    return statusOfTryout(handle, context);
  },
});

export const tryOperations = [tryRun, tryout, openTryout, closeTryout] as const;
