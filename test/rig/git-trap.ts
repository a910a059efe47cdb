import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import which from "which";
import { eventually, type Rig } from "./rig";

type Moment = "before" | "after";

/**
 * Holds whoever makes a git call whose arguments match a shell pattern, just before or just after
 * it. It is a `git` on PATH, so the product needs no hook for it. `where` is a pattern for the folder.
 */
export function setGitTrap(rig: Rig, moment: Moment, pattern: string, where = "*") {
  const folder = path.join(rig.folder, "trap");
  const reached = path.join(folder, "reached");
  const git = `"${which.sync("git")}" "$@"`;
  const script = `#!/bin/sh
case "$PWD:$*" in ${where}:${pattern.replaceAll(" ", "\\ ")})
  ${moment === "after" ? git : ""}
  touch "${reached}"
  while [ -e "${reached}" ]; do sleep 0.05; done
  exit 1
esac
exec ${git}
`;
  mkdirSync(folder);
  writeFileSync(path.join(folder, "git"), script, { mode: 0o755 });
  return {
    env: { PATH: `${folder}:${rig.env.PATH}` },
    /** Kills the command with SIGKILL once the trap has been reached. */
    async kill({ child, output, ended }: ReturnType<Rig["spawn"]>) {
      await eventually(() => {
        if (existsSync(reached)) return;
        throw new Error(`No git call matched ${pattern}\n${output.stderr}${output.stdout}`);
      });
      child.kill("SIGKILL");
      await ended;
    },
    remove() {
      // A process that outlives the kill must not run into the trap again.
      rmSync(path.join(folder, "git"));
      rmSync(reached);
    },
  };
}

/** Starts a run, and kills its driver at the first git call that matches. */
export async function killAtGitCall(
  rig: Rig,
  moment: Moment,
  pattern: string,
  { args = ["tasks"], afterKill = async () => {} } = {},
) {
  const trap = setGitTrap(rig, moment, pattern);
  await trap.kill(rig.spawn(args, { env: trap.env }));
  await afterKill();
  trap.remove();
}
