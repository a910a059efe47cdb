import path from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { originProject } from "@/server/forge/origin";
import { fetchBranches, pushCommit } from "@/server/forge/remote-git";
import { openRepository } from "@/server/git/repository";
import { NOTES } from "../rig/forge";
import { runGit, writeFiles } from "../rig/forge/world";
import { connected, filesHolding, PATIENT } from "./setup";

const LONG_TEXT = Array.from({ length: 2000 }, (_, n) => `Line ${n}\n`).join("");

async function checkoutOf(home: string, remote, ...flags: string[]) {
  const cwd = path.join(home, "checkout");
  await runGit(home, "clone", "-q", ...flags, `file://${remote.folder}`, cwd);
  await runGit(cwd, "remote", "set-url", "origin", remote.cloneUrl);
  const commit = async (files) => {
    writeFiles(cwd, files);
    await runGit(cwd, "add", "-A");
    await runGit(cwd, "commit", "-qm", "Change");
    return runGit(cwd, "rev-parse", "HEAD");
  };
  return { cwd, commit, repository: await openRepository(cwd) };
}

test("a blobless clone fetches and pushes after the forge's branch has moved", async () => {
  const { home, forge } = await connected("github");
  const remote = await forge.create(NOTES.github, { "README.md": "# Notes\n" });
  await remote.git("config", "uploadpack.allowFilter", "true");
  await remote.commit("main", { "docs/long.txt": LONG_TEXT });
  // A sparse checkout never downloads the long file, against which the forge would send a delta.
  const { cwd, commit, repository } = await checkoutOf(
    home,
    remote,
    "--filter=blob:none",
    "--sparse",
  );
  const ours = await commit({ "README.md": "# Ours\n" });
  const moved = await remote.commit("main", { "docs/long.txt": `${LONG_TEXT}One more\n` });

  const project = await originProject(repository, PATIENT);
  await fetchBranches(repository, project.remote, ["main"], PATIENT);
  await pushCommit(repository, project.remote, { commit: ours, branch: "feature" }, PATIENT);
  expect(await runGit(cwd, "rev-parse", "origin/main")).toBe(moved);
  expect(await remote.git("show", "feature:README.md")).toBe("# Ours");
  await runGit(cwd, "fsck", "--connectivity-only");
});

const hasLfs = (await execa("git", ["lfs", "version"], { reject: false })).exitCode === 0;

test.skipIf(!hasLfs)(
  "every Git LFS file of the pushed commits is uploaded, and the token is in no file",
  async () => {
    const { home, forge } = await connected("gitlab");
    const remote = await forge.create(NOTES.gitlab, {
      ".gitattributes": "*.psd filter=lfs -text\n",
    });
    const { cwd, commit, repository } = await checkoutOf(home, remote);
    await runGit(cwd, "lfs", "install", "--local");
    await commit({ "logo.psd": "first" });
    const tip = await commit({ "logo.psd": "second", "docs.md": `oid sha256:${"a".repeat(64)}\n` });

    const project = await originProject(repository, PATIENT);
    const push = (sha) =>
      pushCommit(repository, project.remote, { commit: sha, branch: "feature" }, PATIENT);
    forge.once(/lfs\/objects\/batch/, (c) => c.json({ message: "Over the quota" }, 403));
    await expect(push(tip)).rejects.toThrow("Could not upload the Git LFS files");
    expect(await remote.tip("feature")).toBeNull();
    await push(tip);
    expect([...remote.largeFiles.values()].map(String).sort()).toEqual(["first", "second"]);
    expect(await remote.git("show", "feature:logo.psd")).toContain("git-lfs");
    expect(filesHolding(home, forge.token)).toEqual(["data/credentials/forges.json"]);

    const asked = forge.count(/lfs/);
    await push(await commit({ "docs.md": "No large file\n" }));
    expect(forge.count(/lfs/)).toBe(asked);
  },
);

describe.each(["github", "gitlab"] as const)("%s", (kind) => {
  test("the remotes say which repository a pull request is for, and which holds its branch", async () => {
    const { home, forge } = await connected(kind);
    const upstream = await forge.create(NOTES[kind], { "README.md": "# Notes\n" });
    const [own, company] = [
      await upstream.fork("owner/notes"),
      await upstream.fork("company/notes"),
    ];
    const { cwd } = await checkoutOf(home, own);
    const route = async (remotes) => {
      for (const [name, { cloneUrl }] of Object.entries(remotes)) {
        await runGit(cwd, "config", `remote.${name}.url`, cloneUrl);
      }
      const { source, repository } = await originProject({ cwd }, PATIENT);
      return `${source.repository.fullName} to ${repository.fullName}`;
    };

    expect(await route({ origin: own })).toBe("owner/notes to owner/notes");
    expect(await route({ other: upstream })).toBe(`owner/notes to ${upstream.fullName}`);
    expect(await route({ origin: company })).toBe("company/notes to company/notes");
    await runGit(cwd, "config", "weft.baseRemote", "other");
    expect(await route({})).toBe(`company/notes to ${upstream.fullName}`);
    await runGit(cwd, "config", "--unset", "weft.baseRemote");
    expect(await route({ origin: upstream, other: own })).toMatch(/^acme.* to acme/);
    upstream.readOnly = true;
    expect(await route({})).toBe(`owner/notes to ${upstream.fullName}`);
  });
});
