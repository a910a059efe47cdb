import { git, type Worktree } from "@/server/git/git";

export interface Setting {
  key: string;
  value: string;
}

export interface ResolvedSetting extends Setting {
  /** It comes from outside the repository, as from the user's global config. */
  isOuter: boolean;
  origin: string;
}

/** Git quotes it when it refuses, so it says why. */
const NOWHERE = "Weft lands your work, so this worktree cannot push";

/** An empty prefix matches every URL, also that of a remote which is added later. */
export const NO_PUSHING: Setting = { key: `url.${NOWHERE}.pushInsteadOf`, value: "" };

/** These describe the user's git folder, or would lead back into it. */
const LEFT_BEHIND = [
  /^include(if)?\./,
  /^core\.(bare|worktree|repositoryformatversion)$/,
  /^extensions\.(?!objectformat|partialclone)/,
  /^remote\..*\.(pushurl|mirror)$/,
  /^lfs\.storage$/,
];

const OWN: Record<string, string> = {
  "core.repositoryformatversion": "1",
  "core.bare": "false",
  // Weft reads the index afterwards, and no daemon may outlive the job.
  "core.splitIndex": "false",
  "index.sparse": "false",
  "core.fsmonitor": "false",
  "gc.auto": "0",
  "maintenance.auto": "false",
};

/** Every setting as it holds in the user's repository, in git's order. */
export async function resolvedSettings(worktree: Worktree): Promise<ResolvedSetting[]> {
  const listing = await git(worktree, ["config", "--list", "-z", "--show-scope", "--show-origin"]);
  return [...listing.matchAll(/([^\0]*)\0([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g)].flatMap(
    ([, scope, origin = "", key = "", value = "true"]) =>
      scope === "command"
        ? []
        : { key, value, origin, isOuter: scope !== "local" && scope !== "worktree" },
  );
}

/**
 * The job's git reads the global config by itself, but `includeIf` no longer matches there. So what
 * included files set is written out, beside the repository's own settings.
 */
export function carriedSettings(all: ResolvedSetting[]): Setting[] {
  const outer = all.filter(({ isOuter }) => isOuter);
  const includers = outer.filter(({ key }) => key.startsWith("includeif.")).map((s) => s.origin);
  const last = [...new Map(outer.map((setting) => [setting.key, setting])).values()];
  const included = includers.length > 0 ? last.filter((s) => !includers.includes(s.origin)) : [];
  const remotes = new Set(all.flatMap(({ key }) => /^(remote\..*)\.url$/.exec(key)?.[1] ?? []));
  return [
    ...[...included, ...all.filter(({ isOuter }) => !isOuter)].filter(
      ({ key }) => !LEFT_BEHIND.some((pattern) => pattern.test(key)),
    ),
    ...Object.entries(OWN).map(([key, value]) => ({ key, value })),
    // A longer prefix of the user's would win over the empty one.
    ...[...remotes].map((remote) => ({ key: `${remote}.pushurl`, value: NOWHERE })),
    NO_PUSHING,
  ];
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

export function configText(settings: readonly Setting[]): string {
  const lines = settings.map(({ key, value }) => {
    const [, section, subsection, name] = /^([^.]*)\.(?:(.*)\.)?([^.]*)$/s.exec(key) ?? [];
    const header = subsection === undefined ? section : `${section} ${quoted(subsection)}`;
    return `[${header}]\n\t${name} = ${quoted(value)}\n`;
  });
  return lines.join("");
}
