const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

export const jsonLines = (...issues) =>
  issues.map((issue) => `${JSON.stringify(issue)}\n`).join("");

export const bead = (id, links = {}, more = {}) => ({
  id,
  title: `Title of ${id}`,
  status: "open",
  issue_type: "task",
  dependencies: Object.entries(links).map(([other, type]) => ({
    issue_id: id,
    depends_on_id: other,
    type,
  })),
  ...more,
});

export const backlogTask = (id, matter = "", body = "## Description\n\nDo it.") =>
  `---\nid: ${id}\ntitle: Title of ${id}\n${matter}\n---\n\n${body}\n`;

const SPEC_KIT = `# Tasks: Notes

## Phase 1: Setup

- [x] T001 Create the project

## Phase 2: User Story 1 - 메모 저장 🎯

**Independent Test**: a saved note is listed

### Tests

- [x] T002 [P] [US1] Write a failing test in test/save.js
- [ ] T003 [US1] Save notes in
  src/save.js (depends on T002)
  - keep the order

## Phase 3: User Story 2 - Search

- [ ] T004a [US2] Search notes in src/search.js
`;

const KIRO = `# Implementation Plan

- [x] 1. Set up the project
  - _Requirements: 3.1_

- [-] 2. Store notes
  - Use one file per note
  - [ ] 2.1 메모 저장 🎯
    - Write src/save.js
    - _Requirements: 1.1, 2.2_
  - [ ]* 2.2 Test saving
    - **Validates: Requirements 1.1**

- [ ] 3. Checkpoint - Ensure all tests pass
  - Ensure all tests pass, ask the user if questions arise.
`;

const RUAH = `# Workflow: notes

## Config
- parallel: true

## Tasks

### save
- files: src/save/**, src/{a,b}.js
- executor: claude-code
- depends: []
- prompt: |
    메모 저장 🎯
    Keep the order.

### search
- files: src/search/**
- depends: [save]
- prompt: Search notes
`;

const RUAH_LIST = `- save:
    files: src/save/**
    prompt: 메모 저장 🎯

- search:
    files: **/*.md
    prompt: Search notes: all of them, see #12
    depends: [save]
`;

const HEADINGS = `# Notes Implementation Plan

**Goal:** keep notes.

### Task 1: Set up

- [x] **Step 1: Create the project**

### Task 2: 메모 저장 🎯

- [x] **Step 1: Write a failing test**
- [ ] **Step 2: Make it pass**
  - keep the order

### Task 3: Search

Search the notes.
`;

const CHECKLIST = `## To do

- [x] Set up
- [ ] Save notes
  - [ ] 메모 저장 🎯
- [ ] Search
`;

/** One small plan of each format, with the graph that it stands for. */
export const SAMPLES = [
  {
    format: "weft",
    plan: "tasks",
    files: {
      "tasks/1.json": json({ id: "1", content: "메모 저장 🎯" }),
      "tasks/2.json": json({ id: "2", content: "Search notes", dependencies: ["1"] }),
    },
    graph: { 1: [], 2: ["1"] },
  },
  {
    format: "taskmaster",
    plan: ".taskmaster/tasks/tasks.json",
    files: {
      ".taskmaster/tasks/tasks.json": json({
        master: {
          tasks: [
            { id: 1, title: "Set up", status: "done", dependencies: [] },
            {
              id: 2,
              title: "메모 저장 🎯",
              details: "One file each",
              status: "pending",
              dependencies: ["1"],
            },
            {
              id: 3,
              title: "Search",
              status: "in-progress",
              dependencies: [2],
              subtasks: [{ id: 1, title: "Index" }],
            },
          ],
        },
      }),
    },
    graph: { "1✓": [], 2: ["1"], 3: ["2"] },
  },
  {
    format: "spec-kit",
    plan: "specs/001-notes/tasks.md",
    files: { "specs/001-notes/tasks.md": SPEC_KIT },
    graph: { "phase-1✓": [], "phase-2": ["phase-1"], "phase-3": ["phase-2"] },
  },
  {
    format: "kiro",
    plan: ".kiro/specs/notes/tasks.md",
    files: { ".kiro/specs/notes/tasks.md": KIRO },
    graph: { "1✓": [], 2.1: ["1"], 2.2: ["2.1"], 3: ["2.2"] },
  },
  {
    format: "beads",
    plan: ".beads/issues.jsonl",
    files: {
      ".beads/issues.jsonl": jsonLines(
        bead("n-1", {}, { issue_type: "epic" }),
        bead("n-2", { "n-1": "parent-child" }, { description: "메모 저장 🎯" }),
        bead("n-3", { "n-1": "parent-child", "n-2": "blocks" }),
      ),
    },
    graph: { "n-2": [], "n-3": ["n-2"] },
  },
  {
    format: "backlog",
    plan: "backlog/tasks",
    files: {
      "backlog/tasks/task-2 - Save.md": backlogTask(
        "TASK-2",
        "status: To Do\ndependencies:\n  - task-1",
        "메모 저장 🎯",
      ),
      "backlog/tasks/task-3 - Search.md": backlogTask(
        "TASK-3",
        "status: To do\ndependencies: [task-2]",
      ),
      "backlog/completed/task-1 - Set-up.md": backlogTask("TASK-1", "status: Done"),
    },
    graph: { "TASK-1✓": [], "TASK-2": ["TASK-1"], "TASK-3": ["TASK-2"] },
  },
  {
    format: "ruah",
    plan: ".ruah/workflows/notes.md",
    files: { ".ruah/workflows/notes.md": RUAH },
    graph: { save: [], search: ["save"] },
  },
  {
    format: "openspec",
    plan: "openspec/changes/add-notes/tasks.md",
    files: {
      "openspec/changes/add-notes/tasks.md":
        "## 1. Notes\n\n- [x] 1.1 Set up\n- [ ] 1.2 메모 저장 🎯\n\n## 2. Search\n\n- [ ] 2.1 Index\n",
    },
    graph: { "1.1✓": [], 1.2: ["1.1"], 2.1: ["1.2"] },
  },
  {
    format: "ralph",
    plan: "scripts/ralph/prd.json",
    files: {
      "scripts/ralph/prd.json": json({
        userStories: [
          { id: "US-3", title: "Search", priority: 10, passes: false },
          { id: "US-1", title: "Set up", priority: 1, passes: true },
          { id: "US-2", title: "메모 저장 🎯", priority: 2, passes: false },
        ],
      }),
    },
    graph: { "US-1✓": [], "US-2": [], "US-3": ["US-2"] },
  },
  {
    format: "headings",
    plan: "docs/plans/notes.md",
    files: { "docs/plans/notes.md": HEADINGS },
    graph: { "1✓": [], 2: [], 3: ["2"] },
  },
  {
    format: "checklist",
    plan: "TODO.md",
    files: { "TODO.md": CHECKLIST },
    graph: { "set-up✓": [], "save-notes": [], search: ["save-notes"] },
  },
  {
    format: "ruah",
    plan: "list.md",
    files: { "list.md": RUAH_LIST },
    graph: { save: [], search: ["save"] },
  },
];
