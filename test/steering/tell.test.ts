import { expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { createRig, taskIn, writesOwnFile } from "../rig/rig";

test("a message reaches a working agent, a later attempt and the reviewer, and costs no attempt", async () => {
  const rig = await createRig({
    tasks: { a: [], b: ["a"] },
    config: { attempts: 2 },
    on: { reviewer: null },
  });
  const running = rig.start();
  const first = await rig.started("a");
  expect(first.context.messages).toEqual([]);
  first.write({ "half.txt": "half" });
  const { stdout } = await rig.weft("tell", "a", "Use", "tabs & <no> {{spaces}}.");
  expect(stdout).toMatch(/Messages\n.*Use tabs.*m1 · to task a/);

  const told = await rig.started("a");
  expect([first.running, told.read("half.txt"), told.env.WEFT_ATTEMPT]).toEqual([
    false,
    "half",
    "1",
  ]);
  expect(told.context.messages).toEqual(["Use tabs & <no> {{spaces}}."]);
  expect(told.prompt).toMatch(/Build a\..*Use tabs & <no> {{spaces}}\./s);
  await told.exit(1);
  const later = await rig.started("a");
  expect(later.prompt).toMatch(/during an earlier try.*Use tabs/s);

  const edited = await rig.weft("edit", "b", "Build it blue.");
  expect(edited.stderr).toMatch(/which was:\n\n {2}Build b\..*weft tell b/s);
  expect((await rig.weft("tell", "--role", "boss", "Hurry.")).stderr).toContain("must be one of");
  expect((await rig.weft("tell", "b")).stderr).toContain('the message to "b" has no text');
  rig.on.worker = writesOwnFile;
  await writesOwnFile(later);

  const reviewer = await rig.started("reviewer");
  expect(reviewer.prompt).toMatch(/To task a:\s+```\nUse tabs/);
  await rig.weft("tell", "--role", "reviewer", "Mind", "the indentation.");
  const again = await rig.started("reviewer");
  expect(again.context.messages).toEqual(["Use tabs & <no> {{spaces}}.", "Mind the indentation."]);
  await again.approve();

  const { code, json } = await running.ended;
  expect([code, taskIn(json, "a").attempts.length]).toEqual([0, 2]);
  expect(json.messages).toMatchObject([
    { task: "a", delivered: true, attempts: ["a1", "a2"] },
    { role: "reviewer", delivered: true },
  ]);
  expect((await rig.weft("logs", "a")).stdout.match(/Message received: Use tabs/g)).toHaveLength(1);
  expect((await rig.weft("logs")).stdout).toContain("Task a: message m1 reached the worker");
});

test("a tester and a fixer take a message as they work", async () => {
  onlyInLongSuite();
  const rig = await createRig({
    tasks: { a: [] },
    config: { attempts: 1 },
    on: { worker: writesOwnFile, tester: null },
  });
  const running = rig.start();
  await rig.started("tester");
  await rig.weft("tell", "--role", "tester", "Try an empty file.");
  const tester = await rig.started("tester");
  expect(tester.prompt).toContain("Try an empty file.");
  rig.on.tester = (agent) => agent.approve();
  const finding = { severity: "major", title: "It crashes", detail: "On an empty file." };
  await tester.approve({ findings: [finding] });

  (await rig.started("fixer")).write({ "half.txt": "half" });
  await rig.weft("tell", "--role", "fixer", "Keep the format.");
  const fixer = await rig.started("fixer");
  expect([fixer.context.messages, fixer.read("half.txt")]).toEqual([["Keep the format."], "half"]);
  await fixer.finish();
  expect((await running.ended).code).toBe(0);
  expect(rig.seen.findLast(({ role }) => role === "reviewer").prompt).toContain("Keep the format.");
});
