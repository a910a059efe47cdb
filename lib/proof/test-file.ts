import { baseName, isNamedAsTest, placeOf } from "./paths";
import { attributesStart, bracketEnd, endOf, isScript, type Source, sourceOf } from "./source";

export interface Test {
  /** Empty for a script that is one test as a whole. */
  name: string;
  file: string;
  /** Its body's statements, with layout and the style of quotes taken out. */
  lines: string[];
  /** Those of its assertions that can fail, in the same form. */
  checks: string[];
  /** How many things skip it or excuse its failure, always or on some condition. */
  skips: number;
  isAlwaysSkipped: boolean;
  /** It does nothing, or returns before it does anything. */
  isHollow: boolean;
}

export interface TestFile {
  tests: Test[];
  /** The names of the tests and groups that keep all others from running. */
  focused: string[];
  /** Skips that stand outside any test, and may hold for all. */
  skips: number;
  /** The statements outside its tests, less the imports. */
  surroundings: string[];
  /** The words of each import. */
  imports: string[][];
}

export const NO_TESTS: TestFile = {
  tests: [],
  focused: [],
  skips: 0,
  surroundings: [],
  imports: [],
};

/** A test, or a group of tests. Its attributes lie from `start` to `at`. */
interface Block {
  name: string;
  isGroup: boolean;
  start: number;
  at: number;
  body: number;
  end: number;
}

const CALL =
  /(?<![\w.$])(?:Deno\.|RSpec\.|t\.)?(?:([xf]?(?:it|test|specify|scenario)|Run|TEST_CASE)|[xf]?(?:describe|context|suite))((?:\.\w+)*)(?=[( ])/g;
const FUNCTION =
  /\b(?:def|fn|func|fun|function|void|Task)\s+(?:\([^()\n]*\)\s*)?(\w+|" *")\s*[(<\n]|\bTEST(?:_[FP])?\((\w+,\s*\w+)\)/g;
const CONTAINER = /\b(?:class|mod)\s+(\w+)/g;
const TEST_ATTRIBUTE =
  /(?:@|\[)(?:\w+::)*(?:test|rstest|test_case|Test|ParameterizedTest|TestMethod|TestCase|Fact|Theory)\b/;
const BODY_OPENS = /(?:=>|\)(?:\s*(?:->|throws)[^{:\n]*)?)\s*[{:]|=>|\bdo\b|"\s*\{/;

const ALWAYS_SKIPS =
  /^(?:x(?:it|test|specify|describe|context)\b|[\w.]*\.(?:skip|fixme)\b)|\bskip:\s*(?:true|")|@tag :skip\b|@[\w.]*\b(?:skip|Disabled|Ignore)\b|[[,]\s*[iI]gnore\b|\bSkip\s*=/gm;
const MAY_SKIP =
  /^[\w.]*\.(?:skipIf|runIf|todo|fails|failing|ignore)\b|\b(?:skip|todo|ignore):(?!\s*(?:false|true|"))|\b(?:todo|ignore):\s*(?:true|")|@[\w.]*\b(?:skipif|skipIf|skipUnless|xfail|expectedFailure|Disabled\w+|Enabled\w+)\b|#\[(?:should_panic|cfg_attr\(.*\bignore|cfg\((?!test\)))|\bDISABLED_/gm;
const SKIP_CALL =
  /\b(?:t|tb|this|ctx|context|pytest|self|testing)\.(?:[sS]kip(?:f|Now|Test)?|todo|xfail|importorskip)\(|\btest\.(?:skip|fixme)\((?!\s*")|\bSkipTest\b|\bGTEST_SKIP\b|\bmarkTestSkipped\b|\bassume(?:True|False)\(|^[ \t]*(?:skip|pending)(?: +"|\(|$)/gm;
const SKIPS_FILE = /^pytestmark\b.*\b(?:skip|xfail)|\b__test__\s*=\s*False|#!\[cfg\((?!test\))/gm;
const BUILD_TAG = /^\/\/ ?(?:go:build|\+build) /gm;
const FOCUS = /^(?:f(?:it|describe|context)\b|[\w.]*\.only\b)|\b(?:only|focus):\s*true|, :focus\b/;

const CHECK =
  /(?<![\w$])(?:(?:assert|expect|should|verify|check|must|refute|ensure|Assert|XCTAssert|ASSERT|EXPECT|REQUIRE|CHECK)(?:[A-Z_]\w*)?(?=[.(!<])|(?:assert|refute)\w* (?![=}])|(?:raise|throw) |require\.[A-Z]|t\.(?:Error|Fatal|Fail|is|not|ok|true|false|same|match|throws)\w*\(|(?:\w+E|e)qual\(|(?:raises|panic!?|fail)\(|exit\(1)/g;
const CANNOT_FAIL =
  /^(?:\w+\.)?assert(?:\.ok|True|!)?\(?(?:true|True|1)\)?$|^expect\((\w+)\)\.to(?:Be|Equal)\(\1\)$|^expect\(true\)\.toBeTruthy\(\)$|^assert[\w.!]*\((\w+),\2\)$|^assert(\w+)==\3$/;
const DOES_NOTHING =
  /^(?:\s|" *")*(?:$|\}|pass\b|\.\.\.|return(?: None| Ok\(\(\)\))? *(?:[;}\n]|$))/;
const IMPORT = /^[ \t]*(?:import\b|from \S+ import\b|use |using |require\b|\S.*= require\()/gm;

const HELPER = /help|util|support|common|setup|conftest|^(lib|run|all)\b/i;
const IDLE_LINE = /^(true$|set-|echo|console\.log\(|print\(|"usestrict")/;
const ENDS_SCRIPT = /^(exit0?|(process|sys)\.exit(\(0)?)$/;

function count(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}

function plain(text: string): string {
  return text
    .replace(/\s+/g, "")
    .replace(/['`]/g, '"')
    .replace(/,(?=[)\]}])|[,;]$/g, "");
}

function linesOf(code: string): string[] {
  return code
    .split(/[\n;]/)
    .map((line) => plain(line).replace(/^[)\]}]+|[([{)\]},]+$/g, ""))
    .filter((line) => /\w/.test(line) && line !== "end");
}

function blockAt(source: Source, at: number, afterName: number, name: string): Block {
  const end = endOf(source, at, "block");
  const opener = BODY_OPENS.exec(source.bare.slice(afterName, end));
  const body = opener ? afterName + opener.index + opener[0].length : Math.min(afterName, end);
  return { name, isGroup: false, start: attributesStart(source, at), at, body, end };
}

/** `test("name", …)`, with what may stand between, as in `test.each(rows)("name", …)`. */
function calledBlocks(source: Source): Block[] {
  const { bare, code } = source;
  return [...bare.matchAll(CALL)].flatMap(({ 0: call, 1: asTest, 2: chain = "", index }) => {
    if (/\.(before|after|use|extend|step|set)/.test(chain)) return [];
    const title = /\(?\s*(" *")|\(\s*(?!async|function)([\w.]+)\s*,/y;
    title.lastIndex = index + call.length;
    if (/\.(each|for|skipIf|runIf)$/.test(chain)) {
      title.lastIndex = bracketEnd(source, title.lastIndex);
    }
    const [, quoted, variable] = title.exec(bare) ?? [];
    const end = title.lastIndex;
    const name = quoted ? code.slice(end - quoted.length + 1, end - 1) : variable;
    if (name === undefined) return [];
    const isGroup = !asTest || chain.includes("describe");
    const block = blockAt(source, index, end - 1, name);
    // Only Elixir puts attributes on a call. Elsewhere its line may hold the end of another test.
    return { ...block, isGroup, start: source.isIndented ? block.start : index };
  });
}

function declaredBlocks(path: string, source: Source): Block[] {
  const { bare, code } = source;
  const functions = [...bare.matchAll(FUNCTION)].flatMap(({ 0: all, 1: own, 2: pair, index }) => {
    const from = index + all.lastIndexOf(own ?? "");
    const name = pair ?? code.slice(from, from + (own?.length ?? 0));
    const attributes = bare.slice(attributesStart(source, index), index);
    const isByName =
      /^(test|Test(?!Main$)|Fuzz|Example)/.test(name) &&
      !/\.rs$/.test(path) &&
      !attributes.includes("fixture");
    if (!pair && !isByName && !TEST_ATTRIBUTE.test(attributes)) return [];
    return blockAt(source, index, index + all.length - 1, name);
  });
  const groups = [...bare.matchAll(CONTAINER)].map(({ 0: all, 1: name = "", index }): Block => {
    const block = blockAt(source, index, index + all.length, name);
    const head = /[{:;\n]/.exec(bare.slice(index, block.end));
    return { ...block, isGroup: true, body: index + (head?.index ?? 0) };
  });
  return isScript(path) ? [] : [...functions, ...groups];
}

function checksIn(source: Source, from: number, to: number): string[] {
  const text = source.bare.slice(from, to).replace(IMPORT, (line) => " ".repeat(line.length));
  return [...text.matchAll(CHECK)]
    .filter(({ index }) => !/\bimport .*$/.test(text.slice(Math.max(0, index - 80), index)))
    .map(({ index }) => source.code.slice(from + index, endOf(source, from + index, "statement")))
    .map(plain)
    .filter((check) => !CANNOT_FAIL.test(check));
}

/** pytest passes over a class that has neither a test's name nor a base. */
function isUncollected(path: string, head: string): boolean {
  return path.endsWith(".py") && /\bclass (?!Test)\w+$/.test(head);
}

function testOf(file: string, source: Source, block: Block, groups: Block[]): Test {
  const around = groups.filter(({ at, end }) => at < block.at && block.at < end);
  const heads = [...around, block].map(({ start, body }) => source.bare.slice(start, body).trim());
  const head = heads.join("\n");
  const body = source.bare.slice(block.body, block.end);
  const always = count(head, ALWAYS_SKIPS);
  const uncollected = heads.filter((each) => isUncollected(file, each)).length;
  const isHollow = DOES_NOTHING.test(body);
  return {
    name: block.name,
    file,
    lines: isHollow ? [] : linesOf(source.code.slice(block.body, block.end)),
    checks: isHollow ? [] : checksIn(source, block.body, block.end),
    skips: always + uncollected + count(head, MAY_SKIP) + count(body, SKIP_CALL),
    isAlwaysSkipped: always > 0,
    isHollow,
  };
}

/** Rust's `#[cfg(test)] mod tests;`, without which the tests in that file are never built. */
function isModuleOfTests({ bare }: Source, { start, at, end }: Block): boolean {
  return bare[end - 1] === ";" && bare.slice(start, at).includes("#[cfg(");
}

function without(text: string, spans: { start: number; end: number }[]): string {
  let rest = "";
  let reached = 0;
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    if (start > reached) rest += `${text.slice(reached, start)}\n`;
    reached = Math.max(reached, end);
  }
  return rest + text.slice(reached);
}

/** Among the tests, a script that checks something as soon as it is run, and is no helper. */
function runsByItself(file: string, { bare }: Source, checks: string[]): boolean {
  if (HELPER.test(baseName(file)) || /^export |\bmodule\.exports\b/m.test(bare)) return false;
  return (
    /\.(ba)?sh$/.test(file) || (checks.length > 0 && /^(assert|expect|if|for|try)\b/m.test(bare))
  );
}

/** A file in which no test is declared may be one: a script that fails when a check does. */
function asOneTest(file: string, source: Source, lines: string[]): Test[] {
  const checks = checksIn(source, 0, source.bare.length);
  const isNamed = isNamedAsTest(file) && !file.endsWith(".rs");
  if (!isNamed && !runsByItself(file, source, checks)) return [];
  const first = lines.find((line) => !IDLE_LINE.test(line));
  const isHollow = first === undefined || ENDS_SCRIPT.test(first);
  return [{ name: "", file, lines, checks, skips: 0, isAlwaysSkipped: false, isHollow }];
}

/** Finds the tests in a file by the forms that most languages share. It parses none of them. */
export function readTestFile(path: string, text: string): TestFile {
  const isMixed = placeOf(path) === "mixed";
  if (isMixed && isScript(path) && !/\bif \(import\.meta\.vitest\)/.test(text)) return NO_TESTS;
  const source = sourceOf(path, text);
  const { bare, code } = source;
  const called = path.endsWith(".rs") || path.endsWith(".py") ? [] : calledBlocks(source);
  const blocks = [...called, ...declaredBlocks(path, source)];
  const groups = blocks.filter(({ isGroup }) => isGroup);
  const own = blocks.filter(({ isGroup }) => !isGroup);
  const modules = groups
    .filter(
      (group) => isModuleOfTests(source, group) && /test/.test(code.slice(group.start, group.end)),
    )
    .map((group) => testOf(path, source, { ...group, name: `mod ${group.name}` }, []));

  const imports = [...bare.matchAll(IMPORT)].map(({ index }) => ({
    start: index,
    end: endOf({ ...source, isIndented: false }, index, "statement"),
  }));
  const heads = groups.map(({ start, body }) => ({ start, end: body }));
  const surroundings = linesOf(without(code, [...own, ...heads, ...imports]));
  const outside = without(bare, own);
  const tests = [...own.map((block) => testOf(path, source, block, groups)), ...modules];
  return {
    tests: tests.length > 0 || isMixed ? tests : asOneTest(path, source, surroundings),
    focused: called
      .filter(({ at, body }) => FOCUS.test(bare.slice(at, body)))
      .map(({ name }) => name),
    skips: count(outside, SKIP_CALL) + count(outside, SKIPS_FILE) + count(text, BUILD_TAG),
    surroundings,
    imports: imports.map(({ start, end }) => code.slice(start, end).match(/[\w$./@-]+/g) ?? []),
  };
}
