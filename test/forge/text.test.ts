import fc from "fast-check";
import remarkGfm from "remark-gfm";
import remarkParse from "remark-parse";
import { unified } from "unified";
import { expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "@/lib/config/settings";
import { forgeAddress } from "@/lib/forge/address";
import { pullRequestBody, pullRequestTitle } from "@/lib/forge/body";
import { errorText, explainReply } from "@/lib/forge/errors";
import { BODY_LIMIT } from "@/lib/forge/forge";
import { issueClosedBy } from "@/lib/forge/issue-spec";
import { fenced, inert, table } from "@/lib/forge/markdown";
import { orThrow } from "@/lib/refusal";
import { fold, record } from "@/lib/run/fold";

const REPOSITORY = "https://github.com/acme/notes";
const parse = (text) => unified().use(remarkParse).use(remarkGfm).parse(text).children;
const PIECES = [
  "`",
  "```",
  "|",
  "\\",
  "\n",
  " ",
  "/close",
  "@all",
  "#7",
  "<img>",
  "![a](http://x.test)",
  "a",
  "*",
  "www.x.test",
  "\r",
];
const tricky = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((all) => all.join(""));

test("an agent's words stay plain text in one table cell, and ping or close nothing", () => {
  const property = fc.property(tricky, (text) => {
    const [{ children: rows }, ...rest] = parse(table(["a", "b"], [[inert(text), "end"]]));
    const [cell, last] = rows[1].children;
    expect(rest).toEqual([]);
    expect(last.children).toMatchObject([{ value: "end" }]);
    for (const { type, value } of cell.children) {
      if (type !== "inlineCode") expect(`${type} ${value}`).toMatch(/^text (?!.*(@\w|#\d))/);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test("no text ends its code block, or starts a line with a quick action", () => {
  const property = fc.property(tricky, (text) => {
    expect(parse(`${fenced(text)}\n\nafter`).map(({ type }) => type)).toEqual([
      "code",
      "paragraph",
    ]);
    expect(`${fenced(text)}\n${inert(text)}`).not.toMatch(/^\//m);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each([
  [`# T\n\nIssue: ${REPOSITORY}/issues/12\n`, 12],
  [`\uFEFF**Issue:** <https://github.com/Acme/Notes/issues/12>\r\n`, 12],
  [`- issue: ${REPOSITORY}/-/issues/12`, 12],
  ["Issue: https://github.com/acme/other/issues/12", null],
  [`> Issue: ${REPOSITORY}/issues/12`, null],
  [`See ${REPOSITORY}/issues/12`, null],
])("the spec %j closes issue %s", (spec, number) => {
  expect(issueClosedBy(spec, REPOSITORY)).toBe(number);
});

function runOf(count, spec, ...events) {
  const tasks = Array.from({ length: count }, (_, n) => ({
    id: String(n),
    title: `"${n}" ${"<*>".repeat(50)}`,
    content: "",
    dependencies: n > 0 ? [String(n - 1)] : [],
    done: false,
  }));
  const inputs = { spec: { name: "spec.md", text: spec }, cases: [] };
  const base = "0".repeat(40);
  const started = { type: "run-started", id: "r", kind: "sealed", origin: {}, base, inputs };
  const added = { type: "tasks-added", tasks, control: { starts: "auto", lands: "auto" } };
  return fold(
    null,
    record(null, [{ ...started, settings: DEFAULT_SETTINGS }, added, ...events], 0),
  );
}

test("the body of a huge run fits, and keeps every section", () => {
  const run = runOf(
    5000,
    `\uFEFF---\r\na: 1\r\n---\r\n# Export\r\n\r\n${"Words. ".repeat(99_999)}`,
  );
  const body = pullRequestBody(run, REPOSITORY);
  expect(pullRequestTitle(run)).toBe("Export");
  expect(body.length).toBeLessThanOrEqual(BODY_LIMIT);
  expect(body).toMatch(/…and \d+ more\..*\*\*Ungated:\*\*.*## Evidence.*## Time and cost/s);
});

test("a skipped task is named in the body, and no title breaks the graph", () => {
  const run = runOf(2, "", { type: "work-cancelled", work: "1", reason: "Skipped." });
  const body = pullRequestBody(run, REPOSITORY);
  expect(body).toContain('**Skipped:** Task 1: "1"');
  expect(body).toMatch(/^ {2}t1\["1: [^"<]+\(skipped\)"\]$/m);
});

const invalid = (error) => ({ message: "Validation Failed", errors: [error] });

test.each([
  [
    422,
    {},
    invalid({ message: "A pull request already exists for a:b." }),
    "already-exists",
    "find it",
  ],
  [
    409,
    {},
    { message: ["Another open merge request already exists for this source branch: !38"] },
    "already-exists",
    "find it",
  ],
  [422, {}, invalid({ message: "No commits between main and b" }), "no-commits", "Fetch"],
  [
    422,
    {},
    invalid({ message: "Draft pull requests are not supported in this repository." }),
    "no-drafts",
    "without",
  ],
  [422, {}, invalid({ field: "head", code: "invalid" }), "head-missing", "Try again"],
  [
    422,
    {},
    invalid({ message: "body is too long (maximum is 65536 characters)" }),
    "too-long",
    "Shorten",
  ],
  [
    400,
    {},
    { message: { title: ["is too long (maximum is 255 characters)"] } },
    "too-long",
    "Shorten",
  ],
  [
    403,
    { "retry-after": "90", "x-ratelimit-remaining": "0", "x-ratelimit-reset": "600" },
    {},
    "rate-limited",
    "1m 30s",
  ],
  [
    403,
    { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "600" },
    {},
    "rate-limited",
    "10m 00s",
  ],
  [
    403,
    { "x-ratelimit-remaining": "7" },
    { message: "secondary rate limit" },
    "rate-limited",
    "1m 00s",
  ],
  [429, {}, null, "rate-limited", "1m 00s"],
  [
    403,
    { "x-ratelimit-remaining": "7" },
    { message: "Resource not accessible" },
    "forbidden",
    "write access",
  ],
])("%i %j %j is %s", (status, headers, body, code, step) => {
  const reply = { status, headers: new Headers(headers), text: errorText(body) };
  const refusal = explainReply(orThrow(forgeAddress("github")), reply, 0);
  expect(refusal).toMatchObject({ code, hint: expect.stringContaining(step) });
});
