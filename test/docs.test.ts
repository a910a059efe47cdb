import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { Command, Help, type Option } from "commander";
import { expect, test } from "vitest";
import { registerCommands } from "@/server/cli/commands";
import { PROMISES } from "./rules/promises";

const read = (file: string) => readFileSync(file, "utf8");
const prose = (page: string) => read(page).replace(/^```.*?^```/gms, "");

const PAGES = readdirSync("docs", { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`)
  .concat("README.md");

function linksOf(page: string) {
  return [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(
    ([, file, anchor]) => ({
      page,
      file: file ? path.join(path.dirname(page), file) : page,
      anchor,
    }),
  );
}

/** As GitHub makes them. */
function anchorsOf(page: string) {
  return [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test("every guarantee names a test that exists", () => {
  const cells = read("docs/guarantees.md").matchAll(
    /(?<=\| |<br>)`([\w/.-]+)`: (.+?)(?=<br>| \|$)/gm,
  );
  const named = [...cells].map(([, file, words]) => ({ file: `test/${file}.test.ts`, words }));

  const testsIn = (file: string) =>
    file === "test/rules/simulation.test.ts" ? Object.values(PROMISES).join("\n") : read(file);

  expect(named.length).toBeGreaterThan(100);
  expect(
    named.filter(({ file, words }) => !existsSync(file) || !testsIn(file).includes(words)),
  ).toEqual([]);
});

test("every link leads to a file, and to a heading in it", () => {
  const broken = PAGES.flatMap(linksOf).filter(
    ({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test("every page can be reached from the README", () => {
  const reached = new Set(["README.md"]);
  for (const page of reached) {
    for (const { file } of linksOf(page)) if (PAGES.includes(file)) reached.add(file);
  }
  expect(PAGES.filter((page) => !reached.has(page))).toEqual([]);
});

const keyOf = (option: Option) => `${option.flags} ${option.description}`;

/** A flag that commands share is described once. `owners` says under which command. */
function section(command: Command, name: string, owners: Map<string, string>): string {
  const own: Option[] = [];
  const shared = new Map<string, string[]>();
  for (const option of command.options.filter(({ hidden }) => !hidden)) {
    const owner = owners.get(keyOf(option));
    if (owner) shared.set(owner, [...(shared.get(owner) ?? []), `\`${option.long}\``]);
    else own.push(option);
  }
  for (const option of own) owners.set(keyOf(option), name);

  const help = command
    .configureHelp({ helpWidth: 100, visibleOptions: () => own, visibleCommands: () => [] })
    .helpInformation();
  const others = [...shared].map(
    ([owner, flags]) => `\n${flags.join(", ")}: as for \`${owner}\`.\n`,
  );
  return `## ${name}\n\n\`\`\`\n${help.trim()}\n\`\`\`\n${others.join("")}`;
}

function sections(parent: Command, parentName: string, owners: Map<string, string>): string[] {
  const visible = new Help().visibleCommands(parent);
  return visible
    .filter((command) => command.name() !== "help")
    .flatMap((command) => {
      const name = `${parentName} ${command.name()}`;
      return [section(command, name, owners), ...sections(command, name, owners)];
    });
}

const INTRODUCTION = `# Commands

This page is generated from \`--help\`. A command that is given no run acts on the repository's latest. A flag that several commands share is described where it first appears.
`;

test("the page of commands is what --help prints; `vitest -u` writes it", async () => {
  const program = new Command("weft");
  registerCommands(program);
  const page = [INTRODUCTION, ...sections(program, "weft", new Map())].join("\n");
  await expect(page).toMatchFileSnapshot("../docs/reference/commands.md");
});
