import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { detectFormat } from "@/lib/plan/formats/detect";
import { ownText } from "@/lib/plan/formats/fields";
import { readPlan } from "@/lib/plan/read";
import { check } from "./folder";
import { backlogTask, bead, jsonLines } from "./samples";

const read = (text, selection = {}) => check({ "tasks.md": text }, selection);
const idsOf = async (text) =>
  (await read(text)).tasks.map(({ id, done }) => (done ? `${id}✓` : id));

describe("unbuilt work is never called done", () => {
  test("Kiro's [~] is queued, and an unknown mark is unfinished", async () => {
    const text = "- [~] 1. A\n- [?] 2. B\n- [WIP] 3. C\n- [ x] 4. D\n-[ ] 5. E\n[✓] no\n";
    expect(await idsOf(text)).toEqual(["1", "2", "3", "4✓", "5"]);
    expect((await read(text)).notes).toContain("unfinished: [?] on line 2, [WIP] on line 3.");
  });

  test("spec-kit's [~] is skipped, and both the user and the agent are told", async () => {
    const result = await read("## Phase 1\n- [~] T001 a\n## Phase 2\n- [~] T002 b\n- [!] T003 c\n");
    expect(result.graph).toEqual({ "phase-1✓": [], "phase-2": ["phase-1"] });
    expect(result.notes).toMatch(/\[~\] are skipped.*: T001, T002\./);
    expect(result.task("phase-2").content).toContain("Leave them out");
  });

  test.each(["[P] T002 b", "`T002` b", "T-002: b", "🔥 T002 b", "Added by hand"])(
    "a phase with the open box %j is unfinished",
    async (box) =>
      expect(await idsOf(`## Phase 1\n- [x] T001 a\n- [ ] ${box}\n`)).toEqual(["phase-1"]),
  );

  test("every open box is given to an agent, or named in a note", () => {
    const line = fc.record({
      start: fc.constantFrom("- ", "- ", "- ", "  - ", "* ", "-", "1. ", "\n"),
      mark: fc.constantFrom(" ", " ", "x", "?", "-"),
      label: fc.constantFrom(
        ...["", "1. ", "2. ", "2.1 ", "Task 3: ", "T001 ", "[P] T002 ", "T-003 ", "T3 "],
        ...["404 ", "1.5 ", "3D ", "(a) ", "[docs](a.md) ", "**", "Checkpoint: ", "#1 ", "🎯 "],
      ),
      heading: fc.constantFrom(
        ...["", "", "", "", "## Phase 1\n", "## Phase 2\n", "## Task 1\n", "### 2. Part\n"],
        ...["## Notes\n", "### T004: x\n", "## Acceptance criteria\n", "## Task 2 ✅\n"],
      ),
    });
    fc.assert(
      fc.property(fc.array(line, { minLength: 1, maxLength: 8 }), (lines) => {
        const text = lines
          .map((each, n) => `${each.heading}${each.start}[${each.mark}] ${each.label}box${n}\n`)
          .join("");
        const file = { path: "tasks.md", text };
        const format = detectFormat(file);
        if (!format) return;
        const source = { path: file.path, files: [file], toolSettings: "", selection: {} };
        const { plan, faults } = readPlan(format, source);
        if (faults.length > 0) return;
        const open = plan.tasks.filter(({ done }) => !done);
        const given = open.map(({ content }) => ownText(content)).join();
        const noted = plan.warnings.filter((note) => note.startsWith("Some open boxes")).join();
        for (const [index, each] of text.split("\n").entries()) {
          const name = /box\d/.exec(each)?.[0];
          if (!name || each.includes("[x]") || given.includes(name)) continue;
          // A numbered parent is built through its children.
          if (plan.tasks.some(({ content }) => RegExp(`part of task .*${name}`).test(content)))
            continue;
          expect(noted, text).toMatch(RegExp(`line ${index + 1}\\b`));
        }
      }),
      { seed: 16, numRuns: Number(process.env.WEFT_FUZZ_RUNS ?? 600) },
    );
  });
});

describe("no box is mistaken for a task", () => {
  test.each([
    "404 page",
    "3D view",
    "1.5 seconds at most",
    "2 retries",
    "2.0 release",
    "T3 stack",
    "(new) tab",
  ])("a box that starts %j is text", async (text) => {
    const kiro = `## Phase 1\n- [ ] 1. A\n- [ ] 3. B\n  - [ ] ${text}\n- [ ] 4. C\n`;
    expect(await idsOf(kiro)).toEqual(["1", "3", "4"]);
    const list = await read(`- [ ] Save\n- [ ] ${text}\n- [ ] Load\n`);
    expect(list.tasks.map(({ title }) => title)).toEqual(["Save", text, "Load"]);
  });

  test("numbered steps inside a task, and criteria below the tasks, are no tasks", async () => {
    const text =
      "- [ ] 1. A\n  - [ ] 1. first\n  - [ ] 2. second\n- [ ] 2. B\n## Success criteria\n- [ ] 100 users at once\n- [ ] 1. Fast\n";
    expect(await idsOf(text)).toEqual(["1", "2"]);
    expect((await read(text)).notes).toMatch(/will not be built.*: line 6, line 7\./);
  });

  test("a link or a tag in a list is no box", async () => {
    expect(await idsOf("- [a](a.md)\n- [P] = parallel\n- [1] A book\n- [ ] Save\n")).toEqual([
      "save",
    ]);
  });
});

describe("files that drift from their template", () => {
  test("Kiro: other spellings of a number, and boxes in a folded section", async () => {
    const text =
      "- [ ] `1.1` A\n- [ ] [1.2] B\n- [ ] 🎯 2a.1 C\n- [ ] 3、保存\n\n<details>\n- [ ] **4**: D\n";
    expect(await idsOf(text)).toEqual(["1.1", "1.2", "2a.1", "3", "4"]);
  });

  test("a plan copied from a terminal, with its colours", async () => {
    expect(await idsOf("- [x] 1. A\n\u001b[32m- [ ] 2. B\u001b[0m\n")).toEqual(["1✓", "2"]);
  });

  test("Kiro: a box that is described under a heading further down gets that text", async () => {
    const result = await read("- [ ] Task 1: Save\n\n## Task 1: Save\n\nOne file each.\n");
    expect(result.tasks).toMatchObject([{ id: "1", content: expect.stringMatching(/One file/) }]);
  });

  test("spec-kit: headings for boxes, and a phase added by hand", async () => {
    const text =
      "## Phase 1\n### T001: a\n- [x] works\n## Phase 2\n### T002: b\n## Phase 3\n- [ ] Tidy\n";
    expect(await idsOf(text)).toEqual(["phase-1✓", "phase-2", "phase-3"]);
  });

  test("spec-kit: loosely written items neither rename a phase nor make one of an example", async () => {
    const text =
      "## Parallel examples\n- [ ] [P] T002 b\n- [ ] [P] T009 z\n## Polish\n- [ ] [P] T001 a\n- [ ] T002 b\n";
    expect(await idsOf(text)).toEqual(["phase-T002"]);
  });

  test("Task Master: tags kept under one key", async () => {
    const file = { tags: { master: { tasks: [{ id: 1, title: "A" }] } } };
    expect((await check({ "tasks.json": file })).graph).toEqual({ 1: [] });
  });

  test("Backlog.md: a file written by hand is a task", async () => {
    const files = {
      "backlog/tasks/task-1 - Clock.md": "# Clock\n\n**Status:** Done\n",
      "backlog/tasks/task-2 - Add-a-bell.md": "Ring it.\n\nDepends on: task-1\n",
      "backlog/tasks/task-3 - Snooze.md": "---\nstatus: Done\n---\n",
    };
    const result = await check(files, { plan: "backlog" });
    expect(result.graph).toEqual({ "task-1✓": [], "task-2": ["task-1"], "task-3✓": [] });
    expect(result.task("task-2").title).toBe("Add a bell");
  });
});

describe("a flaw in a part that will not run is a note", () => {
  test.each([
    ["tasks", { "tasks/1.json": { id: "t-1", content: "A" }, "tasks/2.json": "{" }],
    ["tasks", { "tasks/1.json": { id: "t-1", content: "A" }, "tasks/2.json": { id: 2 } }],
    ["issues.jsonl", { "issues.jsonl": `${jsonLines(bead("t-1"))}{"id":\n` }],
    [
      "backlog",
      {
        "backlog/tasks/t-1 - A.md": backlogTask("t-1"),
        "backlog/tasks/t-2 - B.md": backlogTask("t-2", "labels: a: b"),
      },
    ],
  ])("in %s, once --only leaves it out", async (plan, files) => {
    expect((await check(files, { plan })).faults).toHaveLength(1);
    const part = await check(files, { plan, only: ["t-1"] });
    expect(part).toMatchObject({ faults: [], graph: { "t-1": [] } });
    expect(part.notes).toContain("A part that will not run has a flaw.");
  });

  test("but a fault when a chosen task needs that part", async () => {
    const files = {
      "tasks/1.json": { id: 1, content: "A", dependencies: [2] },
      "tasks/2.json": "{",
    };
    expect((await check(files, { plan: "tasks", only: ["1"] })).faults).toHaveLength(2);
  });

  test("in finished work, and in an id that finished work had before", async () => {
    const files = {
      "backlog/tasks/t-1 - New.md": backlogTask("t-1"),
      "backlog/completed/t-1 - Old.md": backlogTask("t-1"),
      "backlog/completed/t-2 - Odd.md": backlogTask("t-2", "labels: a: b"),
    };
    const result = await check(files, { plan: "backlog" });
    expect(result.faults).toEqual([]);
    expect(result.graph).toEqual({ "t-1": [], "t-2✓": [] });
    expect(result.notes).toMatch(/ignored: t-1 \(backlog\/completed.*Odd.md:4: Bad YAML/s);
  });

  test("in waves that still place every unfinished task", async () => {
    const result = await read('- [ ] 1. A\n- [ ] 2. B\n```json\n{"waves":[[1,2],[2,9]]}\n```\n');
    expect(result).toMatchObject({ faults: [], graph: { 1: [], 2: [] } });
    expect(result.notes).toContain('unknown task "9"');
  });
});
