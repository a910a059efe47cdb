import { fullNameOf, isOnForge, parseRemote, type Remote, servesRemote } from "@/lib/forge/address";
import type { Connection, RemoteRepository } from "@/lib/forge/forge";
import { ok, orThrow, Refused, type Result, refuse } from "@/lib/refusal";
import { type GitPlace, tryGit } from "@/server/git/git";
import type { ProjectClient } from "./client";
import { openForge } from "./connect";
import { credentialFor, listConnections } from "./connections";
import type { GitRemote } from "./remote-git";
import { withoutSshAliases } from "./ssh-alias";
import { failedWith, type Waiter } from "./transport";

/** The repository that `origin` names on a connected forge. */
export interface ForgeOrigin {
  connection: Connection;
  fullName: string;
}

/** As it is written, and as git's `insteadOf` rewrites it; either may name the forge. */
export async function originUrls(place: GitPlace): Promise<string[]> {
  const results = await Promise.all([
    tryGit(place, ["config", "--get", "remote.origin.url"]),
    tryGit(place, ["remote", "get-url", "origin"]),
  ]);
  return results.filter(({ code }) => code === 0).map(({ stdout }) => stdout.trim());
}

function onConnectedForge(remotes: readonly Remote[]): ForgeOrigin | null {
  const connections = listConnections();
  for (const remote of remotes) {
    const connection = connections.find((address) => servesRemote(address, remote));
    if (connection) return { connection, fullName: fullNameOf(connection, remote) };
  }
  return null;
}

export async function findOrigin(place: GitPlace): Promise<Result<ForgeOrigin>> {
  const urls = await originUrls(place);
  const written = urls.flatMap((url) => parseRemote(url) ?? []);
  const remotes = onConnectedForge(written) ? written : await withoutSshAliases(written);
  const found = onConnectedForge(remotes);
  if (found) return ok(found);
  const [remote] = remotes;
  if (!remote) {
    return refuse(
      "no-origin",
      "This repository has no remote named origin on GitHub or GitLab.",
      `Set one with \`git remote ${urls.length > 0 ? "set-url" : "add"} origin URL\`.`,
    );
  }
  const kind = /github|gitlab/.exec(remote.host)?.[0] ?? "github|gitlab";
  const flag = /^git(hub|lab)\.com$/.test(remote.host) ? "" : " --url API_URL";
  return refuse(
    "not-connected",
    `Weft is not connected to ${remote.host}, where origin is.`,
    `Connect it in Settings, or with \`weft forge connect ${kind}${flag}\`.`,
  );
}

/** One repository on a forge, reachable by its API and by git. */
export interface Project {
  connection: Connection;
  repository: RemoteRepository;
  client: ProjectClient;
  remote: GitRemote;
}

/** `name` is the repository's full name, or the id that was stored for it. */
export async function openProject(host: string, name: string, waiter: Waiter): Promise<Project> {
  const credential = credentialFor(host);
  const { connection } = credential;
  const forge = await openForge(credential, waiter);
  const repository = await forge.repository(name).catch((error) => {
    if (!failedWith(error, "not-found")) throw error;
    throw new Refused(
      "not-found",
      `${host} has no repository ${name} that ${connection.account.login}'s token can see.`,
      "Check origin's URL, and give the token and its account access to the repository.",
    );
  });
  // A forge behind a proxy may not know its own address.
  const url = isOnForge(connection, repository.cloneUrl)
    ? repository.cloneUrl
    : `${connection.webUrl}/${repository.fullName}.git`;
  const client = forge.project(repository.id);
  return { connection, repository, client, remote: { url, credential } };
}

export async function originProject(place: GitPlace, waiter: Waiter): Promise<Project> {
  const { connection, fullName } = orThrow(await findOrigin(place));
  return openProject(connection.host, fullName, waiter);
}
