/** Words that say what kind of file it is, not what it is about. */
const GENERIC =
  /^(prds?|specs?|specification|requirements|design|tasks?|plans?|docs?|issues|workflows|backlog)$/;

const MOST_WORDS = 5;

export function slugOf(text: string): string {
  const words = text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return words
    .filter((word) => !GENERIC.test(word))
    .slice(0, MOST_WORDS)
    .join("-");
}

function topicOf(path: string): string | undefined {
  const parts = path.replace(/\.\w+$/, "").split("/");
  return parts
    .filter((part) => !part.startsWith("."))
    .map(slugOf)
    .findLast(Boolean);
}

/** A branch name that is not taken, after the first path, or else the heading, that names a topic. */
export function featureBranch(
  { paths, heading = "" }: { paths: readonly string[]; heading?: string },
  taken: readonly string[],
): string {
  const topic = [...paths.map(topicOf), slugOf(heading)].find(Boolean) ?? "work";
  // Git cannot hold both `feature` and `feature/x`.
  const stem = `feature${taken.includes("feature") ? "-" : "/"}${topic}`;
  let name = stem;
  for (let number = 2; taken.some((other) => `${other}/`.startsWith(`${name}/`)); number++)
    name = `${stem}-${number}`;
  return name;
}
