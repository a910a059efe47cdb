import { expect, onTestFinished, test } from "vitest";
import { createFleet } from "../remote/fleet";
import { connect } from "../rig/mcp";
import { createRig, writesOwnFile } from "../rig/rig";
import { batchOf, plansOneTask, statesOf, writePlans } from "./rig";

test("an MCP client starts, stops, resumes and answers a batch, and `do` leaves it its items", async () => {
  const rig = await createRig({ config: { review: false }, on: { planner: plansOneTask } });
  batchOf(rig);
  const { call, refused } = await connect(rig);
  const items = [{ plan: writePlans(rig, "a")[0] }, { text: "Add a greeting" }];
  expect((await refused("start_batch", { items, pr: true })).message).toContain("Only a person");
  const { id: batch } = await call("start_batch", { items, settings: { concurrency: 1 } });

  (await rig.started("a")).write({ "begun.txt": "begun\n" });
  expect((await refused("start_from_text", { text: "add a greeting." })).message).toContain(batch);
  const meanwhile = await call("wait_for_batch", { batch, timeout_seconds: 0 });
  expect(statesOf(meanwhile)).toEqual(["running", "pending"]);
  expect((await call("stop_batch", { batch })).state).toBe("interrupted");

  rig.on.worker = (agent) =>
    agent.task === "1" && !agent.prompt.includes("In French")
      ? agent.finish({}, { status: "needs_help", summary: "Which language?" })
      : writesOwnFile(agent);
  await call("resume_batch", { batch });
  const waiting = await call("wait_for_batch", { batch });
  expect(statesOf(waiting)).toEqual(["done", "waiting"]);
  expect(rig.git("show", `${waiting.items[0].target}:begun.txt`)).toBe("begun");

  await call("answer_task", { run: waiting.items[1].run, task: "1", answer: "In French" });
  expect((await call("wait_for_batch", { batch })).state).toBe("done");
  expect((await call("list_batches")).batches).toEqual([await call("batch_status", { batch })]);
});

test("what `do` takes while a new batch checks its base is left out of that batch", async () => {
  const config = { review: false, validate: "steered" };
  const rig = await createRig({ config, on: { worker: writesOwnFile } });
  batchOf(rig);
  rig.write({ "list.md": "- Add a greeting\n- Add a farewell\n" });
  const batch = rig.weft("batch", "--file", "list.md", "--no-plan", "--json");
  const baseCheck = await rig.started("gate");

  rig.on.gate = (gate) => gate.exit(0);
  expect((await rig.weft("do", "Add a greeting", "--no-plan")).code).toBe(0);
  await baseCheck.exit(0);
  const { json } = await batch;
  expect(json.items).toMatchObject([{ title: "Add a farewell", state: "done" }]);
  expect(rig.count("worker")).toBe(2);
});

test("a batch's items are planned and built by remote workers, and --web shows the batch", async () => {
  const { rig, server, worker } = await createFleet({
    config: { review: false, validate: "true" },
    on: { worker: writesOwnFile, planner: plansOneTask },
  });
  batchOf(rig);
  rig.env.WEFT_MANAGER_PORT = "0";
  onTestFinished(async () => void (await rig.weft("manager", "--stop")));
  const { home } = await worker("one");
  rig.write({ "list.md": "1. Add a greeting\n" });
  const items = [...writePlans(rig, "a"), "--file", "list.md"];

  const flags = ["--queue", server.url, "--web", "--json"];
  const { code, json, stderr } = await rig.weft("batch", ...items, ...flags);
  expect([code, statesOf(json)]).toEqual([0, ["done", "done"]]);
  expect(rig.seen.map(({ cwd }) => cwd.startsWith(home))).toEqual([true, true, true]);
  const page = /Watch the batch at (\S+)/.exec(stderr)[1];
  expect(new URL(page).searchParams.get("batch")).toBe(json.id);
  expect((await fetch(page)).status).toBe(200);
});
