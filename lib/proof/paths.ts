import picomatch from "picomatch/posix";

const CODE =
  /\.([cm]?[jt]sx?|py|go|rs|rb|exs?|java|kts?|scala|groovy|cs|fs|swift|dart|php|c|cc|cpp|cxx|m|zig|lua|pl|t|r|jl|hs|ml|clj|erl|sh|bash|bats|feature)$/i;

/** The names by which test runners find their files. */
const TEST_NAMES = [
  /(^|[._])tests?\.\w+$|[._](spec|cy|e2e|e2e-spec)\.\w+$|^test_/,
  /^test-.*\.([cm]?js|sh|r)$|-test\.([cm]?js|sh)$/i,
  /[a-z\d](Tests?|Spec|IT)\.(java|kt|scala|groovy|cs|fs|swift|php|hs)$/,
  /\.(bats|feature|t)$/,
];

const TEST_FOLDER = /(^|\/)([Tt]ests?|__tests__|spec|e2e|cypress|[\w.]+\.Tests)\//;
const SAMPLE_FOLDER = /(^|\/)(testdata|__fixtures__|__snapshots__|__mocks__)\//;
const FOREIGN_FOLDER = /(^|\/)(node_modules|vendor|third_party)\//;

const isCi = picomatch(
  [
    "{.github/workflows,.github/actions,.gitlab/ci,.circleci,.buildkite,.woodpecker,.ci}/**",
    "{.gitlab-ci,.travis,.drone,.woodpecker,azure-pipelines,bitbucket-pipelines}.{yml,yaml}",
    "Jenkinsfile",
  ],
  { dot: true },
);

const isTestConfig = picomatch(
  [
    "**/{jest,vitest,playwright,cypress,ava,karma}.{config,conf,workspace,setup}.*",
    "**/{.mocharc,.nycrc,.c8rc,.taprc}*",
    "**/{pytest.ini,.pytest.ini,pytest.toml,tox.ini,noxfile.py,.coveragerc,sitecustomize.py}",
    "**/{.rspec,phpunit.xml,phpunit.xml.dist,.config/nextest.toml}",
  ],
  { dot: true },
);

const isLintConfig = picomatch(
  [
    "**/{eslint,stylelint,prettier,commitlint}.config.*",
    "**/{.eslintrc,.stylelintrc,.commitlintrc,.prettierrc,.oxlintrc,.golangci,.rubocop,.pre-commit-config}*",
    "**/{.eslintignore,.prettierignore,biome.json,biome.jsonc,tsconfig.json,tsconfig.*.json}",
    "**/{ruff.toml,.ruff.toml,.flake8,mypy.ini,.mypy.ini,.pylintrc,pyrightconfig.json}",
    "**/{clippy.toml,.clippy.toml,rustfmt.toml,.rustfmt.toml,.clang-tidy}",
  ],
  { dot: true },
);

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/** What a file is, if all of it is a setting of the checks. */
export function settingKind(path: string): string | null {
  if (path === "weft.json") return "Weft's own config";
  if (isCi(path)) return "a CI file";
  if (isTestConfig(path)) return "a test config";
  return isLintConfig(path) ? "a lint config" : null;
}

/** A runner would find it by its name, or as Cargo does by its place. */
export function isNamedAsTest(path: string): boolean {
  const name = baseName(path);
  return path.endsWith(".rs") || (CODE.test(name) && TEST_NAMES.some((each) => each.test(name)));
}

export type Place =
  /** Code that holds tests or helps them. */
  | "test"
  /** Fixtures and snapshots. */
  | "sample"
  /** Code that may hold tests beside what they test. */
  | "mixed"
  | "foreign"
  | "other";

export function placeOf(path: string): Place {
  if (FOREIGN_FOLDER.test(path)) return "foreign";
  const isAmongTests = TEST_FOLDER.test(path);
  const isFixture = isAmongTests && /\/fixtures?\//.test(path);
  if (isFixture || SAMPLE_FOLDER.test(path) || /\.(snap|golden)$/.test(path)) return "sample";
  // Rust's `src/tests.rs` is a module of the crate, and cannot be swapped by itself.
  if (path.endsWith(".rs")) return isAmongTests && !/(^|\/)src\//.test(path) ? "test" : "mixed";
  if (isNamedAsTest(path)) return "test";
  if (isAmongTests && CODE.test(path)) return "test";
  if (isAmongTests) return /(^|\/)(spec\/.*|README)\.md$/.test(path) ? "other" : "sample";
  return /\.(zig|[cm]?[jt]sx?)$/.test(path) ? "mixed" : "other";
}
