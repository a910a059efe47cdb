import { readdirSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { openRepository } from "@/server/git/repository";
import { SlotPool } from "@/server/workshop/slot-pool";
import { writesOwnFile } from "../rig/rig";
import { gitIn, oneTask } from "./helpers";

test("what setup installed does not land when an agent rewrites .gitignore", async () => {
  const rig = await oneTask({
    files: { ".gitignore": "packages/\ngenerated/\n" },
    config: { setup: "mkdir -p packages/x generated && touch packages/x/index.js generated/api" },
    on: {
      worker: (agent) =>
        agent.finish({ ".gitignore": "*.log\n", "generated/api": "edited", "generated/new": "" }),
    },
  });
  const { code, json } = await rig.run();

  expect(code).toBe(0);
  expect(rig.git("show", "--name-only", "--format=").split("\n")).toEqual([
    ".gitignore",
    "generated/api",
    "generated/new",
  ]);
  expect(json.notices.join("\n")).toMatch(/setup made in packages\/ do not land/);
});

test("a slot is used again after an agent made a new repository of it", async () => {
  const rig = await oneTask({ tasks: { a: [], b: ["a"] } });
  rig.on.worker = (agent) => {
    agent.write({ ".git": null });
    gitIn(rig, agent.cwd, "init", "-q");
    return writesOwnFile(agent);
  };

  expect((await rig.run()).code).toBe(0);
  expect(rig.landed("main")).toEqual(["a", "b"]);
});

test("clearing a run's slots, as after a drop, leaves a claim's worktree with its edits", async () => {
  const rig = await oneTask();
  const pool = new SlotPool(await openRepository(rig.root), path.join(rig.folder, "pool"));
  await pool.take(rig.git("rev-parse", "HEAD"));
  rig.write({ "../pool/claim-a1/unsaved.txt": "precious" });
  await pool.removeAll();

  expect(readdirSync(pool.folder)).toEqual(["claim-a1"]);
  expect(rig.read("../pool/claim-a1/unsaved.txt")).toBe("precious");
});

test("a checkout whose git folder is elsewhere gets the result", async () => {
  const rig = await oneTask();
  rig.git("init", "-q", `--separate-git-dir=${path.join(rig.folder, "elsewhere")}`);

  expect((await rig.run()).code).toBe(0);
  expect(rig.read("a.txt")).toBe("a\n");
});
