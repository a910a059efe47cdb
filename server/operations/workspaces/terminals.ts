import { readFile, stat } from "node:fs/promises";
import { z } from "zod";
import { Refused } from "@/lib/refusal";
import { nameOf } from "@/lib/run/queries";
import { regularFileIn } from "@/server/files/confine";
import { defineOperation } from "@/server/operations/define";
import { runId } from "@/server/operations/runs/run-input";
import { runWithTask } from "@/server/operations/tasks/find";
import { describeTakeover } from "@/server/operations/tasks/take-over";
import {
  commandOf,
  installed,
  labelOf,
  listPrograms,
  PROGRAM_NAMES,
} from "@/server/terminals/programs";
import { closeTerminals, listTerminals, openTerminal } from "@/server/terminals/registry";
import { placeOfTask } from "@/server/terminals/task-place";

const LARGEST_DOCUMENT_MB = 1;

const scheme = z.enum(["light", "dark"]).default("dark");

const programs = defineOperation({
  name: "terminal-programs",
  description: "Lists what a terminal can run, and how to install an agent that is missing.",
  scope: "machine",
  readOnly: true,
  input: z.object({}),
  handler: listPrograms,
});

const terminals = defineOperation({
  name: "terminals",
  description: "Lists the workspace's terminals.",
  scope: "repository",
  readOnly: true,
  input: z.object({}),
  handler: async (_input, { cwd }) => listTerminals(cwd),
});

const open = defineOperation({
  name: "open-terminal",
  description: "Starts an agent or a shell in the workspace. `scheme` is the look it is told of.",
  scope: "repository",
  readOnly: false,
  input: z.object({ program: z.enum(PROGRAM_NAMES).default("shell"), scheme }),
  async handler(input, { cwd }) {
    const argv = await commandOf(input.program);
    return openTerminal({ ...input, root: cwd, cwd, argv, label: labelOf(input.program) });
  },
});

const openForTask = defineOperation({
  name: "open-task-terminal",
  description:
    "Opens a shell in a running task's worktree, or in a copy of an ended one's edits. `resume` opens its Claude Code or Codex session there instead.",
  scope: "repository",
  readOnly: false,
  input: z.object({ run: runId, task: z.string(), resume: z.boolean().default(false), scheme }),
  async handler(input, { cwd }) {
    const handle = await runWithTask(cwd, input);
    const run = handle.log.read();
    const work = run.work.get(input.task);
    if (!work) {
      const message = `Run ${run.id} has no task ${input.task}.`;
      throw new Refused("unknown-task", message, "`weft status` lists its tasks.");
    }
    const taken = describeTakeover(run, work);
    if (input.resume && !taken) {
      const message = `The agent's session opens only once ${nameOf(work)} is taken over.`;
      throw new Refused(
        work.current ? "session-in-use" : "no-session",
        message,
        "Take it over first.",
      );
    }
    const session = input.resume ? taken?.session : null;
    const argv = await (session ? installed(session) : commandOf("shell"));
    const place = await placeOfTask(handle, work);
    return openTerminal({
      ...place,
      argv,
      program: PROGRAM_NAMES.find((name) => name === session?.[0]) ?? "shell",
      cwd: taken?.cwd ?? place.cwd,
      root: cwd,
      label: nameOf(work),
      scheme: input.scheme,
    });
  },
});

const close = defineOperation({
  name: "close-terminal",
  description: "Hangs up on a terminal's program and forgets its screen.",
  scope: "repository",
  readOnly: false,
  input: z.object({ id: z.string() }),
  async handler({ id }, { cwd }) {
    await closeTerminals((terminal) => terminal.root === cwd && terminal.id === id);
    return { id };
  },
});

const document = defineOperation({
  name: "read-document",
  paths: ["path"],
  description: "The text of a Markdown file in the workspace, such as a spec.",
  scope: "repository",
  readOnly: true,
  input: z.object({ path: z.string().regex(/\.(md|markdown)$/i, "must name a Markdown file") }),
  async handler({ path }, { cwd }) {
    const file = await regularFileIn(cwd, path);
    if ((await stat(file)).size > LARGEST_DOCUMENT_MB * 1024 * 1024) {
      throw new Refused(
        "too-large",
        `${path} is over ${LARGEST_DOCUMENT_MB} MB, the most that is shown here.`,
        "Open it in an editor.",
      );
    }
    return { text: new TextDecoder().decode(await readFile(file)) };
  },
});

export const terminalOperations = [
  programs,
  terminals,
  open,
  openForTask,
  close,
  document,
] as const;
