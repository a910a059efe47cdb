import { existsSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, readdir, rename, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { redact } from "@/lib/agents/redact";
import { isOnForge } from "@/lib/forge/address";
import { explainGit } from "@/lib/forge/errors";
import { printable } from "@/lib/printable";
import type { Sha } from "@/lib/run/state";
import { counted } from "@/lib/words";
import { gitAmongOthers } from "@/server/git/contention";
import { type GitOptions, type GitPlace, git, tryGit } from "@/server/git/git";
import { branchRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { dataFolder } from "@/server/paths";
import { type Credential, listCredentials } from "./connections";
import { largeFilesOf } from "./large-files";
import { ForgeError, type Waiter } from "./transport";

/** Somewhere git can reach. Without a credential, the user's own git set-up signs in. */
export interface GitAddress {
  url: string;
  credential: Credential | null;
}

export interface GitRemote extends GitAddress {
  /** What the checkout calls it, such as `origin`. */
  name: string;
}

export function remoteAt(url: string): GitAddress {
  const credential = listCredentials().find(({ connection }) => isOnForge(connection, url));
  return { url, credential: credential ?? null };
}

/**
 * The token goes through a pipe to a helper that answers for one origin. It is in no argument,
 * variable or file, and the user's own helpers, which might store it, are switched off.
 */
function signIn({ connection, token }: Credential): GitOptions {
  const { origin, protocol } = new URL(connection.webUrl);
  const username = connection.kind === "github" ? "x-access-token" : "oauth2";
  return {
    config: [
      "credential.helper=",
      `credential.${origin}.helper=!f() { test "$1" = get && cat <&3; }; f`,
      "core.askPass=",
    ],
    env: {
      GIT_ALLOW_PROTOCOL: `${protocol.slice(0, -1)}:ssh`,
      // The pipe answers once, so Git LFS could not sign in after git has.
      GIT_LFS_SKIP_SMUDGE: "1",
      GIT_TRACE_REDACT: "1",
    },
    secret: `username=${username}\npassword=${token}\n`,
  };
}

/** Passes on git's "Receiving objects: 45%", each step once. */
function progressReader(progress: Waiter["progress"]): (text: string) => void {
  let last = "";
  return (text) => {
    const step = text.match(/[A-Z][a-z]+ (?:objects|deltas|files): +\d+%/g)?.at(-1);
    if (step && step !== last) progress(step.replace(/ +/g, " "));
    last = step ?? last;
  };
}

/** Runs a git command that crosses the network, and explains its failure. */
export async function overNetwork(
  place: GitPlace,
  args: readonly string[],
  call: { action: string; credential: Credential | null; protocols?: string; waiter: Waiter },
): Promise<string> {
  const { action, credential, protocols = "https:ssh", waiter } = call;
  const options = credential ? signIn(credential) : { env: { GIT_ALLOW_PROTOCOL: protocols } };
  const result = await tryGit(place, args, {
    ...options,
    // A connection that stalls would otherwise hold the run for ever.
    config: [...(options.config ?? []), "http.lowSpeedLimit=1", "http.lowSpeedTime=120"],
    signal: waiter.signal,
    timeoutSeconds: Number.POSITIVE_INFINITY,
    onStderr: progressReader(waiter.progress),
  });
  if (result.code === 0) return result.stdout;
  const output = printable(`${result.stderr}\n${result.stdout}`.replaceAll("\r", "\n"));
  const shown = redact(output, credential ? [credential.token] : []);
  throw new ForgeError(explainGit(action, shown, credential?.connection ?? null));
}

/**
 * Lends a bare repository that borrows the checkout's objects and none of its config. Agents can
 * write that config, and a proxy set there would be handed the token.
 */
async function withCleanRoom<Value>(
  repository: Repository,
  action: (room: GitPlace) => Promise<Value>,
): Promise<Value> {
  const parent = path.join(dataFolder(), "transfers");
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const room = { cwd: await mkdtemp(path.join(parent, "git-")) };
  try {
    const format = await git(repository, ["rev-parse", "--show-object-format"]);
    await git(room, ["init", "--quiet", "--bare", "--template=", `--object-format=${format}`]);
    const objects = path.join(repository.commonDir, "objects");
    await writeFile(path.join(room.cwd, "objects", "info", "alternates"), `${objects}\n`);
    const shallow = path.join(repository.commonDir, "shallow");
    if (existsSync(shallow)) await copyFile(shallow, path.join(room.cwd, "shallow"));
    return await action(room);
  } finally {
    await rm(room.cwd, { recursive: true, force: true });
  }
}

const IN_ROOM = "--git-dir=.";
const FETCH = ["fetch", "--progress", "--no-recurse-submodules", "--no-auto-gc"];

export function trackingRef(branch: string, remote = "origin"): string {
  return `refs/remotes/${remote}/${branch}`;
}

/** The tip of each of these branches that exists on the remote. */
export async function remoteTips(
  repository: Repository,
  remote: GitRemote,
  branches: readonly string[],
  waiter: Waiter,
): Promise<Map<string, Sha>> {
  const args = [IN_ROOM, "ls-remote", "--heads", "--", remote.url, ...branches.map(branchRef)];
  const listing = await withCleanRoom(repository, (room) =>
    overNetwork(room, args, { action: "list the branches", ...remote, waiter }),
  );
  const lines = listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm);
  return new Map([...lines].map(([, commit = "", branch = ""]) => [branch, commit]));
}

/** What a partial clone leaves out, such as `blob:none`; null for a whole one. */
export async function partialFilter(repository: Repository): Promise<string | null> {
  const args = ["config", "--get-regexp", "^remote\\..*\\.partialclonefilter$"];
  return /^\S+ (\S+)$/m.exec((await tryGit(repository, args)).stdout)?.[1] ?? null;
}

/**
 * Git cannot fetch from a partial clone, so the room's packs are moved. Their `.promisor` files
 * say that what they lack can be had later, and an index, which makes a pack count, goes last.
 */
async function adoptPacks(repository: Repository, room: GitPlace): Promise<void> {
  const packsOf = (gitDir: string): string => path.join(gitDir, "objects", "pack");
  const isIndex = (name: string): number => Number(name.endsWith(".idx"));
  const names = await readdir(packsOf(room.cwd));
  for (const name of names.sort((a, b) => isIndex(a) - isIndex(b))) {
    const to = path.join(packsOf(repository.commonDir), name);
    const partial = path.join(path.dirname(to), `tmp_${path.basename(room.cwd)}_${name}`);
    await copyFile(path.join(packsOf(room.cwd), name), partial);
    await rename(partial, to);
  }
}

/** Brings `REMOTE/BRANCH` up to date for the branches named, or for all of them. */
export async function fetchBranches(
  repository: Repository,
  remote: GitRemote,
  branches: readonly string[] | "all",
  waiter: Waiter,
): Promise<void> {
  const names = branches === "all" ? ["*"] : branches;
  const inward = names.map((name) => `+${branchRef(name)}:${trackingRef(name, remote.name)}`);
  const mirrored = names.map((name) => `+${branchRef(name)}:${branchRef(name)}`);
  const extent = branches === "all" ? "--prune" : "--no-tags";
  // Unfiltered, a forge sends files as changes to older ones, which a partial clone may not have.
  const filter = await partialFilter(repository);
  const filtered = filter ? [`--filter=${filter}`] : [];
  await withCleanRoom(repository, async (room) => {
    const args = [IN_ROOM, ...FETCH, extent, ...filtered, "--", remote.url, ...mirrored];
    await overNetwork(room, args, { action: "fetch", ...remote, waiter });
    if (filter) await adoptPacks(repository, room);
    const flags = [...FETCH, extent, "--no-write-fetch-head"];
    await gitAmongOthers(repository, [...flags, "--", room.cwd, ...inward], {
      env: { GIT_ALLOW_PROTOCOL: "file" },
      config: ["core.alternateRefsCommand=true", "fetch.pruneTags=false"],
      signal: waiter.signal,
    });
  });
}

const MOST_IDS_PER_CALL = 500;

/** They go first, so that the forge never has a commit whose files it lacks. */
async function uploadLargeFiles(
  repository: Repository,
  room: GitPlace,
  { remote, commit, waiter }: { remote: GitRemote; commit: Sha; waiter: Waiter },
): Promise<void> {
  const { storage, ids } = await largeFilesOf(repository, commit, remote.name);
  const settings = ["-c", `lfs.storage=${storage}`, "-c", "lfs.locksverify=false"];
  for (let from = 0; from < ids.length; from += MOST_IDS_PER_CALL) {
    waiter.progress(`Uploading ${counted(ids.length - from, "Git LFS file")}`);
    const some = ids.slice(from, from + MOST_IDS_PER_CALL);
    const args = [IN_ROOM, ...settings, "lfs", "push", "--object-id", remote.url, ...some];
    await overNetwork(room, args, { action: "upload the Git LFS files", ...remote, waiter });
  }
}

/** A plain push: the forge refuses it unless it only adds to the branch. */
export async function pushCommit(
  repository: Repository,
  remote: GitRemote,
  { commit, branch }: { commit: Sha; branch: string },
  waiter: Waiter,
): Promise<void> {
  const refspec = `${commit}:${branchRef(branch)}`;
  const args = [IN_ROOM, "push", "--porcelain", "--progress", "--", remote.url, refspec];
  await withCleanRoom(repository, async (room) => {
    await uploadLargeFiles(repository, room, { remote, commit, waiter });
    await overNetwork(room, args, { action: `push ${branch}`, ...remote, waiter });
  });
  await gitAmongOthers(repository, ["update-ref", trackingRef(branch, remote.name), commit]);
}
