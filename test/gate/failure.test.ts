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
