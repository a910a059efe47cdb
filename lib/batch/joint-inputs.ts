import type { Task, TestCase } from "@/lib/plan/plan";
import { unfixedFindings } from "@/lib/report/findings";
import { skippedTasks } from "@/lib/report/gaps";
import type { Brought } from "@/lib/run/graph/brought";
import { differs } from "@/lib/run/graph/task-edit";
import type { Remainder } from "@/lib/run/joint/types";
import { decisionsOf, followUpsOf } from "@/lib/run/notes/notes";
import { gateCommandsOf, isGateWaived } from "@/lib/run/policy";
import { ancestorsOf, userTasks, workOf } from "@/lib/run/queries";
import type { Edits, Run, Work } from "@/lib/run/state";
import { tidied } from "@/lib/run/train/message-text";
import { counted, firstLine, listed } from "@/lib/words";

// What a joint run begins with, made of the runs of its features.

export interface BuiltFeature {
  number: number;
  title: string;
  run: Run;
}

/** A planner may have missed something, so the request goes with its spec. */
function askedOf({ inputs, origin }: Run): string {
  const texts = [origin.request?.text, inputs.spec?.text].flatMap((text) => text?.trim() || []);
  return [...new Set(texts)].join("\n\n");
}

/** Each feature's spec as it stands, under one heading. A spec that several share is there once. */
export function jointSpec(features: readonly BuiltFeature[]): { name: string; text: string } {
  const titles = features.map(({ title }) => title);
  const specs = features.map(({ run }) => askedOf(run));
  const sections = features.map(({ number, title }, index) => {
    const spec = specs[index] ?? "";
    const first = features[specs.indexOf(spec)]?.number;
    const own = first === number ? spec : `It has the same spec as feature ${first}.`;
    return `# Feature ${number}: ${title}\n\n${spec ? own : "It has no spec beside its tasks."}`;
  });
  const all = `This delivers ${counted(features.length, "feature")} together: ${listed(titles, 20)}.`;
  const head = `# ${listed([...new Set(titles)], 3)}\n\n${all}`;
  return { name: "spec.md", text: `${[head, ...sections].join("\n\n---\n\n")}\n` };
}

function unused(wanted: string, taken: { has(name: string): boolean }): string {
  let name = wanted;
  for (let count = 2; taken.has(name); count += 1) name = `${wanted}-${count}`;
  return name;
}

/** Every case once. Cases that differ and have the same id get their feature's number before it. */
export function jointCases(features: readonly BuiltFeature[]): TestCase[] {
  const distinct = new Map<string, { number: number; found: TestCase }>();
  for (const { number, run } of features) {
    for (const found of run.inputs.cases) {
      const key = JSON.stringify(found);
      if (!distinct.has(key)) distinct.set(key, { number, found });
    }
  }
  const ids = [...distinct.values()].map(({ found }) => found.id);
  const taken = new Set(ids);
  return [...distinct.values()].map(({ number, found }) => {
    if (ids.indexOf(found.id) === ids.lastIndexOf(found.id)) return found;
    const id = unused(`${number}-${found.id}`, taken);
    taken.add(id);
    return { ...found, id };
  });
}

/** One commit of a feature's branch, as what it changes in its first parent. */
export interface FeatureCommit {
  edits: Edits;
  message: string;
}

/** It is held to the gate that it had in its own run. */
function gateOf(run: Run, work: Work): Pick<Task, "validate"> {
  if (isGateWaived(run, work)) return { validate: false };
  const { validate, validateAt } = run.settings;
  const commands = gateCommandsOf(run, work);
  const isUsual = !differs(commands, validateAt === "task" ? [...new Set(validate)] : []);
  return isUsual ? {} : { validate: commands };
}

/** It may differ from the spec for this reason. The joint spec goes into a pull request, so it is not there. */
export function toldTo(run: Run, works: Work[]): string[] {
  const attempts = works.flatMap((work) => work.attempts);
  const heard = run.messages.filter(({ deliveredTo }) =>
    deliveredTo.some((id) => attempts.includes(id)),
  );
  const answers = works.flatMap((work) => work.answers);
  const texts = [
    ...heard.map(({ text }) => text),
    ...answers.map(({ question, answer }) => (question ? `To "${question}": ${answer}` : answer)),
  ];
  return texts.length > 0 ? ["### What the user said while it was built", ...texts] : [];
}

function fromTask(run: Run, work: Work): Pick<Brought, "summary" | "decisions"> & { task: Task } {
  const inside = userTasks(run).filter(
    (each) => each.phase === "done" && ancestorsOf(run, each).includes(work),
  );
  const parts = inside.map(({ id, task }) => `### Task ${id} is part of it\n\n${task.content}`);
  const { id, title, provider, model } = work.task;
  const content = [work.task.content, ...parts, ...toldTo(run, [work, ...inside])].join("\n\n");
  const task = { id, title, content, dependencies: [], done: false, provider, model };
  const ids = [work, ...inside].map((each) => each.id);
  const decisions = decisionsOf(run).flatMap((each) => (ids.includes(each.task) ? each.text : []));
  return { task: { ...task, ...gateOf(run, work) }, summary: work.summary, decisions };
}

/** A fix pass, or a commit that someone put on the feature's branch, has only its message to say. */
function fromMessage(
  run: Run,
  work: Work | null,
  { edits, message }: FeatureCommit,
): ReturnType<typeof fromTask> {
  const content = tidied(message) || "A commit with no message.";
  const id = work?.id.split(":").at(-1) ?? edits.head.slice(0, 8);
  const task = { id, title: firstLine(content), content, dependencies: [], done: false };
  const decisions = decisionsOf(run).flatMap((each) => (each.task === work?.id ? each.text : []));
  return { task, summary: work?.summary ?? "Committed on the feature's branch.", decisions };
}

/** A task for each commit, which waits for the one before it. */
export function chainOf(
  { number, run }: BuiltFeature,
  commits: readonly FeatureCommit[],
): Brought[] {
  const ids = new Set<string>();
  let before: string[] = [];
  return commits.map((commit) => {
    const landing = run.landings.find((each) => each.commit === commit.edits.head);
    const work = landing ? workOf(run, landing.work) : null;
    const made = work?.kind === "task" ? fromTask(run, work) : fromMessage(run, work, commit);
    const id = unused(`${number}/${made.task.id}`, ids);
    const task = { ...made.task, id, dependencies: before };
    ids.add(id);
    before = [id];
    return { ...made, ...commit, task };
  });
}

/** The joint run has the only report that a pull request shows, so it must tell of these. */
export function remaindersOf(run: Run): Remainder[] {
  const open = [...unfixedFindings(run), ...skippedTasks(run)].map(({ label, title, caveat }) => ({
    label,
    title,
    isSerious: caveat !== undefined,
  }));
  const proposed = followUpsOf(run).flatMap(({ title, addedAs }) =>
    addedAs === undefined ? { label: "Follow-up", title, isSerious: false } : [],
  );
  return [...open, ...proposed];
}
