/** One command of `setup`, or one link of a chain such as `cd web && npm ci && npm run build`. */
export interface Step {
  /** The command of `setup` that it is a part of. */
  written: string;
  /** What must run before it in the same shell, such as `cd web && `. */
  shell: string;
  /** Those that it alone is given, such as `HUSKY=0 `. */
  variables: string;
  /** Where `cd` has led, from the root. */
  folder: string;
  /** The program and its arguments. Empty where only a shell could tell what runs. */
  words: string[];
  command: string;
}

const BEYOND_A_CHAIN = /[;|`(){}\n#\\]|(?<![&>])&(?!&)/;
const SHAPES_THE_SHELL = /^(cd|export|unset|set|umask|source|\.) /;
const ASSIGNMENTS = /^(\w+=[^\s"']* +)*/;

/** Joins paths that are written with slashes. The root is "", and above it lies "..". */
export function joined(...paths: string[]): string {
  const parts: string[] = [];
  for (const part of paths.join("/").split("/")) {
    if (part === ".." && parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return parts.join("/");
}

/** Where a path that is written in `folder` leads. Any absolute one leads outside, to "..". */
export function placeFrom(folder: string, written: string): string {
  return /^[/~]/.test(written) ? ".." : joined(folder, written);
}

export function wordsOf(text: string): string[] {
  const words = text.match(/(?:[^\s"']|"[^"]*"|'[^']*')+/g) ?? [];
  return words.map((word) => word.replace(/["']/g, ""));
}

function hasOpenQuote(text: string): boolean {
  return /["']/.test(text.replace(/"[^"]*"|'[^']*'/g, ""));
}

export function wholeStep(written: string): Step {
  return { written, shell: "", variables: "", folder: "", words: [], command: written };
}

export function stepsOf(written: string): Step[] {
  const links = written.trim().split(/\s*&&\s*/);
  if (BEYOND_A_CHAIN.test(written.trim()) || links.some(hasOpenQuote)) return [wholeStep(written)];
  const steps: Step[] = [];
  let shell = "";
  let folder = "";
  for (const link of links) {
    const variables = ASSIGNMENTS.exec(`${link} `)?.[0] ?? "";
    const words = wordsOf(link.slice(variables.length).replace(/\s\d?>>?\s*\S+/g, ""));
    if (words[0] === "cd" && !/^[\w.][^$]*$/.test(words[1] ?? "")) return [wholeStep(written)];
    if (words[0] === "cd") folder = joined(folder, words[1] ?? "");
    if (words.length === 0 || SHAPES_THE_SHELL.test(link)) shell += `${link} && `;
    else steps.push({ written, shell, variables, folder, words, command: shell + link });
  }
  return steps;
}
