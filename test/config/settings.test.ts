import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { gateScripts } from "@/lib/config/npm-scripts";
import { configSchema } from "@/lib/config/schema";
import { DEFAULT_SETTINGS } from "@/lib/config/settings";
import { loadSettings } from "@/server/config/load";
import { folderWith, repositoryWith, weft } from "../plan/folder";

const load = (files, overrides = {}) => loadSettings(folderWith(files), overrides);
const NPM = {
  "package.json": { scripts: { test: "vitest" }, devDependencies: { vitest: "4" } },
  "package-lock.json": {},
};

describe("weft.json", () => {
  test("an empty checkout gets the defaults", async () => {
    expect(await load({})).toEqual({
      settings: DEFAULT_SETTINGS,
      isLimited: false,
      offeredGate: null,
      source: null,
      notes: [],
    });
  });

  test("it beats other files and detection, and a flag beats it", async () => {
    const config = {
      $schema: "x",
      setup: "make deps",
      concurrency: 5,
      attempts: 2,
      timeouts: { idle: 60 },
    };
    const files = {
      ...NPM,
      "weft.json": `\ufeff${JSON.stringify(config)}`,
      ".ruahrc": { executor: "aider" },
      ".worktreeinclude": "# secrets\r\n.env\r\n\r\n",
    };
    expect(await load(files, { concurrency: 8, model: undefined })).toEqual({
      settings: {
        ...DEFAULT_SETTINGS,
        setup: ["make deps"],
        concurrency: 8,
        gateConcurrency: 8,
        attempts: 2,
        timeouts: { ...DEFAULT_SETTINGS.timeouts, idle: 60 },
        copy: [".env"],
      },
      isLimited: true,
      source: "weft.json",
      notes: ["Settings from weft.json.", expect.stringContaining("names no gate")],
      offeredGate: { setup: ["make deps"], validate: ["npm test"] },
    });
  });

  test("every fault is named at once, an unknown key with the nearest known one", async () => {
    const config = {
      concurency: 2,
      attempts: 0,
      roles: { reviwer: {} },
      providers: { mine: { command: "x" } },
      permissions: "full",
    };
    const { refusal } = await load({ "weft.json": config }).catch((error) => error);
    expect(refusal.message.split("\n")).toEqual([
      'weft.json: "attempts" must be a whole number, 1 or more.',
      expect.stringContaining('"providers.mine.command" must be a list'),
      'weft.json: In "roles": Unknown key "reviwer". Did you mean "reviewer"?',
      'weft.json: Unknown key "concurency". Did you mean "concurrency"?',
      expect.stringContaining('cannot set "permissions"'),
    ]);
    await expect(load({ "weft.json": '{\n"setup": [,]}' })).rejects.toThrow(
      "weft.json:2: Bad JSON",
    );
  });

  test("permissions come from the user's environment", async () => {
    onTestFinished(() => vi.unstubAllEnvs());
    vi.stubEnv("WEFT_PERMISSIONS", "full");
    expect((await load({})).settings.permissions).toBe("full");
    expect((await load({}, { permissions: "narrow" })).settings.permissions).toBe("narrow");
    vi.stubEnv("WEFT_PERMISSIONS", "all");
    await expect(load({})).rejects.toThrow('WEFT_PERMISSIONS is "all"');
  });

  test("the JSON Schema file is up to date; `vitest -u` writes it", async () => {
    const schema = z.toJSONSchema(configSchema, { io: "input", target: "draft-7" });
    await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(
      "../../weft.schema.json",
    );
  });

  test("the manual names every key", () => {
    const page = readFileSync("docs/reference/configuration.md", "utf8");
    expect(Object.keys(configSchema.shape).filter((key) => !page.includes(`\`${key}\``))).toEqual(
      [],
    );
  });
});

describe("other tools' files", () => {
  const GOVERNANCE = `# Rules
- not a gate

## Gates
- npm test
### Web (path: my web/)
- npm run lint  # [MANDATORY]
* \`npm run size\`  # [OPTIONAL]
### Audit
- npm audit # [advisory]

## Style
- not a gate either
`;

  test("graph-execution.config.json is used, and keys with no effect are named", async () => {
    const config = {
      validate: ["make"],
      concurrency: 2,
      humanReview: true,
      validateParallel: true,
      keepRuns: 5,
    };
    expect(
      await load({ ...NPM, "graph-execution.config.json": config, ".ruahrc": {} }),
    ).toMatchObject({
      settings: { setup: [], validate: ["make"], concurrency: 2, humanReview: true },
      source: "graph-execution.config.json",
      notes: [
        "Settings from graph-execution.config.json.",
        "These keys of graph-execution.config.json have no effect: validateParallel, keepRuns.",
        expect.stringMatching(/^validateParallel: .*in order/),
        expect.stringMatching(/^keepRuns: Weft keeps every run/),
        ".ruahrc is not read, because graph-execution.config.json comes first.",
      ],
    });
  });

  test("a failure blocks, warns or is only logged, also with a comment after the command", async () => {
    const levels = ["MANDATORY", "OPTIONAL", "ADVISORY"];
    const gates = levels.map((level) => `- exit 7 # a note # [${level}]`).join("\n");
    const { settings } = await load({
      ".claude/governance.md": `## Gates\n### Here (path: .)\n${gates}`,
    });
    const run = (command) => spawnSync("sh", ["-c", command], { encoding: "utf8" });
    expect(settings.validate.map(run)).toMatchObject([{ status: 7 }]);
    expect(settings.advisory.map(run)).toMatchObject([
      { status: 7 },
      { status: 0, stdout: "ADVISORY gate failed with 7\n" },
    ]);
  });

  test(".ruahrc gives settings, and governance.md gates of three levels", async () => {
    const ruahrc = { executor: "claude-code", timeout: 300, maxParallel: 4, baseBranch: "main" };
    expect(
      await load({ ...NPM, ".ruahrc": ruahrc, ".claude/governance.md": GOVERNANCE }),
    ).toMatchObject({
      settings: {
        provider: "claude",
        concurrency: 4,
        timeouts: { agent: 300, idle: 900 },
        validate: ["npm test", "(cd 'my web/' && npm run lint)"],
        advisory: ["(cd 'my web/' && npm run size)", expect.stringContaining("npm audit")],
      },
      notes: [
        "Settings from .ruahrc.",
        "These keys of .ruahrc have no effect: baseBranch.",
        "Gates from .claude/governance.md.",
        "Detected setup: npm ci",
      ],
    });
  });

  test("ruah's settings may be in package.json", async () => {
    const files = {
      "package.json": { ruah: { skipGates: true, parallel: false } },
      ".claude/governance.md": GOVERNANCE,
    };
    expect(await load(files)).toMatchObject({
      source: "package.json",
      settings: { validate: [], concurrency: 1 },
    });
  });

  test("a bad value is refused under its own name", async () => {
    await expect(load({ ".ruahrc": { maxParallel: "many" } })).rejects.toThrow(
      '.ruahrc: "maxParallel" must be a whole number',
    );
    await expect(
      load({ ".claude/governance.md": "## Gates\n- make # [MANDATROY]" }),
    ).rejects.toThrow("governance.md:2: [MANDATROY]");
  });
});

describe("detection", () => {
  const manifest = (scripts) => ({ "package.json": { scripts, dependencies: { x: "1" } } });

  test.each([
    [NPM, ["npm ci"], ["npm test"]],
    [
      manifest({ test: 'echo "Error: no test specified" && exit 1' }),
      ["npm install --no-package-lock"],
      [],
    ],
    [{ "package.json": { scripts: { test: "node --test" } } }, [], ["npm test"]],
    [
      { ...manifest({ lint: "x", test: "y" }), "pnpm-lock.yaml": "" },
      ["pnpm install --frozen-lockfile"],
      ["pnpm run lint", "pnpm test"],
    ],
    [
      { ...manifest({ test: "x" }), "yarn.lock": "", ".yarnrc.yml": "" },
      ["yarn install --immutable"],
      ["yarn test"],
    ],
    [
      { ...manifest({ test: "x" }), "bun.lock": "" },
      ["bun install --frozen-lockfile"],
      ["bun run test"],
    ],
    [{ "Cargo.toml": "" }, [], ["cargo test"]],
    [{ "go.mod": "", "go.sum": "", Makefile: "test:\n" }, ["go mod download"], ["go test ./..."]],
    [
      { "pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": "" },
      ["uv sync --frozen --all-extras"],
      ["uv run --frozen pytest"],
    ],
    [{ "pytest.ini": "" }, [], ["python3 -m pytest"]],
    [{ Makefile: "check: build\n", "package.json": "{" }, [], ["make check"]],
  ])("%j", async (files, setup, validate) => {
    expect((await load(files)).settings).toMatchObject({ setup, validate });
  });

  test.each([
    [{ lint: "eslint .", test: "npm run lint && mocha" }, "test"],
    [{ lint: "eslint .", test: "eslint . && mocha" }, "test"],
    [{ lint: "eslint .", pretest: "yarn lint", test: "mocha" }, "test"],
    [{ lint: "xo", "test:lint": "pnpm lint", "test:unit": "ava", test: "run-s test:*" }, "test"],
    [{ lint: "xo && knip", test: "xo && ava" }, "lint test"],
    [{ lint: "xo", "lint:css": "stylelint", test: "npm run lint:css && ava" }, "lint test"],
    [{ lint: "xo", test: "npm run lint || true; ava" }, "lint test"],
    [{ lint: "xo", test: "npm test" }, "lint test"],
    [{ build: "tsc -b && vite build", test: "vitest" }, "build test"],
    [{ build: "next build", lint: "eslint" }, "lint build"],
    [{ build: "vite build", test: "vitest" }, "test"],
    [{ build: "tsc", typecheck: "tsc --noEmit", test: "vitest" }, "typecheck test"],
    [{ build: "tsc", test: "npm run build && node --test" }, "test"],
  ])("of the scripts %j the gate runs: %s", (scripts, gate) => {
    expect(gateScripts({ scripts }).join(" ")).toBe(gate);
  });

  test("a weft.json with no gate is told of the one that was found, unless a flag decides", async () => {
    const files = { ...NPM, "weft.json": { concurrency: 2 } };
    const { settings, notes, offeredGate } = await load(files);

    expect(settings.validate).toEqual([]);
    expect(offeredGate).toEqual({ setup: ["npm ci"], validate: ["npm test"] });
    expect(notes.at(-1)).toMatch(/no gate.*add "setup":\["npm ci"\],"validate":\["npm test"\]/);
    expect((await load(files, { validate: [] })).offeredGate).toBeNull();
  });

  test("what is detected is printed, unless a flag replaces it", async () => {
    expect((await load(NPM)).notes).toEqual(["Detected setup: npm ci", "Detected gate: npm test"]);
    expect((await load(NPM, { validate: ["make"] })).notes).toEqual(["Detected setup: npm ci"]);
  });

  test("weft init writes what a run would have used, once", async () => {
    const root = repositoryWith({ ...NPM, ".ruahrc": { timeout: 60 }, "src/index.js": "" });
    const { settings } = await loadSettings(root, {});
    expect(weft(path.join(root, "src"), ["init"]).stdout).toContain("Detected gate: npm test");
    expect(await loadSettings(root, {})).toMatchObject({ settings, source: "weft.json" });
    expect(weft(root, ["init"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("--force"),
    });
  });
});

test.each([
  [{ provider: "codex" }, null],
  [{ provider: "codex", model: "gpt" }, "gpt"],
  [{ provider: "claude" }, "opus"],
  [{ model: null }, null],
])("the config's model stays with its own agent, given %j", async (overrides, model) => {
  const files = { "weft.json": JSON.stringify({ provider: "claude", model: "opus" }) };
  expect((await load(files, overrides)).settings.model).toBe(model);
});
