import { expect, test } from "vitest";
import { installedPart } from "@/lib/setup/node-installer";
import { planSetup } from "@/lib/setup/plan";

function plan(setup: string, written = {}, { setupInputs = null, userConfig = "" } = {}) {
  const files = { "package.json": {}, "package-lock.json": "", "src/a.js": "", ...written };
  const text = (file) =>
    typeof files[file] === "object" ? JSON.stringify(files[file]) : (files[file] ?? "");
  return planSetup(
    { setup: [setup], setupInputs },
    { files: Object.keys(files), text, userConfig },
  );
}

/** What a job runs when the install is there already. */
const repeated = (...args: Parameters<typeof plan>) =>
  plan(...args).steps.flatMap(({ command, install }) => install?.again ?? command);

const hooks = (...names: string[]) => ({
  scripts: Object.fromEntries(names.map((name) => [name, "node build.js"])),
});
const PREPARES = { "package.json": hooks("prepare", "test") };
const WORKSPACES = {
  "package.json": { workspaces: ["packages/*"], ...hooks("postinstall") },
  "packages/a/package.json": hooks("prepare"),
};

test.each([
  ["npm ci", {}, []],
  ["npm install --no-package-lock --omit dev 2>&1", {}, []],
  ["yarn", {}, []],
  ["python3 -m venv .venv && . .venv/bin/activate && pip install -e '.[test]'", {}, []],
  ["uv sync --frozen --all-extras", {}, []],
  ["npm ci", PREPARES, ["npm run prepare"]],
  ["npm ci --ignore-scripts", PREPARES, []],
  ["npm ci", { ...PREPARES, ".npmrc": "ignore-scripts = true\r\n" }, []],
  ["yarn install --immutable", PREPARES, []],
  ["HUSKY=0 pnpm i --frozen-lockfile", PREPARES, ["HUSKY=0 pnpm run prepare"]],
  [
    "npm ci",
    { "package.json": hooks("prepare", "postinstall", "install") },
    ["npm run install", "npm run prepare"],
  ],
  ["npm ci", WORKSPACES, ["npm run --workspaces --if-present prepare", "npm run postinstall"]],
  ["npm ci --prefix web", { "web/package.json": hooks("prepare") }, ["cd web && npm run prepare"]],
  ["cp a b && cd web && npm ci && npm run build", {}, ["cp a b", "cd web && npm run build"]],
])(
  "%s is reused, with %j, and what it derives from the source is made again",
  (setup, files, again) => {
    expect(repeated(setup, files)).toEqual(again);
  },
);

test.each([
  ["make deps && make generated", {}],
  ["npm ci || npm install", {}],
  ["echo 'a && npm ci && b'", {}],
  ['cd "$APP" && npm ci', {}],
  ["npm install left-pad", {}],
  ["npm install -g", {}],
  ["npm ci", { "binding.gyp": "{}" }],
  ["yarn install", WORKSPACES],
  [
    "npm ci",
    { "package.json": { dependencies: { a: "file:a" } }, "a/package.json": hooks("prepare") },
  ],
  ["pip install .", {}],
  ["pip install -r dev.txt", { "dev.txt": "-r dev.txt\r\npytest\r\n.[test] # ours\r\n" }],
  ["uv sync --no-editable", {}],
  ["uv sync", { "pyproject.toml": '[build-system]\r\nbuild-backend = "maturin"\r\n' }],
  ["npm ci", { ...WORKSPACES, "packages/a/package.json": { bin: "a.js", ...hooks("prepare") } }],
  ["pnpm i", { "package.json": { dependencies: { a: "file:/srv/shared" } } }],
  ["pip install -r dev.txt", { "dev.txt": "/srv/shared\n" }],
])("%s runs again for every job, with %j", (setup, files) => {
  expect(repeated(setup, files)).toEqual([setup]);
});

test("what a repeated step writes is never kept with an install", () => {
  expect(repeated("npm ci && npm run codegen && cd web && npm ci")).toEqual([
    "npm run codegen",
    "cd web && npm ci",
  ]);
  for (const start of ["", "python3 -m venv .venv && "]) {
    expect(repeated(`${start}pip install . && pip install pytest`)).toEqual([
      "pip install .",
      "pip install pytest",
    ]);
  }
});

test("an install depends on the files that its scripts and manifests are known to read", () => {
  const files = {
    "package.json": { scripts: { postinstall: "node tools/patch.js src/a.js && ./tools/link" } },
    "tools/patch.js": "",
    "tools/link": "",
    "prisma/schema.prisma": "",
    "requirements.txt": "",
    "requirements/dev.in": "",
  };
  expect(plan("npm ci", files).inputs).toEqual([
    "package.json",
    "package-lock.json",
    "tools/patch.js",
    "tools/link",
    "prisma/schema.prisma",
  ]);
  expect(plan("pip install -e .", files).inputs).toEqual([
    "requirements.txt",
    "requirements/dev.in",
  ]);
});

test("a user who has turned install scripts off gets none run", () => {
  expect(repeated("npm ci", PREPARES, { userConfig: "ignore-scripts=true" })).toEqual([]);
});

test("an install depends on its own manifests, on what it copies, and on what setupInputs names", () => {
  const local = { dependencies: { a: "file:libs/a" } };
  const files = {
    "package.json": local,
    "libs/a/a.js": "",
    "patches/b.patch": "",
    "Cargo.toml": "",
  };
  const manifests = ["package.json", "package-lock.json"];
  const pip = { "deps/dev.txt": "-r base.txt\n-e .\n./libs/a", "deps/base.txt": "", ...files };

  expect(plan("npm ci", files).inputs).toEqual([...manifests, "patches/b.patch"]);
  expect(plan("pnpm i", files).inputs).toEqual([...manifests, "libs/a/a.js", "patches/b.patch"]);
  expect(plan("pip install -rdeps/dev.txt", pip).inputs).toEqual([
    "deps/dev.txt",
    "deps/base.txt",
    "libs/a/a.js",
  ]);
  expect(plan("make", files, { setupInputs: ["./src/"] }).inputs).toEqual(["src/a.js"]);
});

test("a new test script or description needs no install, but a new dependency or hook does", () => {
  const part = (change) => installedPart(JSON.stringify({ name: "a", ...change }));
  expect(part({ description: "A.", ...hooks("test") })).toBe(part({}));
  for (const change of [{ devDependencies: { b: "1" } }, { overrides: {} }, hooks("postinstall")]) {
    expect(part(change)).not.toBe(part({}));
  }
});
