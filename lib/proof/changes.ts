import { editedSettings, holdsSettings, withSettingsOf } from "./gate-settings";
import { baseName, folderOf, isNamedAsTest, placeOf, settingKind } from "./paths";
import { type Reach, reachOf } from "./reach";
import { NO_TESTS, readTestFile, type TestFile } from "./test-file";
import type { Swapped, TrialName, Weakening } from "./types";
import { marksOfChange, pairTests, type TestChange, weakenedTests } from "./weakened-tests";

/** A file that differs, with the id of its content on each side; null where it does not exist. */
export interface Changed {
  path: string;
  before: string | null;
  after: string | null;
}

/** Reads the two versions. Whatever is missing, too big or no text gives null. */
export interface Versions {
  texts(ids: string[]): Promise<(string | null)[]>;
  inBase(path: string): Promise<string | null>;
  baseHasFolder(path: string): Promise<boolean>;
}

/** A file that a trial takes from the other side: whole, or as this `text`. */
export type Swap = Swapped & { text?: string };

export interface Examined {
  weakened: Weakening[];
  inSource: string[];
  /** For each trial that is called for, the files that it swaps. */
  swaps: Partial<Record<TrialName, Swap[]>>;
}

interface Read extends Changed {
  texts: { before: string; after: string };
}

/** What one changed file means for the proof. */
interface Reading {
  file: Read;
  tests: TestChange | null;
  settings: Weakening[];
  isSwapped: boolean;
}

/** In a file that is only added, these can still keep the base's tests from counting. */
const REACHES_OTHER_TESTS =
  /\b(process\.(exit|on)|os\.Exit|os\._exit|sys\.exit|TestMain|func init)\(/;

/** A runner loads these for tests that do not name them. */
const APPLIES_UNASKED = /(^|\/)(conftest\.py$|__mocks__\/)/;

function testChangeOf({ path, before, after, texts }: Read): TestChange {
  const read = (id: string | null, text: string): TestFile =>
    id === null ? NO_TESTS : readTestFile(path, text);
  return {
    path,
    before: read(before, texts.before),
    after: read(after, texts.after),
    isDeleted: after === null,
  };
}

function wholeSetting({ path, before, after }: Read, kind: string): Weakening {
  const how = after === null ? "deleted" : before === null ? "added" : "changed";
  return { file: path, why: `${kind}, which was ${how}`, mark: `${path} ${after}` };
}

function readingOf(file: Read, reach: Reach, isInNewFolder: boolean): Reading {
  const { path, texts } = file;
  const place = placeOf(path);
  const tests = place === "test" || place === "mixed" ? testChangeOf(file) : null;
  const isTestScript =
    place === "test" && (tests?.before.tests.some(({ checks }) => checks.length > 0) ?? false);
  const isRun = reach.files.has(path) && !isTestScript && !(place === "test" && !file.before);
  const isFixture = place === "sample" && /fixture|testdata/.test(path);
  const kind = settingKind(path) ?? (isRun ? "a file that the gate runs" : null);
  // The settings of a new package judge only that package.
  const isOfGate = !isFixture && !(isInNewFolder && !path.startsWith("."));
  if (kind && isOfGate)
    return { file, tests: null, settings: [wholeSetting(file, kind)], isSwapped: true };
  const settings = isOfGate && holdsSettings(path) ? editedSettings(path, texts, reach) : [];
  const isTestSide = place === "test" || place === "sample" || baseName(path) === "conftest.py";
  return { file, tests, settings, isSwapped: isTestSide || settings.length > 0 };
}

function marksOf({ file, tests, settings }: Reading): string[] {
  if (settings.length > 0) return settings.map(({ mark }) => mark);
  if (tests && file.before !== null) return marksOfChange(tests);
  return file.before !== null || bearsOnOldTests(file) ? [`${file.path} ${file.after}`] : [];
}

function bearsOnOldTests({ path, before, texts }: Read): boolean {
  if (before !== null || APPLIES_UNASKED.test(path)) return true;
  return placeOf(path) === "test" && REACHES_OTHER_TESTS.test(texts.after);
}

function swapOf(reading: Reading, trial: TrialName): Swap {
  const { path, before, after, texts } = reading.file;
  const swap = { file: path, marks: trial === "old-tests" ? marksOf(reading) : [] };
  if (baseName(path) !== "package.json" || reading.settings.length === 0 || !before || !after)
    return swap;
  const [own, other] =
    trial === "old-tests" ? [texts.after, texts.before] : [texts.before, texts.after];
  return { ...swap, text: withSettingsOf(own, other) };
}

function swapsOf(readings: Reading[]): Examined["swaps"] {
  const swapped = readings.filter(({ isSwapped }) => isSwapped);
  const oldContents = new Set(swapped.map(({ file }) => file.before));
  const hasOld = swapped.some(
    ({ file, settings, tests }) =>
      settings.length > 0 || bearsOnOldTests(file) || (tests?.after.focused.length ?? 0) > 0,
  );
  const hasNew = swapped.some(({ file, tests }) => {
    if (file.after === null || oldContents.has(file.after)) return false;
    if (!tests) return placeOf(file.path) === "sample" && file.before !== null;
    const { pairs, arrived } = pairTests(tests);
    const hasOtherData = tests.before.surroundings.join() !== tests.after.surroundings.join();
    return pairs.length + arrived.length > 0 || (hasOtherData && isNamedAsTest(file.path));
  });
  return {
    ...(hasOld && { "old-tests": swapped.map((each) => swapOf(each, "old-tests")) }),
    ...(hasNew && { "new-tests": swapped.map((each) => swapOf(each, "new-tests")) }),
  };
}

/** However an editor saved it. */
function plainText(text: string | null | undefined): string {
  return (text ?? "").replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
}

async function withTexts(changed: readonly Changed[], versions: Versions): Promise<Read[]> {
  const ids = changed
    .filter(({ path }) => ["test", "mixed"].includes(placeOf(path)) || holdsSettings(path))
    .flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
  const texts = await versions.texts(ids);
  const byId = new Map<string | null, string | null>(
    ids.map((id, index) => [id, texts[index] ?? null]),
  );
  return changed.map((file) => ({
    ...file,
    texts: { before: plainText(byId.get(file.before)), after: plainText(byId.get(file.after)) },
  }));
}

/** What a change does to a project's tests, and to what its `gate` runs. */
export async function examine(
  all: readonly Changed[],
  gate: readonly string[],
  versions: Versions,
): Promise<Examined> {
  const changed = all.filter(
    ({ path, before, after }) => before !== after && placeOf(path) !== "foreign",
  );
  const manifests = changed
    .map(({ path }) => path)
    .filter((path) => baseName(path) === "package.json");
  const reach = await reachOf(
    gate,
    async (path) => plainText(await versions.inBase(path)),
    manifests,
  );
  const readings: Reading[] = [];
  for (const file of await withTexts(changed, versions)) {
    const { path, before } = file;
    const mayBeNew =
      before === null && path.includes("/") && (settingKind(path) || holdsSettings(path));
    const isInNewFolder = Boolean(mayBeNew) && !(await versions.baseHasFolder(folderOf(path)));
    readings.push(readingOf(file, reach, isInNewFolder));
  }
  const tests = readings.flatMap((reading) => reading.tests ?? []);
  const hasOwnNewTests = (change: TestChange): boolean => {
    const { pairs, arrived } = pairTests(change);
    return placeOf(change.path) === "mixed" && pairs.length + arrived.length > 0;
  };
  return {
    weakened: [...weakenedTests(tests), ...readings.flatMap(({ settings }) => settings)],
    inSource: tests.filter(hasOwnNewTests).map(({ path }) => path),
    swaps: swapsOf(readings),
  };
}
