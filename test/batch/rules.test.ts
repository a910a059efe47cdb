import { expect, test } from "vitest";
import { acceptForBatch } from "@/lib/batch/accept";
import { carryOut } from "@/lib/batch/carry-out";
import { issueItem, textItem } from "@/lib/batch/items";
import { textsInList } from "@/lib/batch/list";
import { batchMarkdown } from "@/lib/batch/report";
import { scheduleBatch } from "@/lib/batch/schedule";
import { waitingInBatch } from "@/lib/batch/waiting-request";
import { ownBranchOf } from "@/lib/batch/ways";
import { batchText } from "@/server/cli/views/batch";
import { colorsFor } from "@/server/cli/views/style";
import { seeded } from "../rig/random";
import { BatchWorld } from "./world";

const LIMITS = { concurrency: 2, budgetUsd: null, maxOpen: null, watch: false, pollSeconds: 60 };

const batchOf = (items: number) => new BatchWorld(seeded(1), LIMITS, items);

test("each top-level entry of a list is an item, with what is nested in it", () => {
  const list = `# Tonight

Some words.

1. Add a flag
   that is quiet.
   - also in the docs

   \`\`\`sh
   - not an item
   \`\`\`
2. [X] Done already

## Later

* [ ] Fix the typo
*
<!-- - Not this -->
`;
  expect(textsInList(list, "list.md").value).toEqual([
    "Add a flag\nthat is quiet.\n- also in the docs\n\n```sh\n- not an item\n```",
    "Fix the typo",
  ]);
  expect(textsInList("Just words.", "list.md").refusal.code).toBe("no-list");
  expect(textsInList("- [x] Done", "list.md").refusal.code).toBe("nothing-to-do");
});

test.each([
  ["a title with no blank line", "To do\n- a\n- b", ["a", "b"]],
  ["front matter", "---\ntags:\n- x\n---\n- a", ["a"]],
  ["rules around it", "---\n- a\n\n---\n- b", ["a", "b"]],
  ["two spaces under a number", "1. a\n  - b\n  - c\n2. d", ["a\n- b\n- c", "d"]],
  ["numbers that are aligned right", " 9. a\n10. b\n- c", ["a", "b", "c"]],
  ["a quotation", "> - theirs\n\n- a", ["a"]],
])("a list with %s gives the items that its writer meant", (_, list, texts) => {
  expect(textsInList(list, "list.md").value).toEqual(texts);
});

test("an entry that is in a list twice is one item, whatever its case and full stop", () => {
  const world = batchOf(1);
  const items = [textItem(world.batch.home, "text  0.")];
  expect(world.send({ type: "add-items", items }).items).toHaveLength(1);
});

test("what another batch has is left out, unless it is asked for again", () => {
  const [other, { batch }] = [{ ...batchOf(1).batch, id: "batch-0" }, batchOf(0)];
  const items = ["Text 0", "Text 1"].map((text) => textItem(batch.home, text));
  const add = (again: boolean) =>
    acceptForBatch(
      batch,
      { type: "add-items", items, again },
      { now: 0, others: () => [other] },
    ).map(({ added, text }) => added?.title ?? text);
  expect(add(false)).toEqual(["Text 1", '"Text 0" is left out, because batch-0 has it.']);
  expect(add(true)).toEqual(["Text 0", "Text 1"]);
});

test("a run at its gate leaves its place to the next item, and a missing login holds them all", () => {
  const { batch } = batchOf(6);
  const after = (...seen: object[]) => {
    const sights = new Map(
      seen.map((sight, index) => [index + 1, { state: "running", costUsd: null, ...sight }]),
    );
    const items = batch.items.map((item) => ({ ...item, begun: sights.has(item.number) }));
    const world = { now: 0, sights, underWay: [], lookedAt: 0 };
    return scheduleBatch({ ...batch, items }, world).actions.map(({ item }) => item);
  };
  const [working, atGate] = [1, 0].map((places) => ({ isDriven: true, places }));
  expect(after()).toEqual([1, 2]);
  expect(after(working, working)).toEqual([]);
  expect(after(working, atGate)).toEqual([3]);
  expect(after(atGate, atGate, atGate, atGate)).toEqual([]);
  expect(after({ state: "waiting", waitingFor: "answer", places: 0 })).toEqual([2, 3]);
  expect(after({ state: "waiting", waitingFor: "login", places: 0 })).toEqual([]);
});

test("a stranger's title stays text, in a branch's name and in the report", () => {
  const world = batchOf(0);
  const title = "../..@{x} | ![a](http://x.test/a.png) @owner.lock";
  const [item] = world.send({
    type: "add-items",
    items: [textItem(world.batch.home, title)],
  }).items;
  expect(ownBranchOf({ id: "batch-20260314-9f2c1a" }, item)).toBe("batch-9f2c1a/1-x-a-http-x-test");
  const row = batchMarkdown(world.status(), new Map()).split("\n").at(-1);
  expect(row).toContain("\\| !\\[a\\](`http://x.test/a.png)` `@owner.lock` | not started |");
});

/** A batch of one issue, and a forge that answers at once. */
function batchOfIssue(label: string | null) {
  const world = batchOf(0);
  world.batch = { ...world.batch, label };
  const summary = { number: 1, title: "Issue", url: "", author: "" };
  world.send({ type: "add-items", items: [issueItem(world.batch.home, summary, label)] });
  const issue = { open: true, labels: ["weft"], canWrite: true };
  const started = [];
  const effects = {
    read: () => world.batch,
    send: (intent) => world.send(intent),
    sights: () => world.sights(),
    newRunId: () => "run-1",
    start: async ({ run }) => void started.push(run),
    tracker: async () => ({
      labelledIssues: async () => (issue.open ? [summary] : []),
      labelledBy: async () => ({ login: "someone", canWrite: issue.canWrite }),
      issueState: async () => issue,
    }),
    isStopping: () => false,
    waitAfter: () => null,
  };
  const finish = (pullRequest) => {
    world.runs.set("run-1", { item: 1, phase: "done", costUsd: 0, pullRequest });
    world.send({ type: "see-run", item: 1, isFinished: true });
  };
  const withdrawnAfter = async (action) => {
    await carryOut(action, effects);
    expect([world.batch.outage, world.batch.items[0].fault]).toEqual([null, null]);
    return world.batch.items[0].withdrawn;
  };
  return { issue, started, finish, withdrawnAfter };
}

test("an item does not start on a label that a stranger has put back", async () => {
  const { issue, started, withdrawnAfter } = batchOfIssue("weft");
  issue.canWrite = false;
  expect(await withdrawnAfter({ type: "start", item: 1 })).toContain("without write access");
  expect(started).toEqual([]);
  issue.canWrite = true;
  expect(await withdrawnAfter({ type: "look" })).toBeNull();
  await withdrawnAfter({ type: "start", item: 1 });
  expect(started).toEqual(["run-1"]);
});

test("an item is not withdrawn when the merge of its pull request closes its issue", async () => {
  const { issue, finish, withdrawnAfter } = batchOfIssue("weft");
  finish({ state: "merged" });
  issue.open = false;
  expect(await withdrawnAfter({ type: "look" })).toBeNull();
});

test("an item that was withdrawn just before its pull request goes on when its issue is reopened", async () => {
  const { issue, finish, withdrawnAfter } = batchOfIssue(null);
  finish(null);
  issue.open = false;
  expect(await withdrawnAfter({ type: "publish", item: 1 })).toBe("Its issue was closed.");
  issue.open = true;
  expect(await withdrawnAfter({ type: "look" })).toBeNull();
});

test("`weft do` is refused what a batch has yet to start", () => {
  const world = batchOf(1);
  const issue = { number: 7, title: "Issue", url: "", author: "" };
  world.send({ type: "add-items", items: [issueItem(world.batch.home, issue, "weft")] });
  const isRefused = (text: string, issue: number | null = null, checkout = "/repo") =>
    waitingInBatch({ text, issue }, [checkout], [world.batch])?.code === "already-asked";
  expect([isRefused("text 0."), isRefused("", 7)]).toEqual([true, true]);
  expect([isRefused("Text 1"), isRefused("", 8), isRefused("", 7, "/other")]).not.toContain(true);

  // From here on it is the run that says whether it is built, and nobody builds the other.
  world.send({ type: "see-run", item: 1 });
  world.send({ type: "withdraw", item: 2, why: "Its issue was closed." });
  expect([isRefused("Text 0"), isRefused("", 7)]).toEqual([false, false]);
});

test("a run between two processes is starting, unless it was stopped or nothing drives its batch", () => {
  const world = batchOf(1);
  world.send({ type: "name-run", item: 1, run: "run-1" });
  const run = { item: 1, phase: "working", isDriven: false, costUsd: 0, updatedAt: 0 };
  const shown = (isStopped: boolean, driver) => {
    world.runs.set("run-1", { ...run, isStopped });
    world.driver = driver;
    return world.status().items[0];
  };
  expect(shown(false, {})).toMatchObject({ state: "running", message: "Starting." });
  expect([shown(true, {}).state, shown(false, null).state]).toEqual(["interrupted", "interrupted"]);
});

test.each([
  [5, 0],
  [40, 39],
])("of %i items, the first is on line %i once it has failed", (items, line) => {
  const world = batchOf(items);
  world.send({ type: "fail", item: 1, fault: { code: "bad-plan", message: "No.", hint: "" } });
  const lines = batchText(colorsFor(process.stdout), world.status()).split("\n");
  expect(lines.findIndex((each) => each.includes("Text 0"))).toBe(line);
});
