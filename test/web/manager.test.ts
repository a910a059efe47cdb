import { once } from "node:events";
import { chmodSync, existsSync, readFileSync, renameSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { operations } from "@/server/operations";
import { writeScript } from "../repositories/helpers";
import { CLI, startManager } from "../rig/manager";
import { createRig, eventually, type Rig } from "../rig/rig";
import { openShell, PLAIN_SHELL } from "../rig/terminal";
import { filesHolding } from "./checkout";

function managerOf(rig: Rig, args: string[] = []) {
  const env = { ...rig.env, ...PLAIN_SHELL };
  return startManager({ cwd: rig.root, home: rig.env.WEFT_HOME, env, args });
}

/** Stands in for the user's browser, and notes its arguments. */
function fakeBrowser(rig: Rig) {
  const notes = path.join(rig.folder, "opened");
  const script = `#!/bin/sh\necho "$@" > '${notes}.new' && mv '${notes}.new' '${notes}'\n`;
  writeScript(rig.folder, "bin/xdg-mime", "echo unknown.desktop");
  for (const name of ["xdg-open", "open"]) {
    rig.write({ [`../bin/${name}`]: script });
    chmodSync(path.join(rig.folder, "bin", name), 0o755);
  }
  return { notes, env: { PATH: `${rig.folder}/bin:${rig.env.PATH}` } };
}

test("a second manager reuses the first, and opens a browser with no code in its arguments", async () => {
  const rig = await createRig();
  await using manager = await managerOf(rig);
  expect(manager.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(await manager.api("/api/workspaces")).toMatchObject([{ path: rig.root }]);

  const browser = fakeBrowser(rig);
  const { code, json } = await rig.spawn(["manager", "--port", "0", "--json"], browser).ended;
  expect(code).toBe(0);
  expect(json).toMatchObject({ url: manager.url, pid: manager.pid, password: manager.password });
  const opened = await eventually(() => readFileSync(browser.notes, "utf8").trim());
  const secret = json.link.split("#code=")[1];
  expect(readFileSync(new URL(opened), "utf8")).toContain(json.link);
  expect(opened + manager.output()).not.toContain(secret);
});

test.runIf(process.platform === "linux")(
  "the sign-in page goes to the default browser, whatever opens .html files",
  async () => {
    const rig = await createRig();
    await using _manager = await managerOf(rig);
    const browser = fakeBrowser(rig);
    renameSync(`${rig.folder}/bin/xdg-open`, `${rig.folder}/bin/firefox`);
    writeScript(rig.folder, "bin/xdg-mime", "echo firefox.desktop");
    await rig.spawn(["manager"], browser).ended;
    expect(await eventually(() => readFileSync(browser.notes, "utf8"))).toMatch(/^file:.*html/);
  },
);

test("`npm start` does not make Weft's own clone a workspace", async () => {
  const cwd = path.resolve(CLI, "../..");
  await using manager = await startManager({ cwd, env: { npm_lifecycle_event: "start" } });
  expect(await manager.api("/api/workspaces")).toEqual([]);
});

test("a busy port is explained, and opens no browser", async () => {
  const rig = await createRig();
  const other = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void other.close());
  await once(other, "listening");
  const port = String((other.address() as AddressInfo).port);
  const browser = fakeBrowser(rig);
  const { code, stderr } = await rig.spawn(["manager", "--port", port], browser).ended;
  expect(code).toBe(2);
  expect(stderr).toContain(`Another program is using port ${port}.`);
  expect(stderr).toContain("weft manager --port N");
  expect(existsSync(browser.notes)).toBe(false);
});

test.runIf(process.platform === "linux")(
  "another address than 127.0.0.1 prints a warning",
  async () => {
    await using manager = await startManager({ args: ["--host", "127.0.0.2"] });
    expect(manager.url).toContain("//127.0.0.2:");
    await eventually(() => expect(manager.output()).toContain("Warning: listening on 127.0.0.2"));
    expect((await manager.send("/api/workspaces")).status).toBe(401);
  },
);

test("signing out and resetting the password close live sockets", async () => {
  const rig = await createRig();
  await using manager = await managerOf(rig);
  const [{ id }] = await manager.api("/api/workspaces");
  const token = await manager.newToken();
  const [leaving, staying] = [await openShell(manager, id, token), await openShell(manager, id)];

  await manager.send("/api/logout", {}, { Authorization: `Bearer ${token}` });
  await leaving.closed;
  staying.type("echo still''-here\r");
  await staying.shows("still-here");

  const { json } = await rig.weft("manager", "--reset-password", "--json");
  await staying.closed;
  expect((await manager.request("/api/workspaces")).status).toBe(401);
  expect((await manager.send("/api/login", { password: manager.password })).status).toBe(401);
  expect((await manager.send("/api/login", { password: json.password })).status).toBe(200);
});

test("--web starts a manager in the background, and stopping it leaves the run going", async () => {
  const rig = await createRig({ tasks: { a: [] }, config: { review: false } });
  rig.env.WEFT_MANAGER_PORT = "0";
  onTestFinished(async () => void (await rig.weft("manager", "--stop")));
  const run = rig.start("--web");
  const worker = await rig.started("a");
  const [, page, password] = await eventually(() => {
    const found = run.output.stderr.match(/Watch the run at (\S+)\nPassword: (\S+)/);
    expect(found).not.toBeNull();
    return found;
  });
  expect(page).toMatch(/\/run\/\?workspace=\w+&run=[\w-]+$/);
  expect(filesHolding(path.join(rig.env.WEFT_HOME, "manager"), password)).toEqual([]);

  expect((await rig.weft("manager", "--stop", "--json")).json).toEqual({ stopped: true });
  expect((await rig.weft("manager", "--stop", "--json")).json).toEqual({ stopped: false });
  await worker.finish({ "a.txt": "a\n" });
  expect((await run.ended).code).toBe(0);
});

test("the API describes every operation, and reads typed inputs from a query", async () => {
  const rig = await createRig({ tasks: { 1: [], 2: [], 3: [] } });
  await using manager = await managerOf(rig);
  const { paths } = await manager.api("/api/openapi.json");
  const described = Object.values(paths).map((item) => (item.get ?? item.post).operationId);
  const grants = ["read-only-link", "mcp-token", "revoke"];
  expect(described).toEqual(["login", ...grants, ...operations.map(({ name }) => name)]);

  const [{ id }] = await manager.api("/api/workspaces");
  const check = (query: string) => manager.request(`/api/workspaces/${id}/check-plan?${query}`);
  const ids = async (query: string) =>
    (await (await check(`plan=tasks&${query}`)).json()).tasks.map((task) => task.id);
  expect(await ids('only=["1","3"]')).toEqual(["1", "3"]);
  expect(await ids("only=1&only=3")).toEqual(["1", "3"]);
  expect(await ids("only=2")).toEqual(["2"]);
  const refused = await check("");
  expect(refused.status).toBe(400);
  expect((await refused.json()).error).toMatchObject({
    code: "bad-input",
    message: expect.stringMatching(/^plan: /),
  });
});
