import type { Settings } from "@/lib/config/settings";
import { folderOf } from "@/lib/run/lockstep/places";
import type { ProjectRepository } from "@/lib/run/lockstep/types";
import { shellWord } from "@/lib/words";

export type Part = {
  repository: Pick<ProjectRepository, "name" | "path" | "setup">;
  settings: Settings;
};

/** A plain chain stays one, so that an install in it is still recognised and kept. */
export function inFolder(folder: string, command: string): string {
  const isChain = !/[;&|\n]/.test(command.replaceAll("&&", ""));
  return `cd ${shellWord(folder)} && ${isChain ? command : `(\n${command}\n)`}`;
}

/** The rules of a repository's `info/exclude`, for where its files lie in the joint round. */
export function excludesInFolder(folder: string, text: string): string[] {
  const rules = text.split(/\r?\n/).filter((line) => line.trim() !== "" && !line.startsWith("#"));
  return rules.map((rule) => {
    const [sign, pattern] = rule.startsWith("!") ? ["!", rule.slice(1)] : ["", rule];
    const isFromRoot = /\/./.test(pattern.trimEnd());
    return `${sign}/${folder}/${isFromRoot ? pattern.replace(/^\//, "") : `**/${pattern}`}`;
  });
}

/** It takes the agent of the first lender that names one, unless it names its own. */
export function withAgentOf(own: Settings, lenders: readonly Settings[]): Settings {
  const { provider, model } = [own, ...lenders].find((each) => each.provider !== null) ?? own;
  const known = [own, ...lenders].toReversed().map((each) => each.providers);
  return { ...own, provider, model: own.model ?? model, providers: Object.assign({}, ...known) };
}

/** A person reviews the project once, in its joint round. */
export function memberSettings(own: Settings, lenders: readonly Settings[]): Settings {
  return { ...withAgentOf(own, lenders), humanReview: false };
}

/**
 * Those of the project's folder, with what the repositories need of a round that holds them all.
 * `given` are the flags, which beat a repository's wish for a person's review.
 */
export function jointSettings(
  { folder, settings: own }: { folder: string; settings: Settings },
  parts: readonly Part[],
  given: Partial<Settings>,
): Settings {
  const all = [own, ...parts.map(({ settings }) => settings)];
  const setups = parts.flatMap(({ repository, settings }) =>
    (repository.setup ?? settings.setup).map((command) =>
      inFolder(folderOf(repository.name), command),
    ),
  );
  const allowed = parts.flatMap(({ repository, settings }) =>
    settings.allowFiles.map((glob) => `${folderOf(repository.name)}/${glob}`),
  );
  const [notify = null] = [{ repository: { path: folder }, settings: own }, ...parts].flatMap(
    ({ repository, settings }) =>
      settings.notify ? inFolder(repository.path, settings.notify) : [],
  );
  const copied = all.flatMap(({ copy }) => copy).filter((glob) => !glob.startsWith("!"));
  return {
    ...withAgentOf(own, all.slice(1)),
    setup: [...setups, ...own.setup],
    allowFiles: [...own.allowFiles, ...allowed],
    // The joint round's checkout holds nothing but links to the files that these name.
    copy: copied.length > 0 ? ["*", ...copied] : [],
    notify,
    review: own.review && own.jointReview,
    sandbox: all.some(({ sandbox }) => sandbox === "strict") ? "strict" : own.sandbox,
    humanReview: given.humanReview ?? all.some(({ humanReview }) => humanReview),
    // Its commits reach no branch of the user's. Each repository applies and words its own.
    apply: "none",
    commitCheck: null,
  };
}
