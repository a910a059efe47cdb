import type { Refusal } from "@/lib/refusal";

/** The control that does in the browser what a flag does in a terminal. */
const CONTROLS: Record<string, string> = {
  again: "Build these tasks again",
  "allow-red-base": "Start although the gate fails now",
  base: "Base branch",
  concurrency: "Agents at once",
  epic: "Epic",
  format: "Format",
  into: "Target branch",
  label: "Label",
  "no-budget": "Go on without the budget",
  only: "Run only",
  "parallel-stories": "Run user stories side by side",
  provider: "Agent",
  spec: "Spec",
  tag: "Tag",
};

/** The button that does what a command does. */
const BUTTONS: Record<string, string> = {
  pr: "Create PR",
  "pr sync": "Sync",
  reopen: "Reopen",
  resume: "Resume",
  retry: "Retry",
  stop: "Stop",
  takeover: "Take over",
};

/** The labels of the fields whose names in an operation's input are other words. */
const FIELDS: Record<string, string> = {
  answer: "Your answer",
  budgetTokens: "Budget",
  budgetUsd: "Budget",
  concurrency: "Agents at once",
  content: "What to build",
  dependencies: "Starts after",
  files: "Files it owns",
  into: "Target branch",
  note: "What is still wanted",
  plan: "Tasks",
  replan: "What should change",
  summary: "What you did",
  url: "Repository URL",
};

/** Code, which is left alone unless it is a flag; or a bare flag. Either may follow a verb. */
const FLAG =
  /(\b[Pp]ass )?(?:`--([a-z-]+)(?: [A-Z-]+)?`|`[^`]*`|(?<!\S)--([a-z-]+)(?: [A-Z-]{3,}\b)?)/g;
const COMMAND =
  /\b([Rr]un|with) `weft (pr sync|[a-z]+)(?: (?:(?!--)[^`]|--run\b)*)?`(?! in a terminal)/g;
const LOOK_UP = /Run `weft (?:status|review show|review diff)[^`]*` to see ([^.]+)\./g;

/** One of Weft's own messages, naming the browser's controls in place of flags and commands. */
export function inBrowserWords(text: string): string {
  return text
    .replace(
      "To pay for it once more, pass --again.",
      "To pay for it once more, use “Build it again” in New run.",
    )
    .replace("resume with --no-pr.", "choose “End without one”.")
    .replace(/run `weft do '[^`]*`\./, "type it into “Describe the change”.")
    .replace(LOOK_UP, "The run's page shows $1.")
    .replace(/`weft pr --another`/g, "“Open another”")
    .replace(/\bpass --sandbox off\b/g, "set “Sandbox” to Off")
    .replace(/\bpass --sandbox guard\b/g, "set “Sandbox” to Guard")
    .replace(COMMAND, (whole, verb: string, command: string) => {
      if (!Object.hasOwn(BUTTONS, command)) return whole;
      return `${{ Run: "Choose", run: "choose" }[verb] ?? verb} “${BUTTONS[command]}”`;
    })
    .replace(FLAG, (whole, verb?: string, ticked?: string, bare?: string) => {
      const flag = ticked ?? bare ?? "";
      if (!Object.hasOwn(CONTROLS, flag)) return whole;
      return `${{ "Pass ": "Use ", "pass ": "use " }[verb ?? ""] ?? ""}“${CONTROLS[flag]}”`;
    });
}

/** "tasks.0.content: must not be empty" becomes a sentence about the field on screen. */
function aboutField(problem: string): string {
  const [, path, rule] = /^([\w.]+): ((?:must|is) .*?)\.?$/.exec(problem) ?? [];
  const name = path?.split(".").findLast((part) => !/^\d+$/.test(part));
  if (!name) return problem;
  return `“${FIELDS[name] ?? name.charAt(0).toUpperCase() + name.slice(1)}” ${rule}.`;
}

export function refusalForBrowser({ code, message, hint }: Refusal): Refusal {
  if (code === "bad-input") {
    return { code, message: message.split("\n").map(aboutField).join("\n"), hint };
  }
  // After its first line, a message may quote a program's output or a file.
  return {
    code,
    message: message.replace(/^.*/, (cause) => inBrowserWords(cause)),
    hint: inBrowserWords(hint),
  };
}
