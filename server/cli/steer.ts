import type { AgentChoice, Role } from "@/lib/config/settings";
import { Refused } from "@/lib/refusal";
import { perform } from "@/server/operations/define";
import { stopRun } from "@/server/operations/runs/stop-run";
import { takeFollowUp } from "@/server/operations/tasks/follow-up";
import { answerTask, retryTask, skipTask, tellAgent } from "@/server/operations/tasks/steer-run";
import { cliContext } from "./edge";
import { presentStatus } from "./outcome";
import { type RunOption, type SteeringOption, steeringInput } from "./which-run";

export async function stop(id: string | undefined, options: RunOption): Promise<void> {
  presentStatus(options, await perform(stopRun, { run: id ?? options.run }, cliContext()));
}

export async function skip(task: string, options: SteeringOption): Promise<void> {
  presentStatus(
    options,
    await perform(skipTask, { ...steeringInput(options), task }, cliContext()),
  );
}

export async function answer(
  task: string,
  words: string[],
  options: SteeringOption,
): Promise<void> {
  const input = { ...steeringInput(options), task, answer: words.join(" ") };
  presentStatus(options, await perform(answerTask, input, cliContext()));
}

export async function followUp(number: number, options: SteeringOption): Promise<void> {
  const input = { ...steeringInput(options), number };
  presentStatus(options, await perform(takeFollowUp, input, cliContext()));
}

export interface TellOptions extends SteeringOption {
  role?: Role;
}

export async function tell(
  first: string | undefined,
  rest: string[],
  options: TellOptions,
): Promise<void> {
  const { role } = options;
  const [task, words] = role === undefined ? [first, rest] : [undefined, [first, ...rest]];
  const text = words.join(" ");
  if (text.trim() === "") {
    const hint = 'Try `weft tell TASK "YOUR MESSAGE"`, or `weft tell --role ROLE "YOUR MESSAGE"`.';
    const message =
      task === undefined
        ? "The message has no text."
        : `The first argument names the task, so the message to "${task}" has no text.`;
    throw new Refused("usage", message, hint);
  }
  const input = { ...steeringInput(options), task, role, text };
  presentStatus(options, await perform(tellAgent, input, cliContext()));
}

interface RetryOptions extends SteeringOption, AgentChoice {
  candidates?: number;
  candidateProviders?: string[];
}

export async function retry(task: string, options: RetryOptions): Promise<void> {
  const input = {
    ...steeringInput(options),
    task,
    provider: options.provider,
    model: options.model,
    candidates: options.candidates,
    candidateProviders: options.candidateProviders,
  };
  presentStatus(options, await perform(retryTask, input, cliContext()));
}
