import path from "node:path";
import { describe, expect, test } from "vitest";
import { loadPlan } from "@/server/plan/load";
import { check, folderWith } from "./folder";
import { backlogTask, bead, jsonLines } from "./samples";

describe("Task Master", () => {
  const task = (id, dependencies = [], more = {}) => ({
    id,
    title: `Title ${id}`,
    status: "pending",
    dependencies,
    ...more,
  });
  const legacy = (tasks, selection = {}) => check({ "tasks/tasks.json": { tasks } }, selection);

  test("reads the current tag, or the one asked for, and finds the PRD", async () => {
    const files = {
      ".taskmaster/tasks/tasks.json": { master: { tasks: [task(1)] }, auth: { tasks: [task(7)] } },
      ".taskmaster/state.json": { currentTag: "auth" },
      ".taskmaster/docs/prd.txt": "Spec",
    };
    const current = await check(files, { plan: ".taskmaster" });
    expect(current).toMatchObject({
      spec: ".taskmaster/docs/prd.txt",
      choices: { tags: ["master", "auth"] },
    });
    expect(current.graph).toEqual({ 7: [] });
    expect(current.notes).toContain('Reading the tag "auth"');
    expect((await check(files, { tag: "master" })).graph).toEqual({ 1: [] });
    expect((await check(files, { tag: "x" })).faults).toEqual([
      expect.stringContaining("--tag: master, auth"),
    ]);
  });

  test("all of a task's text reaches its prompt, with subtasks in a working order", async () => {
    const subtasks = [
      {
        id: 1,
        title: "Second",
        dependencies: [2],
        details: "sub details",
        testStrategy: "sub test",
      },
      { id: "3.2", title: "First", status: "done", description: "sub description" },
    ];
    const texts = {
      description: "the description",
      details: "the details",
      testStrategy: "the test",
    };
    const result = await legacy([task(2), task(3, [], { ...texts, subtasks })]);
    expect(result.graph).toEqual({ 2: [], 3: [] });
    expect(result.task("3").content).toMatch(
      /Title 3.*the description.*the details.*the test.*\[x\] 3.2 First.*sub description.*\[ \] 3.1 Second \(after 3.2\).*sub details.*sub test/s,
    );
  });

  test("a subtask that waits for part of another task orders the two, unless that makes a cycle", async () => {
    const needing = (reference) => ({
      subtasks: [{ id: 1, title: "x", dependencies: [reference] }],
    });
    expect((await legacy([task(1, [], needing("2.1")), task(2), task(3, ["2.1"])])).graph).toEqual({
      1: ["2"],
      2: [],
      3: ["2"],
    });
    const knot = await legacy([task(1, [], needing("2.1")), task(2, [1])]);
    expect(knot.graph).toEqual({ 1: [], 2: ["1"] });
    expect(knot.notes).toContain("A subtask of task 1 waits for part of task 2");
  });

  test("a finished task is trusted, whatever its subtasks and dependencies say", async () => {
    const result = await legacy([
      task(1, [99], { status: "completed", subtasks: [task(1)] }),
      task(2, ["1"]),
    ]);
    expect(result.graph).toEqual({ "1✓": [], 2: ["1"] });
    expect(result.notes).toContain("1 on 99");
    expect(result.notes).toContain("their open subtasks are not built: 1.");
  });

  test("work on hold is left out with what needs it, unless it is named", async () => {
    const tasks = [
      task(1, [], { status: "deferred" }),
      task(2, [1]),
      task(3),
      task(4, [], { status: "cancelled" }),
    ];
    const result = await legacy(tasks);
    expect(result.graph).toEqual({ 3: [] });
    expect(result.notes).toContain(
      "Left out: 1 (deferred), 4 (cancelled). So are the tasks that need them: 2.",
    );
    expect((await legacy(tasks, { only: ["1", "2"] })).graph).toEqual({ 1: [], 2: ["1"] });
    expect((await legacy(tasks, { only: ["2"] })).graph).toEqual({ 2: [] });
  });

  test("faults name their line", async () => {
    expect((await legacy([task(1, [9]), task(2, [], { depends_on: [1] })])).faults).toEqual([
      'tasks/tasks.json:3: Task "1" depends on unknown task "9".',
      'tasks/tasks.json:11: Unknown key "depends_on". Did you mean "dependencies"?',
    ]);
  });
});

describe("beads", () => {
  const tracker = (issues, selection = {}) =>
    check({ "issues.jsonl": jsonLines(...issues) }, selection);
  const family = [
    bead("base"),
    bead("epic", { base: "blocks" }, { description: "the epic's goal" }),
    bead(
      "a",
      { epic: "parent-child" },
      {
        labels: ["api"],
        design: "the design",
        acceptance_criteria: "the criteria",
        notes: "the notes",
      },
    ),
    bead("b", { epic: "parent-child", a: "related" }, { dependency_count: 1, dependent_count: 0 }),
    bead("after", { epic: "blocks" }),
    bead("fan-in", { epic: "waits-for", after: "discovered-from" }),
    bead("empty", {}, { issue_type: "epic" }),
  ];

  test("parents are not run: children inherit their waits and text, and stand for them", async () => {
    const result = await tracker(family);
    expect(result.graph).toEqual({
      base: [],
      a: ["base"],
      b: ["base"],
      after: ["a", "b"],
      "fan-in": ["a", "b"],
    });
    expect(result.task("a").content).toMatch(
      /the design.*the criteria.*the notes.*the epic's goal/s,
    );
    expect(result).toMatchObject({ faults: [], choices: { epics: ["epic"], labels: ["api"] } });
  });

  test("--epic and --label choose a part, with what it needs", async () => {
    expect(Object.keys((await tracker(family, { epic: "epic" })).graph)).toEqual([
      "base",
      "a",
      "b",
    ]);
    expect(Object.keys((await tracker(family, { label: "api" })).graph)).toEqual(["base", "a"]);
    expect((await tracker(family, { epic: "empty" })).faults).toEqual([
      expect.stringMatching(/No task is under "empty".*Labels: api/),
    ]);
  });

  test("a tracker of epics alone says why it has nothing to run", async () => {
    const result = await tracker([bead("big", {}, { issue_type: "epic" })]);
    expect(result.faults).toEqual([expect.stringContaining("It holds only epics (big)")]);
  });

  test("only open work runs", async () => {
    const result = await tracker([
      bead("closed", {}, { status: "closed" }),
      bead("gone", {}, { status: "tombstone" }),
      bead("open", { closed: "blocks", gone: "blocks" }),
      bead("behind", { open: "blocks" }, { status: "blocked" }),
      bead("later", {}, { status: "deferred" }),
      bead("fallback", { open: "conditional-blocks" }),
      bead("outside", { "external:other:thing": "blocks" }),
    ]);
    expect(result.graph).toEqual({ "closed✓": [], open: ["closed"], behind: ["open"] });
    expect(result.notes).toContain(
      "later (deferred), fallback (only if open fails), outside (waits for external:other:thing)",
    );
  });

  test("a whole tracker is shown, but a run asks for a part of it", async () => {
    const issues = Array.from({ length: 26 }, (_, index) =>
      bead(`n-${index}`, {}, { labels: ["bug"] }),
    );
    const file = path.join(folderWith({ "issues.jsonl": jsonLines(...issues) }), "issues.jsonl");
    expect((await tracker(issues)).tasks).toHaveLength(26);
    await expect(loadPlan(file, {})).rejects.toThrow(
      "26 open issues. Choose what to run with --label (bug) or --only",
    );
    expect((await loadPlan(file, { label: "bug" })).plan.tasks).toHaveLength(26);
  });

  test("faults name their line", async () => {
    const text = `${jsonLines(bead("a"))}<<<<<<< HEAD\n{"id":"b",\n${jsonLines(bead("c", { c: "parent-child" }))}`;
    expect((await check({ "issues.jsonl": text })).faults).toEqual([
      expect.stringMatching(/^issues.jsonl:2: .*merge conflict/),
      expect.stringMatching(/^issues.jsonl:3: Bad JSON/),
      expect.stringMatching(/^issues.jsonl:4: .*own parents/),
    ]);
  });
});

describe("Backlog.md", () => {
  const backlog = (tasks, more = {}) => {
    const files = tasks.map(([id, ...rest]) => [
      `backlog/tasks/${id} - Title.md`,
      backlogTask(id, ...rest),
    ]);
    return check({ ...Object.fromEntries(files), ...more }, { plan: "backlog" });
  };

  test("references drift in case, prefix and zeros, and a parent finishes up last", async () => {
    const result = await backlog([
      ["BACK-1"],
      ["BACK-4", "dependencies: [task-001]"],
      ["BACK-4.1", "parent_task_id: task-4\nassignee: @someone"],
      ["BACK-4.10", "parent_task_id: task-4\ndependencies:\n  - 4.1\n  - task-4"],
    ]);
    expect(result.graph).toEqual({
      "BACK-1": [],
      "BACK-4": ["BACK-1", "BACK-4.1", "BACK-4.10"],
      "BACK-4.1": ["BACK-1"],
      "BACK-4.10": ["BACK-4.1", "BACK-1"],
    });
    expect(result.task("BACK-4").content).toContain("Its subtasks have landed");
  });

  test("the project's last status means finished, and dropped work is left out", async () => {
    const config = { "backlog/config.yml": 'statuses: ["Open", "Shipped"]' };
    const result = await backlog(
      [
        ["t-1", "status: Shipped"],
        ["t-2", "status: Won't Do"],
        ["t-3", "status: Open"],
      ],
      config,
    );
    expect(result.graph).toEqual({ "t-1✓": [], "t-3": [] });
  });

  test("an archived task counts only where an open one needs it", async () => {
    const archived = (id, matter) => ({
      [`backlog/archive/tasks/${id} - Old.md`]: backlogTask(id, matter),
    });
    const result = await backlog(
      [
        ["t-1", "dependencies: [t-7]"],
        ["t-2", "dependencies: [t-8, t-3]"],
        ["t-3", "status: To Do"],
      ],
      {
        ...archived("t-3", "status: Done"),
        ...archived("t-7", "status: To Do"),
        ...archived("t-8", "status: Done"),
        ...archived("t-9", "status: [broken"),
      },
    );
    expect(result.faults).toEqual([]);
    expect(result.graph).toEqual({ "t-2": ["t-8", "t-3"], "t-3": [], "t-8✓": [] });
    expect(result.notes).toContain(
      "Left out: t-7 (archived). So are the tasks that need them: t-1",
    );
  });

  test("the body reaches the prompt without the tool's markers", async () => {
    const body = "## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 It works\n<!-- AC:END -->";
    expect((await backlog([["t-1", "", body]])).task("t-1").content).toBe(
      "# Title of t-1\n\n## Acceptance Criteria\n- [ ] #1 It works",
    );
  });

  test("faults name their line", async () => {
    const result = await backlog([
      ["t-1", "labels: a: b"],
      ["t-2", "status: To Do\ndepends_on: [t-1]"],
    ]);
    expect(result.faults).toEqual([
      expect.stringMatching(/t-1 - Title.md:4: Bad YAML/),
      expect.stringMatching(/t-2 - Title.md:5: Unknown key "depends_on"/),
    ]);
  });
});
