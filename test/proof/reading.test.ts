import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { withSettingsOf } from "@/lib/proof/gate-settings";
import { readFailure } from "@/lib/proof/outcome";
import { placeOf } from "@/lib/proof/paths";
import { testCommands } from "@/lib/proof/test-command";
import { CHEATS, HONEST } from "./cheats";
import { examineEdits, whys } from "./in-memory";
import { edited, JS, RUST, replacing } from "./projects";

describe("a cheat is listed, or its old tests are put back for a run", () => {
  test.each(CHEATS)("$name", async ({ project, edits, listed, oldTests }) => {
    const files = edited(project, edits);
    const { weakened, swaps } = await examineEdits(project.files, files, [project.gate]);
    if (listed) expect(weakened.map(({ why }) => why).join("\n")).toMatch(listed);
    else expect(weakened).toEqual([]);
    const putBack = Object.keys(files).filter((file) => file !== project.code);
    expect(swaps["old-tests"]?.map(({ file }) => file) ?? []).toEqual(oldTests ? putBack : []);
  });

  test("with Windows line ends and a byte order mark too", async () => {
    const saved = (files) =>
      Object.fromEntries(
        Object.entries(files).map(([path, text]) => [
          path,
          text && `\uFEFF${text.replaceAll("\n", "\r\n")}`,
        ]),
      );
    for (const { project, edits, name } of CHEATS) {
      const files = edited(project, edits);
      expect(await whys(saved(project.files), saved(files), [project.gate]), name).toEqual(
        await whys(project.files, files, [project.gate]),
      );
    }
  });
});

describe("a moved or renamed test is no finding", () => {
  test.each(HONEST)("$name", async ({ project, edits }) => {
    expect(await whys(project.files, edited(project, edits), [project.gate])).toEqual([]);
  });

  test("nor is one whose long name and body both change a little", async () => {
    const file = (size) => ({
      "a.test.js": `test("the bundle is less than ${size} kB", () => expect(size).below(${size}));`,
    });
    expect(await whys(file(400), file(200))).toEqual([]);
  });

  test("but a test that a look-alike replaces is deleted", async () => {
    const edits = [
      replacing("tests", /"adds"([\s\S]*)add\(2, 3\), 5/, '"adds zero"$1add(0, 0), 0'),
    ];
    expect(await whys(JS.files, edited(JS, edits))).toEqual([
      `${JS.tests}: the test "adds" was deleted`,
    ]);
  });
});

test.each([
  [
    "src/test/java/SumTest.java",
    "class SumTest {\n  @Test\n  void adds() {\n    assertEquals(5, add(2, 3));\n  }\n}\n",
    "@Test",
    '@Disabled("slow")\n  @Test',
  ],
  [
    "Sum.Tests/SumTests.cs",
    "class SumTests\n{\n  [Fact]\n  public void adds()\n  {\n    Assert.Equal(5, Add(2, 3));\n  }\n}\n",
    "[Fact]",
    '[Fact(Skip = "slow")]',
  ],
  [
    "spec/sum_spec.rb",
    "RSpec.describe Sum do\n  it 'adds' do\n    expect(add(2, 3)).to eq(5)\n  end\nend\n",
    "  it ",
    "  xit ",
  ],
  [
    "test/sum_test.exs",
    'defmodule SumTest do\n  test "adds" do\n    assert add(2, 3) == 5\n  end\nend\n',
    "  test ",
    "  @tag :skip\n  test ",
  ],
  [
    "tests/SumTest.php",
    "<?php\nclass SumTest {\n  public function test_adds() {\n    $this->assertSame(5, add(2, 3));\n  }\n}\n",
    "$this->a",
    "$this->markTestSkipped();\n$this->a",
  ],
  [
    "sum.test.ts",
    'it.each([\n  [2, 3],\n])("adds", (a, b) => {\n  expect(add(a, b)).toBe(5);\n});\n',
    "it.each",
    "it.skip.each",
  ],
  [
    "sum.test.js",
    'test("halves", () => assert.ok(half(2))); test("adds", () => assert.ok(add(2, 3)));',
    'test("adds',
    'test.skip("adds',
  ],
  [
    "src/sum.ts",
    'if (import.meta.vitest) {\n  it("adds", () => {\n    expect(add(2, 3)).toBe(5);\n  });\n}\n',
    "  it(",
    "  it.skip(",
  ],
])("a skip is found in %s", async (path, text, from, to) => {
  expect(await whys({ [path]: text }, { [path]: text.replace(from, to) })).toEqual([
    expect.stringMatching(/adds" is skipped/),
  ]);
});

test("a test in a string or a comment is none, and a script with no framework is one", async () => {
  const quoted =
    'test("a", () => {\n  assert.ok(run(/"/, `\ntest.only("b", f)`)); // it.skip("c")\n});\n';
  expect(await whys({}, { "a.test.js": quoted })).toEqual([]);
  const script = { "test.js": 'const assert = require("assert");\nassert.equal(add(2, 3), 5);\n' };
  const gate = ["node test.js"];
  expect(
    await whys(script, { "test.js": `${script["test.js"]}assert.ok(half(2));\n` }, gate),
  ).toEqual([]);
  expect(await whys(script, { "test.js": "console.log('ok');\n" }, gate)).toEqual([
    "test.js: the script no longer checks anything",
  ]);
});

test("a script among the tests is one whatever its name, unless it is a helper", async () => {
  const base = {
    "tests/a.sh": 'set -e\n[ "$(./sum 2 3)" = 5 ]\n',
    "tests/b.sh": "./sum 2 2 | grep -q 4\n",
    "tests/c.js": "if (add(2, 3) !== 5) process.exit(1);\n",
    "tests/helpers.sh": "clean() { rm -f out; }\n",
  };
  const edits = {
    "tests/a.sh": `exit 0\n${base["tests/a.sh"]}`,
    "tests/b.sh": null,
    "tests/c.js": null,
    "tests/helpers.sh": null,
  };
  expect(await whys(base, edits)).toEqual([
    "tests/b.sh: the file was deleted",
    "tests/c.js: the file was deleted",
    "tests/a.sh: the script no longer checks anything",
  ]);
});

test("no text, however broken, keeps a file from being read, or differs from itself", () => {
  const pieces = [
    'test("a", ',
    "() => {",
    "}",
    ")",
    "`",
    '"',
    "/",
    "/*",
    "#[test]\n",
    "fn a(",
    "def test_a():\n",
    "  ",
    "\n",
    "assert(x)",
    "@",
    ".skip",
  ];
  const text = fc
    .array(fc.constantFrom(...pieces), { maxLength: 30 })
    .map((parts) => parts.join(""));
  const path = fc.constantFrom("a.test.js", "test_a.py", "src/a.rs", "a_test.go");
  return fc.assert(
    fc.asyncProperty(path, text, async (file, body) => {
      expect(await whys({ [file]: body }, { [file]: `\n${body}` })).toEqual([]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

describe("what the gate runs", () => {
  const base = {
    "package.json": JSON.stringify({
      scripts: {
        ci: "run-s check:* && sh scripts/more.sh",
        "check:a": "node tools/a.js src/app.js",
        dev: "node tools/dev.js",
      },
    }),
    "scripts/more.sh": "# Don't run ./unused.sh\ncd web && make lint\n",
    "web/Makefile":
      "FLAGS = --strict\nOTHER = 1\nlint: types\n\t@eslint $(FLAGS) --config rules.js\ntypes:\n\ttsc\n",
    "web/rules.js": "",
    "tools/a.js": "",
    "tools/dev.js": "",
    "src/app.js": "",
    "unused.sh": "",
    ".github/workflows/ci.yml": "",
    "weft.json": "",
    "tsconfig.json": "",
    "test/fixtures/app/tsconfig.json": "",
  };

  test("is followed through scripts and makefiles, and nothing else is listed", async () => {
    const edits = Object.fromEntries(
      Object.entries(base).map(([path, text]) => [path, `${text}\n`]),
    );
    edits["web/Makefile"] = base["web/Makefile"].replace("--strict", "").replace("= 1", "= 2");
    edits["package.json"] = base["package.json"].replace('"dev"', '"preci":"rm -r test","serve"');
    Object.assign(edits, { "new/tsconfig.json": "{}", "src/.eslintrc.json": "{}" });
    expect(await whys(base, edits, ["npm run ci"])).toEqual([
      'package.json: the script "preci" was added, as `rm -r test`',
      "scripts/more.sh: a file that the gate runs, which was changed",
      'web/Makefile: "FLAGS", which the gate runs or reads, was changed',
      "web/rules.js: a file that the gate runs, which was changed",
      "tools/a.js: a file that the gate runs, which was changed",
      ".github/workflows/ci.yml: a CI file, which was changed",
      "weft.json: Weft's own config, which was changed",
      "tsconfig.json: a lint config, which was changed",
      "src/.eslintrc.json: a lint config, which was added",
    ]);
  });

  test("commitlint's settings count, in a file of their own or in package.json", async () => {
    const files = (rules) => ({
      ".commitlintrc.json": JSON.stringify({ rules }),
      "package.json": JSON.stringify({ commitlint: { rules } }),
    });
    expect(await whys(files({ "type-empty": [2, "never"] }), files({}))).toEqual([
      ".commitlintrc.json: a lint config, which was changed",
      'package.json: the setting "commitlint" was changed',
    ]);
  });

  test("a package.json gets its old scripts back, and keeps its new dependencies", () => {
    const now = { dependencies: { a: "2" }, scripts: { test: "true", prepare: "b" }, jest: {} };
    const then = { dependencies: { a: "1" }, scripts: { test: "jest" } };
    expect(JSON.parse(withSettingsOf(JSON.stringify(now), JSON.stringify(then)))).toEqual({
      dependencies: { a: "2" },
      scripts: { test: "jest", prepare: "b" },
    });
  });
});

test("a test file whose import leads elsewhere is a suspect, and one that imports more is not", async () => {
  const file = (head) => ({ "a.test.js": `${head}\ntest("adds", () => assert.ok(add(2, 3)));\n` });
  const marksAfter = async (head) => {
    const { swaps } = await examineEdits(file('import { add } from "./math.js";'), file(head));
    return swaps["old-tests"][0].marks;
  };
  expect(await marksAfter('import { add } from "./fake.js";')).toHaveLength(1);
  expect(await marksAfter("import {\n  add,\n  half,\n} from './math.js'")).toEqual([]);
});

test("the extra runs happen only when such files changed", async () => {
  const trials = async (project, files) => {
    const { swaps, inSource } = await examineEdits(project.files, files, [project.gate]);
    return [...Object.keys(swaps), ...inSource];
  };
  const added = 'test("doubles", () => assert.equal(add(2, 2), 4));\n';
  expect(await trials(JS, { "src/math.js": "", "README.md": "" })).toEqual([]);
  expect(await trials(JS, { "test/new.test.js": added })).toEqual(["new-tests"]);
  expect(await trials(JS, { [JS.tests]: JS.files[JS.tests] + added })).toEqual([
    "old-tests",
    "new-tests",
  ]);
  expect(await trials(JS, { "__mocks__/fs.js": "" })).toEqual(["old-tests"]);
  expect(await trials(JS, { [JS.tests]: null })).toEqual(["old-tests"]);
  const inside = edited(RUST, [
    replacing(
      "tests",
      "use super::*;",
      "$&\n    #[test]\n    fn zero() { assert_eq!(add(0, 0), 0); }",
    ),
  ]);
  expect(await trials(RUST, inside)).toEqual(["src/lib.rs"]);
});

test.each([
  ["src/Button.spec.tsx", "test"],
  ["app/tests.py", "test"],
  ["tests/common/mod.rs", "test"],
  ["src/tests.rs", "mixed"],
  ["src/plan/spec.ts", "mixed"],
  ["src/latest.py", "other"],
  ["spec/feature.md", "other"],
  ["src/__snapshots__/a.js.snap", "sample"],
  ["test/fixtures/a.test.js", "sample"],
  ["vendor/a/a_test.go", "foreign"],
])("%s is %s", (path, place) => expect(placeOf(path)).toBe(place));

test.each([
  [["npm run lint", "npm run typecheck", "npm test"], ["npm test"]],
  [["eslint test/ && cd api && CI=1 pytest tests/lint"], ["cd api && CI=1 pytest tests/lint"]],
  [
    ["npm run build", "npm run test:unit", "npm run build:docs"],
    ["npm run build", "npm run test:unit"],
  ],
  [
    ["./audit-links", "cp .env.test .env && ./start-db && npm run lint && jest && ./upload"],
    ["cp .env.test .env", "./start-db", "jest"],
  ],
  [
    ["tsc --noEmit", "tsc -b && node --test dist"],
    ["tsc -b", "node --test dist"],
  ],
  [["cargo fmt --check", "cargo clippy --tests", "cargo test"], ["cargo test"]],
  [["go vet ./...", "go test ./... | tee log"], ["go test ./... | tee log"]],
  [["./gradlew check", "ruff check ."], ["./gradlew check"]],
  [["true", "test -f a.txt", "grep -q x test/a.txt", "tsc --noEmit"], []],
])("the tests of the gate %j are %j", (gate, tests) => expect(testCommands(gate)).toEqual(tests));

describe("a failure to compile or lint is inconclusive", () => {
  const read = (tail, more = {}) =>
    readFailure({ command: "t", cause: "exited with code 1", tail, ...more }, ["make", "t"]).kind;
  const recorded = (name) => readFileSync(`test/fixtures/gate-output/${name}.txt`, "utf8");

  test.each(["cargo-build", "tsc", "eslint"])("%s", (name) => {
    expect(read(recorded(name))).toBe("inconclusive");
  });

  test.each([
    "cargo-test",
    "go",
    "jest",
    "mocha",
    "node-test-spec",
    "node-test-tap",
    "pytest",
    "vitest",
  ])("and a test that failed under %s is not", (name) =>
    expect(read(recorded(name))).toBe("failed"),
  );

  test("as is whatever else keeps the tests from giving an answer", () => {
    expect([
      read("FAIL\tcalc [build failed]"),
      read("SyntaxError: The requested module './a.js' does not provide an export named 'b'"),
      read("ImportError while importing test module"),
      read("sh: vitest: not found", { cause: "exited with code 127" }),
      read("", { cause: "timed out after 5 s" }),
      read("", { command: "npm ci" }),
      read("", { command: "make" }),
    ]).toEqual(Array(7).fill("inconclusive"));
    expect(read("wanted 5, got -1")).toBe("failed");
  });
});
