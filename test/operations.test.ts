import { Command } from "commander";
import { expect, test } from "vitest";
import { TOOL_NAMES } from "@/lib/roles/policy";
import { registerCommands } from "@/server/cli/commands";
import { operations } from "@/server/operations";

test("no two operations share a name, which is their route", () => {
  const names = operations.map(({ name }) => name);
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test("each MCP tool is exactly one operation", () => {
  expect(operations.flatMap(({ mcp }) => mcp ?? []).sort()).toEqual(TOOL_NAMES.toSorted());
});

test("each command that an operation names exists", () => {
  const program = new Command();
  registerCommands(program);
  const find = (words) =>
    words.reduce((parent, word) => parent?.commands.find((each) => each.name() === word), program);
  const named = operations.flatMap(({ cli }) => cli ?? []);
  expect(named.filter((cli) => !find(cli.split(" ")))).toEqual([]);
});

test("an operation declares each input that names a file of the repository", () => {
  for (const { name, scope, input, paths = [] } of operations) {
    if (scope !== "repository") continue;
    const inputs = Object.keys(input.shape ?? input.in?.shape ?? {});
    const likely = inputs.filter((key) => ["plan", "spec", "path", "file", "dir"].includes(key));
    expect([name, likely.filter((key) => !paths.includes(key))]).toEqual([name, []]);
    expect([name, paths.filter((key) => !inputs.includes(key))]).toEqual([name, []]);
  }
});
