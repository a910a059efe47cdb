import { describe, expect, test } from "vitest";
import { check } from "./folder";

const read = (text, selection = {}) => check({ "tasks.md": text }, selection);

describe("spec-kit", () => {
  const PLAN = `## Phase 1: Setup
- [ ] T001 Start
\`\`\`sh
# Phase 9: not a heading
- [ ] T900 not a task
\`\`\`
**Checkpoint**: it builds
---
## Phase 2: Foundation
- [X] T002 Done
- [~] T002.1 Skipped
## Phase 3: User Story 1
- [ ] **T003** [P] [US1] One
## Phase 4: User Story 2
- [ ] T004 [US2] Two
## Phase 5: User Story 3
- [ ] T005 [US3] Three, with a wrapped clause
  (depends on T003)
## Final Phase: Polish
- [ ] T006 Tidy
## Parallel Execution Examples
### Phase 1: Setup
- [ ] T001 Start
## Notes
- [P] tasks = different files
`;

  test("phases run in file order, also across a finished one, and examples are not tasks", async () => {
    const result = await read(PLAN);
    expect(result.faults).toEqual([]);
    expect(result.graph).toEqual({
      "phase-1": [],
      "phase-2✓": ["phase-1"],
      "phase-3": ["phase-2", "phase-1"],
      "phase-4": ["phase-3"],
      "phase-5": ["phase-4"],
      "phase-T006": ["phase-5"],
    });
    expect(result.task("phase-1").content).toMatch(/T001 Start.*T900 not a task.*it builds/s);
    expect(result.notes).toMatch(/7 items in 6 phases.*file order.*--parallel-stories/);
  });

  test("stories run side by side on request, keeping what is written", async () => {
    expect((await read(PLAN, { parallelStories: true })).graph).toMatchObject({
      "phase-4": ["phase-2", "phase-1"],
      "phase-5": ["phase-2", "phase-1", "phase-3"],
      "phase-T006": ["phase-3", "phase-4", "phase-5"],
    });
  });

  test("--only finds a phase by one of its items", async () => {
    expect(Object.keys((await read(PLAN, { only: ["T003"] })).graph)).toEqual([
      "phase-1",
      "phase-2✓",
      "phase-3",
    ]);
  });

  test("a file with no phases is one task, and its folder finds it and its spec", async () => {
    const files = {
      "specs/1/tasks.md": "- [ ] T001 One\n- [ ] T002 Two\n",
      "specs/1/spec.md": "",
      "specs/1/plan.md": "",
    };
    const result = await check(files, { plan: "specs/1" });
    expect(result).toMatchObject({
      format: "spec-kit",
      spec: "specs/1/spec.md",
      tasks: [{ title: "Tasks T001 to T002" }],
    });
  });

  test("a task that Markdown would hide is a fault", async () => {
    expect(
      (
        await read(
          "## Phase 1\n- [ ] T001 a\n\n## Phase 2\n<div>\n- [ ] T002 b\n\n```\n- [ ] T003 c\n",
        )
      ).faults,
    ).toEqual([
      expect.stringMatching(/^tasks.md:6: This looks like a task/),
      expect.stringMatching(/^tasks.md:8: This code fence is never closed/),
    ]);
  });
});

describe("Kiro", () => {
  const waves = (json) => `\n## Task Dependency Graph\n\n\`\`\`json\n${json}\n\`\`\`\n`;
  const PLAN = `- [x] 1. Parent
  - Shared advice
- [x] 1.1 Done
- [ ] 1.2 Open under a ticked parent
  - [ ] a box that is a detail
  - _Requirements: 9.9_
- [ ]\\* 1.10 Optional
- [ ] 2. Checkpoint
- [ ] 3* Checkpoint loader

## Notes

- Use tabs
`;

  test("leaves run in file order, with their own, their parent's and the plan's text", async () => {
    const result = await read(PLAN);
    expect(result.graph).toEqual({
      "1.1✓": [],
      1.2: ["1.1"],
      "1.10": ["1.2"],
      2: ["1.10"],
      3: ["2"],
    });
    expect(result.task("1.2").content).toMatch(
      /a box that is a detail.*Requirements: 9.9.*task 1: Parent.*Shared advice.*Use tabs/s,
    );
    expect(result.notes).toMatch(/file order.*Optional tasks run too.*: 1.10, 3\./s);
  });

  test("only a checkpoint runs without an agent", async () => {
    const { tasks } = await read(PLAN);
    expect(tasks.filter((task) => task.command)).toMatchObject([{ id: "2", readOnly: true }]);
  });

  test.each([
    '{"waves":[{"id":0,"tasks":["1.1"]},{"id":1,"tasks":["1.2","1.10"]},{"id":2,"tasks":["3"]}]}',
    '{"waves":[[1.1],[1.2,1.10],[3]]}',
  ])("each wave needs the one before: %s", async (json) => {
    expect((await read(PLAN + waves(json))).graph).toEqual({
      "1.1✓": [],
      1.2: ["1.1"],
      "1.10": ["1.1"],
      2: ["1.1", "1.2", "1.10"],
      3: ["1.2", "1.10"],
    });
  });

  test("a wave that names a parent runs its leaves in order, and a task in no wave runs last", async () => {
    const result = await read(PLAN + waves('{"waves":[[1]]}'));
    expect(result.graph).toMatchObject({
      1.2: ["1.1"],
      "1.10": ["1.2"],
      3: ["1.1", "1.2", "1.10"],
    });
    expect(result.notes).toContain("Tasks in no wave run last, one at a time: 3.");
  });

  test("broken waves name their line", async () => {
    expect((await read(PLAN + waves('{"waves":[\n{"tasks":["7"]}]}'))).faults).toEqual([
      'tasks.md:19: A wave names unknown task "7".',
    ]);
    expect((await read(PLAN + waves('{"waves":[1,]}'))).faults).toEqual([
      expect.stringMatching(/^tasks.md:18: Bad JSON/),
    ]);
  });

  test("a parent with work of its own and only optional children is a task", async () => {
    const text = "- [ ] 1. Build it\n  - Write src/a.js\n  - [ ]* 1.1 Test it\n";
    expect((await read(text)).graph).toEqual({ 1: [], 1.1: ["1"] });
  });

  test("cc-sdd: headings are parents, (P) runs side by side, and _Depends_ is kept", async () => {
    const text = `## 1. Base
- [ ] 1.1 First
## 2. Parts
- [ ] 2.1 (P) Left
  - _Boundary: Left_
- [ ] 2.2 (P) Right
- [ ] 2.3 (P) Late
  - _Depends: 2.1_
  - Dependencies: react 18.2
- [ ] 2.4 Join
`;
    expect((await read(text)).graph).toEqual({
      1.1: [],
      2.1: ["1.1"],
      2.2: ["1.1"],
      2.3: ["1.1", "2.1"],
      2.4: ["2.1", "2.2", "2.3"],
    });
  });

  test("a number that is used twice gives two tasks, and a commented-out task is none", async () => {
    const text = "- [ ] 1. One\n- [ ] 1. Again\n\n<!--\n- [ ] 2. Later\n-->\n";
    const result = await read(text);
    expect(result.graph).toEqual({ 1: [], "1-2": ["1"] });
    expect(result.notes).toContain("new ones: 1-2 on line 2.");
  });
});

describe("ruah", () => {
  const PLAN = `# Workflow: shop
## CONFIG
- base: main
## Tasks
### api
- Files: src/api/**, src/{a,b}.js
- executor: open-code
- prompt: |
    Build it.
    - note: this bullet is text
    - files: so is this

    ### And this heading
      indented
- on_conflict: retry
### check
- executor: script
- prompt: npm test
- depends: "api"
`;

  test("a bullet that is no field of a task stays in its text, and out of its command", async () => {
    const { tasks } = await read(`## Tasks
### form
- prompt: |
Add the fields:
- name: text
- base: a number
### check
- executor: script
- prompt: npm test
- timeout: 30
`);
    expect(tasks[0].content).toBe("Add the fields:\n- name: text\n- base: a number");
    expect(tasks[1]).toMatchObject({ command: "npm test", content: "npm test\n- timeout: 30" });
  });

  test("a prompt ends by indentation, and executors become providers or commands", async () => {
    const result = await read(PLAN);
    expect(result.tasks).toMatchObject([
      {
        id: "api",
        content:
          "Build it.\n- note: this bullet is text\n- files: so is this\n\n### And this heading\n  indented",
        files: ["src/api/**", "src/{a,b}.js"],
        provider: "opencode",
      },
      { id: "check", command: "npm test", dependencies: ["api"] },
    ]);
    expect(result.notes).toMatch(
      /"base" has no effect.*"on_conflict" has no effect.*one task runs at a time/s,
    );
  });

  test("the list style takes block lists and block prompts", async () => {
    const text =
      "- a:\n    prompt: One # not a comment\n- b:\n    depends:\n      - a\n    prompt: |\n      Two\n      files: text\n";
    expect((await read(text)).tasks).toMatchObject([
      { id: "a", content: "One # not a comment" },
      { id: "b", content: "Two\nfiles: text", dependencies: ["a"] },
    ]);
  });

  test("faults name their line", async () => {
    const text =
      "## Tasks\n### a\n- prompt: x\n- depends_on: b\n### a\n- prompt: y\n### b\n- files: x\n";
    expect((await read(text)).faults).toEqual([
      'tasks.md:2: Duplicate id "a". It is also in tasks.md:5.',
      'tasks.md:4: Unknown key "depends_on". Did you mean "depends"?',
      'tasks.md:7: Task "b" does not say what to do. Give it a "prompt:".',
    ]);
  });
});

test("--format overrides the guess", async () => {
  const text = "- [ ] T001 An aside\n- [ ] 1. The task\n";
  expect((await read(text)).format).toBe("spec-kit");
  expect((await read(text, { format: "kiro" })).graph).toEqual({ 1: [] });
});
