import { execFileSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { createRig, taskIn } from "../rig/rig";
import { scriptedRig, TOKEN, USERS } from "./helpers";

const MESS = `
mkdir -p node_modules/a web/node_modules/b vendored/node_modules/c
echo a >node_modules/a/index.js; ln -s a/index.js node_modules/link
echo b >web/node_modules/b/index.js; echo c >vendored/node_modules/c/index.js
echo KEY=${TOKEN} >.env; echo KEY= >.env.example; echo A=1 >.env.test
truncate -s 51000000 dump.bin model.lfs; echo work >work.txt
mv old new; echo B=2 >web/.env
git add web && git commit -qm "With its dependencies"; echo .env >web/.gitignore`;

test("junk stays off every ref, is kept and is named, and what is meant to land does", async () => {
  const { rig, run, start } = await scriptedRig(MESS, {
    user: USERS.at(-1),
    files: {
      "vendored/node_modules/old.js": "",
      "old/.env.production": "A=1\n",
      ".gitattributes": "*.lfs filter=lfs\n",
    },
    config: { allowFiles: ".env.test" },
  });
  rig.git("lfs", "install", "--skip-repo");

  const { json } = await run();

  expect(rig.git("diff", "--name-only", json.base, "main").split("\n")).toEqual([
    ".env.example",
    ".env.test",
    "model.lfs",
    "new/.env.production",
    "vendored/node_modules/c/index.js",
    "web/.gitignore",
    "work.txt",
  ]);
  const onRefs = rig.git("log", "--all", "--name-only", "--format=");
  expect(onRefs).not.toMatch(/^(\.env|dump\.bin|(web\/)?node_modules\/.*)$/m);
  const ofEnv = execFileSync("git", ["hash-object", "--stdin"], { input: `KEY=${TOKEN}\n` });
  expect(() => rig.git("cat-file", "-e", String(ofEnv).trim())).toThrow();

  const notice = json.notices.find((text) => text.includes("left out"));
  for (const name of [".env (", "dump.bin (", " node_modules (", "web/node_modules ("]) {
    expect(notice).toContain(name);
  }
  const kept = /kept in (\S+):/.exec(notice)[1];
  expect(kept.startsWith(rig.env.WEFT_HOME)).toBe(true);
  const files = [".env", "dump.bin", "node_modules/link", "web/node_modules/b/index.js"];
  expect(files.map((file) => statSync(path.join(kept, file)).size)).toEqual([45, 51_000_000, 2, 2]);

  await start("clean");
  expect(existsSync(kept)).toBe(true);
  await start("clean", "--force");
  expect(existsSync(kept)).toBe(false);
});

test("a new key goes back to its agent, but not one that is allowed or that the base has", async () => {
  const [old, allowed] = ["x", "y"].map((letter) => TOKEN.replace(/.$/, letter));
  const rig = await createRig({
    tasks: { a: [] },
    files: { "old.js": `use("${old}");\n` },
    config: { review: false, allowFiles: ["fixtures/**"] },
  });
  const running = rig.start();
  await (await rig.started("a")).finish({
    "old.js": null,
    "moved.js": `use("${old}");\n`,
    "fixtures/token.txt": allowed,
    "api.js": `// The client.\nuse("${TOKEN}");\n`,
  });

  const again = await rig.started("a");
  expect(again.prompt).toContain("api.js:2 (github).");
  expect(again.prompt).not.toMatch(/moved\.js:|token\.txt:/);
  expect(rig.git("log", "--branches", "--format=%s", "--", "api.js")).toBe("");
  await again.finish({ "api.js": "use(process.env.TOKEN);\n" });

  const { json, stdout, stderr } = await running.ended;
  expect(taskIn(json, "a").state).toBe("done");
  expect(rig.git("log", "-p", "main")).not.toContain(TOKEN);
  expect(stdout + stderr).not.toContain(TOKEN);
});

test("what the user commits to the target meanwhile is neither junk nor a new secret", async () => {
  const rig = await createRig({ tasks: { a: [] }, config: { review: false } });
  const running = rig.start();
  const worker = await rig.started("a");
  rig.commit({ "README.md": "The user's\n", ".env": "A=1\n", "key.js": `use("${TOKEN}");\n` });
  await worker.finish({ "README.md": "The agent's\n" });
  await (await rig.started("resolver")).finish({ "README.md": "The user's\nThe agent's\n" });

  expect((await running.ended).code).toBe(0);
  expect(rig.git("show", "main:.env", "main:key.js")).toBe(`A=1\nuse("${TOKEN}");`);
});
