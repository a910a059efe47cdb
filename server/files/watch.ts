import type { Stats } from "node:fs";
import path from "node:path";
import { watch } from "chokidar";

/** Each takes one of the system's watches, so a huge repository is watched only from its top. */
const MOST_FOLDERS = 3000;
const DOCUMENT = /\.(md|markdown|jsonl?)$/i;
const TOOLS_FOLDER = /^(\.git|node_modules|\.?venv|\.next|\.cache|__pycache__)$/;
/** These names are also given to people's own folders, so they count only where git ignores them. */
const OUTPUT_FOLDER = /(^|\/)(vendor|target|dist|build|coverage)\/$/;

/** Longer than the 50 ms in which chokidar drops a second change to the same file. */
const GATHER_MS = 120;

function ignoring(root: string, gitIgnored: string[]): (file: string, stats?: Stats) => boolean {
  const outputs = new Set(
    gitIgnored
      .filter((entry) => OUTPUT_FOLDER.test(entry))
      .map((entry) => path.resolve(root, entry)),
  );
  const folders = new Set<string>();
  return (file, stats) => {
    if (file === root) return false;
    if (TOOLS_FOLDER.test(path.basename(file)) || outputs.has(file)) return true;
    if (!stats) return false;
    if (!stats.isDirectory()) return !(stats.isFile() && DOCUMENT.test(file));
    if (folders.size < MOST_FOLDERS) folders.add(file);
    return !folders.has(file) && path.dirname(file) !== root;
  };
}

/**
 * Watches the files that could be a spec or a plan. `changed` gets the paths saved since the last
 * call, the newest last; after a deletion there may be none. Returns the function that stops it.
 */
export function watchDocuments(
  root: string,
  gitIgnored: string[],
  listener: { ready(): void; changed(saved: string[]): void },
): () => void {
  const saved = new Set<string>();
  let gathering: NodeJS.Timeout | undefined;
  const report = (): void => {
    gathering = undefined;
    listener.changed([...saved]);
    saved.clear();
  };

  const watcher = watch(root, {
    ignoreInitial: true,
    followSymlinks: false,
    ignored: ignoring(root, gitIgnored),
  });
  watcher.on("ready", listener.ready);
  // A folder that cannot be watched is left out; its files are read again now and then.
  watcher.on("error", () => {});
  watcher.on("all", (event, file) => {
    if (event === "addDir") return;
    const relative = path.relative(root, file);
    saved.delete(relative);
    if (event === "add" || event === "change") saved.add(relative);
    gathering ??= setTimeout(report, GATHER_MS);
  });
  return () => {
    clearTimeout(gathering);
    void watcher.close();
  };
}
