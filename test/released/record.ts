// `npm run record-release` records the built Weft, or the one that WEFT_TEST_CLI names, under its
// version. It runs in Vitest for the sake of the rig. A release is recorded once, and never edited.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { beforeAll, test } from "vitest";
import { CLI } from "../rig/rig";
import { observeInputs } from "./inputs";
import { observe, TOURS } from "./outputs";
import { pack } from "./packed";
import { RELEASES_FOLDER, releases } from "./releases";
import { STORIES, storyRig } from "./stories";
import { format } from "./surface";

const version = execFileSync(process.execPath, [CLI, "--version"], { encoding: "utf8" }).trim();

function save(name: string, text: string) {
  const file = path.join(RELEASES_FOLDER, version, name);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, text);
}

beforeAll(() => {
  if (releases().includes(version)) {
    throw new Error(`${version} is recorded already. Raise the version in package.json first.`);
  }
});

test("inputs", async () => save("inputs.txt", format(await observeInputs())));

test.each(Object.keys(TOURS))("outputs: %s", async (tour) => {
  save(`outputs/${tour}.txt`, format(await observe(tour)));
});

test.each(Object.keys(STORIES))("stored: %s", async (story) => {
  const rig = await storyRig();
  await STORIES[story](rig);
  save(`stored/${story}.json`, await pack(rig));
});
