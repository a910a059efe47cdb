import type { TakenItem } from "@/lib/run/delivery/types";
import { isReferred, workOf, workWhere } from "@/lib/run/queries";
import { isDismissed } from "@/lib/run/review/outcome";
import type { Finding, Run, Sha, Work } from "@/lib/run/state";
import { shortSha } from "@/lib/words";
import { inert } from "./markdown";

const MOST_REASON_CHARACTERS = 2000;

/** On a line of its own at the very end, which it is not where a person quotes the reply. */
const MARK = /\n<!-- weft-answers ([\w -]+) -->\s*$/;

/** The keys of the comments that one of Weft's replies answers; null for any other text. */
export function answeredBy(body: string): string[] | null {
  return MARK.exec(body)?.[1]?.split(" ") ?? null;
}

export function withoutMark(body: string): string {
  return body.replace(MARK, "");
}

function fixesFor(run: Run, { id }: Finding): Work[] {
  return workWhere(run, ({ kind, findings }) => kind === "fix" && findings.includes(id));
}

/** The commit that holds a fixer's work on it; null if there is none, or it left this one be. */
export function commitFor(run: Run, finding: Finding): Sha | null {
  const notes = finding.remarks.filter(({ kind }) => kind === "note");
  if (notes.length > 0 && notes.every(({ unchanged }) => unchanged)) return null;
  const fix = fixesFor(run, finding).findLast(({ commit }) => commit !== null);
  if (!fix) return null;
  // A commit that was squashed never reaches the forge.
  const later = run.landings.slice(run.landings.findIndex(({ work }) => work === fix.id));
  return later.findLast(({ work }) => workOf(run, work).squashOnto)?.commit ?? fix.commit;
}

function reasonOf(run: Run, finding: Finding): string {
  const said = finding.note ?? fixesFor(run, finding).at(-1)?.summary ?? finding.evidence ?? "";
  return inert(said, MOST_REASON_CHARACTERS);
}

function outcomeOf(run: Run, finding: Finding): string {
  const commit = commitFor(run, finding);
  const isAccepted = finding.state === "open" ? isReferred(finding) : !isDismissed(finding);
  if (commit === null) {
    return isAccepted
      ? `Nothing was changed for this. ${reasonOf(run, finding)}`
      : "Nothing was changed for this: the person who runs Weft set it aside.";
  }
  // The commit is left bare, so that the forge links it.
  return isAccepted
    ? `Changed in ${shortSha(commit)}. ${reasonOf(run, finding)}`
    : `${shortSha(commit)} has work on this, but it was not judged to be enough.`;
}

/** Weft's reply to a thread. It is posted as the token's account, so it says whose words it is. */
export function answerText(run: Run, { keys, about }: TakenItem, finding: Finding): string {
  // On GitHub, the answer to a general comment is one more general comment.
  const standsAlone = run.pullRequest?.forge === "github" && finding.file === null;
  const url = about.kind === "thread" ? about.url : null;
  return [
    standsAlone && `> ${inert(finding.title)}${url ? ` (<${url}>)` : ""}`,
    outcomeOf(run, finding).trim(),
    "_Written by Weft. Reply if you want more._",
    `<!-- weft-answers ${keys.join(" ")} -->`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
