import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { analyse } from "@/lib/plan/analysis";
import { graphFaults } from "@/lib/plan/check";
import { detectFormat } from "@/lib/plan/formats/detect";
import { ownText } from "@/lib/plan/formats/fields";
import { readPlan } from "@/lib/plan/read";
import { check } from "./folder";
import { SAMPLES } from "./samples";

const ANY_FILE = {
  "a byte order mark": (text) => `\ufeff${text}`,
  "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  "no final newline": (text) => text.trimEnd(),
  "blank lines around": (text) => `\n\n${text}\n\n`,
  tabs: (text) => text.replace(/^( {2})+/gm, (indent) => "\t".repeat(indent.length / 2)),
};

const MARKDOWN = {
  "star bullets": (text) => text.replace(/^( *)- (?!task-)/gm, "$1* "),
  "upper-case boxes": (text) => text.replaceAll("[x]", "[X]"),
  "a title and prose on top": (text) =>
    `# Our plan\n\nAgreed on Monday: see below.\n\n- Goals:\n  - be quick\n\nThe tasks:\n${text}`,
};

const changed = (files, change) => Object.fromEntries(Object.entries(files).map(change));

describe.each(SAMPLES)("$format at $plan", ({ format, plan, files, graph }) => {
  const isMarkdown = Object.keys(files)[0].endsWith(".md");

  test("is recognised and gives its graph", async () => {
    const clean = await check(files, { plan });
    expect(clean).toMatchObject({ format, faults: [] });
    expect(clean.graph).toEqual(graph);
    expect(clean.tasks.map((task) => task.content).join()).toContain("메모 저장 🎯");
  });

  test.each(Object.entries({ ...ANY_FILE, ...(isMarkdown && MARKDOWN) }))(
    "is the same with %s",
    async (name, save) => {
      const saved = await check(
        changed(files, ([file, text]) => [file, save(text)]),
        { plan },
      );
      expect(saved.faults).toEqual([]);
      // In plain Markdown, prose around the tasks rightly reaches them as context.
      const isPlain = /headings|checklist/.test(format) && name.includes("prose");
      const compared = ({ tasks }) =>
        tasks.map((task) => (isPlain ? { ...task, content: ownText(task.content) } : task));
      expect(compared(saved)).toEqual(compared(await check(files, { plan })));
    },
  );

  test("is the same with upper-case extensions and stray files", async () => {
    const shout = (name) => name.replace(/\.(md|jsonl?)$/, (ending) => ending.toUpperCase());
    const folder = Object.keys(files)[0].replace(/[^/]*$/, "");
    const strays = {
      [`${folder}README.md`]: "# About",
      [`${folder}.DS_Store`]: Buffer.from([0, 255]),
      [`${folder}._1.json`]: "\0",
    };
    const saved = await check(
      { ...changed(files, ([name, text]) => [shout(name), text]), ...strays },
      { plan: shout(plan) },
    );
    expect(saved.faults).toEqual([]);
    expect(saved.graph).toEqual(graph);
  });

  test("damaged at random, gives faults or a sound plan, and never throws", () => {
    const pieces = fc.constantFrom(
      ...[
        "",
        "\n",
        "\t",
        "\0",
        '"',
        "{",
        "}",
        "[",
        "]",
        ",",
        ":",
        "null",
        "-1",
        "1e999",
        "[]",
        "{}",
        "__proto__",
        "constructor",
      ],
      ...[
        "```\n",
        "<!--",
        "---\n",
        "- ",
        "- [ ] 1. x\n",
        "- [ ] T001 x\n",
        "## ",
        "### a\n",
        "*a",
        "&a ",
        "\ud83d",
        "1",
        "2",
      ],
      ...[
        '```json\n{"waves":[[1],["2"],null]}\n```\n',
        "_Depends: 3_\n",
        "parent_task_id: task-2\n",
        '"parent":"1",',
      ],
    );
    const edit = fc.record({ file: fc.nat(), at: fc.nat(), cut: fc.nat(12), piece: pieces });
    fc.assert(
      fc.property(fc.array(edit, { minLength: 1, maxLength: 4 }), (edits) => {
        const damaged = Object.entries(files).map(([path, text]) => ({ path, text }));
        for (const { file, at, cut, piece } of edits) {
          const each = damaged[file % damaged.length];
          const start = at % (each.text.length + 1);
          each.text = each.text.slice(0, start) + piece + each.text.slice(start + cut);
        }
        for (const as of new Set([format, detectFormat(damaged[0]) ?? format])) {
          const read = readPlan(as, {
            path: plan,
            files: damaged,
            toolSettings: "",
            selection: {},
          });
          const { rounds, openTasks } = analyse(read.plan);
          if (read.faults.length > 0) continue;
          expect(graphFaults(read.plan.tasks)).toEqual([]);
          expect(rounds.flat()).toHaveLength(openTasks);
        }
      }),
      { seed: 7, numRuns: Number(process.env.WEFT_FUZZ_RUNS ?? 250) },
    );
  });
});

test("a file in another encoding is refused by name", async () => {
  const { faults } = await check({
    "1.json": Buffer.from('{"id":"1","content":"café"}', "latin1"),
  });
  expect(faults).toEqual(["1.json: It is not UTF-8 text. Save it as UTF-8."]);
});
