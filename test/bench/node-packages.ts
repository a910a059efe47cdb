import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { onTestFinished } from "vitest";
import { readIn, writeFiles } from "../rig/steered";
import { type Ecosystem, filler } from "./installing";

const TEST = `const { test } = require("node:test");
const { equal } = require("node:assert");
test("a dependency loads", () => equal(require("part-0"), "part-0"));
`;

const ALL_TESTS = `node -e 'for (const file of fs.readdirSync("test")) require("./test/" + file)'`;

/** A registry on loopback, with version 1.0.0 of each tarball in `shelf`. */
async function serve(shelf: string) {
  const server = createServer(({ url, headers }, response) => {
    const name = path.basename(url, ".tgz");
    const file = path.join(shelf, `${name}.tgz`);
    if (!existsSync(file)) return response.writeHead(404).end();
    const bytes = readFileSync(file);
    if (url.endsWith(".tgz")) return response.end(bytes);
    const integrity = `sha512-${createHash("sha512").update(bytes).digest("base64")}`;
    const dist = { tarball: `http://${headers.host}/${name}.tgz`, integrity };
    const versions = { "1.0.0": { ...manifestOf(name), dist } };
    return response.end(JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}

function manifestOf(name: string) {
  return { name, version: "1.0.0", bin: { [name]: "index.js" } };
}

/** A project with `count` packages, of 250 files and 2.6 MB each. */
export function nodePackages(count: number, { setup, lock, lockFile }): Ecosystem {
  return {
    setup,
    installer: setup,
    validate: "npm test",
    test: { name: "test/TASK.js", text: TEST },
    async stock(shelf, shell) {
      const names = Array.from({ length: count + 2 }, (_, index) => `part-${index}`);
      for (const name of names) {
        writeFiles(path.join(shelf, "package"), {
          "package.json": JSON.stringify(manifestOf(name)),
          "index.js": `#!/usr/bin/env node\nmodule.exports = "${name}";\n`,
          ...filler(250, 10_400, (index) => `lib/${index % 10}/${index}.js`, "//"),
        });
        await shell(`tar cf - package | gzip -1 >${name}.tgz`, shelf);
        rmSync(path.join(shelf, "package"), { recursive: true });
      }
      const npmrc = `registry=${await serve(shelf)}\naudit=false\nfund=false\n`;
      const project = path.join(shelf, "project");
      const states = [];
      for (const wanted of [count, count + 1, count + 2]) {
        const dependencies = Object.fromEntries(
          names.slice(0, wanted).map((name) => [name, "1.0.0"]),
        );
        const manifest = { name: "app", scripts: { test: ALL_TESTS }, dependencies };
        const files = {
          ".gitignore": "node_modules/\n",
          ".npmrc": npmrc,
          "package.json": JSON.stringify(manifest, null, 2),
        };
        writeFiles(project, files);
        await shell(lock, project);
        states.push({ ...files, [lockFile]: readIn(project, lockFile) });
      }
      return states;
    },
  };
}
