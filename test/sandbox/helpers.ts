import { execFileSync } from "node:child_process";
import { appendFileSync, chmodSync, cpSync, existsSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { shipped } from "@/server/paths";
import { CLI, createRig, type RigOptions } from "../rig/rig";

/** Made up, and in two parts so that no scanner objects to this file. */
export const TOKEN = ["ghp", "k3Jd9Qm2Zx7Vb1Nc5Lp8Rt4Ws6Yh0Fg2Ae9U"].join("_");

const NOBODY = 65534;
const isRoot = process.getuid?.() === 0;

/** Root is confined in another way than other users, so where the tests run as root both are tried. */
export const USERS = isRoot ? ["root", "an ordinary user"] : ["an ordinary user"];

/** The project may lie in root's home folder, which nobody else can enter. */
function copyOfWeft(folder: string) {
  const sqlite = ["package.json", "lib", "build/Release/better_sqlite3.node"];
  const parts = [
    ...["dist/cli.js", "dist/package.json", "dist/chunks", "weft.schema.json"],
    ...["node_modules/bindings", "node_modules/file-uri-to-path"],
    ...sqlite.map((part) => `node_modules/better-sqlite3/${part}`),
  ];
  // Where Node can load the prebuilt SQLite, the other one may not have been compiled.
  parts.push("node_modules/better-sqlite3-prebuilt");
  for (const part of parts.filter((each) => existsSync(shipped(each))))
    cpSync(shipped(part), path.join(folder, part), { recursive: true });
  return path.join(folder, "dist/cli.js");
}

/**
 * A rig whose agent is a shell script. Scripts find the rig's folder in $RIG, and can call `weft`.
 * `start` runs the CLI as `user`.
 */
export async function scriptedRig(agent: string, options: RigOptions & { user?: string } = {}) {
  const rig = await createRig({ tasks: { a: [] }, ...options });
  const providers = { sh: { command: ["sh", `${rig.folder}/agent.sh`], resultBlock: false } };
  rig.configure({ provider: "sh", providers, review: false, attempts: 1, ...options.config });
  const changesUser = isRoot && options.user === "an ordinary user";
  const cli = changesUser ? copyOfWeft(path.join(rig.folder, "weft")) : CLI;
  rig.write({ "../agent.sh": agent, "../bin/weft": `#!/bin/sh\nexec node "${cli}" "$@"\n` });
  chmodSync(path.join(rig.folder, "bin/weft"), 0o755);
  appendFileSync(path.join(rig.env.HOME, ".gitconfig"), "[safe]\ndirectory = *\n");
  Object.assign(rig.env, { RIG: rig.folder, PATH: `${rig.folder}/bin:${rig.env.PATH}` });

  function start(...args: string[]) {
    if (changesUser) execFileSync("chown", ["-R", `${NOBODY}:${NOBODY}`, rig.folder]);
    const user = changesUser && { uid: NOBODY, gid: NOBODY };
    const where = { cwd: rig.root, env: rig.env, extendEnv: false, reject: false, ...user };
    const child = execa(process.execPath, [cli, ...args], where);
    onTestFinished(() => void child.kill("SIGKILL"));
    return child;
  }
  async function run(...flags: string[]) {
    const { exitCode, stdout, stderr } = await start("tasks", "--json", ...flags);
    return { code: exitCode, json: JSON.parse(stdout), stderr };
  }
  return { rig, start, run };
}
