import { execa } from "execa";
import { printable } from "@/lib/printable";
import { refusalOf } from "@/lib/refusal";
import { shellWord } from "@/lib/words";
import { perform } from "@/server/operations/define";
import {
  handBackTask,
  handInTask,
  type Takeover,
  takeTask,
} from "@/server/operations/tasks/take-over";
import { childEnvironment } from "@/server/process/environment";
import { agrees } from "./ask";
import { cliContext, present } from "./edge";
import { presentStatus } from "./outcome";
import { indented } from "./views/style";
import { type SteeringOption, steeringInput } from "./which-run";

export interface TakeoverOptions extends SteeringOption {
  shell?: boolean;
  exec: boolean;
}

function nextSteps({ run, task }: Takeover): string {
  const about = `${shellWord(task)} --run ${run}`;
  return `Next: weft hand-in ${about}\n  or: weft hand-back ${about}`;
}

function briefing({ task, cwd, trouble }: Takeover): string {
  const why = trouble ? `\n${indented(trouble.split("\n").slice(0, 30).join("\n"), 2)}` : "";
  return printable(`You have task ${task}, with the edits so far, in ${cwd}${why}`);
}

/** Lends the terminal to the agent's own interface, or to a shell. */
async function workThere({ cwd, session }: Takeover, wantsShell: boolean): Promise<void> {
  const shell = [process.env.SHELL || "/bin/sh"];
  const [program = "", ...args] = wantsShell ? shell : (session ?? shell);
  process.stdout.write(`Starting ${[program, ...args].join(" ")}. Exit it when you are done.\n`);
  // Ctrl+C is the program's to answer.
  const ignore = (): void => {};
  process.on("SIGINT", ignore);
  const env = childEnvironment({ PWD: cwd });
  const ended = await execa(program, args, {
    cwd,
    env,
    extendEnv: false,
    stdio: "inherit",
    reject: false,
  });
  process.off("SIGINT", ignore);
  if (ended.code === "ENOENT") process.stderr.write(`${program} is not on PATH. Try --shell.\n`);
}

export async function takeOver(task: string, options: TakeoverOptions): Promise<void> {
  const taken = await perform(takeTask, { ...steeringInput(options), task }, cliContext());
  if (!options.exec || options.json || !process.stdin.isTTY) {
    const session = taken.session && `Its session opens there with: ${taken.session.join(" ")}`;
    present(options, taken, () =>
      [briefing(taken), session, nextSteps(taken)].filter(Boolean).join("\n"),
    );
    return;
  }
  process.stdout.write(`${briefing(taken)}\n`);
  await workThere(taken, options.shell ?? false);
  try {
    if (await agrees("Hand it to the gate now? [y/N] ")) {
      return await handIn(task, [], { run: taken.run, start: options.start });
    }
  } catch (error) {
    const { message, hint } = refusalOf(error);
    process.stderr.write(printable(`${message}\n${hint}\n`));
  }
  process.stdout.write(`${nextSteps(taken)}\n`);
}

export async function handIn(
  task: string,
  words: string[],
  options: SteeringOption & { unchanged?: boolean },
): Promise<void> {
  const input = {
    ...steeringInput(options),
    task,
    summary: words.join(" "),
    unchanged: options.unchanged,
  };
  presentStatus(options, await perform(handInTask, input, cliContext()));
}

export async function handBack(task: string, options: SteeringOption): Promise<void> {
  presentStatus(
    options,
    await perform(handBackTask, { ...steeringInput(options), task }, cliContext()),
  );
}
