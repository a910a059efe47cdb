import { isObject, parseJson } from "@/lib/json";
import type { Block } from "@/lib/markdown-outline";
import { MOST_DEPENDENCIES, TOO_MANY_DEPENDENCIES } from "../limits";
import type { Task, TaskId } from "../plan";
import { type Entry, type Fault, faultAt, faultText, noteList, type Reading } from "../reading";
import { idOf, listOf } from "./fields";
import { runInStages } from "./order";

/** A task of a Kiro plan. Its entry's aliases are its parents' numbers. */
export interface Leaf {
  entry: Entry;
  /** As written. It is the id too, unless the file repeats it. */
  number: string;
  checkpoint: boolean;
  optional: boolean;
  parallel: boolean;
  /** The numbers that it says it depends on. */
  needs: string[];
}

type LeavesByNumber = ReadonlyMap<string, readonly Leaf[]>;

export function isWaves(block: Block): boolean {
  return block.kind === "fence" && /"waves"\s*:/.test(block.text);
}

/** Gives the leaves their dependencies: by the waves if there are any, else by file order. */
export function orderLeaves(
  leaves: readonly Leaf[],
  blocks: readonly Block[],
  file: string,
  reading: Reading,
): void {
  const byNumber = new Map<string, Leaf[]>();
  for (const leaf of leaves) {
    for (const number of [leaf.number, ...(leaf.entry.aliases ?? [])]) {
      if (!byNumber.get(number)?.push(leaf)) byNumber.set(number, [leaf]);
    }
  }
  const fence = blocks.findLast(isWaves);
  const flaws: Fault[] = [];
  const waves = fence && wavesIn(fence, byNumber, file, flaws);
  // A flaw in the waves does no harm while they still place every unfinished task.
  const placed = new Set(waves?.flat(2));
  const isHarmless = leaves.every(
    (leaf) => leaf.entry.task.done || leaf.checkpoint || placed.has(leaf),
  );
  if (isHarmless) reading.warnings.push(...flaws.slice(0, 10).map(faultText));
  else reading.faults = [...reading.faults, ...flaws];
  const stages = waves ? byWaves(waves, leaves, reading) : byFileOrder(leaves, reading);
  if (!runInStages(stages) || !addWrittenNeeds(leaves, byNumber)) {
    reading.faults.push(faultAt({ file, line: null }, TOO_MANY_DEPENDENCIES));
  }
}

/** Each wave as its runs of leaves: a wave that names a parent means all its leaves, in order. */
function wavesIn(
  fence: Block,
  byNumber: LeavesByNumber,
  file: string,
  flaws: Fault[],
): (readonly Leaf[])[][] | null {
  const fault = (line: number, message: string): null => {
    flaws.push(faultAt({ file, line: fence.line + 1 + line }, message));
    return null;
  };
  const json = parseJson(fence.text, { exactNumbers: true });
  if (!json.ok) return fault(json.line, json.message);
  if (!isObject(json.value) || !Array.isArray(json.value.waves))
    return fault(1, '"waves" must be a list.');
  const named = new Set<string>();
  return json.value.waves.map((wave) => {
    const line = json.lineOf(wave) ?? 1;
    if (isObject(wave) && wave.tasks === undefined) fault(line, 'A wave must have a "tasks" list.');
    return listOf(isObject(wave) ? wave.tasks : wave).map((value) => {
      const number = idOf(value).replace(/\.$/, "");
      if (named.has(number))
        return fault(line, `Task "${number}" is in two waves; the first one counts.`) ?? [];
      named.add(number);
      return byNumber.get(number) ?? fault(line, `A wave names unknown task "${number}".`) ?? [];
    });
  });
}

function byWaves(
  waves: readonly (readonly Leaf[])[][],
  leaves: readonly Leaf[],
  reading: Reading,
): Task[][] {
  const runs = waves.flat();
  // A leaf that is named itself, and through its parent too, goes where it is named itself.
  const home = new Map<Leaf, readonly Leaf[]>();
  for (const run of runs.toSorted((a, b) => b.length - a.length)) {
    for (const leaf of run) home.set(leaf, run);
  }
  const tasksOf = (run: readonly Leaf[]): Task[] =>
    run.filter((leaf) => home.get(leaf) === run).map(({ entry }) => entry.task);
  for (const run of runs) runInStages(tasksOf(run).map((task) => [task]));

  let above: TaskId[] = [];
  for (const leaf of leaves) {
    if (leaf.checkpoint && !home.has(leaf)) {
      leaf.entry.task.dependencies = above;
      above = [];
    }
    above.push(leaf.entry.task.id);
  }
  const strays = leaves
    .filter((leaf) => !leaf.checkpoint && !home.has(leaf))
    .map(({ entry }) => entry.task);
  const openStrays = strays.filter(({ done }) => !done).map(({ id }) => id);
  noteList(reading, "Tasks in no wave run last, one at a time", openStrays);
  return [...waves.map((wave) => wave.flatMap(tasksOf)), ...strays.map((task) => [task])];
}

function byFileOrder(leaves: readonly Leaf[], reading: Reading): Task[][] {
  const stages: Task[][] = [];
  for (const [index, { entry, parallel }] of leaves.entries()) {
    const before = leaves[index - 1];
    const isSibling = before?.entry.aliases?.at(-1) === entry.aliases?.at(-1);
    if (parallel && before?.parallel && isSibling) stages.at(-1)?.push(entry.task);
    else stages.push([entry.task]);
  }
  if (leaves.length > 1) {
    const how =
      stages.length < leaves.length ? "with neighbours marked (P) side by side" : "one at a time";
    reading.warnings.push(`The file has no waves, so its tasks run in file order, ${how}.`);
  }
  return stages;
}

function addWrittenNeeds(leaves: readonly Leaf[], byNumber: LeavesByNumber): boolean {
  let count = 0;
  for (const { entry, needs } of leaves) {
    const ids = [...new Set(needs)]
      .filter((number) => !entry.aliases?.includes(number))
      .flatMap((number) => byNumber.get(number)?.map((leaf) => leaf.entry.task.id) ?? [number]);
    entry.task.dependencies = [...new Set([...entry.task.dependencies, ...ids])];
    count += entry.task.dependencies.length;
    if (count > MOST_DEPENDENCIES) return false;
  }
  return true;
}
