import { describe, expect, test } from "vitest";
import { check } from "./folder";

const read = (text, selection = {}) => check({ "plan.md": text }, selection);
const idsOf = async (text, selection) =>
  (await read(text, selection)).tasks.map(({ id, done }) => (done ? `${id}✓` : id));

describe("a heading for each task", () => {
  test("a task gets its own section and the plan's goal, but not the other tasks", async () => {
    const result = await read(
      "# Export\nGoal: CSV\n## Part A\n### Task 1: Writer\n#### Step 1: Quote\n- [ ] 1. commas\n### Task 2: Route\n- [ ] 1. slashes\n## Risks\nBig files\n",
    );
    expect(result).toMatchObject({ format: "headings", graph: { 1: [], 2: ["1"] } });
    expect(result.task("1").title).toBe("Writer");
    expect(result.task("1").content).toMatch(/Quote.*commas.*under: Part A.*CSV.*Big files/s);
    expect(result.task("1").content).not.toContain("slashes");
  });

  test.each([
    ["## Task 1: a\n### Task 1.1: b\n### Task 1.2: c\n## Task 2: d\n", ["1.1", "1.2", "2"]],
    ["## T-01 Save\n## **TASK-02** Load\n", ["T-01", "TASK-02"]],
    ["## Step 1 - a\n## Step 2 - b\n", ["1", "2"]],
    ["## 任务1：保存\n## 任务2：搜索\n", ["1", "2"]],
    ["## Phase 1\n### 1.1 A\n- [ ] x\n### 1.2 B\n- [ ] y\n", ["1.1", "1.2"]],
    ["### 1. [ ] Save\n### 2. [x] Load\n", ["1", "2✓"]],
    ["## Tasks\n### Save notes\ntext\n### Load notes\ntext\n", ["save-notes", "load-notes"]],
    ["## Task 1: a\n## Task 1: b\n", ["1", "1-2"]],
  ])("tasks are found in %j", async (text, ids) => expect(await idsOf(text)).toEqual(ids));

  test("a task is finished only when its heading, its status or all its boxes say so", async () => {
    const sections = {
      "a ✅": true,
      "b (done)": true,
      "c\n**Status:** ✅ Complete": true,
      "d\n- [x] one\n- [X] two": true,
      "Mark as done": false,
      "Show a ✅ sign": false,
      "e\nStatus: pending\n- [x] one": false,
      "f\nStatus: not done": false,
      "g\n- [x] one\n- [~] two": false,
      "h\n```\nstatus: done\n```": false,
    };
    const text = Object.keys(sections).map((each, index) => `## Task ${index}: ${each}\n`);
    expect((await read(text.join(""))).tasks.map(({ done }) => done)).toEqual(
      Object.values(sections),
    );
  });

  test("written dependencies are kept, and any other task waits for all above it", async () => {
    const result = await read(`## Task 1: a
**Depends on:** Task 3 (its 2 types)
## Task 2: b
- Depends on: none
## Task 3: c
Dependencies: —
## Task 4: d (cancelled)
## Task 5: e
## Task 6: f
Depends on: Tasks 1-3
## Task 7: g
Dependencies: react 18
`);
    expect(result.graph).toEqual({
      1: ["3"],
      2: [],
      3: [],
      5: ["2", "1"],
      6: ["1", "2", "3"],
      7: ["5", "6"],
    });
    expect(result.notes).toMatch(/no task of this plan.*: 7\..*Left out: 4 \(cancelled\)/s);
  });

  test("a task that a fence inside a fence has hidden is named", async () => {
    const text = "## Task 1: a\n```md\n```sh\nls\n```\n```\n## Task 2: b\n```\n## Task 3: c\n";
    expect((await read(text)).notes).toMatch(/inside a code fence.*: line 7\./);
  });
});

describe("a checklist", () => {
  test("outer boxes are tasks, which are finished when all their boxes are", async () => {
    const result = await read(`## Legend
- [ ] not started
## Work
- Server
  - [x] Save notes
    - [ ] to disk
- [x] Load
1. [ ] APP-12: Search
- [ ] ~~Print~~
- [ ] _(add more here)_
## Definition of done
- [ ] It is fast
`);
    expect(result.graph).toEqual({ "save-notes": [], "load✓": [], "APP-12": ["save-notes"] });
    expect(result.task("save-notes").content).toMatch(/to disk.*under: Work > Server.*is fast/s);
    expect(result.notes).toMatch(/line 2, line 10, line 12\..*print \(struck out\)/s);
  });

  test("long text around the tasks is cut short, since every task repeats it", async () => {
    const { tasks } = await read(`${"Some words.\n".repeat(5000)}\n- [ ] Save\n`);
    expect(tasks[0].content).toMatch(/^# Save.{49000,50200}cut short here\.\)$/s);
  });

  test("--only brings what a task says it needs, and not all that stands above it", async () => {
    const text = "- [ ] A-01 One\n- [ ] A-02 Two\n- [ ] A-03 Three\n  Depends on: A-01\n";
    expect(await idsOf(text, { only: ["a-03"] })).toEqual(["A-01", "A-03"]);
  });
});

describe("Ralph", () => {
  const stories = (value, selection) => check({ "prd.json": value }, selection);

  test("every field reaches the prompt, and only `passes` finishes a story that has it", async () => {
    const story = {
      id: 1,
      title: "Save",
      acceptanceCriteria: ["It lasts"],
      prerequisites: ["A disk is there"],
      status: "done",
      passes: false,
    };
    const result = await check(
      { "ralph/prd.json": { description: "Notes", stories: [story] }, "ralph/prd.md": "" },
      { plan: "ralph" },
    );
    expect(result).toMatchObject({ format: "ralph", spec: "ralph/prd.md", graph: { 1: [] } });
    expect(result.task("1").content).toMatch(/Acceptance criteria\n\n- It lasts.*A disk.*Notes/s);
  });

  test("empty dependency lists free the stories only when some story has a real one", async () => {
    const graph = async (last) =>
      (
        await stories({
          userStories: [[], [], last].map((dependsOn, id) => ({ id, title: "t", dependsOn })),
        })
      ).graph;
    expect(await graph([])).toEqual({ 0: [], 1: ["0"], 2: ["1"] });
    expect(await graph([0])).toEqual({ 0: [], 1: [], 2: ["0"] });
  });

  test("stories may have no ids, or lie in epics", async () => {
    const list = [
      { description: "Save notes", complete: true },
      { description: "Load notes", steps: ["Read"] },
    ];
    for (const value of [list, { epics: [{ id: "e", stories: list }] }])
      expect((await stories(value)).graph).toEqual({ "save-notes✓": [], "load-notes": [] });
  });
});

test("an OpenSpec change is known by its proposal, however its tasks are written", async () => {
  for (const [text, graph] of [
    ["## 1. A\n- [~] 1.1 Save\n## 2. Docs\n- [ ] Explain it\n", { 1.1: [], 2: ["1.1"] }],
    ["- [ ] Save\n", { save: [] }],
  ]) {
    const result = await check({ "c/tasks.md": text, "c/proposal.md": "Why" }, { plan: "c" });
    expect(result).toMatchObject({ format: "openspec", spec: "c/proposal.md" });
    expect(result.graph).toEqual(graph);
  }
});

test("a file that is no plan says what to do with it", async () => {
  const spec =
    "# Notes\n## 1. Goals\nSave\n## 2. Users\nAll\n## 3. Acceptance criteria\n- [ ] Fast\n";
  expect((await check({ "PRD.md": spec })).faults).toEqual([
    expect.stringMatching(/not a plan.*--format headings.*--spec PRD\.md/),
  ]);
  expect(await idsOf(spec, { format: "headings" })).toEqual(["1", "2"]);
  expect((await check({ "c/proposal.md": spec, "c/tasks.md": "" })).faults).toEqual([
    expect.stringContaining("name c/tasks.md"),
  ]);
  expect((await check({ "package.json": { name: "app" } })).faults).toEqual([
    expect.stringMatching(/not a plan.*In JSON, a plan is/),
  ]);
});
