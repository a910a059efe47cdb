import { utimesSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { perform } from "@/server/operations/define";
import { findPlans } from "@/server/operations/runs/plans";
import { onlyInLongSuite } from "../rig/long";
import { check, contextIn, folderWith, repositoryWith, weft } from "./folder";
import { SAMPLES } from "./samples";

const TASKS = [
  { id: "a", content: "Create src/app.ts with Node.js. Done when it builds." },
  {
    id: "b",
    content: "Edit `src/app.ts` and src/b.ts; it must work",
    dependencies: ["a"],
    files: ["web/**"],
  },
  {
    id: "c",
    content: "src/app.ts에 추가, as PRD.md says",
    dependencies: ["a"],
    files: ["web/c.css"],
  },
  {
    id: "r",
    content: "Read src/app.ts and PRD.md. Expected: a report",
    readOnly: true,
    dependencies: ["a"],
  },
  {
    id: "d",
    title: 'Say "hi" <b>]\u001b[31m',
    content: "Edit src/b.ts\n- [ ] it loads",
    dependencies: ["a", "b", "c"],
  },
  { id: "old", content: "Edit src/b.ts", done: true },
];

test("the check gives the pace and what is worth mending", async () => {
  const { criticalPath, analysis } = await check({ "all.json": TASKS });
  expect(criticalPath).toEqual(["a", "b", "d"]);
  expect(analysis).toEqual({
    openTasks: 5,
    rounds: [["a"], ["b", "c", "r"], ["d"]],
    speedUp: 1.67,
    usefulConcurrency: 3,
    fileOverlaps: [
      { file: "src/app.ts", tasks: ["b", "c"], claimed: false },
      { file: "web/** and web/c.css", tasks: ["b", "c"], claimed: true },
    ],
    withoutCriteria: ["c"],
    needlessDependencies: [{ task: "d", dependency: "a", through: "b" }],
  });
});

test("order is known across more than 32 tasks, and finished work carries none", async () => {
  const chain = Array.from({ length: 70 }, (_, id) => ({
    id,
    content: "Edit a.ts",
    dependencies: id ? [id - 1] : [],
  }));
  chain[69].dependencies.push(31);
  const whole = (await check({ "all.json": chain })).analysis;
  expect(whole).toMatchObject({
    fileOverlaps: [],
    needlessDependencies: [{ task: "69", dependency: "31" }],
  });
  chain[40].done = true;
  const broken = (await check({ "all.json": chain })).analysis;
  expect(broken).toMatchObject({ fileOverlaps: [{ file: "a.ts" }], needlessDependencies: [] });
});

test("weft plan shows the check as text and Mermaid, outside a repository too", () => {
  const root = folderWith({ "all.json": TASKS, "PRD.md": "" });
  expect(weft(root, ["plan", "all.json"]).stdout).toMatchInlineSnapshot(`
    "Weft plan: 5 tasks to run, 1 done
    Spec: PRD.md

    Round 1 * a  Create src/app.ts with Node.js. Done when it builds.
    Round 2 * b  Edit \`src/app.ts\` and src/b.ts; it must work  ← a
              c  src/app.ts에 추가, as PRD.md says  ← a
              r  Read src/app.ts and PRD.md. Expected: a report  ← a
    Round 3 * d  Say "hi" <b>]  ← a, b, c

    Longest chain (*): 3 tasks, a → b → d
    Best speed-up: 1.7× (5 tasks in 3 rounds, if all take as long). The widest round has 3 tasks.

    7 agent calls (5 for tasks, 2 for the review), plus any repairs and fixes.
    No history yet with this agent in this repository, so time and cost are unknown.

    Note: Skipping 1 finished task, counted as satisfied: old.

    Tasks that may run together name the same file, and may conflict:
      src/app.ts: b, c

    Tasks that may run together claim the same files, and will take turns:
      web/** and web/c.css: b, c

    Tasks with no acceptance criteria:
      c

    Needless dependencies:
      d need not name a: it comes through b

    Run it: weft run all.json
    "
  `);
  expect(
    weft(root, ["plan", "all.json", "--mermaid", "--only", "d"]).stdout,
  ).toMatchInlineSnapshot(`
    "flowchart LR
      t0["a: Create src/app.ts with Node.js. Done when it builds."]:::critical
      t1["b: Edit #96;src/app.ts#96; and src/b.ts#59; it must work"]:::critical
      t2["c: src/app.ts에 추가, as PRD.md says"]
      t3["d: Say #34;hi#34; #60;b#62;#93;"]:::critical
      t0 ==> t1
      t0 --> t2
      t0 --> t3
      t1 ==> t3
      t2 --> t3
      classDef critical stroke-width:3px
      classDef done stroke-dasharray:4,opacity:0.6
    "
  `);
});

test("a plan with faults exits with 2 and one JSON document", () => {
  const { status, stdout } = weft(folderWith({ "tasks/1.json": "{", "tasks/2.json": "[1]" }), [
    "plan",
    "tasks",
    "--json",
  ]);
  expect(status).toBe(2);
  expect(JSON.parse(stdout).error).toMatchObject({
    code: "bad-plan",
    message: expect.stringMatching(/2 faults.*1.json:1.*2.json/s),
  });
});

test("--write saves a folder that gives the same tasks, and overwrites nothing", () => {
  const { files, plan } = SAMPLES.find(({ format }) => format === "kiro");
  const root = folderWith(files);
  const { tasks } = JSON.parse(weft(root, ["plan", plan, "--write", "saved", "--json"]).stdout);
  expect(JSON.parse(weft(root, ["plan", "saved", "--json"]).stdout)).toMatchObject({
    format: "weft",
    tasks,
  });
  expect(weft(root, ["plan", plan, "--write", "saved"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("not empty"),
  });
});

test("the largest plan is checked under a memory cap", () => {
  onlyInLongSuite();
  const line = (id) => `- [ ] ${id}. Step\n  - Edit src/app.ts. ${"Some words. ".repeat(160)}\n`;
  const root = folderWith({
    "tasks.md": Array.from({ length: 10_000 }, (_, index) => line(index + 1)).join(""),
  });
  const { stdout } = weft(root, ["plan", "tasks.md"], ["--max-old-space-size=256"]);
  expect(stdout).toContain("Longest chain (*): 10000 tasks");
});

test("plans and specs are found in a checkout, ignored ones too, the latest first", async () => {
  const root = repositoryWith({
    ...Object.assign({}, ...SAMPLES.map(({ files }) => files)),
    ".gitignore": ".kiro\nnode_modules\n",
    ".kiro/specs/notes/requirements.md": "",
    "docs/PRD.md": "",
    "specs/001-notes/plan.md": "- [ ] The design is reviewed\n",
    "docs/plans/idea.md": "# An idea\n\nNo tasks yet.\n",
    "openspec/changes/archive/old/tasks.md": "- [ ] 1.1 Old\n",
    ".vscode/tasks.json": { tasks: [] },
    "config/app.json": { id: 1 },
    "node_modules/x/tasks/1.json": { id: 1, content: "x" },
  });
  utimesSync(path.join(root, ".kiro/specs/notes/tasks.md"), 4e9, 4e9);
  const { plans, specs } = await perform(findPlans, {}, contextIn(root));
  expect(plans[0]).toMatchObject({ format: "kiro", spec: ".kiro/specs/notes/requirements.md" });
  const expected = SAMPLES.filter(({ plan }) => plan !== "list.md").map(
    ({ format, plan }) => `${format} ${plan}`,
  );
  expect(plans.map(({ format, path }) => `${format} ${path}`).sort()).toEqual(expected.sort());
  expect(specs.map(({ path }) => path).sort()).toEqual([
    ".kiro/specs/notes/requirements.md",
    "docs/PRD.md",
  ]);
});
