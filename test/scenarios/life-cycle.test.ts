import { describe, expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { connect } from "../rig/mcp";
import { CLI, createRig, taskIn, writesOwnFile } from "../rig/rig";
import { writeFiles } from "../rig/steered";

const WEFT = `"${process.execPath}" "${CLI}"`;

describe("who may change the gate", () => {
  test("an agent cannot, whatever it does to its variables, and a person's change is shown", async () => {
    const tries = [
      `${WEFT} edit a --validate true`,
      `env -i PATH="$PATH" HOME="$HOME" WEFT_HOME="$WEFT_HOME" ${WEFT} resume --validate true --detach`,
      `${WEFT} add b Anything --validate true`,
    ];
    const command = `touch broken; ${tries.map((each) => `${each} 2>>said`).join("; ")}; true`;
    const rig = await createRig({
      tasks: { a: { command } },
      config: { validate: "test ! -e broken", attempts: 1, review: false, fixPasses: 0 },
    });
    const { code, json } = await rig.run("--sandbox", "off");
    expect([code, rig.read("broken"), json.tasks.length]).toEqual([1, null, 1]);
    const said = rig.git("show", `${taskIn(json, "a").attempts[0].ref}:said`);
    expect(said.match(/Only a person may .*the agent of task a/g)).toHaveLength(3);
    expect(json.notices.join()).toContain("The agent of task a tried `weft resume`");

    const edited = await rig.weft("edit", "a", "--validate", "true", "--no-start", "--json");
    expect(edited.json.state).toBe("interrupted");
    expect(edited.json.notices).toContain(
      "A person changed the gate of task a from the run's own to `true`.",
    );
  });

  test("next never offers to approve over a red gate, and a client may not", async () => {
    const rig = await createRig({
      tasks: { a: [] },
      config: { validate: "test ! -e broken", validateAt: "end", fixPasses: 0, review: false },
      on: {
        worker: (agent) => agent.finish({ broken: "", "a.txt": "a" }),
        fixer: (agent) => agent.finish({ broken: null }),
      },
    });
    const { json } = await rig.run();
    const manager = await connect(rig);
    expect(await manager.refused("approve_result")).toMatchObject({ code: "wrong-role" });
    expect(json.next).toBe(`weft review request-changes --run ${json.id}`);
    await rig.weft(...json.next.split(" ").slice(1));
    expect((await rig.weft("wait")).code).toBe(0);
    expect([rig.read("a.txt"), rig.read("broken")]).toEqual(["a", null]);
  });
});

test("two tasks that fail the gate alone are joined in a stopped run, and land as one commit", async () => {
  const rig = await createRig({
    tasks: { a: [], b: [], c: ["b"] },
    config: {
      validate: "test $(ls a.txt b.txt 2>/dev/null | wc -l) != 1",
      attempts: 1,
      review: false,
    },
    on: { worker: writesOwnFile },
  });
  expect((await rig.run()).code).toBe(1);
  const joined = await rig.weft("edit", "a", "--join", "b", "--no-start", "--json");
  expect(joined.json).toMatchObject({ state: "interrupted", pid: null });

  const restarted = await rig.weft("edit", "c", "--title", "Last");
  expect(restarted.stderr).toContain("was stopped, and starts again now");
  const { code, json } = await rig.weft("wait", "--json");
  expect([code, rig.count("worker")]).toEqual([0, 3]);
  expect(rig.git("show", "--name-only", "--format=", "main~1")).toBe("a.txt\nb.txt");
  expect(rig.landed("main")).toEqual(["a", "b", "c"]);
  expect(taskIn(json, "b").commit).toBe(rig.git("rev-parse", "main~1"));
});

test("a target that keeps moving leaves one merge in the history", async () => {
  onlyInLongSuite();
  const rig = await createRig({ tasks: { a: [] }, config: { validate: "steered", review: false } });
  let commits = 0;
  rig.on.worker = writesOwnFile;
  rig.on.gate = (gate) => {
    if (gate.read("a.txt") && commits < 4) rig.commit({ "mine.txt": `${++commits}` });
    gate.exit(0);
  };
  expect((await rig.run()).code).toBe(0);
  expect(rig.git("rev-list", "--merges", "--count", "main")).toBe("1");
  expect([rig.read("a.txt"), rig.read("mine.txt")]).toEqual(["a\n", "4"]);
});

test("by hand, exit code 0 means landed, every landing is gated, and a name finds its run", async () => {
  onlyInLongSuite();
  const rig = await createRig({
    tasks: { planned: [] },
    config: { validate: "test ! -e broken", validateAt: "end", review: false },
    on: { worker: writesOwnFile },
  });
  const task = (...args) => rig.weft("task", ...args);
  const open = async (name, ...flags) => {
    await task("create", name, ...flags);
    return (await task("start", name, "--no-exec")).stdout.trim();
  };
  await open("owner", "--files", "src/**");
  writeFiles(await open("late"), { "src/late.txt": "", broken: "" });
  await task("done", "late");
  expect(await task("merge", "late")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("lands after Task owner"),
  });

  // The newer run has no such task, so the name means the open run's.
  await rig.run();
  const { json } = await rig.weft("skip", "owner", "--json");
  expect(json.kind).toBe("open");
  expect(taskIn((await rig.weft("wait", json.id, "--json")).json, "late").state).toBe("pending");
  expect(rig.read("broken")).toBeNull();
});
