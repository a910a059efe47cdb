import { execFileSync } from "node:child_process";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { CLI, createRig } from "../rig/rig";

const start = { command: "sh", args: ["-c", expect.any(String), process.execPath, CLI, "mcp"] };

test("an install merges into each client's config, keeps the rest, and is safe to repeat", async () => {
  const rig = await createRig();
  const lint = { matcher: "Bash", hooks: [{ type: "command", command: "lint" }] };
  const weft = {
    command: "/old/node",
    args: ["/old/cli.js", "mcp", "--name", "ann"],
    env: { A: "1" },
  };
  const codex = '# Mine\r\nmodel = "m"\r\n\r\n[mcp_servers.other]\r\ncommand = "other"\r\n';
  rig.write({
    ".mcp.json": `\uFEFF${JSON.stringify({ mcpServers: { other: { command: "other" }, weft } }, null, "\t")}`,
    ".claude/settings.json": JSON.stringify({ model: "m", hooks: { PreToolUse: [lint] } }),
    ".codex/config.toml": codex,
    "opencode.jsonc": '{\n  // Mine\n  "theme": "dark",\n}\n',
  });
  const install = async (what: string) => (await rig.weft("install", what, "--json")).json.files;
  await install("mcp");
  await install("hooks");

  expect(JSON.parse(rig.read(".mcp.json").slice(1)).mcpServers).toEqual({
    other: { command: "other" },
    weft: { command: start.command, args: [...start.args, "--name", "ann"], env: { A: "1" } },
  });
  expect(JSON.parse(rig.read(".claude/settings.json"))).toMatchObject({
    model: "m",
    hooks: { PreToolUse: [lint, { hooks: [{ command: expect.stringMatching(/ hook claude$/) }] }] },
  });
  expect(rig.read(".codex/config.toml").startsWith(codex)).toBe(true);
  expect(parseToml(rig.read(".codex/config.toml")).mcp_servers).toMatchObject({ weft: start });
  expect(parseToml(rig.read(".codex/agents/weft-worker.toml")).name).toBe("weft-worker");
  expect(rig.read("opencode.jsonc")).toMatch(/\/\/ Mine.*"weft"/s);
  const again = [...(await install("mcp")), ...(await install("hooks"))];
  expect(new Set(again.map(({ outcome }) => outcome))).toEqual(new Set(["unchanged"]));

  const current = rig.read(".codex/config.toml");
  rig.write({
    ".codex/config.toml": current.replace(CLI, "/moved/cli.js"),
    ".qwen/settings.json": "{ oops",
  });
  expect(await rig.weft("install", "mcp")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("settings.json cannot be changed safely: line 1"),
  });
  expect(rig.read(".codex/config.toml")).toContain("/moved/");
  await rig.weft("install", "mcp", "--target", "codex");
  expect(rig.read(".codex/config.toml")).toBe(current);
});

test("Codex goes on starting after the Node that installed Weft's entry is gone", async () => {
  const rig = await createRig();
  await rig.weft("install", "mcp", "--target", "codex", "--user");
  const { command, args, required } = parseToml(rig.read("../home/.codex/config.toml")).mcp_servers
    .weft;
  expect(required).toBe(false);

  const upgraded = args.map((word) => (word === process.execPath ? "/removed/node" : word));
  const help = execFileSync(command, [...upgraded, "--help"], { env: rig.env, encoding: "utf8" });
  expect(help).toContain("weft mcp");
});
