import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import path from "node:path";
import { onTestFinished } from "vitest";
import { createRig, type RigOptions, writesOwnFile } from "../../rig/rig";
import { type Files, readIn, writeFiles } from "../../rig/steered";

/** Repositories `api`, `client` and `docs` beside a folder `shop`, which has one task for each of the first two. */
export async function projectRig({
  on = {},
  configs = {},
  files = {},
}: Pick<RigOptions, "on"> & {
  configs?: Record<string, object>;
  files?: Record<string, Files>;
} = {}) {
  const rig = await createRig({ on: { worker: writesOwnFile, ...on } });
  const folder = path.join(rig.folder, "shop");
  const agent = { provider: "steered", providers: { steered: { command: rig.agentCommand } } };

  function repository(name: string) {
    const root = path.join(rig.folder, name);
    const git = (...args: string[]) =>
      execFileSync("git", args, {
        cwd: root,
        env: rig.env,
        encoding: "utf8",
        stdio: "pipe",
      }).trimEnd();
    const commit = (changed: Files) => {
      writeFiles(root, changed);
      git("add", "--force", "--", ...Object.keys(changed));
      git("commit", "-qm", "A commit of the user's");
    };
    mkdirSync(root);
    git("init", "-q", "-b", "main");
    const config = JSON.stringify({ gateRetries: 0, review: false, ...configs[name] });
    commit({ "README.md": `# ${name}\n`, "weft.json": config, ...files[name] });
    return {
      root,
      git,
      commit,
      base: git("rev-parse", "HEAD"),
      read: (file: string) => readIn(root, file),
      write: (changed: Files) => writeFiles(root, changed),
    };
  }

  const [api, client, docs] = ["api", "client", "docs"].map(repository);
  const repos = ["api", "client", "docs"].map((name) => ({ name, path: `../${name}` }));
  writeFiles(folder, {
    "project.json": JSON.stringify({ name: "shop", repos }),
    "weft.json": JSON.stringify({ ...agent, ...configs.shop }),
    "contract.md": "Prices are in cents.\n",
    "specs/api.md": "# Serve prices\n",
    "specs/client.md": "# Show prices\n",
    "tasks/api/1.json": JSON.stringify({ id: "serve", content: "Serve them." }),
    "tasks/client/1.json": JSON.stringify({ id: "show", content: "Show them." }),
    ...files.shop,
  });

  /** From the project's folder, which is no repository. */
  const spawn = (args: string[], env = {}) => rig.spawn(args, { cwd: folder, env });
  const weft = (...args: string[]) => spawn(args).ended;
  onTestFinished(async () => {
    if (rig.seen.some(({ running }) => running)) await weft("stop");
  });
  return {
    rig,
    folder,
    api,
    client,
    docs,
    repository,
    spawn,
    weft,
    write: (changed: Files) => writeFiles(folder, changed),
  };
}

export const movedOf = ({ project }) =>
  project.repositories.flatMap(({ name, moved }) => (moved ? name : []));
