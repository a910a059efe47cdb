import { counted, listed } from "@/lib/words";

/** `byCommand`: what ran was the task's own `command`, and no agent. */
interface Unfinished {
  tail: string;
  byCommand?: true;
}

/** Why a try did not land. Stored in the log, so reasons and fields are only ever added. */
export type Failure =
  /** `isNew`: a built-in agent worded it in a way that Weft does not know. */
  | ({ reason: "crashed"; message: string; isNew?: true } & Unfinished)
  | { reason: "looping"; calls: string }
  | { reason: "lost"; times: number }
  | ({ reason: "timed-out"; seconds: number } & Unfinished)
  | ({ reason: "idle"; seconds: number } & Unfinished)
  | { reason: "bad-result"; problem: string; tail: string }
  /** `plan` is what the planner gave, unless that is too long to show it again. */
  | { reason: "bad-plan"; faults: string[]; plan: string | null }
  | { reason: "agent-error"; message: string }
  | { reason: "no-change" }
  | { reason: "conflict-markers"; paths: string[] }
  | { reason: "secret"; paths: string[] }
  | { reason: "nested-repository"; paths: string[] }
  | { reason: "strayed"; how: string }
  | { reason: "outside-claims"; paths: string[] }
  | { reason: "outside-repositories"; paths: string[] }
  | { reason: "setup-failed"; command: string; cause: string; tail: string }
  | { reason: "gate-failed"; command: string; cause: string; tail: string }
  | { reason: "message-rejected"; command: string; cause: string; tail: string }
  /** Git or the file system failed, whatever the agent did. */
  | { reason: "fault"; message: string }
  | { reason: "conflict"; paths: string[] };

/** One line that names the cause. */
export function headline(failure: Failure): string {
  const who = "byCommand" in failure ? "Its command" : "The agent";
  switch (failure.reason) {
    case "crashed":
      return `${who} failed: ${failure.message}`;
    case "looping":
      return `The agent was stopped because it kept repeating the same tool calls (${failure.calls}), also after it was told so. It needs another approach.`;
    case "lost":
      return `Its remote worker was lost ${failure.times} times in a row. Something that it runs may bring the machine down, for example by using up its memory.`;
    case "timed-out":
      return `${who} was stopped at the time limit of ${failure.seconds} s (timeouts.agent).`;
    case "idle":
      return `${who} was stopped after ${failure.seconds} s of silence (timeouts.idle).`;
    case "bad-result":
      return `The agent gave no usable result: ${failure.problem}`;
    case "bad-plan":
      return `The plan has ${counted(failure.faults.length, "fault")}. ${failure.faults.join(" ")}`;
    case "agent-error":
      return `The agent reported an error: ${failure.message}`;
    case "no-change":
      return "The agent said it was done, but no file changed.";
    case "conflict-markers":
      return `Conflict markers were left in ${listed(failure.paths)}.`;
    case "secret":
      return `It adds a key or token, which must not be committed: ${listed(failure.paths)}. Read it from the environment, or generate it when it is needed. The user can let a file through with \`allowFiles\` in weft.json.`;
    case "nested-repository":
      return `Changes inside a submodule or nested repository cannot land: ${listed(failure.paths)}.`;
    case "strayed":
      return `The agent ${failure.how}. Its edits were kept, and put back on the task's base.`;
    case "outside-claims":
      return `It wrote outside the files the task claims: ${listed(failure.paths)}.`;
    case "outside-repositories":
      return `It wrote files that lie in none of the repositories, so they cannot land: ${listed(failure.paths)}. Move them into one, or delete them.`;
    case "setup-failed":
      return `Setup failed: \`${failure.command}\` ${failure.cause}.`;
    case "gate-failed":
      return `The gate failed: \`${failure.command}\` ${failure.cause}.`;
    case "message-rejected":
      return `The commit message was rejected: \`${failure.command}\` ${failure.cause}.`;
    case "fault":
      return failure.message;
    case "conflict":
      return `It conflicts with landed work in ${listed(failure.paths)}.`;
  }
}

/** What npx, Yarn and dash say of a missing program, for which they have no exit code of its own. */
const NO_SUCH_PROGRAM =
  /^(npm \S+ npx canceled due to missing|error Command "\S+" not found|Usage Error: Couldn't find a script|sh: 0: (cannot|Can't) open )/m;

export function couldNotStart({ cause, tail }: { cause: string; tail: string }): boolean {
  return /\bcode 12[67]\b|^could not start/.test(cause) || NO_SUCH_PROGRAM.test(tail);
}

/** `commitCheck` could not be run, so no message would pass. */
export function isBrokenCommitCheck(failure: Failure | null): boolean {
  return failure?.reason === "message-rejected" && couldNotStart(failure);
}

/** The cause, and the output that shows it. */
export function explain(failure: Failure): string {
  const tail = "tail" in failure ? failure.tail.trim() : "";
  return tail ? `${headline(failure)}\n${tail}` : headline(failure);
}
