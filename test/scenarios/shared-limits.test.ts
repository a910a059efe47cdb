import { existsSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { CLI, createRig, eventually, taskIn, writesOwnFile } from "../rig/rig";

const waitsForLimit = ({ waitingFor }) => waitingFor === "limit";

test("runs in two repositories take turns within the machine's limit, and a kill frees a place", async () => {
  const config = { review: false };
  const big = await createRig({ tasks: { a: [], b: [], c: [] }, config });
  const small = await createRig({ tasks: { x: [], y: [] }, config });
  small.env.WEFT_HOME = big.env.WEFT_HOME;
  await big.weft("limits", "--agents", "1");

  const first = big.start();
  const a = await big.started("a");
  const second = small.start();
  const waiting = await small.statusWhen(waitsForLimit);
  expect(taskIn(waiting, "x")).toMatchObject({ state: "pending", attempts: [] });
  expect(taskIn(waiting, "x").waitsFor).toContain("all runs together may have 1 agent at once");
  expect((await big.weft("limits")).stdout).toMatch(/Agents at once +1 +1 in use, 4 waiting/);

  await writesOwnFile(a);
  const x = await small.started("x");
  await big.statusWhen(waitsForLimit);
  await writesOwnFile(x);
  await big.started("b");
  expect(small.count("worker")).toBe(1);

  first.child.kill("SIGKILL");
  await writesOwnFile(await small.started("y"));
  expect((await second.ended).code).toBe(0);
});

test("gateConcurrency holds across one repository's runs, from the check of the base on", async () => {
  const config = { review: false, validate: "steered", gateConcurrency: 1 };
  const rig = await createRig({ tasks: { a: [], b: [] }, config });
  const start = (file) => rig.spawn([`tasks/${file}.json`, "--into", `to-${file}`, "--json"]);
  const first = start(1);
  const ofBase = await rig.started("gate");
  const second = start(2);
  await eventually(() =>
    expect(second.output.stderr).toContain("this repository's runs may have 1 gate"),
  );
  await ofBase.exit(0);
  await (await rig.started("gate")).exit(0);

  await writesOwnFile(await rig.started("a"));
  const ofA = await rig.started("gate");
  await writesOwnFile(await rig.started("b"));
  await rig.statusWhen(waitsForLimit);
  expect(rig.count("gate")).toBe(3);
  rig.on.gate = (gate) => gate.exit(0);
  await ofA.exit(0);
  expect([(await first.ended).code, (await second.ended).code]).toEqual([0, 0]);
});

test("no agent changes the limits, even unconfined and from another folder", async () => {
  const weft = `"${process.execPath}" "${CLI}" limits --agents 9`;
  const command = `(${weft}; cd / && env -u WEFT_RUN -u WEFT_ROLE ${weft}) >said.txt 2>&1; true`;
  const rig = await createRig({ tasks: { a: { command } }, config: { review: false } });
  await rig.run("--sandbox", "off");
  expect(rig.read("said.txt").match(/Only a person may/g)).toHaveLength(2);
  expect((await rig.weft("limits", "--json")).json.agents).toBeNull();
  // With no limit set, a run leaves no trace of the pool.
  expect(existsSync(path.join(rig.env.WEFT_HOME, "pool"))).toBe(false);
});
