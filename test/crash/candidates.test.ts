import { expect, test } from "vitest";
import { createRig, eventually, isAlive, taskIn } from "../rig/rig";

test("killed while candidates work, at their gate and under the judge: none is lost or built twice, and one lands", async () => {
  const rig = await createRig({
    tasks: { a: { candidates: 3 } },
    config: { validate: "steered", attempts: 1, gateConcurrency: 1, review: false },
    on: { gate: (gate) => gate.exit(0) },
  });
  let running = rig.start();
  async function killAndResume() {
    running.child.kill("SIGKILL");
    await running.ended;
    await eventually(() => expect(rig.seen.filter(({ pid }) => isAlive(pid))).toEqual([]));
    running = rig.spawn(["resume", "--json"]);
  }

  const agents = [await rig.started("a"), await rig.started("a"), await rig.started("a")];
  const [one, two, three] = agents.sort((a, b) => a.env.WEFT_CANDIDATE - b.env.WEFT_CANDIDATE);
  rig.on.gate = null;
  await one.exit(1);
  two.write({ "a.txt": "half of two" });
  await three.finish({ "a.txt": "three" });
  await rig.started("gate");
  await rig.statusWhen((status) => taskIn(status, "a").candidates[0].state === "failed");
  rig.on.gate = (gate) => gate.exit(0);
  rig.on.worker = (agent) => agent.finish({ "a.txt": `${agent.read("a.txt")}, and the rest` });
  await killAndResume();

  await rig.started("judge");
  rig.on.judge = (judge) => judge.finish({}, { winner: "2", why: "It is whole." });
  await killAndResume();

  const { code, json } = await running.ended;
  expect(code).toBe(0);
  expect(rig.landed("main")).toEqual(["a"]);
  expect(rig.read("a.txt")).toBe("half of two, and the rest");
  const workers = rig.seen.filter(({ role }) => role === "worker");
  expect(workers.map(({ env }) => env.WEFT_CANDIDATE).sort()).toEqual(["1", "2", "2", "3"]);
  expect(rig.git("show", `${taskIn(json, "a").candidates[2].ref}:a.txt`)).toBe("three");
});
