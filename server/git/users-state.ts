import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import path from "node:path";
import type { Stamps, UsersState } from "@/lib/sandbox/trespass";
import { nulSeparated, tryGit } from "./git";
import type { Repository } from "./repository";

function orNothing<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function hooksIn(folder: string): Stamps {
  const names = orNothing(() => readdirSync(folder)) ?? [];
  return new Map(
    names.map((name) => {
      const file = path.join(folder, name);
      const content = orNothing(() => readlinkSync(file)) ?? orNothing(() => readFileSync(file));
      return [
        name,
        createHash("sha256")
          .update(content ?? "")
          .digest("hex"),
      ];
    }),
  );
}

async function refsOf(repository: Repository): Promise<Stamps> {
  const format = "--format=%(refname:short) %(objectname)%(HEAD)";
  const args = ["for-each-ref", format, "refs/heads", "refs/tags", "refs/stash"];
  const lines = (await tryGit(repository, args)).stdout.split("\n");
  const theirs = lines.filter((line) => line !== "" && !line.startsWith("graph/"));
  return new Map(theirs.map((line) => [line.replace(/ .*/, ""), line]));
}

async function configOf(repository: Repository): Promise<Stamps> {
  const { stdout } = await tryGit(repository, ["config", "--local", "--list", "-z"]);
  const config = new Map<string, string>();
  for (const entry of nulSeparated(stdout)) {
    const key = entry.replace(/\n.*/s, "");
    config.set(key, (config.get(key) ?? "") + entry);
  }
  return config;
}

/** The files that differ from the checkout's HEAD. */
async function uncommittedIn({ cwd }: Repository): Promise<Stamps> {
  const args = ["status", "--porcelain", "-z", "--no-renames", "-uall"];
  const files = nulSeparated((await tryGit({ cwd }, args)).stdout).map((line) => line.slice(3));
  return new Map(
    files.map((file) => [file, String(orNothing(() => lstatSync(path.join(cwd, file)).mtimeMs))]),
  );
}

export async function usersState(repository: Repository): Promise<UsersState> {
  const [refs, config, files] = await Promise.all([
    refsOf(repository),
    configOf(repository),
    uncommittedIn(repository),
  ]);
  return { refs, config, files, hooks: hooksIn(path.join(repository.commonDir, "hooks")) };
}
