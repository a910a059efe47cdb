import { z } from "zod";
import { Refused } from "@/lib/refusal";
import { openRepository } from "@/server/git/repository";
import { INSTALLERS, type Installable } from "@/server/install";
import { CLIENTS, type Client } from "@/server/install/clients";
import { defineOperation } from "@/server/operations/define";

const input = z.object({
  what: z.enum(Object.keys(INSTALLERS) as Installable[]),
  target: z.enum([...CLIENTS, "all"]).default("all"),
});

function clientsOf(target: Client | "all"): readonly Client[] {
  return target === "all" ? CLIENTS : [target];
}

export const install = defineOperation({
  name: "install",
  cli: "install",
  description: "Installs for agent clients in this repository. Edited files are left alone.",
  scope: "repository",
  readOnly: false,
  input,
  async handler({ what, target }, { cwd }) {
    const { cwd: root } = await openRepository(cwd).catch((error) => {
      if (!(error instanceof Refused) || error.refusal.code !== "not-a-repository") throw error;
      const hint = "Go to your project's folder, or add `--user` to install for every repository.";
      throw new Refused(error.refusal.code, error.message, hint);
    });
    const destination = { scope: "repository", root } as const;
    return INSTALLERS[what].install({ clients: clientsOf(target), destination });
  },
});

export const installForUser = defineOperation({
  name: "install-for-user",
  description: "Installs for agent clients in the user's home. Edited files are left alone.",
  scope: "machine",
  readOnly: false,
  input,
  handler: ({ what, target }) =>
    INSTALLERS[what].install({ clients: clientsOf(target), destination: { scope: "user" } }),
});

const installedForUser = defineOperation({
  name: "installed-for-user",
  description: "Says which files in the user's home are missing, outdated, current or edited.",
  scope: "machine",
  readOnly: true,
  input,
  handler: ({ what, target }) =>
    INSTALLERS[what].inspect({ clients: clientsOf(target), destination: { scope: "user" } }),
});

export const installOperations = [install, installForUser, installedForUser] as const;
