import { failingParts } from "@/lib/gate/failing-parts";
import { CODE_REVIEWER } from "@/lib/run/review/checks";
import { WAITS_FOR_GATE } from "@/lib/run/waits";
import { setupTotalText } from "@/lib/view/setup";
import type { FindingStatus, RunStatus, TaskState, TaskStatus } from "@/lib/view/status";
import { ungatedWord } from "@/lib/view/ungated";
import { workerText } from "@/lib/view/workers";
import { counted, dollars, duration, firstLine, shellWord, shortSha } from "@/lib/words";
import { type Colors, indented, mark, oneLine, widest } from "./style";

const MOST_ROWS = 60;
const MOST_NEEDS = 20;
const MOST_WEAKENED = 20;
const ERROR_CHARACTERS = 1500;

/** Without those of a judge, and of the candidates that were not chosen. */
function ownAttempts({ attempts, choice }: TaskStatus): TaskStatus["attempts"] {
  return attempts.filter(
    ({ role, candidate }) =>
      role !== "judge" && (candidate === null || candidate === choice?.winner),
  );
}

function remarks(task: TaskStatus): string {
  const { candidates, choice } = task;
  const attempts = ownAttempts(task);
  const tries = attempts.filter(({ role, rewords }) => role !== "resolver" && !rewords).length;
  const worker = attempts.at(-1)?.worker;
  const parts = [
    task.commit ? shortSha(task.commit) : (task.waitsFor ?? task.state),
    worker && !task.waitsFor && `on ${worker}`,
    choice && `candidate ${choice.winner} of ${candidates.length}`,
    tries > 1 && counted(tries, "try", "tries"),
    task.attempts.some(({ role }) => role === "resolver") && "conflict",
    task.flaky && "flaky gate",
    task.gateSkipped && "gate skipped",
    task.costUsd !== null && dollars(task.costUsd),
  ];
  return oneLine(parts.filter(Boolean).join(" · "));
}

/** Why it failed, or what it asks. */
function trouble(task: TaskStatus): string[] {
  if (task.state === "blocked") return [indented(task.question ?? "", 6)];
  const last = ownAttempts(task).findLast(({ error }) => error !== null);
  if (task.state !== "failed" || !last?.error) return [];
  const [cause = "", ...output] = last.error.split("\n");
  const kept = last.ref ? [`Its edits are kept on ${last.ref}.`] : [];
  return [
    indented(
      [cause, failingParts(output.join("\n"), ERROR_CHARACTERS), ...kept]
        .filter(Boolean)
        .join("\n"),
      6,
    ),
  ];
}

function workLines(paint: Colors, { tasks, steps }: RunStatus): string[] {
  const own = steps.filter(({ state }) => state !== "cancelled");
  const planners = own.filter(({ kind }) => kind === "plan");
  const all = [...planners, ...tasks, ...own.filter(({ kind }) => kind !== "plan")];
  const isQuiet = ({ state }: TaskStatus): boolean => state === "done" || state === "pending";
  // A long line for the gate must not push out what is moving or needs someone.
  const isInLine = ({ waitsFor }: TaskStatus): number => Number(waitsFor === WAITS_FOR_GATE);
  const shown =
    all.length > MOST_ROWS
      ? all
          .filter((row) => !isQuiet(row))
          .sort((a, b) => isInLine(a) - isInLine(b))
          .slice(0, MOST_ROWS)
      : all;
  const ids = new Set(tasks.map(({ id }) => id));
  const labels = shown.map(({ id, title }) =>
    oneLine(ids.has(id) && title !== id ? `${id}  ${firstLine(title, 56)}` : title),
  );
  const width = widest(labels, 64);
  const lines = shown.flatMap((row, index) => [
    `  ${mark(paint, row.state)} ${labels[index]?.padEnd(width)}  ${paint.dim(remarks(row))}`,
    ...trouble(row),
    ...(row.choice?.by === "judge"
      ? [paint.dim(`      The judge: ${oneLine(firstLine(row.choice.why, 300))}`)]
      : []),
  ]);
  const hidden = all.length - shown.length;
  return hidden > 0 ? [...lines, paint.dim(`  and ${hidden} more; --json lists them all`)] : lines;
}

function findingLine(paint: Colors, finding: FindingStatus): string {
  const {
    id,
    severity,
    source,
    reviewer,
    state,
    dismissed,
    justified,
    unjudged,
    title,
    file,
    line,
  } = finding;
  const closed = dismissed ? "cancelled" : "done";
  const look = state !== "open" ? closed : severity === "minor" || unjudged ? "pending" : "failed";
  const place = file ? ` (${file}${line ? `:${line}` : ""})` : "";
  const from = reviewer === null || reviewer === CODE_REVIEWER ? source : reviewer;
  const word = (dismissed && "dismissed") || (justified && "justified") || (unjudged && "unjudged");
  const facts = paint.dim(`${id} · ${severity} · ${from} · ${word || state}`);
  return `  ${mark(paint, look)} ${oneLine(title + place)}  ${facts}`;
}

function proofLines(paint: Colors, { proof: { weakened, notes } }: RunStatus): string[] {
  const lines = weakened.slice(0, MOST_WEAKENED).map(({ task, file, why }) => {
    const by = task === null ? "" : `  ${paint.dim(oneLine(`task ${task}`))}`;
    return `  ${oneLine(`${file}: ${why}`)}${by}`;
  });
  const hidden = weakened.length - lines.length;
  if (hidden > 0) lines.push(paint.dim(`  and ${hidden} more; --json lists them all`));
  return [...lines, ...notes.map((note) => `  ${oneLine(note)}`)];
}

function testLines(paint: Colors, status: RunStatus): string[] {
  const { testerCommands: commands, couldNotRun } = status;
  const said = oneLine(status.steps.findLast(({ kind }) => kind === "test")?.summary ?? "");
  if (status.nothingToTest) return [`  The tester found nothing to run. ${said}`];
  const lead = couldNotRun ? "The tester could not run the product." : "The tester says:";
  const ran =
    commands?.length === 0
      ? "Its log holds no command."
      : "`weft report` lists the commands that it ran.";
  return [
    ...(said || couldNotRun ? [`  ${lead} ${said}`] : []),
    ...caseLines(paint, status),
    ...(commands ? [paint.dim(`  ${ran}`)] : []),
  ];
}

function caseLines(paint: Colors, status: RunStatus): string[] {
  const looks = { pass: "done", fail: "failed", blocked: "blocked" } as const;
  return status.cases.map(({ id, result, evidence }) => {
    const facts = paint.dim(oneLine(`${result}: ${firstLine(evidence, 100)}`));
    return `  ${mark(paint, looks[result])} ${oneLine(id)}  ${facts}`;
  });
}

function followUpLines(paint: Colors, { id, followUps }: RunStatus): string[] {
  const lines = followUps.map(({ task, title, addedAs }, index) => {
    const facts = addedAs === undefined ? `from ${task}` : `added as ${addedAs}`;
    return `  ${index + 1}. ${oneLine(title)}  ${paint.dim(oneLine(facts))}`;
  });
  const how = paint.dim(`  To make a task of one: weft follow-up NUMBER --run ${id}`);
  const isOpen = followUps.some(({ addedAs }) => addedAs === undefined);
  return [...lines.slice(-MOST_ROWS), ...(isOpen ? [how] : [])];
}

/** The closing lines tell of one need, so this list is for when they would not tell all. */
function needLines(paint: Colors, { needs, message }: RunStatus): string[] {
  if (needs.every((need) => need.message === message)) return [];
  const lines = needs.slice(0, MOST_NEEDS).flatMap((need) => {
    const look = need.kind === "failure" ? "failed" : "waiting";
    const next = need.next ? [paint.dim(indented(need.next, 6))] : [];
    return [`  ${mark(paint, look)} ${oneLine(firstLine(need.message, 300))}`, ...next];
  });
  const hidden = needs.length - MOST_NEEDS;
  return hidden > 0 ? [...lines, paint.dim(`  and ${hidden} more; --json lists them all`)] : lines;
}

function totals(status: RunStatus): string {
  const count = (wanted: TaskState): number =>
    status.tasks.filter(({ state }) => state === wanted).length;
  const tokens = (count: number | null): string => count?.toLocaleString("en") ?? "unknown";
  const parts = [
    status.tasks.length === 0
      ? "No tasks yet"
      : `${count("done")} of ${counted(status.tasks.length, "task")} done`,
    count("cancelled") > 0 && `${count("cancelled")} skipped`,
    status.batch && `part of ${status.batch}`,
    status.ungated && ungatedWord(status.project?.repository === null),
    status.sandbox && `sandbox ${status.sandbox}`,
    duration(Date.parse(status.updatedAt) - Date.parse(status.startedAt)),
    status.setup && setupTotalText(status.setup),
    `cost ${status.costUsd !== null && status.costIsPartial ? "at least " : ""}${dollars(status.costUsd)}`,
    status.inputTokens !== null &&
      `${tokens(status.inputTokens)} tokens in, ${tokens(status.outputTokens)} out`,
  ];
  return parts.filter(Boolean).join(" · ");
}

function nextLines(status: RunStatus): string[] {
  const lines = status.next ? [`Next: ${status.next}`] : [];
  if (status.pullRequest) lines.unshift(`Pull request: ${status.pullRequest}`);
  if (status.dropped) return [`To take it up again: ${status.next}`];
  if (status.waitingFor === "plan") {
    lines.push(
      `  or: weft resume ${status.id} --replan "WHAT SHOULD CHANGE"`,
      `  or: weft plan --run ${status.id}, to read it; with --write DIR, to edit it as files`,
    );
  }
  if (status.waitingFor === "review") lines.push(`  or: weft review show --run ${status.id}`);
  const failed = status.state === "failed" && status.tasks.find(({ state }) => state === "failed");
  if (failed) {
    const task = `${shellWord(failed.id)} --run ${status.id}`;
    lines.push(`  or: weft logs ${task}`, `  or: weft skip ${task}`);
  } else if (status.state === "failed" && status.findings.some(({ state }) => state === "open")) {
    lines.push(`  or: weft review approve --run ${status.id} --commit ${shortSha(status.tip)}`);
  } else if (status.state === "running") {
    // A joint round rests between its steps, while its project goes on.
    const { project, batch, id } = status;
    lines.push(`Next: weft wait ${project?.repository === null ? batch : id}`);
  } else if (status.state === "done" && !status.next && status.applied) {
    lines.push(`Next: git log --stat ${shortSha(status.base)}..${shellWord(status.target)}`);
  }
  return lines.map((line) => indented(line, 0));
}

/** Where the run stands, and the next command. */
export function closingLines(paint: Colors, status: RunStatus): string[] {
  const { state, message } = status;
  return [
    `${mark(paint, state)} ${paint.bold(state)}: ${indented(message, 0)}`,
    ...nextLines(status),
  ];
}

export function runHeading({ id, branch, target, project }: RunStatus): string {
  const isJoint = project?.repository === null;
  return oneLine(
    `Run ${id}: ${isJoint ? `the joint round of ${project.name}` : `${branch} → ${target}`}`,
  );
}

/** What landed, what was found, what it cost, and the next command. */
export function summaryText(paint: Colors, status: RunStatus): string {
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [[paint.bold(title), ...lines].join("\n")] : [];
  const facts = [totals(status), ...(status.usageNote ? [status.usageNote] : [])];
  const ending = [...facts.map((line) => paint.dim(line)), ...closingLines(paint, status)];
  return [
    ...section(runHeading(status), workLines(paint, status)),
    ...section(
      "Findings",
      status.findings.map((finding) => findingLine(paint, finding)),
    ),
    ...section("Proof", proofLines(paint, status)),
    ...section("Live test", testLines(paint, status)),
    ...section("Follow-ups", followUpLines(paint, status)),
    ...section(
      "Workers",
      status.workers.map(
        (each) => `  ${oneLine(each.name)}  ${paint.dim(oneLine(workerText(each)))}`,
      ),
    ),
    ...section(
      "Messages",
      status.messages.map(({ id, task, role, text, delivered, progress }) => {
        const facts = paint.dim(
          oneLine(`${id} · to ${task === null ? `the ${role}` : `task ${task}`} · ${progress}`),
        );
        return `  ${mark(paint, delivered ? "done" : "pending")} ${oneLine(firstLine(text, 60))}  ${facts}`;
      }),
    ),
    ...section(
      "Notices",
      status.notices.map((notice) => `  ${oneLine(notice)}`),
    ),
    ...section("Needs you", needLines(paint, status)),
    ending.join("\n"),
  ].join("\n\n");
}
