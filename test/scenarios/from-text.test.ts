import { execa } from "execa";
import { expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { CLI, createRig, writesOwnFile } from "../rig/rig";

const tasks = (...ids: string[]) =>
  ids.map((id) => ({ id, title: `Add ${id}`, content: `Build ${id}.` }));
const CASES = [{ id: "c", title: "It exports", steps: ["Export."], expected: "A file." }];

test("a sentence becomes a plan that is questioned, mended, sent back, edited and built once", async () => {
  const rig = await createRig({ on: { worker: writesOwnFile } });
  const asking = rig.weft("do", "Add", "an export", "--json");
  let planner = await rig.started("planner");
  expect(planner.context.request).toBe("Add an export");
  expect(planner.prompt).toContain("A task is one behaviour that works from end to end");
  await planner.finish({}, { status: "needs_help", message: "CSV or JSON?" });
  const { json: asked } = await asking;
  expect(asked.next).toMatch(/^weft answer weft:plan-1 /);

  expect((await rig.weft("answer", "1", "CSV")).stderr).toContain("It has none yet.");
  await rig.weft("answer", "weft:plan-1", "CSV");
  planner = await rig.started("planner");
  await planner.finish(
    {},
    { spec: "# Export", tasks: [{ id: "a", content: "A.", dependencies: ["z"] }] },
  );
  planner = await rig.started("planner");
  expect(planner.prompt).toContain('Task "a" depends on unknown task "z".');
  const waiting = rig.weft("do", "add an export.");
  await planner.finish(
    { "stray.txt": "x" },
    { spec: "# Export\n\nAs CSV.", tasks: tasks("a", "b") },
  );
  const shown = await waiting;
  expect(shown.code).toBe(3);
  expect(shown.stdout).toMatch(/As CSV\.[\s\S]*Round 1 .* a {2}Add a[\s\S]*--approve-plan/);

  const replanning = rig.weft("resume", "--replan", "Three tasks, please", "--json");
  planner = await rig.started("planner");
  for (const text of ["Three tasks, please", "Build b.", "The user answered: CSV"])
    expect(planner.prompt).toContain(text);
  await planner.finish({}, { spec: "# Export", tasks: tasks("a", "c", "d"), cases: CASES });
  expect((await replanning).json).toMatchObject({ id: asked.id, waitingFor: "plan" });
  expect(rig.count("worker")).toBe(0);

  await rig.weft("plan", "--run", asked.id, "--write", "specs/export");
  rig.write({ "specs/export/spec.md": "# Export, edited\n", "specs/export/tasks/3-d.json": null });
  const { code, json } = await rig.weft("resume", "--approve-plan", "--json");
  expect([code, json.cases.length]).toEqual([0, 1]);
  expect(rig.landed("main").sort()).toEqual(["a", "c"]);
  expect(rig.read("stray.txt")).toBeNull();
  const reviewer = rig.seen.find(({ role }) => role === "reviewer");
  expect(reviewer.prompt).toMatch(/Add an export[\s\S]*# Export, edited/);

  const twice = await Promise.all([
    rig.weft("do", "Add an export", "--json"),
    rig.weft("run", "specs/export/tasks", "--json"),
  ]);
  expect(twice.map(({ json }) => json.error.code)).toEqual(["already-asked", "nothing-to-do"]);
});

test("a text comes from stdin or a file, and is built with no planner or with its plan unseen", async () => {
  onlyInLongSuite();
  const planner = (agent) => agent.finish({}, { spec: "# Two", tasks: tasks("a", "b") });
  const rig = await createRig({
    config: { review: false },
    on: { worker: writesOwnFile, planner },
  });
  const where = { cwd: rig.root, env: rig.env, extendEnv: false };
  await execa("node", [CLI, "do", "-", "--no-plan"], {
    ...where,
    input: "\uFEFFFix it\r\n\r\nNow.",
  });
  expect([rig.count("planner"), rig.seen[0].context.task.content]).toEqual([0, "Fix it\n\nNow."]);

  rig.write({ "idea.txt": "Two things" });
  expect((await rig.weft("run", "--content", "idea.txt", "--yes")).code).toBe(0);
  expect(rig.landed("main").sort()).toEqual(["1", "a", "b"]);
});

test("what is no plan is answered with `weft do`, and a plan named like a new command still runs", async () => {
  const rig = await createRig({ config: { review: false }, on: { worker: writesOwnFile } });
  rig.write({ "PRD.md": "Make it fast.\n", "limits/1.json": '{"id":"a","content":"Build a."}' });
  const said = async (...args) => (await rig.weft(...args)).stderr;
  expect(await said("fix the user's typo")).toContain("weft do 'fix the user'\\''s typo'");
  expect(await said("fix", "the", "typo")).toContain("weft do 'fix the typo'");
  expect(await said("PRD.md")).toContain("weft do - < PRD.md");
  expect(await said("do", "PRD.md")).toContain("weft run --content PRD.md");
  expect(await said("run", "--content", "idea.txt")).toContain("idea.txt does not exist.");
  expect(await said("do", " ")).toContain("The text is empty");
  expect(await said("do", "Fix it", "--pr")).toContain("no remote named origin");
  expect(rig.seen).toEqual([]);

  await rig.weft("limits", "--concurrency", "1");
  expect(rig.landed("main")).toEqual(["a"]);
});
