import { shellWord } from "@/lib/words";
import { type Found, type Profile, ruleFor } from "./profile";

/** How programs word a write to a read-only mount, a rename over a mount, and macOS's refusal. */
const REFUSED = /read-only file system|EROFS|resource busy|EBUSY|operation not permitted|EPERM/i;
const QUOTED_PATH = /['"‘`]((?:\.\.)?\/[^'"’`]+)['"’`]/g;
/** Ends at a colon if there is one, as in "cannot create /a b/c: Read-only file system". */
const BARE_PATH = /(?<=^|\s)((?:\.\.)?\/(?:[^:'"]+(?=: [A-Za-z])|[^\s:'",)]+))/g;
const LONGEST_LINE = 2000;

/** The paths that error messages in some output name, also where it is quoted in JSON. */
export function refusedPaths(output: string): string[] {
  if (!REFUSED.test(output)) return [];
  return output.split(/\n|\\n|"[,:]"/).flatMap((line) => {
    if (line.length > LONGEST_LINE || !REFUSED.test(line)) return [];
    // A program names itself first, and its target last.
    const text = line.replaceAll('\\"', '"').replace(/^\S+: (?=.*: )/, "");
    const [quoted = [], bare = []] = [QUOTED_PATH, BARE_PATH].map((pattern) =>
      [...text.matchAll(pattern)].flatMap((match) => match[1] ?? []),
    );
    return quoted.at(-1) ?? bare.at(-1) ?? [];
  });
}

/**
 * Words that follow a name and a colon. Null if the profile allows the write, so that something
 * else refused it.
 */
export function explainDenial(
  { mode, rules }: Pick<Profile, "mode" | "rules">,
  path: string,
  find: (path: string) => Found,
): string | null {
  const target = find(path);
  if (ruleFor(rules, target.path)?.access === "write" || /^\/(proc|sys|dev)\//.test(path)) {
    return null;
  }
  // Only what exists can be opened.
  let opening = target;
  while (opening.kind === "missing") opening = find(opening.path.replace(/\/[^/]*$/, "") || "/");
  const flag = `--allow-write ${shellWord(opening.path)}`;
  return `the ${mode} sandbox denied a write to ${target.path}. If it should be allowed, pass \`${flag}\`.`;
}

/** The first such explanation in a command's output, or nothing. */
export function denialIn(output: string): string {
  const rest = /weft: the (\w+ sandbox denied a write to .*)/.exec(output)?.[1];
  return rest ? `The ${rest}` : "";
}
