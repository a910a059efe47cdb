import { mkdtempSync, readdirSync } from "node:fs";
import path from "node:path";
import { afterAll, beforeEach, expect, test } from "vitest";
import { folderIgnoringCase, SOURCE } from "../rig/ignore-case";
import { onlyInLongSuite } from "../rig/long";
import { gitIn, oneTask } from "./helpers";

const disk = await folderIgnoringCase();
afterAll(() => disk.remove());
beforeEach(({ skip }) => skip(disk.whyNot !== null, disk.whyNot));

const BEFORE = { "Button.js": "button", "Edited.js": "old", "Lib/a.js": "a", Docs: "a file" };
const AFTER = { "button.js": "button", "edited.js": "new", "lib/a.js": "a", "docs/a.md": "a page" };

/** A checkout on that disk, and an agent that changes the case of every name. */
async function renaming() {
  const parent = mkdtempSync(path.join(disk.folder, "case-"));
  const rig = await oneTask({ files: BEFORE, root: path.join(parent, "repo") });
  rig.env.WEFT_HOME = path.join(parent, "data");
  rig.on.worker = (agent) => {
    const git = (...args) => gitIn(rig, agent.cwd, ...args);
    git("mv", "Button.js", "button.js");
    git("mv", "Edited.js", "edited.js");
    git("mv", "Lib", "between");
    git("mv", "between", "lib");
    git("rm", "-q", "Docs");
    return agent.finish(AFTER);
  };
  return rig;
}

function expectRenamed(rig) {
  const names = Object.keys(AFTER);
  expect(readdirSync(rig.root, { recursive: true })).toEqual(expect.arrayContaining(names));
  expect(names.map(rig.read)).toEqual(Object.values(AFTER));
}

test("a rename that only changes case keeps the user's files, on a disk that ignores case", async () => {
  const rig = await renaming();
  rig.write({ "Button.js": "mine" });
  const { json } = await rig.run();
  expect(json.message).toContain("your uncommitted changes to Button.js.");
  expect(rig.read("Button.js")).toBe("mine");

  // One edit is taken back, and the user happens to make another just as the agent did.
  rig.git("restore", "Button.js");
  rig.git("mv", "Edited.js", "edited.js");
  rig.write({ "edited.js": "new" });
  rig.git("add", "edited.js");
  expect((await rig.weft("resume", "--json")).json).toMatchObject({ applied: true });
  expectRenamed(rig);
  expect(rig.git("status", "--porcelain", "-uno")).toBe("");
});

test("it keeps them when applied as uncommitted changes, and a file in another case is the user's", async () => {
  onlyInLongSuite();
  const rig = await renaming();
  rig.write({ "Lib/A.JS": "mine" });
  const { json, stderr } = await rig.run("--apply", "uncommitted");
  if (process.platform === "linux") expect(stderr).toContain(`on a network folder (${SOURCE})`);
  expect(json.message).toContain("your uncommitted changes to Lib/a.js.");

  rig.git("restore", "Lib");
  expect((await rig.weft("resume", "--json")).json).toMatchObject({ applied: true });
  expectRenamed(rig);
});
