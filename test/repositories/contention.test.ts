import { expect, test } from "vitest";
import { gitAmongOthers } from "@/server/git/contention";
import { createRig } from "../rig/rig";

const RECORD = ".git/worktrees/other";
const LIST = ["worktree", "list"];
const FETCH = ["fetch", "-q", ".", "+main:refs/remotes/origin/main"];

test.each([
  ["a worktree without its commondir", LIST, `${RECORD}/commondir`, ""],
  ["a worktree without its commit", FETCH, `${RECORD}/HEAD`, `${"0".repeat(40)}\n`],
  ["a ref that is being moved", FETCH, ".git/refs/remotes/origin/main.lock", ""],
])("%s, as another run leaves it for a moment, fails no call", async (_, args, file, text) => {
  const rig = await createRig();
  rig.git("worktree", "add", "-q", "--detach", `${rig.folder}/other`);
  const whole = rig.read(file) ?? null;
  rig.write({ [file]: text });

  let complaints = 0;
  const onStderr = () => complaints++ === 0 && rig.write({ [file]: whole });
  await gitAmongOthers({ cwd: rig.root }, args, { onStderr });
  expect(complaints).toBeGreaterThan(0);
});
