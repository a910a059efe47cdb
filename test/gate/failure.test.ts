import { readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { oneTask } from "../repositories/helpers";

const OUTPUT = path.resolve(import.meta.dirname, "../fixtures/gate-output/node-test-tap.txt");
const wholeIn = (text: string) => readFileSync(/whole output is in (\S+)/.exec(text)[1], "utf8");

test("the agent and the user see the failing tests, and where the whole output is", async () => {
  const validate = ["echo the linter", `test ! -e bad || { cat ${OUTPUT}; exit 1; }`];
  const rig = await oneTask({ config: { attempts: 2, validate } });
  const whole = readFileSync(OUTPUT, "utf8");
  let readByAgent: string;
  rig.on.worker = (agent) => {
    if (agent.read("bad")) readByAgent = wholeIn(agent.prompt);
    return agent.finish({ bad: agent.env.WEFT_ATTEMPT });
  };
  const { stdout } = await rig.weft("tasks");
  const repair = rig.seen[1];

  expect(repair.prompt).toMatch(/not ok 2 - adds up a basket.*not ok 150/s);
  expect(repair.prompt).toContain(`output is in ${path.dirname(repair.env.WEFT_CONTEXT)}/`);
  expect(readByAgent).toBe(whole);
  expect(stdout).toContain("not ok 2 - adds up a basket");
  expect(wholeIn(stdout)).toBe(whole);

  rig.commit({ bad: "" });
  rig.plan({ b: [] });
  const { message } = (await rig.run()).json.error;
  expect(message).toMatch(/fails before any task.*not ok 2/s);
  expect(wholeIn(message)).toBe(whole);
});

test("a source file that git ignores is kept and named, and a file that git only shows as changed is nobody's edit", async () => {
  const rig = await oneTask({
    tasks: { a: { files: ["web/", ".gitignore"] } },
    files: { "legacy.txt": "one\r\ntwo\r\n", ".gitignore": "lib/\nbuild/\n", "src/main.ts": "" },
    config: {
      setup: "mkdir -p src/build && touch src/build/by-setup.js",
      validate: "test ! -e web/page.js || test -e web/lib/greet.js",
    },
  });
  rig.commit({ ".gitattributes": "*.txt text eol=lf\n" });
  rig.on.worker = (agent) => {
    const kept = /copy is kept in (\S+)/.exec(agent.prompt)?.[1];
    const greet = kept ? readFileSync(`${kept}/web/lib/greet.js`, "utf8") : "hello";
    return agent.finish({
      "legacy.txt": agent.read("legacy.txt"),
      "web/page.js": "",
      "web/lib/greet.js": greet,
      "lib/main.js": "compiled",
      ...(!kept && { "build/bundle.js": "", "src/build/command.ts": "" }),
      ...(kept && { ".gitignore": "/lib/\nbuild/\n" }),
    });
  };
  const { json } = await rig.run();

  expect(json.notices.at(-1)).toMatch(
    /ignores the new src\/build\/command.ts\W+(and )?web\/lib\/greet.js, so/,
  );
  expect(rig.git("show", "--name-only", "--format=")).toBe(
    ".gitignore\nweb/lib/greet.js\nweb/page.js",
  );
  expect(rig.read("web/lib/greet.js")).toBe("hello");
});

test("a gate that is killed for memory, and a dependency outside the repository, are named as such", async () => {
  const rig = await oneTask({
    files: { "app/package.json": '{"dependencies":{"shared":"file:../../shared"}}' },
    config: { validate: "kill -9 $$" },
  });
  rig.write({ "../shared/package.json": "{}" });
  const { message } = (await rig.run()).json.error;
  expect(message).toMatch(/lack of memory.*needs \.\.\/shared, which lies outside the repository/);
});
