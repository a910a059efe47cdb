import { isObject, type JsonObject, parseJson } from "@/lib/json";
import { folded } from "@/lib/nearest";
import { listed } from "@/lib/words";
import { MOST_DEPENDENCIES, TOO_MANY_DEPENDENCIES, TOO_MANY_TASKS } from "../limits";
import type { TaskId } from "../plan";
import {
  faultAt,
  type Place,
  type PlanSource,
  type Reading,
  readingOf,
  unreadable,
} from "../reading";
import { ancestorsOf, type Issue, inheritFromParents, parentLoop } from "./families";
import {
  CONTEXT,
  idOf,
  isDoneStatus,
  listOf,
  misspeltDependencies,
  paragraphs,
  section,
  taskOf,
  textOf,
} from "./fields";

/** A tracker may hold far more than the part of it that is chosen to run. */
const MOST_ISSUES = 100_000;
const NOT_WORK = /^(message|gate|molecule|agent|role|rig|convoy|event|mergerequest|slot)$/;

interface Bead extends Issue {
  isEpic: boolean;
  deleted: boolean;
}

/** beads: every issue is a node but parents and epics, whose text goes to their children. */
export function readBeads({ path, files }: PlanSource): Reading {
  const file = files[0]?.path ?? path;
  if (/^\s*(\[|\{\s*\n)/.test(files[0]?.text ?? "")) {
    return unreadable(file, 1, "It must hold one issue on each line, as `bd export` writes it.");
  }
  const reading = readingOf();
  const beads: Bead[] = [];
  const lines = (files[0]?.text ?? "").split("\n", MOST_ISSUES * 2 + 1);
  if (lines.length > MOST_ISSUES * 2) return unreadable(file, null, TOO_MANY_TASKS);
  for (const [index, text] of lines.entries()) {
    const bead = text.trim() === "" ? null : beadOn(text, { file, line: index + 1 }, reading);
    if (bead && beads.push(bead) > MOST_ISSUES) return unreadable(file, null, TOO_MANY_TASKS);
  }

  const deleted = new Set(beads.filter((bead) => bead.deleted).map(({ task }) => task.id));
  const ancestry = ancestorsOf(beads.filter((bead) => !bead.deleted));
  const parents = new Set([...ancestry.values()].flatMap((ancestors) => ancestors.slice(0, 1)));
  const leaves = [...ancestry.keys()].filter((bead) => !parents.has(bead) && !bead.isEpic);
  const standsFor = new Map<TaskId, TaskId[]>([...deleted].map((id) => [id, []]));
  for (const [bead, ancestors] of ancestry) {
    if (parents.has(bead) || bead.isEpic) standsFor.set(bead.task.id, []);
    const loop = parentLoop(bead, ancestors);
    if (loop && !bead.task.done) reading.faults.push(faultAt(bead.place, loop, bead.task.id));
  }
  for (const leaf of leaves) {
    for (const { task } of ancestry.get(leaf) ?? []) {
      if (!task.done) standsFor.get(task.id)?.push(leaf.task.id);
    }
  }
  if (!inheritFromParents(ancestry) || !waitForChildren(leaves, standsFor)) {
    return unreadable(file, null, TOO_MANY_DEPENDENCIES);
  }
  for (const leaf of leaves) {
    const context = (ancestry.get(leaf) ?? []).map(({ task }) =>
      paragraphs(`${CONTEXT}, it is one part of ${task.id}`, task.content),
    );
    leaf.task.content = paragraphs(leaf.task.content, ...context);
  }
  const unrun = [...ancestry.keys()].filter(({ task }) => standsFor.has(task.id) && !task.done);
  const ids = listed(unrun.map(({ task }) => task.id));
  if (unrun.length > 0 && leaves.length === 0) {
    const message = `It holds only epics (${ids}), and an epic is not run as a task. Add issues under it, or change its type to "task".`;
    reading.faults.push(faultAt({ file, line: null }, message));
  } else if (unrun.length > 0) {
    reading.warnings.push(`Epics and parents are not run as tasks; their children are: ${ids}.`);
  }
  return { ...reading, entries: leaves };
}

/** Waiting for a parent is waiting for its children. False when that makes too many. */
function waitForChildren(
  leaves: readonly Bead[],
  standsFor: ReadonlyMap<TaskId, TaskId[]>,
): boolean {
  let count = 0;
  for (const { task } of leaves) {
    task.dependencies = [...new Set(task.dependencies.flatMap((id) => standsFor.get(id) ?? id))];
    count += task.dependencies.length;
    if (count > MOST_DEPENDENCIES) return false;
  }
  return true;
}

function beadOn(text: string, place: Place, reading: Reading): Bead | null {
  const isConflict = /^(<{7}|={7}|>{7})/.test(text);
  const fault = (message: string, id: TaskId | null = null): null => {
    const faults = id !== null || isConflict ? reading.faults : reading.unread;
    if (faults.length < 1000) faults.push(faultAt(place, message, id));
    return null;
  };
  if (isConflict) return fault("This is a marker of an unresolved merge conflict.");
  const json = parseJson(text, { exactNumbers: true });
  if (!json.ok) return fault(`${json.message} Each issue must be one JSON object on one line.`);
  const fields = json.value;
  if (isObject(fields) && fields._type !== undefined && fields._type !== "issue") return null;
  if (!isObject(fields) || idOf(fields.id) === "")
    return fault('An issue must be an object with an "id".');

  const bead = beadOf(fields, place);
  if (bead.task.done || bead.deleted) return bead;
  for (const problem of misspeltDependencies(fields)) fault(problem, bead.task.id);
  if (linksOf(fields).some(({ to }) => to === "")) {
    fault('A dependency must be an object with a "depends_on_id".', bead.task.id);
  }
  return bead;
}

function linksOf(fields: JsonObject): { to: TaskId; type: string }[] {
  return listOf(fields.dependencies).map((link) =>
    isObject(link)
      ? { to: idOf(link.depends_on_id), type: folded(textOf(link.type)) || "blocks" }
      : { to: idOf(link), type: "blocks" },
  );
}

function beadOf(fields: JsonObject, place: Place): Bead {
  const links = linksOf(fields).filter(({ to }) => to !== "");
  const linked = (...types: string[]): TaskId[] =>
    links.filter(({ type }) => types.includes(type)).map(({ to }) => to);
  const title = textOf(fields.title);
  const status = folded(textOf(fields.status)) || "open";
  const type = folded(textOf(fields.issue_type));
  const comments = listOf(fields.comments).map((each) => textOf(isObject(each) ? each.text : each));
  const content = paragraphs(
    title && `# ${title}`,
    textOf(fields.description),
    section("## Design", fields.design),
    section("## Acceptance criteria", fields.acceptance_criteria),
    section("## Notes", fields.notes),
    section("## Comments", comments),
  );
  const waits = linked("blocks", "waitsfor");
  const outside = waits.find((id) => id.startsWith("external:"));
  const [fallbackFor] = linked("conditionalblocks");
  const isReady = /^(open|inprogress)$/.test(status) || (status === "blocked" && waits.length > 0);
  const held =
    (!isReady && textOf(fields.status)) ||
    (NOT_WORK.test(type) && `a ${textOf(fields.issue_type)}`) ||
    (outside && `waits for ${outside}`) ||
    (fallbackFor && `only if ${fallbackFor} fails`);
  const inside = waits.filter((id) => !id.startsWith("external:"));
  const task = taskOf(idOf(fields.id), title, content, inside, isDoneStatus(status));
  return {
    task,
    place,
    held: (!task.done && held) || undefined,
    parent: linked("parentchild")[0] ?? null,
    labels: listOf(fields.labels).map(idOf),
    isEpic: type === "epic",
    deleted: status === "tombstone",
  };
}
