import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { createRig, writesOwnFile } from "../rig/rig";
import { SAMPLES } from "./samples";

const IMPORTED = SAMPLES.filter(({ format, plan }) => format !== "weft" && plan !== "list.md");

test.each(IMPORTED)("a $format plan runs to applied as it is", async (sample) => {
  const { format, plan, files, graph } = sample;
  if (format !== "kiro") onlyInLongSuite();
  let spec = "";
  const worker = (agent) => {
    if (agent.context.spec) spec = readFileSync(agent.context.spec, "utf8");
    return agent.finish({ [`src/${agent.task}/index.js`]: "// Built.\n" });
  };
  const rig = await createRig({ config: { validate: "true" }, on: { worker } });
  rig.write({
    ...files,
    ".kiro/specs/notes/requirements.md": "The needs",
    ".kiro/specs/notes/design.md": "The design",
    "openspec/changes/add-notes/proposal.md": "The why",
    "openspec/changes/add-notes/design.md": "The how",
    "openspec/changes/add-notes/specs/notes/spec.md": "The scenarios",
  });
  const { code, json } = await rig.weft(plan, "--provider", "steered", "--no-review", "--json");

  expect({ code, applied: json.applied }).toEqual({ code: 0, applied: true });
  const isKiro = plan.startsWith(".kiro");
  // Kiro's task 3 is a checkpoint.
  const open = Object.keys(graph).filter((id) => !id.endsWith("✓") && !(isKiro && id === "3"));
  expect(rig.landed("main")).toEqual(open);
  expect(rig.seen[0].prompt).toContain("메모 저장 🎯");
  if (isKiro) expect(spec).toMatch(/The needs.*The design/s);
  if (plan.startsWith("openspec")) expect(spec).toMatch(/The why.*The how.*The scenarios/s);
});

test("a checklist that grows keeps its tasks, on resume and once it is applied", async () => {
  onlyInLongSuite();
  const asks = (agent) => agent.finish({}, { status: "needs_help", message: "Which port?" });
  const rig = await createRig({ config: { review: false }, on: { worker: asks } });
  const flags = ["--provider", "steered", "--json"];
  rig.write({ "TODO.md": "- [ ] Save\n  - [ ] to disk\n", "big.md": "x".repeat(5 * 2 ** 20 + 1) });
  expect((await rig.weft("TODO.md", "--spec", "big.md", ...flags)).json.error).toMatchObject({
    code: "bad-spec",
    message: expect.stringContaining("big.md is past the limit of 5 MB"),
  });

  await rig.weft("TODO.md", ...flags);
  rig.write({ "TODO.md": "- [ ] Load\n- [ ] Save\n  - [ ] to disk\n" });
  rig.on.worker = writesOwnFile;
  expect((await rig.weft("resume", "--json")).json.applied).toBe(true);
  expect(rig.landed("main")).toEqual(["load", "save"]);

  rig.write({ "TODO.md": "# Notes\n\n- [ ] Sort\n- [ ] Save\n  - [x] to disk\n- [ ] Load\n" });
  expect((await rig.weft("plan", "TODO.md", "--json")).json.analysis.rounds).toEqual([["sort"]]);
});

test("a plan that was applied says so, and offers only its new tasks", async () => {
  const rig = await createRig({
    tasks: { a: [] },
    config: { review: false },
    on: { worker: writesOwnFile },
  });
  const first = (await rig.run()).json;
  const openTasks = async (...flags) =>
    (await rig.weft("plan", "tasks", "--json", ...flags)).json.analysis.rounds.flat();

  const again = await rig.run();
  expect(again.code).toBe(2);
  expect(again.json.error.message).toContain(`already applied by run ${first.id}`);
  expect(await openTasks("--again")).toEqual(["a"]);

  rig.plan({ a: [], b: { dependencies: ["a"], parent: "a" } });
  const second = await rig.run();
  expect(second.stderr).toContain("Only its new tasks run: b.");
  expect(rig.landed("main")).toEqual(["a", "b"]);
  expect(rig.count("worker", "a")).toBe(1);

  rig.git("rebase", "--root", "--force-rebase", "--signoff");
  expect(await openTasks()).toEqual([]);
  rig.plan({ a: { content: "Another feature in the same folder." } });
  expect(await openTasks()).toEqual(["a"]);
  rig.plan({ a: [] });
  rig.git("reset", "--hard", "HEAD~2");
  expect(await openTasks()).toEqual(["a", "b"]);
});

test("a plan that was applied to another branch is not built onto it twice", async () => {
  const rig = await createRig({
    tasks: { a: [] },
    config: { review: false },
    on: { worker: writesOwnFile },
  });
  await rig.run("--into", "feature");
  const { json } = await rig.run("--into", "feature");
  expect(json.error).toMatchObject({
    code: "already-applied",
    hint: expect.stringContaining("git switch feature"),
  });
});
