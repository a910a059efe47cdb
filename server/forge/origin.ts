import { fullNameOf, isOnForge, parseRemote, type Remote, servesRemote } from "@/lib/forge/address";
import type { Connection, RemoteRepository } from "@/lib/forge/forge";
import { ok, orThrow, Refused, type Result, refuse } from "@/lib/refusal";
import type { PullRequestLink } from "@/lib/run/delivery/types";
import { type GitPlace, git, tryGit } from "@/server/git/git";
import type { ProjectClient } from "./client";
import { openForge } from "./connect";
import { credentialFor, listConnections } from "./connections";
import type { GitRemote } from "./remote-git";
import { withoutSshAliases } from "./ssh-alias";
import { failedWith, ifHidden, type Waiter } from "./transport";

/** The repository that `origin` names on a connected forge. */
export interface ForgeOrigin {
  connection: Connection;
  fullName: string;
}

/** As it is written, and as git's `insteadOf` rewrites it; either may name the forge. */
export async function originUrls(place: GitPlace, name = "origin"): Promise<string[]> {
  const results = await Promise.all([
    tryGit(place, ["config", "--get", `remote.${name}.url`]),
    tryGit(place, ["remote", "get-url", "--", name]),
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

export async function findOrigin(place: GitPlace, name = "origin"): Promise<Result<ForgeOrigin>> {
  const urls = await originUrls(place, name);
  const written = urls.flatMap((url) => parseRemote(url) ?? []);
  const remotes = onConnectedForge(written) ? written : await withoutSshAliases(written);
  const found = onConnectedForge(remotes);
  if (found) return ok(found);
  const [remote] = remotes;
  if (!remote) {
    return refuse(
      "no-origin",
      `This repository has no remote named ${name} on GitHub or GitLab.`,
      `Set one with \`git remote ${urls.length > 0 ? "set-url" : "add"} ${name} URL\`.`,
    );
  }
  const kind = /github|gitlab/.exec(remote.host)?.[0] ?? "github|gitlab";
  const flag = /^git(hub|lab)\.com$/.test(remote.host) ? "" : " --url API_URL";
  return refuse(
    "not-connected",
    `Weft is not connected to ${remote.host}, where ${name} is.`,
    `Connect it in Settings, or with \`weft forge connect ${kind}${flag}\`.`,
  );
}

/** One repository on a forge, and how git reaches it. */
interface Place {
  repository: RemoteRepository;
  remote: GitRemote;
}

/** The repository that pull requests and issues are in, reachable by its API and by git. */
export interface Project extends Place {
  connection: Connection;
  client: ProjectClient;
  /** Where branches are pushed: the same repository, or a fork of it. */
  source: Place;
}

interface OpenForge {
  connection: Connection;
  /** `name` is the repository's full name, or the id that was stored for it. */
  place(name: string, remote: string): Promise<Place>;
  project(base: Place, source?: Place): Project;
}

async function forgeAt(host: string, waiter: Waiter): Promise<OpenForge> {
  const credential = credentialFor(host);
  const { connection } = credential;
  const forge = await openForge(credential, waiter);
  return {
    connection,
    async place(name, remote) {
      const repository = await forge.repository(name).catch((error) => {
        if (!failedWith(error, "not-found")) throw error;
        throw new Refused(
          "not-found",
          `${host} has no repository ${name} that ${connection.account.login}'s token can see.`,
          `Check ${remote}'s URL, and give the token and its account access to the repository.`,
        );
      });
      // A forge behind a proxy may not know its own address.
      const url = isOnForge(connection, repository.cloneUrl)
        ? repository.cloneUrl
        : `${connection.webUrl}/${repository.fullName}.git`;
      return { repository, remote: { name: remote, url, credential } };
    },
    project(base, source = base) {
      const client = forge.project(base.repository.id, source.repository.id);
      return { ...base, connection, client, source };
    },
  };
}

export async function openProject(host: string, name: string, waiter: Waiter): Promise<Project> {
  const forge = await forgeAt(host, waiter);
  return forge.project(await forge.place(name, "origin"));
}

/** The project of a pull request that is open already. */
export async function linkedProject(link: PullRequestLink, waiter: Waiter): Promise<Project> {
  const { host, repository, fork } = link;
  const forge = await forgeAt(host, waiter);
  const base = await forge.place(repository, fork?.baseRemote ?? "origin");
  return forge.project(base, fork && (await forge.place(fork.repository, fork.remote)));
}

/** A fork in someone's own name is for contributing. An organization's may lead its own life. */
export function isPersonal({ fullName }: RemoteRepository, { account }: Connection): boolean {
  return fullName.toLowerCase().startsWith(`${account.login.toLowerCase()}/`);
}

/** What the checkout's other remotes name on the same forge, as far as the token can see it. */
async function otherPlaces(place: GitPlace, forge: OpenForge): Promise<Place[]> {
  const names = (await git(place, ["remote"])).split("\n").filter((name) => name !== "origin");
  const places: Place[] = [];
  for (const name of names) {
    const found = await findOrigin(place, name);
    if (!found.ok || found.value.connection.host !== forge.connection.host) continue;
    const other = await forge.place(found.value.fullName, name).catch(ifHidden(null));
    if (other) places.push(other);
  }
  return places;
}

/** The repository that this checkout contributes to: `origin`, unless the remotes show a fork. */
export async function originProject(place: GitPlace, waiter: Waiter): Promise<Project> {
  const { connection, fullName } = orThrow(await findOrigin(place));
  const forge = await forgeAt(connection.host, waiter);
  const origin = await forge.place(fullName, "origin");
  const { id, parent, canPush } = origin.repository;

  const chosen = (await tryGit(place, ["config", "weft.baseRemote"])).stdout.trim();
  if (chosen === "origin") return forge.project(origin);
  if (chosen) {
    const found = orThrow(await findOrigin(place, chosen));
    if (found.connection.host === connection.host) {
      return forge.project(await forge.place(found.fullName, chosen), origin);
    }
    const message = `weft.baseRemote names ${chosen}, which is not on ${connection.host} as origin is.`;
    throw new Refused("no-origin", message, "Name the remote that origin is a fork of.");
  }

  const isOwnFork = parent !== null && isPersonal(origin.repository, connection);
  const others = isOwnFork || !canPush ? await otherPlaces(place, forge) : [];
  const upstream = isOwnFork && others.find(({ repository }) => repository.id === parent);
  if (upstream) return forge.project(upstream, origin);
  const fork = others.find(({ repository }) => repository.parent === id && repository.canPush);
  return forge.project(origin, canPush ? origin : fork);
}
