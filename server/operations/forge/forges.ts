import { z } from "zod";
import { forgeAddress } from "@/lib/forge/address";
import { FORGE_KINDS, missingScopes } from "@/lib/forge/forge";
import { orThrow } from "@/lib/refusal";
import { connectForge, openForge } from "@/server/forge/connect";
import { credentialFor, deleteCredential, listConnections } from "@/server/forge/connections";
import { originProject } from "@/server/forge/origin";
import { openRepository } from "@/server/git/repository";
import { defineOperation } from "@/server/operations/define";
import { specFromIssue } from "@/server/workspaces/issue-spec";

const MOST_REPOSITORIES = 50;

export const forges = defineOperation({
  name: "forges",
  description: "Lists the connected forges, with who is connected and the scopes that are missing.",
  scope: "machine",
  readOnly: true,
  input: z.object({}),
  handler: async () =>
    listConnections().map((connection) => ({ ...connection, missing: missingScopes(connection) })),
});

export const forgeConnect = defineOperation({
  name: "forge-connect",
  description: "Checks a personal access token with its forge, and keeps it for that host alone.",
  scope: "machine",
  readOnly: false,
  input: z.object({
    kind: z.enum(FORGE_KINDS),
    url: z.string().max(2048).optional(),
    token: z.string().max(4096),
  }),
  async handler({ kind, url, token }, context) {
    const connection = await connectForge(orThrow(forgeAddress(kind, url)), token, context);
    return { ...connection, missing: missingScopes(connection) };
  },
});

const forgeCheck = defineOperation({
  name: "forge-check",
  description: "Asks a forge again whether it accepts the saved token, and with which scopes.",
  scope: "machine",
  readOnly: true,
  input: z.object({ host: z.string() }),
  async handler({ host }, context) {
    const credential = credentialFor(host);
    const account = await (await openForge(credential, context)).account();
    const connection = { ...credential.connection, account };
    return { ...connection, missing: missingScopes(connection) };
  },
});

export const forgeDisconnect = defineOperation({
  name: "forge-disconnect",
  description: "Forgets a forge's token. It stays valid until it is revoked on the forge.",
  scope: "machine",
  readOnly: false,
  input: z.object({ host: z.string() }),
  async handler({ host }) {
    const { connection } = credentialFor(host);
    await deleteCredential(host);
    return connection;
  },
});

const forgeRepositories = defineOperation({
  name: "forge-repositories",
  description: "Searches the repositories one can push to, the most recently active first.",
  scope: "machine",
  readOnly: true,
  input: z.object({ host: z.string(), search: z.string().trim().max(200).default("") }),
  async handler({ host, search }, context) {
    const forge = await openForge(credentialFor(host), context);
    return forge.repositories(search, MOST_REPOSITORIES);
  },
});

const forgeIssues = defineOperation({
  name: "forge-issues",
  description: "Lists origin's most recently updated open issues.",
  scope: "repository",
  readOnly: true,
  input: z.object({}),
  async handler(_input, context) {
    const { client } = await originProject(await openRepository(context.cwd), context);
    return client.openIssues();
  },
});

export const forgeIssueSpec = defineOperation({
  name: "forge-issue-spec",
  description: "Starts a spec from one of origin's issues, which the pull request then closes.",
  scope: "repository",
  readOnly: false,
  input: z.object({ issue: z.number().int().positive() }),
  handler: async ({ issue }, context) =>
    specFromIssue(await openRepository(context.cwd), issue, context),
});

export const forgeOperations = [
  forges,
  forgeConnect,
  forgeCheck,
  forgeDisconnect,
  forgeRepositories,
  forgeIssues,
  forgeIssueSpec,
] as const;
