import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import which from "which";
import { eventually, type Rig } from "./rig";

/**
 * Starts a run and kills its driver with SIGKILL just before, or just after, the first git call
 * whose arguments match a shell pattern. A `git` on PATH holds the driver there, so the product
 * needs no hook for it.
 */
export async function killAtGitCall(
  rig: Rig,
  moment: "before" | "after",
  pattern: string,
  { args = ["tasks"], afterKill = async () => {} } = {},
) {
  const folder = path.join(rig.folder, "trap");
  const reached = path.join(folder, "reached");
  const git = `"${which.sync("git")}" "$@"`;
  const script = `#!/bin/sh
case "$*" in ${pattern.replaceAll(" ", "\\ ")})
  ${moment === "after" ? git : ""}
  touch "${reached}"
  while [ -e "${reached}" ]; do sleep 0.05; done
  exit 1
esac
exec ${git}
`;
  mkdirSync(folder);
  writeFileSync(path.join(folder, "git"), script, { mode: 0o755 });
  const running = rig.spawn(args, { env: { PATH: `${folder}:${rig.env.PATH}` } });
  await eventually(() => {
    const { stdout, stderr } = running.output;
    if (!existsSync(reached)) throw new Error(`No git call matched ${pattern}\n${stderr}${stdout}`);
  });
  running.child.kill("SIGKILL");
  await running.ended;
  await afterKill();
  // A process that outlives the kill must not run into the trap again.
  rmSync(path.join(folder, "git"));
  rmSync(reached);
}
