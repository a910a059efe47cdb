import { spawn } from "node:child_process";
import { once } from "node:events";

/** Output goes to stderr, because `npm pack --json` runs these scripts and owns stdout. */
export async function run(program, args, env = {}) {
  const child = spawn(program, args, { stdio: ["ignore", 2, 2], env: { ...process.env, ...env } });
  const [code, signal] = await once(child, "exit");
  if (code !== 0)
    throw new Error(`\`${[program, ...args].join(" ")}\` ended with ${code ?? signal}.`);
}

/** Runs npm on this folder, even from inside a global install. */
export function npm(...args) {
  const env = {
    npm_config_global: "false",
    npm_config_location: "project",
    npm_config_dry_run: "false",
    // npm refuses this setting of a global install inside a project.
    npm_config_allow_scripts: undefined,
  };
  const cli = process.env.npm_execpath;
  return cli?.endsWith("npm-cli.js")
    ? run(process.execPath, [cli, ...args], env)
    : run("npm", args, env);
}
