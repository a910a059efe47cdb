import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import { checkoutOf } from "@/server/git/refs";
import { createRig } from "../rig/rig";

test("a worktree that another run is just adding does not fail the list", async () => {
  const rig = await createRig();
  rig.git("worktree", "add", "-q", "--detach", `${rig.folder}/other`);
  const record = ".git/worktrees/other/commondir";
  const whole = rig.read(record);
  rig.write({ [record]: "" });

  const finishAdding = delay(300).then(() => rig.write({ [record]: whole }));
  const [checkout] = await Promise.all([checkoutOf({ cwd: rig.root }, "main"), finishAdding]);
  expect(checkout).toBe(rig.root);
});
