const SOURCE =
  /\.([cm]?[jt]sx?|vue|svelte|astro|py|rb|go|rs|java|kt|swift|cs|c|cc|cpp|h|hpp|php|exs?|dart|sh|sql|s?css|html|proto|graphql)$/;

/** Folders that tools fill. `lib`, `bin`, `data` and the like are as often written by hand. */
const OF_A_TOOL =
  /(^|\/)(\.[^/]+|node_modules|dist|_build|htmlcov|venv|__pycache__|generated|playwright-report|test-results|storybook-static|[^/]+\.egg-info)\//;

/** A tool's at the top of a package, but ordinary names among its sources. */
const OF_A_TOOL_AT_THE_TOP = /(?<=^|\/)(vendor|build|out|target|obj|coverage|te?mp)\//g;

/** More new files than this in one ignored folder were not written by hand. */
export const MOST_WRITTEN_BY_HAND = 50;

/** A folder's path ends in a slash. */
export function isOfATool(ignoredPath: string, hasManifest: (folder: string) => boolean): boolean {
  return (
    OF_A_TOOL.test(ignoredPath) ||
    [...ignoredPath.matchAll(OF_A_TOOL_AT_THE_TOP)].some(
      ({ index }) => index === 0 || hasManifest(ignoredPath.slice(0, index)),
    )
  );
}

function stemOf(file: string): string {
  return file.replace(/^.*\//, "").replace(/\..*/, "");
}

/**
 * Of the files under one ignored path, those that look written by hand. A compiler's output is
 * told by its names, which are all those of `tracked` sources.
 */
export function swallowedSources(files: readonly string[], tracked: readonly string[]): string[] {
  const sources = files.filter((file) => SOURCE.test(file));
  const compilable = new Set(
    tracked.filter((file) => /\.([cm]?[jt]sx?|scss|less|proto|pyx)$/.test(file)).map(stemOf),
  );
  const isOutput = (file: string): boolean =>
    /\.([cm]?js|d\.[cm]?ts|css|c)$/.test(file) && compilable.has(stemOf(file));
  return sources.length > MOST_WRITTEN_BY_HAND || sources.every(isOutput) ? [] : sources;
}
