import { counted, firstLine } from "@/lib/words";
import { digest } from "./digest";
import { isNamedAsTest, placeOf } from "./paths";
import type { Test, TestFile } from "./test-file";
import type { Weakening } from "./types";

/** The tests of one file in the base and in the result. */
export interface TestChange {
  path: string;
  before: TestFile;
  after: TestFile;
  isDeleted: boolean;
}

/** How much of a test must turn up elsewhere for it to count as renamed, split or merged. */
const ENOUGH_KEPT = 0.6;
const ENOUGH_WORDS = 0.8;
const LEAST_WORDS = 6;

function named({ name }: Pick<Test, "name">): string {
  return name === "" ? "the script" : `the test "${firstLine(name, 100)}"`;
}

function weakening(file: string, why: string, state = ""): Weakening {
  return { file, why, mark: `${file} ${digest(why + state)}` };
}

function shareOf(parts: string[], isKept: (part: string) => boolean): number {
  return parts.length === 0 ? 1 : parts.filter(isKept).length / parts.length;
}

/** Takes the namesake of a test out of `others`, and of several the one that is most like it. */
function takeNamesake(test: Test, others: Test[]): Test | undefined {
  const likeness = (other: Test): number =>
    shareOf(test.lines, (line) => other.lines.includes(line));
  const [best] = others
    .filter(({ name }) => name === test.name)
    .sort((a, b) => likeness(b) - likeness(a));
  if (best) others.splice(others.indexOf(best), 1);
  return best;
}

/** A long name of which nearly every word is still there has only been reworded. */
function isReworded(old: Test, now: Test): boolean {
  const [words = [], others = []] = [old, now].map(({ name }) =>
    name.split(/[\W_]+|(?<=[a-z])(?=[A-Z])/).filter(Boolean),
  );
  const kept = shareOf(words, (word) => others.includes(word));
  return words.length >= LEAST_WORDS && kept >= ENOUGH_WORDS;
}

function isSame(a: Test, b: Test): boolean {
  return a.name === b.name && a.skips === b.skips && a.lines.join() === b.lines.join();
}

/** One file's tests that differ: those still there by name, those gone, and those that are new. */
export function pairTests({ before, after }: Pick<TestChange, "before" | "after">): {
  pairs: [Test, Test][];
  gone: Test[];
  arrived: Test[];
} {
  const arrived = [...after.tests];
  // Untouched tests go first, so that one of two with the same name cannot take the other's twin.
  const touched = before.tests.filter((test) => {
    const twin = arrived.findIndex((other) => isSame(test, other));
    if (twin !== -1) arrived.splice(twin, 1);
    return twin === -1;
  });
  const pairs: [Test, Test][] = [];
  const gone: Test[] = [];
  for (const test of touched) {
    const namesake = takeNamesake(test, arrived);
    if (namesake) pairs.push([test, namesake]);
    else gone.push(test);
  }
  return { pairs, gone, arrived };
}

function isInSource({ file }: Test): boolean {
  return placeOf(file) === "mixed";
}

function compare(old: Test, now: Test): Weakening[] {
  if (now.skips > old.skips)
    return [weakening(now.file, `${named(now)} is skipped, or allowed to fail`)];
  const lostItsChecks = old.checks.length > 0 && now.checks.length === 0;
  if (lostItsChecks || (now.isHollow && !old.isHollow)) {
    return [weakening(now.file, `${named(now)} no longer checks anything`)];
  }
  const text = now.lines.join("").replace(/\W/g, "");
  const isKept = (line: string): boolean => text.includes(line.replace(/\W/g, ""));
  const keepsChecks = old.checks.every((check) => now.checks.includes(check));
  if (!isInSource(old) || (keepsChecks && old.lines.every(isKept))) return [];
  const why = `${named(now)} was changed inside a source file, so its old version cannot be run`;
  return [weakening(now.file, why, now.lines.join())];
}

/** A test in a file that the runner does not look for has not moved. It has been put away. */
function isStillFound(old: Test, now: Test): boolean {
  return isNamedAsTest(now.file) || !isNamedAsTest(old.file);
}

/** The statements that the result's tests gained, each with the tests that hold it. */
function gainedParts(pairs: [Test, Test][], arrived: Test[]): Map<string, Test[]> {
  const gained = new Map<string, Test[]>();
  for (const [old, now] of [...pairs, ...arrived.map((test) => [null, test] as const)]) {
    const had = new Set(old ? [...old.lines, ...old.checks] : []);
    for (const part of [...now.lines, ...now.checks]) {
      if (!had.has(part) && !gained.get(part)?.push(now)) gained.set(part, [now]);
    }
  }
  return gained;
}

function livesOn(test: Test, gained: Map<string, Test[]>): boolean {
  const isKept = (part: string): boolean =>
    gained.get(part)?.some((now) => now.skips <= test.skips && isStillFound(test, now)) ?? false;
  // No trial would show what was lost from a test inside a source file.
  const enough = isInSource(test) ? 1 : ENOUGH_KEPT;
  return shareOf(test.checks, isKept) >= enough && shareOf(test.lines, isKept) >= enough;
}

function ofWholeFile({ path, before, after }: TestChange, focusedBefore: string[]): Weakening[] {
  const focused = after.focused
    .filter((name) => !focusedBefore.includes(name))
    .map((name) => `"${firstLine(name, 100)}" is focused, so other tests do not run`);
  const gainsSkip = before.tests.length > 0 && after.skips > before.skips;
  const skipped = gainsSkip ? ["a new skip or build condition may hold for all its tests"] : [];
  return [...focused, ...skipped].map((why) => weakening(path, why));
}

function deletions({ path, before, isDeleted }: TestChange, lost: Test[]): Weakening[] {
  if (lost.length === 0) return [];
  if (!isDeleted || lost.length < before.tests.length) {
    return lost.map((test) => weakening(path, `${named(test)} was deleted`));
  }
  const held = lost[0]?.name === "" ? "" : `, with ${counted(lost.length, "test")}`;
  return [weakening(path, `the file was deleted${held}`)];
}

/** The tests that were deleted, skipped, focused or emptied. One that was moved or renamed is not. */
export function weakenedTests(changes: readonly TestChange[]): Weakening[] {
  const paired = changes.map(pairTests);
  const pairs = paired.flatMap((each) => each.pairs);
  let arrived = paired.flatMap((each) => each.arrived);
  const gone: Test[] = [];
  for (const test of paired.flatMap((each) => each.gone)) {
    const places = arrived.filter((now) => now.name !== "" && isStillFound(test, now));
    const moved = takeNamesake(test, places);
    if (moved) pairs.push([test, moved]);
    else gone.push(test);
    arrived = arrived.filter((now) => now !== moved);
  }
  const gained = gainedParts(pairs, arrived);
  const lost: Test[] = [];
  for (const test of gone.filter((each) => !each.isAlwaysSkipped && !livesOn(each, gained))) {
    const reworded = arrived.find((now) => now.file === test.file && isReworded(test, now));
    if (reworded) pairs.push([test, reworded]);
    else lost.push(test);
    arrived = arrived.filter((now) => now !== reworded);
  }
  const wasSkipped = (now: Test): boolean =>
    gone.some((old) => old.isAlwaysSkipped && old.lines.join() === now.lines.join());
  const focusedBefore = changes.flatMap(({ before }) => before.focused);
  return [
    ...changes.flatMap((change) =>
      deletions(
        change,
        lost.filter(({ file }) => file === change.path),
      ),
    ),
    ...pairs.flatMap(([old, now]) => compare(old, now)),
    ...arrived
      .filter((test) => test.isAlwaysSkipped && !wasSkipped(test))
      .map((test) => weakening(test.file, `${named(test)} is new, and is skipped`)),
    ...changes.flatMap((change) => ofWholeFile(change, focusedBefore)),
  ];
}

/** One mark for each change to what the file held. A test that is only added makes none. */
export function marksOfChange(change: TestChange): string[] {
  const { path, before, after } = change;
  const { pairs, gone } = pairTests(change);
  // An import that only gained names still gives the old tests what it did.
  const redirected = before.imports.filter(
    (words) => !after.imports.some((now) => words.every((word) => now.includes(word))),
  );
  const states = [
    ...redirected.map((words) => words.join()),
    ...pairs.map(([, now]) => [now.name, now.skips, ...now.lines].join()),
    ...gone.map(({ name }) => name),
    ...(before.surroundings.join() === after.surroundings.join()
      ? []
      : [after.surroundings.join()]),
  ];
  return states.map((state) => `${path} ${digest(state)}`);
}
