import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { promptFor } from "@/lib/prompts/prompt";
import { dropsAddedLine } from "@/lib/run/attempts/dropped-lines";
import { readResultBlock } from "@/lib/run/attempts/result-block";
import { resultBlock } from "../rig/steered";
import { Model, task } from "./model";

const wrapped = (body: string) => `<orchestrator_result>${body}</orchestrator_result>`;

describe("the result block", () => {
  test("the last one counts, whatever text surrounds it or its summary holds", () => {
    const tagged = fc.constantFrom("<orchestrator_result>", "```", "\n", '"');
    const text = fc
      .array(fc.oneof(fc.string(), tagged), { maxLength: 6 })
      .map((parts) => parts.join(""));
    fc.assert(
      fc.property(text, text, (before, summary) => {
        const said = `${resultBlock({ status: "error" })}${before}${resultBlock({ summary })}Bye.`;
        expect(readResultBlock(said)).toMatchObject({ block: { status: "done", summary } });
      }),
      { seed: 1 },
    );
  });

  test("a broken last block is not rescued by an earlier one", () => {
    expect(readResultBlock(resultBlock() + wrapped("{status: done}"))).toEqual({
      problem: expect.stringContaining("not valid JSON"),
    });
  });

  test("a code fence, letter case, a numeric id and a line range lose nothing", () => {
    const findings = [{ severity: "Major", title: "Slow", line: "10-14", file: null }];
    const body = JSON.stringify({ status: "DONE", findings, cases: [{ id: 1, result: "Pass" }] });
    expect(readResultBlock(wrapped(`\n\`\`\`json\n${body}\n\`\`\`\n`))).toMatchObject({
      block: {
        findings: [{ severity: "major", line: null }],
        cases: [{ id: "1", result: "pass" }],
      },
    });
  });

  test("an agent that only repeats its prompt has given no result", () => {
    const model = new Model([task("a", { content: "Use {{title}} & <b>." })]);
    model.decide();
    const materials = { port: 1, files: [], conflicts: [], reports: [], diff: null };
    const prompt = promptFor(model.run, model.attemptOn("a"), materials);

    expect(prompt).toContain("Use {{title}} & <b>.");
    expect(readResultBlock(prompt)).toHaveProperty("problem");
  });
});

test.each([
  ["import { a, b } from 'x';\n", false],
  ["  import { a } from 'x';\nimport { b } from 'x';\n", false],
  ["import { b } from 'x';\n", true],
  ["", true],
])("a resolution that reads %j drops the line that imports a: %s", (resolved, drops) => {
  const patch = "--- a/f\n+++ b/f\n@@ -0,0 +1 @@\n+import { a } from 'x';\n";
  expect(dropsAddedLine(patch, resolved)).toBe(drops);
});
