import { type Decision, emit, stale } from "@/lib/run/acceptors";
import { isPlainSquash } from "@/lib/run/policy";
import { nextWorkId, unappliedLandings, workOf } from "@/lib/run/queries";
import type { Run, Sha } from "@/lib/run/state";
import { messageOfWork } from "@/lib/run/train/commit-message";
import { type Message, tidied, WIDTH, written } from "@/lib/run/train/message-text";
import { firstLine } from "@/lib/words";
import { isApplyDue } from "./target";

const MOST_LISTED = 20;

/** The `feat(api)!: ` or `ABC-12: ` before a subject. */
const PREFIX = /^(?<type>[\w-]+)(?<scope>\([^)]*\))?(?<breaks>!)?: (?<words>.)/;

/** Where every subject has a prefix, the title gets the one that says the most. */
function inStyleOf(subjects: string[], title: string): string {
  const all = subjects
    .map((subject) => PREFIX.exec(subject)?.groups)
    .filter((groups) => groups !== undefined);
  const chosen = ["feat", "fix"].find((type) => all.some((each) => each.type === type));
  const [first] = all;
  if (!first || all.length < subjects.length) return title;
  const scope = all.every((each) => each.scope === first.scope) ? (first.scope ?? "") : "";
  const breaks = all.some((each) => each.breaks) ? "!" : "";
  const isLowerCase = all.every(({ words = "" }) => words === words.toLowerCase());
  const plain = title.replace(PREFIX, "$<words>").replace(/\.$/, "");
  const words = isLowerCase
    ? plain.replace(/^\p{Lu}(?=\p{Ll}*(?!\p{L}))/u, (c) => c.toLowerCase())
    : plain;
  return `${chosen ?? first.type}${scope}${breaks}: ${words}`;
}

function summedUp(messages: Message[], title: string | null): Message {
  const subjects = messages.map(({ subject }) => subject);
  const more = subjects.length - MOST_LISTED;
  const list = [...subjects.slice(0, MOST_LISTED), ...(more > 0 ? [`and ${more} more`] : [])];
  // Release tools read these, so they come first and are never cut off.
  const breaking = messages.flatMap(({ body }) =>
    body.split("\n\n").filter((paragraph) => paragraph.startsWith("BREAKING CHANGE: ")),
  );
  return {
    subject: title === null ? (subjects[0] ?? "") : firstLine(inStyleOf(subjects, title), WIDTH),
    body: [...breaking, list.map((line) => `- ${line}`).join("\n")].join("\n\n"),
    trailers: messages.flatMap(({ trailers }) => trailers),
  };
}

/** `title` names the whole feature, so it does not fit what is added after an apply. */
export function squashMessage(run: Run, title: string): string {
  const landed = unappliedLandings(run)
    .map(({ work }) => workOf(run, work))
    .filter(({ kind, squashOnto }) => kind !== "merge" || squashOnto);
  const last = landed.at(-1);
  // The target moved after an earlier squash, whose message still holds.
  if (last?.squashOnto) return written(messageOfWork(run, last));
  const messages = landed.flatMap((work) => (work.squashOnto ? [] : messageOfWork(run, work)));
  const [only] = messages;
  if (!only) return tidied(title);
  if (messages.length === 1) return written(only);
  return tidied(written(summedUp(messages, run.applied?.mode === "commits" ? null : title)));
}

/** `tip` is the commit that `parents` were found for. */
export function planSquash(run: Run, found: { tip: Sha; parents: Sha[]; title: string }): Decision {
  if (found.tip !== run.tip || !isApplyDue(run)) return stale("The result");
  const message = squashMessage(run, found.title);
  const work = nextWorkId(run, "merge");
  return emit({ type: "squash-planned", work, parents: found.parents, message });
}

/** The tip and, if that is a squash, the commit whose very files it has. */
export function commitsLikeTip(run: Run): Sha[] {
  const last = run.landings.at(-1);
  const isSquash = last?.commit === run.tip && isPlainSquash(workOf(run, last.work));
  return isSquash ? [run.tip, last.parent] : [run.tip];
}

/** Commits that others may have, so that no squash may take their place. */
export function sharedCommits(run: Run): Sha[] {
  const pushedByOthers = run.landings.flatMap(({ work }) => {
    const { pushed, subject } = workOf(run, work);
    return pushed && subject ? subject : [];
  });
  const applied = run.applied?.mode === "commits" ? [run.applied.commit] : [];
  return [
    run.base,
    ...applied,
    ...(run.pullRequest ? [run.pullRequest.pushed] : []),
    ...pushedByOthers,
  ];
}
