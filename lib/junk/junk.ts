import { matchesAny } from "@/lib/plan/claims";
import { listed } from "@/lib/words";

export const MOST_MEGABYTES = 50;

export interface NewFile {
  path: string;
  bytes: number;
}

/** A file or folder that should not be committed, with the new files that it stands for. */
export interface Junk {
  path: string;
  kind: "dependencies" | "env" | "huge";
  files: string[];
}

const DEPENDENCY_FOLDER =
  /^(.*?(?:^|\/)(?:node_modules|bower_components|\.pnpm-store|\.venv|\.tox|__pycache__|\.terraform|vendor\/bundle))(?:\/|$)/;
/** By these a tool marks a folder of any name as its own: Python, Cargo and others, Composer. */
const MARKED_FOLDER = /^(.+)\/(?:pyvenv\.cfg|CACHEDIR\.TAG|composer\/installed\.json)$/;
const ENV_FILE = /(^|\/)\.env(\.[^/]+)?$/;
const ENV_PATTERN_FILE = /\.(example|sample|template|dist|defaults?|schema|d\.ts)(\.[^/]*)?$/i;

function kindOfFile({ path, bytes }: NewFile): Junk["kind"] | null {
  if (ENV_FILE.test(path) && !ENV_PATTERN_FILE.test(path)) return "env";
  return bytes > MOST_MEGABYTES * 1e6 ? "huge" : null;
}

/** What looks like junk by name and size. Git then says which of it is tracked, or is for LFS. */
export function junkAmong(files: readonly NewFile[], allowFiles: readonly string[]): Junk[] {
  const marked = files.flatMap(({ path }) => MARKED_FOLDER.exec(path)?.[1] ?? []);
  const found = new Map<string, Junk>();
  for (const file of files) {
    const folder =
      marked.find((each) => file.path.startsWith(`${each}/`)) ??
      DEPENDENCY_FOLDER.exec(file.path)?.[1];
    const kind = folder === undefined ? kindOfFile(file) : "dependencies";
    if (kind === null || matchesAny(file.path, allowFiles)) continue;
    const path = folder ?? file.path;
    const junk = found.get(path) ?? { path, kind, files: [] };
    junk.files.push(file.path);
    found.set(path, junk);
  }
  return [...found.values()];
}

const WHY: Record<Junk["kind"], string> = {
  dependencies: "installed or generated files",
  env: "may hold secrets",
  huge: `over ${MOST_MEGABYTES} MB`,
};

/** Words that follow the task's name. */
export function junkRemark(junk: readonly Junk[], keptIn: string): string {
  const names = listed([...new Set(junk.map(({ path, kind }) => `${path} (${WHY[kind]})`))]);
  return `left out of the commit, and kept in ${keptIn}: ${names}. If a file should land, name it under \`allowFiles\` in weft.json.`;
}
