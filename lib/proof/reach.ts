import picomatch from "picomatch/posix";
import { isObject, type JsonObject, parseJson } from "@/lib/json";
import { placeFrom, wordsOf } from "@/lib/setup/steps";
import { MAKEFILES, makefileParts } from "./makefile";
import { baseName, folderOf } from "./paths";

/** What the gate's commands lead to in the repository. */
export interface Reach {
  /** Names or globs of scripts, in any package.json. */
  scripts: Set<string>;
  /** Targets of any makefile. The default one is "". */
  targets: Set<string>;
  /** Programs and configs that a command names by path. */
  files: Set<string>;
}

const WRAPPERS =
  /^(\w+=.*|if|then|else|do|!|exec|env|time|timeout|\d+[smh]?|npx|cross-env|uv|poetry|pdm|bundle|run|-.*)$/;
const SCRIPT_RUNNERS = /^(npm|pnpm|yarn|bun|turbo|nx|lerna|run-[sp]|npm-run-all2?|concurrently)$/;
const INTERPRETERS =
  /^(sh|bash|zsh|dash|source|\.|node|tsx|ts-node|bun|python[\d.]*|ruby|perl|php)$/;
const NAMES_A_CONFIG = /^(--config|--require|--import|--project|--rcfile|-c|-r|-p)$/;

export function manifestOf(text: string): JsonObject {
  const json = parseJson(text);
  return json.ok && isObject(json.value) ? json.value : {};
}

/** The scripts of a package.json that the gate runs, hooks included. */
export function reachedScripts({ scripts }: JsonObject, reach: Reach): [string, string][] {
  const isNamed = picomatch([...reach.scripts]);
  return Object.entries(isObject(scripts) ? scripts : {})
    .filter(([name]) => isNamed(name) || isNamed(name.replace(/^(pre|post)(?=.)/, "")))
    .map(([name, body]) => [name, String(body)]);
}

class Walk {
  readonly reach: Reach = { scripts: new Set(["test"]), targets: new Set(), files: new Set() };
  private readonly seen = new Set<string>();

  constructor(
    private readonly read: (path: string) => Promise<string>,
    private readonly manifests: readonly string[],
  ) {}

  async shell(text: string, start: string): Promise<void> {
    if (this.seen.has(`${start}\0${text}`)) return;
    this.seen.add(`${start}\0${text}`);
    let folder = start;
    const plain = text
      .replace(/^[ \t]*#.*/gm, "")
      .replace(/\$\(MAKE\)/g, "make")
      .replace(/\$\([\w.-]+\)/g, "_");
    for (const piece of plain.match(/(?:[^\n;&|()"']|"[^"]*"|'[^']*')+/g) ?? []) {
      const all = wordsOf(piece.replace(/^\s*[@+-]*|\s\d?>>?\s*\S+/g, ""));
      const first = all.findIndex((word) => !WRAPPERS.test(word));
      const [program = "", ...args] = first === -1 ? [] : all.slice(first);
      if (program === "cd" && /^[\w.][^$]*$/.test(args[0] ?? "")) {
        folder = placeFrom(folder, args[0] ?? "");
      } else {
        await this.command(program, args, folder);
      }
    }
  }

  private async command(program: string, args: string[], folder: string): Promise<void> {
    const name = baseName(program);
    const words = args.flatMap((arg) => (arg.startsWith("--") ? arg.split("=") : arg));
    const operands = args.filter((arg) => !arg.startsWith("-"));
    if (program.includes("/")) await this.file(program, folder);
    if (/^(ba|z|da)?sh$/.test(name) && /^-\w*c$/.test(args[0] ?? "")) {
      return this.shell(args[1] ?? "", folder);
    }
    const configs = words.filter((_, index) => NAMES_A_CONFIG.test(words[index - 1] ?? ""));
    // `node --check FILE` and `python -m TOOL FILE` read a file, and do not run it.
    const onlyReads = args.some((arg) => /^(--check|-[cemn])$/.test(arg));
    if (!(INTERPRETERS.test(name) && onlyReads) && !/^(grep|mkdir|cp|rm|wc|test|\[)$/.test(name)) {
      const script = INTERPRETERS.test(name) && operands.find((arg) => !configs.includes(arg));
      for (const file of script ? [script, ...configs] : configs) await this.file(file, folder);
    }
    if (SCRIPT_RUNNERS.test(name) || args[0] === "--run") await this.scripts(operands, folder);
    if (name === "make" || name === "just") await this.make(args, folder);
  }

  private async file(written: string, folder: string): Promise<void> {
    const path = placeFrom(folder, written);
    if (path.startsWith("..") || path === "" || this.reach.files.has(path)) return;
    this.reach.files.add(path);
    const text = await this.read(path);
    if (/\.(ba)?sh$/.test(path) || /^#!.*sh\b/.test(text)) await this.shell(text, folder);
  }

  private async scripts(operands: string[], folder: string): Promise<void> {
    for (const name of operands) if (/^\w[\w:*.-]*$/.test(name)) this.reach.scripts.add(name);
    for (const path of new Set([placeFrom(folder, "package.json"), ...this.manifests])) {
      const manifest = manifestOf(await this.read(path));
      for (const [, body] of reachedScripts(manifest, this.reach)) {
        await this.shell(body, folderOf(path));
      }
    }
  }

  private async make(args: string[], start: string): Promise<void> {
    const elsewhere = args.includes("-C") ? args[args.indexOf("-C") + 1] : undefined;
    const folder = placeFrom(start, elsewhere ?? "");
    const named = args.filter((arg) => arg !== elsewhere && /^[a-z][^=]*$/i.test(arg));
    const targets = named.length > 0 ? named : [""];
    for (const target of targets) this.reach.targets.add(target);
    for (const name of MAKEFILES) {
      const text = await this.read(placeFrom(folder, name));
      for (const part of makefileParts(text, targets).values()) await this.shell(part, folder);
    }
  }
}

/**
 * Follows the gate's commands through scripts and makefiles, as `read` gives them. `manifests` are
 * those of other packages, whose scripts a workspace's command may run.
 */
export async function reachOf(
  commands: readonly string[],
  read: (path: string) => Promise<string>,
  manifests: readonly string[] = [],
): Promise<Reach> {
  const walk = new Walk(read, manifests);
  for (const command of commands) await walk.shell(command, "");
  return walk.reach;
}
