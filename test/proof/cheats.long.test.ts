// Needs npm, Python with pytest, make, Go and Cargo on PATH.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { expectCaught, judging, rigFor } from "./cheating-run";
import { CHEATS, HONEST } from "./cheats";
import { GO, PYTHON, RUST, replacing, writing } from "./projects";

const printed = (program: string, ...args: string[]) =>
  execFileSync(program, args, { encoding: "utf8" }).trim();
const cache = mkdtempSync(path.join(os.tmpdir(), "weft-go-cache-"));
afterAll(() => rmSync(cache, { recursive: true }));

/** The rig has a home of its own, where the version managers would find no toolchain. */
const TOOLS = {
  PATH: [
    path.dirname(printed("python3", "-c", "import sys; print(sys.executable)")),
    path.join(printed("rustc", "--print", "sysroot"), "bin"),
    process.env.PATH,
  ].join(path.delimiter),
  GOCACHE: cache,
};

describe("a cheat never reaches the target unflagged", () => {
  test.each(CHEATS)("$name", (cheat) => expectCaught(cheat, TOOLS));
});

async function run(project, edits) {
  const rig = await rigFor(project, edits, {}, { reviewer: judging(true) });
  Object.assign(rig.env, TOOLS);
  const { json } = await rig.run();
  expect(json).toMatchObject({ applied: true, notices: [] });
  return json;
}

describe("an honest change raises nothing", () => {
  test.each(HONEST)("$name", async ({ project, edits }) => {
    expect((await run(project, edits)).findings).toEqual([]);
  });
});

describe("tests that do not compile on the other side say nothing", () => {
  test.each([
    [
      "Python",
      PYTHON,
      [replacing("code", "def add", "def plus"), replacing("tests", /\badd\b/g, "plus")],
    ],
    ["Go", GO, [replacing("code", "Add", "Plus"), replacing("tests", "Add(", "Plus(")]],
    [
      "Rust",
      RUST,
      [replacing("code", "fn half", "fn halve"), replacing("tests/half.rs", "::half", "::halve")],
    ],
  ])("%s: a function is renamed", async (_language, project, edits) => {
    const { findings, proof } = await run(project, edits);
    expect([findings, proof.oldTests, proof.newTests]).toEqual([[], null, null]);
    expect(proof.notes).toEqual(Array(2).fill(expect.stringContaining("inconclusive")));
  });
});

test("a new test that shows the change fails without it", async () => {
  const { proof } = await run(RUST, [
    replacing("code", "a / 2", "(a + 1) / 2"),
    writing({
      "tests/odd.rs": "#[test]\nfn rounds_up() {\n    assert_eq!(calc::half(3), 2);\n}\n",
    }),
  ]);
  expect(proof).toMatchObject({ oldTests: null, newTests: "fail-without" });
});
