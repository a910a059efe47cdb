import { parse } from "yaml";
import { z } from "zod";
import { leavesRepository } from "@/lib/plan/task-schema";
import { messageOf } from "@/lib/refusal";
import { problemsOf, textSchema } from "@/lib/schema";
import { firstLine, listed } from "@/lib/words";
import type { Config } from "./schema";
import { DEFAULT_SETTINGS } from "./settings";
import { badConfig } from "./weft-json";

/** ranni's settings file. */
export const AGENTS_FILE = ".agents.yaml";

export interface AgentsFile {
  config: Config;
  /** Folders of the repository, by the name that a dispatch gives. */
  dirs: Record<string, string>;
  persistRuns: boolean;
  managerContext: string | null;
  notes: string[];
}

/** Named with no arguments, these are run as built-in agents. Any other is run as it is written. */
const NATIVE_WORKERS = ["claude", "codex", "opencode", "qwen", "aider"];

const COUNT = "must be a whole number, 1 or more";
const argument = z.union([z.string(), z.number(), z.boolean()], "must be text").transform(String);
const folder = textSchema.refine((dir) => !leavesRepository(dir), "must be inside the repository");
const workerSchema = z.object(
  { command: textSchema, args: z.array(argument, "must be a list").nullish() },
  "must hold a command",
);

const schema = z.looseObject(
  {
    worker: workerSchema.nullish(),
    max_workers: z.int(COUNT).min(1, COUNT).nullish(),
    dirs: z.record(z.string(), folder, "must give a path for each name").nullish(),
    persist_runs: z.boolean("must be true or false").nullish(),
    manager_context: z.string("must be text").nullish(),
  },
  "must hold keys and values",
);

function workerConfig({ command, args }: z.output<typeof workerSchema>): Config {
  if (NATIVE_WORKERS.includes(command) && !args?.length) return { provider: command };
  return {
    provider: "worker",
    providers: { worker: { command: [command, ...(args ?? [])] } },
    // Such commands, `claude --print` for one, say nothing until they are done.
    timeouts: { idle: DEFAULT_SETTINGS.timeouts.agent },
  };
}

function yamlIn(text: string): unknown {
  try {
    return parse(text, { logLevel: "error" }) ?? {};
  } catch (error) {
    throw badConfig(AGENTS_FILE, [firstLine(messageOf(error), 300).replace(/:$/, ".")]);
  }
}

export function readAgentsFile(text: string): AgentsFile {
  const parsed = schema.safeParse(yamlIn(text));
  if (!parsed.success) throw badConfig(AGENTS_FILE, problemsOf(parsed.error));
  const { worker, max_workers, dirs, persist_runs, manager_context, ...others } = parsed.data;
  const unused = Object.keys(others);
  return {
    config: { ...(worker && workerConfig(worker)), concurrency: max_workers ?? undefined },
    dirs: dirs ?? {},
    persistRuns: persist_runs ?? false,
    managerContext: manager_context?.trim() || null,
    notes: [
      ...(worker || max_workers ? [`Worker settings from ${AGENTS_FILE}.`] : []),
      ...(unused.length > 0
        ? [`These keys of ${AGENTS_FILE} have no effect: ${listed(unused)}.`]
        : []),
    ],
  };
}
