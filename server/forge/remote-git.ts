import { existsSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { redact } from "@/lib/agents/redact";
import { isOnForge } from "@/lib/forge/address";
import { explainGit } from "@/lib/forge/errors";
import { printable } from "@/lib/printable";
import type { Sha } from "@/lib/run/state";
import { type GitOptions, type GitPlace, git, tryGit } from "@/server/git/git";
import { branchRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { dataFolder } from "@/server/paths";
import { type Credential, listCredentials } from "./connections";
import { ForgeError, type Waiter } from "./transport";

/** Somewhere git can reach. Without a credential, the user's own git set-up signs in. */
export interface GitRemote {
  url: string;
  credential: Credential | null;
}

export function remoteAt(url: string): GitRemote {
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

export function trackingRef(branch: string): string {
  return `refs/remotes/origin/${branch}`;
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

/** Brings `origin/BRANCH` up to date for the branches named, or for all of them. */
export async function fetchBranches(
  repository: Repository,
  remote: GitRemote,
  branches: readonly string[] | "all",
  waiter: Waiter,
): Promise<void> {
  const names = branches === "all" ? ["*"] : branches;
  const inward = names.map((name) => `+${branchRef(name)}:${trackingRef(name)}`);
  const mirrored = names.map((name) => `+${branchRef(name)}:${branchRef(name)}`);
  const extent = branches === "all" ? "--prune" : "--no-tags";
  await withCleanRoom(repository, async (room) => {
    const args = [IN_ROOM, ...FETCH, extent, "--", remote.url, ...mirrored];
    await overNetwork(room, args, { action: "fetch", ...remote, waiter });
    await git(repository, [...FETCH, extent, "--", room.cwd, ...inward], {
      env: { GIT_ALLOW_PROTOCOL: "file" },
      config: ["core.alternateRefsCommand=true", "fetch.pruneTags=false"],
      signal: waiter.signal,
    });
  });
}

/** A plain push: the forge refuses it unless it only adds to the branch. */
export async function pushCommit(
  repository: Repository,
  remote: GitRemote,
  push: { commit: Sha; branch: string },
  waiter: Waiter,
): Promise<void> {
  const refspec = `${push.commit}:${branchRef(push.branch)}`;
  const args = [IN_ROOM, "push", "--porcelain", "--progress", "--", remote.url, refspec];
  await withCleanRoom(repository, (room) =>
    overNetwork(room, args, { action: `push ${push.branch}`, ...remote, waiter }),
  );
  await git(repository, ["update-ref", trackingRef(push.branch), push.commit]);
}
