import picomatch from "picomatch/posix";
import { appliesEachLanding } from "@/lib/run/policy";
import { workOf } from "@/lib/run/queries";
import type { Run } from "@/lib/run/state";

/** Brackets such as those of `app/(admin)` are part of a name, and `**.sql` reaches any depth. */
function patternsOf(glob: string): string[] {
  const plain = glob.replace(/^\.\/|\/$/g, "").replace(/[()]/g, "\\$&");
  const isFolder = glob.endsWith("/") || !/[*?]/.test(glob);
  const deep = plain.replace(/(?<=^|\/)\*\*(?=[^/])/g, "**/*");
  return isFolder ? [deep, `${deep}/**`] : [deep];
}

/** The files that a reviewer's globs take in. Exclusions alone mean every other file. */
export function filesFor(globs: readonly string[], files: readonly string[]): string[] {
  const matcher = (some: string[]): ((file: string) => boolean) =>
    picomatch(some.flatMap(patternsOf), { dot: true, nonegate: true });
  const wanted = globs.filter((glob) => !glob.startsWith("!"));
  const isWanted = matcher(wanted);
  const isLeftOut = matcher(globs.flatMap((glob) => (glob.startsWith("!") ? glob.slice(1) : [])));
  return files.filter((file) => (wanted.length === 0 || isWanted(file)) && !isLeftOut(file));
}

/** Every file that the result may have changed. Null if it holds commits that the log does not know. */
export function touchedFiles(run: Run): string[] | null {
  const files: string[][] = [];
  let tip = run.base;
  for (const { parent, commit, work } of run.landings) {
    if (parent !== tip) return null;
    tip = commit;
    const { kind, attempts, pushed, saved } = workOf(run, work);
    const isTargetsOwn =
      kind === "merge" && attempts.length === 0 && !pushed && !appliesEachLanding(run);
    if (!isTargetsOwn) files.push(saved?.files ?? []);
  }
  return tip === run.tip ? files.flat() : null;
}
