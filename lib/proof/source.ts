/** A file's text in two forms, whose offsets are those of the original. */
export interface Source {
  /** With its comments blanked out. */
  code: string;
  /** With the insides of its strings blanked out too, so that a quoted test is no test. */
  bare: string;
  /** Its blocks end where the indentation does, and not at a bracket. */
  isIndented: boolean;
}

const DOUBLE = /"(?:[^"\\\n]|\\[\s\S])*"/;
const SINGLE = /'(?:[^'\\\n]|\\[\s\S])*'/;
const TRIPLE = /"""[\s\S]*?"""|'''[\s\S]*?'''/;
const SLASHES = /\/\/.*|\/\*[\s\S]*?\*\//;

function tokens(comment: RegExp, ...strings: RegExp[]): RegExp {
  return new RegExp([`(${comment.source})`, ...strings.map(({ source }) => source)].join("|"), "g");
}

const HASHED = tokens(/(?<![$\w{])#.*/, TRIPLE, DOUBLE, SINGLE);
const RUST = tokens(SLASHES, /\br#+"[\s\S]*?"#+/, /"(?:[^"\\]|\\[\s\S])*"/, /'(?:[^'\\]|\\.)'/);
const SCRIPT = tokens(
  SLASHES,
  DOUBLE,
  SINGLE,
  /`(?:[^`\\]|\\[\s\S])*`/,
  /\/(?<=[(,=:[!&|?>]\s{0,40}\/)(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\//,
);
const BRACED = tokens(SLASHES, TRIPLE, DOUBLE, SINGLE, /`[^`]*`/);

export function isScript(path: string): boolean {
  return /\.[cm]?[jt]sx?$/.test(path);
}

export function sourceOf(path: string, text: string): Source {
  const isIndented = /\.(py|rb|exs?|sh|bash|bats|jl|feature)$/.test(path);
  const ofBraces = isScript(path) ? SCRIPT : path.endsWith(".rs") ? RUST : BRACED;
  const pattern = isIndented ? HASHED : ofBraces;
  const blank = (comment: string): string => comment.replace(/[^\n]/g, " ");
  return {
    code: text.replace(pattern, (token, comment) => (comment ? blank(token) : token)),
    bare: text.replace(pattern, (token, comment) =>
      comment ? blank(token) : `"${" ".repeat(token.length - 2)}"`,
    ),
    isIndented,
  };
}

function depthChange(char = ""): number {
  if (char === "(" || char === "[" || char === "{") return 1;
  return char === ")" || char === "]" || char === "}" ? -1 : 0;
}

/** Where the bracket that opens at `start` has closed. */
export function bracketEnd({ bare }: Source, start: number): number {
  let depth = 0;
  for (let at = start; at < bare.length; at += 1) {
    depth += depthChange(bare[at]);
    if (depth <= 0) return at + 1;
  }
  return bare.length;
}

export function lineStart(text: string, at: number): number {
  return at === 0 ? 0 : text.lastIndexOf("\n", at - 1) + 1;
}

/** The indentation and the first sign of the first line from `at` on that is not blank. */
function nextLine(text: string, at: number): { indent: number; first: string } {
  const space = /\s*/y;
  space.lastIndex = at;
  space.test(text);
  const start = space.lastIndex;
  return { indent: start - lineStart(text, start), first: text.charAt(start) };
}

/** Where the statement that begins at `start` ends; with `"block"`, its whole body is in it. */
export function endOf(source: Source, start: number, what: "statement" | "block"): number {
  const { bare, isIndented } = source;
  const { indent } = nextLine(bare, lineStart(bare, start));
  const byIndent = isIndented && what === "block";
  let depth = 0;
  for (let at = start; at < bare.length; at += 1) {
    const char = bare[at];
    depth += depthChange(char);
    if (depth < 0) return at;
    if (depth > 0) continue;
    if (!byIndent && (char === ";" || (char === "}" && what === "block"))) return at + 1;
    if (char !== "\n") continue;
    const next = nextLine(bare, at);
    if (byIndent ? next.indent <= indent : !/[{.]/.test(next.first)) return at;
  }
  return bare.length;
}

const MOST_LINES_OF_ATTRIBUTES = 60;

/** Where the decorators or attributes of the declaration at `at` begin. */
export function attributesStart({ bare }: Source, at: number): number {
  let start = lineStart(bare, at);
  let depth = 0;
  for (let end = start, count = 0; end > 0 && count < MOST_LINES_OF_ATTRIBUTES; count += 1) {
    const from = lineStart(bare, end - 1);
    const line = bare.slice(from, end).trim();
    end = from;
    for (const char of line) depth += depthChange(char);
    if (depth < 0 || line === "") continue;
    if (depth > 0 || !/^(@|#?\[)/.test(line) || line.endsWith("}")) break;
    start = from;
  }
  return start;
}
