import { attemptsOf, joinedTo, unappliedLandings, workOf } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { firstLine } from "@/lib/words";
import { type Message, parsed, tidied, WIDTH, written } from "./message-text";

/** An agent's summary is for other agents, so only a person's goes into a commit. */
function plainBody(run: Run, work: Work): string {
  if (work.kind === "fix") {
    const fixed = work.findings.flatMap((id) => run.findings.get(id) ?? []);
    return fixed.map(({ title }) => `- ${firstLine(title, WIDTH - 2)}`).join("\n");
  }
  return attemptsOf(run, work)
    .flatMap(({ by, outcome }) =>
      by === "person" && outcome?.kind === "done" ? outcome.summary : [],
    )
    .join("\n\n");
}

function plainSubject(run: Run, work: Work): string {
  if (work.kind === "merge") return `${work.task.title.replace(" of ", " ")} into ${run.branch}`;
  if (work.kind === "fix") return `Fix review findings (${work.task.title.toLowerCase()})`;
  return firstLine(work.task.title, WIDTH);
}

/** What was proposed, or else what Weft can say by itself. */
function ownMessage(run: Run, work: Work): Message {
  if (work.proposal) return parsed(work.proposal.text);
  if (work.squashOnto) return parsed(work.task.content);
  const subject = tidied(plainSubject(run, work)) || `Task ${work.id}`;
  return parsed(tidied(`${subject}\n\n${plainBody(run, work)}`));
}

/** The message of the commit that a piece of work lands as, before Weft adds its trailers. */
export function messageOfWork(run: Run, work: Work): Message {
  const own = ownMessage(run, work);
  const guests = joinedTo(run, work).map((guest) => ownMessage(run, guest));
  const joined = guests.map(({ subject }) => `With ${subject}`);
  return {
    subject: own.subject,
    body: [own.body, ...joined].filter(Boolean).join("\n\n"),
    trailers: [own, ...guests].flatMap(({ trailers }) => trailers),
  };
}

function tasksIn(run: Run, work: Work): Work[] {
  const held = work.squashOnto
    ? unappliedLandings(run).map((landing) => workOf(run, landing.work))
    : [work];
  return held
    .filter(({ kind }) => kind === "task")
    .flatMap((task) => [task, ...joinedTo(run, task)]);
}

/** `signer` is the name and address for `Signed-off-by`, if that is wanted. */
export function commitMessage(run: Run, work: Work, signer: string | null = null): string {
  const message = messageOfWork(run, work);
  const trailers = [
    ...tasksIn(run, work).map(({ id }) => `Weft-Task: ${id}`),
    `Weft-Run: ${run.id}`,
    ...message.trailers,
    ...(signer === null ? [] : [`Signed-off-by: ${signer}`]),
  ];
  return `${written({ ...message, trailers })}\n`;
}
