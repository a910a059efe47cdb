import { type Command, Option } from "commander";
import type { Installable } from "@/server/install";
import { CLIENTS, type Client, type FileState, type ManagedFile } from "@/server/install/clients";
import { cliContext, type JsonOption, present } from "../edge";

interface InstallOptions extends JsonOption {
  target: Client | "all";
  user?: boolean;
}

const SUMMARIES: Record<Installable, string> = {
  skills: "teach your agent to write a spec and its tasks, and to hand work to Weft",
  mcp: "add Weft's MCP server to each client's config",
  hooks: "add planner, worker and integrator subagents, and a hook that keeps each to its role",
};

const OUTCOMES: Record<FileState, string> = {
  missing: "installed",
  outdated: "updated",
  current: "unchanged",
  edited: "kept",
};

function describe(files: ManagedFile[]): string {
  const lines = files.map(
    ({ state, path, clients }) => `${OUTCOMES[state].padEnd(10)} ${path} (${clients.join(", ")})`,
  );
  if (files.some(({ state }) => state === "edited")) {
    lines.push("A kept file holds your edits. For Weft's version, delete it and install again.");
  }
  return [...lines, ...files.flatMap(({ note }) => note ?? [])].join("\n");
}

async function run(what: Installable, options: InstallOptions): Promise<void> {
  const { perform } = await import("@/server/operations/define");
  const { install, installForUser } = await import("@/server/operations/machine/install");
  const operation = options.user ? installForUser : install;
  const files = await perform(operation, { what, target: options.target }, cliContext());
  const outcomes = files.map(({ state, ...file }) => ({ ...file, outcome: OUTCOMES[state] }));
  present(options, { files: outcomes }, () => describe(files));
}

export function registerInstall(program: Command): void {
  const install = program
    .command("install")
    .description("add Weft's skills, MCP server or hooks to your agent");
  for (const what of Object.keys(SUMMARIES) as Installable[]) {
    const target = new Option("--target <client>", "the client to install for");
    install
      .command(what)
      .description(SUMMARIES[what])
      .addOption(target.choices([...CLIENTS, "all"]).default("all"))
      .option("--user", "install in your home folder, for every repository")
      .option("--json", "print the result as JSON")
      .action((options: InstallOptions) => run(what, options));
  }
}
