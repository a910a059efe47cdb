import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import which from "which";
import { onlyInLongSuite } from "../rig/long";
import { startManager } from "../rig/manager";
import { packagingIn } from "../rig/package";

const folder = realpathSync(mkdtempSync(path.join(tmpdir(), "weft-install-")));
const { env, run, pack } = packagingIn(folder);
const node = which.sync("node", { path: env.PATH });
const newFolder = () => mkdtempSync(path.join(folder, "place-"));

let packed: Awaited<ReturnType<typeof pack>>;
let tarball: string;

beforeAll(async () => {
  packed = await pack();
  tarball = path.join(folder, packed.filename);
});

afterAll(() => rmSync(folder, { recursive: true, force: true, maxRetries: 10 }));

/** Each returns the path of the installed command. */
const INSTALL = {
  async globally(...args: string[]) {
    const place = newFolder();
    await run("npm", ["install", "--global", "--prefix", place, ...args], { cwd: folder });
    return path.join(place, "bin", "weft");
  },
  async "into a project"(...args: string[]) {
    const place = newFolder();
    writeFileSync(path.join(place, "package.json"), "{}");
    await run("npm", ["install", ...args], { cwd: place });
    return path.join(place, "node_modules", ".bin", "weft");
  },
};

async function demo(weft: string, home = newFolder()) {
  const options = { cwd: home, env: { ...env, WEFT_HOME: home } };
  return JSON.parse(await run(weft, ["demo", "--json"], options).catch(({ stdout }) => stdout));
}

function packageRootOf(weft: string) {
  return path.dirname(path.dirname(realpathSync(weft)));
}

async function expectWorking(weft: string) {
  expect(path.basename(path.dirname(packageRootOf(weft)))).toBe("node_modules");
  const home = newFolder();
  expect(await demo(weft, home)).toMatchObject({ state: "done", applied: true });

  await using manager = await startManager({ node, cli: weft, home });
  const page = await (await manager.send("/")).text();
  const script = await manager.send(/src="(\/_next\/[^"]+\.js)"/.exec(page)[1]);
  expect(script.status).toBe(200);
  expect((await manager.request("/api/workspaces")).status).toBe(200);

  const terminal = 'require("node-pty").spawn("echo", ["a terminal"]).onData(console.log)';
  const cwd = packageRootOf(weft);
  expect(await run(node, ["--input-type=commonjs", "-e", terminal], { cwd })).toContain("terminal");
}

test("the tarball holds the built product and no sources", () => {
  const top = new Set(packed.files.map((file) => file.path.split("/")[0]));
  top.delete("README.md");
  expect([...top].sort()).toEqual([
    "LICENSE",
    "dist",
    "examples",
    "node_modules",
    "package.json",
    "weft.schema.json",
  ]);
});

const PATIENCE = { timeout: 30 * 60_000 };

test(
  "installed from a tarball, it works, and explains a SQLite that is not set up",
  PATIENCE,
  async () => {
    if (!process.env.WEFT_TEST_INSTALL) onlyInLongSuite();
    const weft = await INSTALL.globally(tarball);
    await expectWorking(weft);

    const remove = (name) =>
      rmSync(path.join(packageRootOf(weft), "node_modules", name), {
        recursive: true,
        force: true,
      });
    remove("better-sqlite3-prebuilt");
    remove("better-sqlite3");
    expect((await demo(weft)).error.message).toContain("SQLite is missing");
  },
);

// `npm run test:install` adds these. Most build the whole package again, from the last commit.
describe.runIf(process.env.WEFT_TEST_INSTALL === "all")("every other way in", PATIENCE, () => {
  test("with install scripts blocked, it works, or says so and names a command that helps", async () => {
    const weft = await INSTALL.globally(tarball, "--ignore-scripts");
    if (Number(await run(node, ["-p", "process.versions.napi"])) < 10) {
      const { message, hint } = (await demo(weft)).error;
      expect(message).toContain("npm blocked the install script");
      await run("sh", ["-c", hint.slice(hint.indexOf("npm run"))]);
    }
    await expectWorking(weft);
  });

  test("a fresh clone packs and installs, serves the app with npm start, and runs npm test", async () => {
    const cwd = newFolder();
    await run("git", ["clone", "-q", process.cwd(), cwd]);
    const filename = (await run("npm", ["pack", "--silent"], { cwd })).trim();
    await expectWorking(await INSTALL.globally(path.join(cwd, filename)));

    // `npm start` must install the packages by itself. The build is kept, to save minutes.
    rmSync(path.join(cwd, "node_modules"), { recursive: true });
    const options = { cwd, env: { ...env, WEFT_HOME: newFolder() } };
    const started = spawn("npm", ["start", "--", "--port", "0", "--no-open"], {
      ...options,
      stdio: ["ignore", "pipe", "inherit"],
    });
    const exited = once(started, "exit");
    let status: number;
    for await (const line of createInterface(started.stdout)) {
      const url = /running at (\S+)/.exec(line)?.[1];
      if (!url) continue;
      status = (await fetch(url)).status;
      await run(node, ["dist/cli.js", "manager", "--stop"], options);
    }
    expect([status, await exited]).toEqual([200, [0, null]]);

    // Those that lean most on SQLite, on git and on a terminal.
    const some = ["repositories/records", "repositories/checkout", "scenarios/human-review"];
    await run("npm", ["test", "--", ...some], { cwd });
  });

  test("from a tarball into a project", async () => {
    await expectWorking(await INSTALL["into a project"](tarball));
  });

  test.for(Object.keys(INSTALL))("from a git URL, %s", async (where) => {
    const url = `git+${pathToFileURL(process.cwd())}`;
    await expectWorking(await INSTALL[where]("--allow-git=all", url));
  });
});
