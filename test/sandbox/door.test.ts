import { expect, test } from "vitest";
import { scriptedRig, USERS } from "./helpers";

const HELLO = JSON.stringify({
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "a", version: "1" },
  },
});

const AGENT = `
if [ "$WEFT_TASK" != parent ]; then echo made >"$WEFT_TASK.txt"; exit; fi
mkdir deep && cd deep
weft status --json >status.json
weft task create child --parent parent --prompt "Build the child." >added.txt 2>&1
echo "From a file." >text.md; weft add second --file text.md >>added.txt 2>&1
weft stop 2>stop.txt; echo "exit $?" >>stop.txt
echo '${HELLO}' | weft mcp >mcp.json
git init -q "$TMPDIR/other" && (cd "$TMPDIR/other" && weft list --json) >other.json`;

test("a confined agent reads the status and adds a subtask, and may do no more", async () => {
  const { rig, start } = await scriptedRig(AGENT, {
    user: USERS.at(-1),
    config: { sandbox: "strict" },
  });
  await start("task", "create", "parent", "--prompt", "Build the parent.");
  expect(await start("task", "start", "parent")).toMatchObject({ exitCode: 0 });

  const { id, tasks } = JSON.parse((await start("status", "--json")).stdout);
  const written = (file: string) => rig.git("show", `${tasks[0].attempts[0].ref}:deep/${file}`);
  expect(JSON.parse(written("status.json"))).toMatchObject({ id, sandbox: "strict" });
  expect(written("added.txt")).toContain("Task child was added");
  expect(tasks.map(({ title }) => title).slice(1)).toEqual([
    expect.stringContaining("child"),
    "From a file.",
  ]);
  expect(written("stop.txt")).toMatch(/Only a person.*exit 2$/s);
  expect(JSON.parse(written("mcp.json")).result.serverInfo.name).toBe("weft");
  expect(written("other.json")).not.toContain(id);
});
