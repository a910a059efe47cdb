import { isObject, type JsonObject, parseJson } from "@/lib/json";
import { gateScripts } from "./npm-scripts";

/** The top folder of a checkout, as far as detection looks. */
export interface ProjectFiles {
  has(name: string): boolean;
  /** Empty when there is no such file. */
  text(name: string): string;
}

export interface Commands {
  setup: string[];
  validate: string[];
}

/** The files whose text `detectCommands` reads. */
export const DETECTION_FILES = ["package.json", "pyproject.toml", "Makefile"];

const NONE: Commands = { setup: [], validate: [] };

/** A project's likely setup and gate. No setup command writes a lock file that was not there. */
export function detectCommands(files: ProjectFiles): Commands {
  const found = [node, rust, go, python, ruby, java].map((detect) => detect(files));
  const validate = found.flatMap((commands) => commands.validate);
  return {
    setup: found.flatMap((commands) => commands.setup),
    validate: validate.length > 0 ? validate : make(files),
  };
}

function node(files: ProjectFiles): Commands {
  const json = parseJson(files.text("package.json"));
  if (!json.ok || !isObject(json.value)) return NONE;
  const manifest = json.value;
  const { name, install } = nodePackageManager(files, manifest);
  const needsInstall = [
    "dependencies",
    "devDependencies",
    "optionalDependencies",
    "workspaces",
  ].some((key) => Object.keys(manifest[key] ?? {}).length > 0);
  // `bun test` is Bun's own runner, not the script.
  const run = (script: string): string =>
    script === "test" && name !== "bun" ? `${name} test` : `${name} run ${script}`;
  return {
    setup: needsInstall ? [install] : [],
    validate: gateScripts(manifest).map(run),
  };
}

export function nodePackageManager(
  { has }: ProjectFiles,
  manifest: JsonObject,
): { name: string; install: string } {
  const declared = typeof manifest.packageManager === "string" ? manifest.packageManager : "";
  if (has("pnpm-lock.yaml")) return { name: "pnpm", install: "pnpm install --frozen-lockfile" };
  if (has("yarn.lock")) {
    const isModern = has(".yarnrc.yml") || /^yarn@(?!1\.)/.test(declared);
    return {
      name: "yarn",
      install: `yarn install ${isModern ? "--immutable" : "--frozen-lockfile"}`,
    };
  }
  if (has("bun.lock") || has("bun.lockb")) {
    return { name: "bun", install: "bun install --frozen-lockfile" };
  }
  if (has("package-lock.json") || has("npm-shrinkwrap.json"))
    return { name: "npm", install: "npm ci" };
  if (declared.startsWith("pnpm@")) return { name: "pnpm", install: "pnpm install --no-lockfile" };
  if (declared.startsWith("yarn@1."))
    return { name: "yarn", install: "yarn install --no-lockfile" };
  if (declared.startsWith("bun@")) return { name: "bun", install: "bun install --no-save" };
  return { name: "npm", install: "npm install --no-package-lock" };
}

function rust({ has }: ProjectFiles): Commands {
  if (!has("Cargo.toml")) return NONE;
  return { setup: has("Cargo.lock") ? ["cargo fetch --locked"] : [], validate: ["cargo test"] };
}

function go({ has }: ProjectFiles): Commands {
  if (!has("go.mod")) return NONE;
  return { setup: has("go.sum") ? ["go mod download"] : [], validate: ["go test ./..."] };
}

function python({ has, text }: ProjectFiles): Commands {
  const usesPytest =
    has("pytest.ini") || has("conftest.py") || /\bpytest\b/.test(text("pyproject.toml"));
  const tests = (command: string): string[] => (usesPytest ? [command] : []);
  if (has("uv.lock")) {
    return { setup: ["uv sync --frozen --all-extras"], validate: tests("uv run --frozen pytest") };
  }
  if (has("poetry.lock")) {
    return { setup: ["poetry install --no-interaction"], validate: tests("poetry run pytest") };
  }
  return { setup: [], validate: tests("python3 -m pytest") };
}

function ruby({ has }: ProjectFiles): Commands {
  if (!has("Gemfile.lock")) return NONE;
  return { setup: ["bundle install"], validate: has(".rspec") ? ["bundle exec rspec"] : [] };
}

function java({ has }: ProjectFiles): Commands {
  if (has("gradlew")) return { setup: [], validate: ["./gradlew test"] };
  if (!has("pom.xml")) return NONE;
  return { setup: [], validate: [`${has("mvnw") ? "./mvnw" : "mvn"} --batch-mode test`] };
}

function make({ text }: ProjectFiles): string[] {
  const target = ["test", "check"].find((name) =>
    new RegExp(`^${name} *:(?!=)`, "m").test(text("Makefile")),
  );
  return target ? [`make ${target}`] : [];
}
