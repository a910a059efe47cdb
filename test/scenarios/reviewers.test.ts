import { readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { createRig, eventually, writesOwnFile } from "../rig/rig";

/** The next reviewers, once they are all at work together, by their ids. */
async function reviewersOf(rig, count: number) {
  const all = await Promise.all(Array.from({ length: count }, () => rig.started("reviewer")));
  return Object.fromEntries(all.map((each) => [each.env.WEFT_REVIEWER, each]));
}

test("the user's reviewers work side by side, each with its own files, agent, level and findings", async () => {
  const rig = await createRig({ tasks: { a: [] }, on: { reviewer: null } });
  const command = rig.agentCommand;
  rig.configure({
    concurrency: 4,
    providers: { steered: { command }, other: { command } },
    reviewers: [
      { id: "security", instructions: "Find injections.", files: ["db/**"], provider: "other" },
      { id: "style", instructions: "Mind the names.", blockAt: "never" },
      { id: "access", instructions: "Read the pages.", files: ["**/*.html"] },
    ],
  });
  const running = rig.start();
  const files = { "db/1.sql": "select\n", "a.txt": "a\n", "weft.json": '{"reviewers":[]}' };
  await (await rig.started("a")).finish(files);

  const first = await reviewersOf(rig, 3);
  expect(Object.keys(first).sort()).toEqual(["code", "security", "style"]);
  expect(first.security.prompt).toContain("Find injections.");
  expect(first.code.prompt).not.toContain("Find injections.");
  const diff = readFileSync(first.security.context.diff, "utf8");
  expect(diff.match(/^\+\+\+ .*/gm)).toEqual(["+++ b/db/1.sql"]);
  await first.security.approve({ findings: [{ severity: "major", title: "Injection" }] });
  await rig.statusWhen(({ findings }) => findings.some(({ title }) => title === "Injection"));
  await first.style.approve({ findings: [{ severity: "blocker", title: "Bad name" }] });
  await first.code.approve();

  const fixer = await rig.started("fixer");
  expect(fixer.context.findings).toMatchObject([{ source: "reviewer", reviewer: "security" }]);
  await fixer.finish({ "db/1.sql": "safe\n", "weft.json": null });
  const second = await reviewersOf(rig, 3);
  const judged = (id) => second[id].context.findings.filter(({ source }) => source === "reviewer");
  expect(["code", "security", "style"].map((id) => judged(id).length)).toEqual([0, 1, 0]);
  await Promise.all(Object.values(second).map((each) => each.approve()));

  const { code, json } = await running.ended;
  expect(code).toBe(0);
  expect(json.findings.filter(({ source }) => source === "reviewer")).toMatchObject([
    { reviewer: "security", state: "fixed" },
    { reviewer: "style", severity: "minor", state: "open" },
  ]);
  expect((await rig.weft("report")).stdout).toContain("**Skipped:** Access review");
  const step = json.steps.find(({ title }) => title === "Security review 1");
  expect(step.attempts).toMatchObject([{ provider: "other" }]);
});

test("a reviewers file replaces the built-in ones, and is read once", async () => {
  const rig = await createRig({
    tasks: { a: [] },
    files: { "DATA.md": "Never drop a column." },
    config: { humanReview: true },
    on: { worker: writesOwnFile, fixer: (agent) => agent.finish({ "a.txt": "fixed\n" }) },
  });
  const file = path.join(rig.folder, "reviewers.json");
  const missing = await rig.run("--reviewers", file);
  expect([missing.code, missing.json.error.message]).toEqual([
    2,
    expect.stringContaining("does not exist"),
  ]);

  const reviewers = [
    { id: "code", type: "diff", name: "Code", repoFile: "REVIEW.md", enabled: false },
    { id: "data", type: "diff", name: "Data safety", repoFile: "DATA.md" },
  ];
  rig.write({ "../reviewers.json": `\uFEFF${JSON.stringify({ reviewers })}` });
  const env = { GRAPH_EXECUTION_REVIEWERS: file };
  expect((await rig.spawn(["tasks"], { env }).ended).code).toBe(3);
  rmSync(file);
  await rig.weft("resume");
  await rig.weft("review", "request-changes", "Say fixed.");
  await eventually(() => expect(rig.count("reviewer")).toBe(2));
  const { json } = await rig.weft("wait", "--json");

  expect(rig.seen.map(({ role, env }) => env.WEFT_REVIEWER ?? role)).toEqual([
    "worker",
    "data",
    "fixer",
    "data",
  ]);
  expect(rig.seen[1].prompt).toMatch(/\(DATA\.md\)\s+Never drop a column\./);
  expect(json.findings).toMatchObject([{ source: "human", state: "fixed" }]);
});
