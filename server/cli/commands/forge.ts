import { Argument, type Command } from "commander";
import { forgeAddress } from "@/lib/forge/address";
import {
  type Connection,
  FORGE_KINDS,
  FORGE_WORDS,
  type ForgeKind,
  missingScopes,
  newTokenUrl,
} from "@/lib/forge/forge";
import { printable } from "@/lib/printable";
import { orThrow } from "@/lib/refusal";
import { perform } from "@/server/operations/define";
import { cliContext, type JsonOption, present } from "../edge";
import { readSecret } from "../read-secret";

const operations = () => import("@/server/operations/forge/forges");

function describe(connection: Connection): string {
  const { kind, host, account } = connection;
  const expiry = account.expiresAt ? `, until ${account.expiresAt}` : "";
  const missing = missingScopes(connection).map(
    ({ scope, neededFor }) => `  The token lacks the ${scope} scope, needed for ${neededFor}.`,
  );
  const connected = `Connected to ${FORGE_WORDS[kind].name} at ${host} as ${account.login}${expiry}.`;
  const remedy = missing.length > 0 ? [`  Make a new one at ${newTokenUrl(connection)}`] : [];
  return printable([connected, ...missing, ...remedy].join("\n"));
}

async function connect(kind: ForgeKind, options: JsonOption & { url?: string }): Promise<void> {
  const address = orThrow(forgeAddress(kind, options.url));
  const token = await readSecret(`Make a token at ${newTokenUrl(address)}\nToken (hidden): `);
  const input = { kind, url: options.url, token };
  present(options, await perform((await operations()).forgeConnect, input, cliContext()), describe);
}

async function list(options: JsonOption): Promise<void> {
  const connections = await perform((await operations()).forges, {}, cliContext());
  const none = "No forge is connected. Run `weft forge connect github`, or `gitlab`.";
  present(options, connections, () => connections.map(describe).join("\n") || none);
}

async function disconnect(host: string, options: JsonOption): Promise<void> {
  const connection = await perform((await operations()).forgeDisconnect, { host }, cliContext());
  present(options, connection, () => `Forgot the token. It is valid until revoked on ${host}.`);
}

async function issue(number: string, options: JsonOption): Promise<void> {
  const input = { issue: Number(number.replace(/^#/, "")) };
  const spec = await perform((await operations()).forgeIssueSpec, input, cliContext());
  present(options, spec, ({ path, created }) =>
    created
      ? `Wrote ${path}. Finish it with the to-spec skill; the pull request will close the issue.`
      : `${path} exists already, and was left as it is.`,
  );
}

export function registerForge(program: Command): void {
  const forge = program.command("forge").description("connect GitHub or GitLab");
  forge
    .command("connect")
    .description("save a personal access token, which is read from stdin")
    .addArgument(new Argument("<forge>").choices(FORGE_KINDS))
    .option("--url <url>", "the address of GitHub Enterprise or a self-hosted GitLab")
    .action(connect);
  forge.command("list").description("show who is connected, and missing scopes").action(list);
  forge.command("disconnect <host>").description("forget a host's token").action(disconnect);
  forge.command("issue <number>").description("start a spec from an issue of origin").action(issue);
  for (const command of forge.commands) command.option("--json", "print the result as JSON");
}
