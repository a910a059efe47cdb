import { existsSync } from "node:fs";
import { MOST_TASK_BYTES } from "@/lib/plan/limits";
import { Refused } from "@/lib/refusal";
import { shellWord } from "@/lib/words";
import { perform } from "@/server/operations/define";
import { startFromTextHere } from "@/server/operations/runs/start-from-text";
import { runInForeground } from "./foreground";
import { readGiven } from "./given-text";
import { type StartOptions, sharedInput } from "./start-options";

async function start(words: string, options: StartOptions): Promise<void> {
  const { issue, yes, again, fromTarget } = options;
  const text = words.trim() || undefined;
  if (text === undefined && issue === undefined) {
    const hint = 'Try `weft do "Fix the typo in the README"`, or `weft do --issue NUMBER`.';
    throw new Refused("usage", "The text is empty, so there is nothing to build.", hint);
  }
  const request = issue === undefined ? { text } : { issue, note: text };
  const noPlan = options.plan === false;
  const input = { ...sharedInput(options), ...request, noPlan, yes, again, fromTarget };
  await runInForeground(options, (context) => perform(startFromTextHere, input, context));
}

export async function startFromFile(file: string, options: StartOptions): Promise<void> {
  return start(await readGiven(file, "Give --content a text file.", MOST_TASK_BYTES), options);
}

export function startFromWords(words: string[], options: StartOptions): Promise<void> {
  const text = words.join(" ");
  if (text === "-") return startFromFile(text, options);
  // A planner that is given only a path would be paid to guess what is meant by it.
  if (options.issue === undefined && !/\s/.test(text) && existsSync(text)) {
    const name = shellWord(text);
    const hint = `For a plan, run \`weft run ${name}\`; for a text, \`weft run --content ${name}\`.`;
    throw new Refused(
      "usage",
      `${text} is a file or a folder, and does not say what to build.`,
      hint,
    );
  }
  return start(text, options);
}
