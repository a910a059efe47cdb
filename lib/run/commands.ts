import type { Settings } from "@/lib/config/settings";
import type { Task, TaskId } from "@/lib/plan/plan";
import { shellWord } from "@/lib/words";

/** Something that a repository's files ask Weft to execute. */
export interface RunCommand {
  kind:
    | "setup"
    | "gate"
    | "advisory"
    | "commit-check"
    | "notify"
    | "preview"
    | "provider"
    | "task"
    | "task-gate";
  command: string;
  /** The provider, or the tasks, that it belongs to. */
  owners: string[];
}

function ofTasks(
  kind: RunCommand["kind"],
  tasks: readonly Task[],
  commandsOfTask: (task: Task) => readonly string[],
): RunCommand[] {
  const owners = new Map<string, TaskId[]>();
  for (const task of tasks) {
    for (const command of commandsOfTask(task)) {
      if (!owners.get(command)?.push(task.id)) owners.set(command, [task.id]);
    }
  }
  return [...owners].map(([command, ids]) => ({ kind, command, owners: ids }));
}

/** Every custom provider is listed, used or not, because a retry can switch a task to any. */
export function commandsOf(settings: Settings, tasks: readonly Task[]): RunCommand[] {
  const plain = (kind: RunCommand["kind"], commands: readonly string[]): RunCommand[] =>
    commands.map((command) => ({ kind, command, owners: [] }));
  const open = tasks.filter((task) => !task.done);
  return [
    ...plain("setup", settings.setup),
    ...plain("gate", settings.validate),
    ...plain("advisory", settings.advisory),
    ...plain("commit-check", settings.commitCheck === null ? [] : [settings.commitCheck]),
    ...plain("notify", settings.notify === null ? [] : [settings.notify]),
    ...plain("preview", settings.preview === null ? [] : [settings.preview]),
    ...Object.entries(settings.providers).map(
      ([name, { command }]): RunCommand => ({
        kind: "provider",
        command: command.map(shellWord).join(" "),
        owners: [name],
      }),
    ),
    ...ofTasks("task", open, ({ command }) => (command === undefined ? [] : [command])),
    ...ofTasks("task-gate", open, ({ validate }) => validate || []),
  ];
}

function identity({ kind, command }: RunCommand): string {
  return JSON.stringify([kind, command]);
}

/** The same for two lists that run the same commands in the same capacities. */
export function canonicalText(commands: readonly RunCommand[]): string {
  return [...new Set(commands.map(identity))].sort().join("\n");
}

export function addsCommands(before: readonly RunCommand[], after: readonly RunCommand[]): boolean {
  const known = new Set(before.map(identity));
  return after.some((command) => !known.has(identity(command)));
}
