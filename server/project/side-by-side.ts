import { appendFileSync, mkdirSync } from "node:fs";
import { realpath } from "node:fs/promises";
import path from "node:path";
import { Refused } from "@/lib/refusal";
import { folderOf } from "@/lib/run/lockstep/places";
import { type ProjectRepository, REPOS } from "@/lib/run/lockstep/types";
import type { Edits, Sha } from "@/lib/run/state";
import { type Change, changesBetween, exists, GITLINK_MODE } from "@/server/git/changes";
import { type GitPlace, git, nulSeparated, tryGit } from "@/server/git/git";
import { copyLfsObjects } from "@/server/git/lfs";
import { commitTree } from "@/server/git/merge";
import { configText } from "@/server/git/private/config";
import { openRepository, type Repository } from "@/server/git/repository";
import { withIndexOf } from "@/server/git/spare-index";
import { sourceOf, submodulesIn, usersCheckouts } from "@/server/git/submodules";
import { copyObjects } from "@/server/git/transfer";

// The joint round works in a repository that Weft makes up, whose tree holds each of the project's
// repositories in a folder. Nothing here goes through a worktree, so no ignore rule, filter or line
// ending can make a file differ between the two.

type Member = Pick<ProjectRepository, "name" | "path" | "gitFolder">;

/** One repository at one commit. */
export interface Piece {
  member: Member;
  commit: Sha;
}

export function repositoryOf({ path: cwd, gitFolder }: Member): Repository {
  return { cwd, commonDir: gitFolder };
}

const OWN_CONFIG = [
  { key: "user.name", value: "Weft" },
  { key: "user.email", value: "weft@weft.invalid" },
  { key: "commit.gpgSign", value: "false" },
  { key: "format.signOff", value: "false" },
];

async function objectFormatOf(members: readonly Member[]): Promise<string> {
  const ask = (member: Member): Promise<string> =>
    git(repositoryOf(member), ["rev-parse", "--show-object-format"]);
  const [format = "sha1", ...others] = new Set(await Promise.all(members.map(ask)));
  if (others.length === 0) return format;
  const message =
    "Some of the repositories use SHA-256 and others SHA-1, so git cannot lay them side by side.";
  throw new Refused("bad-project", message, "Build their parts as separate runs.");
}

/** Git LFS may be set up in one repository alone. */
async function lfsFilterOf(member: Member): Promise<{ key: string; value: string }[]> {
  const args = ["config", "-z", "--get-regexp", "^filter\\.lfs\\."];
  return nulSeparated((await tryGit(repositoryOf(member), args)).stdout).map((entry) => {
    const [key = "", value = "true"] = entry.split("\n");
    return { key, value };
  });
}

/** Its checkout stays empty, on a commit with no files: only worktrees hold the repositories. */
export async function makeJointRepository(
  folder: string,
  members: readonly Member[],
): Promise<Repository> {
  const format = await objectFormatOf(members);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const place = { cwd: await realpath(folder) };
  await git(place, [
    "init",
    "-q",
    "--template=",
    "--initial-branch=empty",
    `--object-format=${format}`,
  ]);
  const joint = await openRepository(place.cwd);
  const filters = (await Promise.all(members.map(lfsFilterOf))).flat();
  appendFileSync(path.join(joint.commonDir, "config"), configText([...OWN_CONFIG, ...filters]));
  await git(joint, ["commit", "-q", "--allow-empty", "-m", "Nothing"]);
  return joint;
}

function treeOf(place: GitPlace, treeish: string): Promise<string> {
  return git(place, ["rev-parse", `${treeish}^{tree}`]);
}

async function has(place: GitPlace, object: string): Promise<boolean> {
  return (await tryGit(place, ["cat-file", "-e", object])).code === 0;
}

function entryLine(file: string, { mode, blob }: Change["after"]): string {
  return `${mode} ${blob}\t${file}\0`;
}

function treeWith(place: GitPlace, treeish: string, input: string): Promise<string> {
  return withIndexOf(place, treeish, async (spare) => {
    await git(spare, ["update-index", "-z", "--replace", "--index-info"], { input });
    return git(spare, ["write-tree"]);
  });
}

/** Its large files too, and without what an earlier commit has brought along. */
async function bringTree(source: Repository, commit: Sha, joint: Repository): Promise<string> {
  const tree = await treeOf(source, commit);
  if (await has(joint, tree)) return tree;
  const earlier = await git(source, ["log", "--format=%T", "--max-count=200", commit, "--"]);
  const kinds = await git(joint, ["cat-file", "--batch-check=%(objectname) %(objecttype)"], {
    input: `${earlier}\n`,
  });
  const known = /^(\w+) tree$/m.exec(kinds)?.[1];
  await copyLfsObjects(source, joint, commit);
  await copyObjects(source, joint, known ? [tree, `^${known}`] : [tree]);
  return tree;
}

/** A repository's tree, with the files of each submodule that the user has in place of its pointer. */
async function laidOut(joint: Repository, { member, commit }: Piece): Promise<string> {
  const source = repositoryOf(member);
  const tree = await bringTree(source, commit, joint);
  const queue = await submodulesIn(source, commit);
  const checkouts = queue.length > 0 ? await usersCheckouts(source) : [];
  let input = "";
  for (const submodule of queue) {
    const clone = await sourceOf(checkouts, submodule);
    if (typeof clone === "string") continue;
    const inner = await bringTree(await openRepository(clone.cwd), submodule.commit, joint);
    input += entryLine(submodule.path, { mode: "0", blob: submodule.commit });
    for (const entry of nulSeparated(await git(joint, ["ls-tree", "-r", "-z", inner]))) {
      const tab = entry.indexOf("\t") + 1;
      input += `${entry.slice(0, tab)}${submodule.path}/${entry.slice(tab)}\0`;
    }
    queue.push(...(await submodulesIn(clone, submodule.commit, submodule.path)));
  }
  return input === "" ? tree : treeWith(joint, tree, input);
}

/** The tree that holds these pieces, and the other repositories as `onto` has them. */
export async function sideBySide(
  joint: Repository,
  pieces: readonly Piece[],
  onto: Sha,
): Promise<string> {
  const { stdout: listing } = await tryGit(joint, ["ls-tree", "-z", `${onto}:${REPOS}`]);
  const entries = new Map(nulSeparated(listing).map((entry) => [entry.split("\t")[1], entry]));
  for (const piece of pieces) {
    const { name } = piece.member;
    entries.set(name, `040000 tree ${await laidOut(joint, piece)}\t${name}`);
  }
  const input = [...entries.values()].map((entry) => `${entry}\0`).join("");
  const repos = await git(joint, ["mktree", "-z"], { input });
  return git(joint, ["mktree"], { input: `040000 tree ${repos}\t${REPOS}\n` });
}

/** The joint round has these files as they are stored, as git-crypt's are, so it cannot edit them. */
async function filteredAmong(source: Repository, commit: Sha, files: string[]): Promise<string[]> {
  const args = ["check-attr", "--cached", "-z", "--stdin", "filter"];
  const input = files.join("\0");
  const words = nulSeparated(
    await withIndexOf(source, commit, (spare) => git(spare, args, { input })),
  );
  return files.filter((_, index) => !/^(unspecified|unset|lfs)$/.test(words[3 * index + 2] ?? ""));
}

export interface Share {
  /** Null if nothing can be given to the repository. */
  edits: Edits | null;
  /** The changed files that lie in a submodule, or that git keeps through a filter. */
  left: string[];
}

/** What a commit of the joint round changes in one repository, as edits to that one's `commit`. */
export async function shareOf(
  joint: Repository,
  fix: { parent: Sha; commit: Sha },
  { member, commit }: Piece,
): Promise<Share> {
  const source = repositoryOf(member);
  const prefix = `${folderOf(member.name)}/`;
  const all = (await changesBetween(joint, fix.parent, fix.commit))
    .filter((change) => change.path.startsWith(prefix))
    .map((change) => ({ ...change, path: change.path.slice(prefix.length) }));
  const submodules = await submodulesIn(source, commit);
  const filtered = await filteredAmong(
    source,
    commit,
    all.map((change) => change.path),
  );
  const isLeft = ({ path: file, after }: Change): boolean =>
    after.mode === GITLINK_MODE ||
    filtered.includes(file) ||
    submodules.some((each) => `${file}/`.startsWith(`${each.path}/`));
  const changes = all.filter((change) => !isLeft(change));
  const left = all.filter(isLeft).map((change) => prefix + change.path);
  if (changes.length === 0) return { edits: null, left };

  const entries = changes.flatMap(({ before, after }) => [before, after]).filter(exists);
  await copyObjects(
    joint,
    source,
    entries.map(({ blob }) => blob),
  );
  await copyLfsObjects(joint, source, fix.commit, prefix);
  const treeAt = (side: "before" | "after"): Promise<string> =>
    treeWith(
      source,
      commit,
      changes.map((change) => entryLine(change.path, change[side])).join(""),
    );
  // Where the repository has changed the same files meanwhile, its train merges the two.
  const before = await treeAt("before");
  const isCurrent = before === (await treeOf(source, commit));
  const base = isCurrent
    ? commit
    : await commitTree(source, before, [commit], "As the joint round had it");
  const head = await commitTree(source, await treeAt("after"), [base], "Edits of the joint round");
  return { edits: { base, head, files: changes.map((change) => change.path) }, left };
}
