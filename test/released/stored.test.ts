import { readFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { connect } from "@/server/store/sqlite";
import { taskIn } from "../rig/rig";
import { unpack } from "./packed";
import { recorded, releases } from "./releases";
import { DRAFT, storyRig } from "./stories";

const APPLIED = { code: 0, json: { state: "done", applied: true } };
/** These fields of a status are for people, and may be reworded. */
const SENTENCES = ["message", "waitsFor", "error"];

/** Opens what a release stored, and checks that today's status says all that the release's did. */
async function open(release: string, story: string) {
  const rig = await storyRig();
  const status = unpack(rig, recorded(release, `stored/${story}.json`));
  const facts = JSON.parse(JSON.stringify(status), (key, value) =>
    SENTENCES.includes(key) && value !== null ? expect.any(String) : value,
  );
  expect(await rig.status()).toMatchObject(facts);
  return { rig, status };
}

describe.each(releases())("what %s stored opens whole, and goes on", (release) => {
  test("a finished run", async () => {
    const { rig } = await open(release, "finished");
    expect((await rig.weft("logs", "c")).stdout).toContain("Did it.");

    rig.write({ "tasks/4.json": JSON.stringify({ id: "d", content: "D.", dependencies: ["c"] }) });
    expect(await rig.run("--no-review")).toMatchObject(APPLIED);
    expect(rig.seen.map(({ task }) => task)).toEqual(["d"]);
  });

  test("a run that waits for review, with its workspace, token, approval and draft", async () => {
    const { rig, status } = await open(release, "waiting-for-review");
    const { api } = await rig.manager();
    const workspaces = await api("/api/workspaces");
    expect(workspaces).toMatchObject([{ path: rig.root }]);
    const { id } = workspaces[0];
    expect(recorded(release, "stored/waiting-for-review.json")).toContain(id);
    const workspace = `/api/workspaces/${id}`;
    expect((await api(`${workspace}/review-progress`)).drafts).toEqual([DRAFT]);
    expect((await api(`${workspace}/run-commands?plan=tasks`)).approved).toBe(true);
    await api(`/api/forge-check?host=${rig.forge.host}`);
    expect(rig.forge.seen[0].secret).toContain(rig.forge.token);

    await api(`${workspace}/request-changes`, {});
    const fixer = await rig.started("fixer");
    expect(fixer.context.findings).toMatchObject([{ title: "Say more.", file: "c.txt" }]);
    await fixer.finish({ "c.txt": "more\n" });
    await api(`${workspace}/wait-for-run`);
    await api(`${workspace}/approve-run`, {});
    expect(await rig.weft("wait", "--json")).toMatchObject(APPLIED);
    expect(rig.git("rev-parse", "main~")).toBe(status.tip);
    expect(rig.read("c.txt")).toBe("more\n");
  });

  test("an interrupted run, whose edits are only in a worktree", async () => {
    const { rig } = await open(release, "interrupted");
    expect(await rig.weft("resume", "--no-review", "--json")).toMatchObject(APPLIED);
    expect(rig.seen.map(({ task }) => task)).toEqual(["b", "c"]);
    expect(rig.landed("main")).toEqual(["a", "b", "c"]);
    expect([rig.read("half.txt"), rig.read("list.txt")]).toEqual(["half\n", "b\n"]);
  });

  test("an open run, with a claimed task whose worktree holds edits", async () => {
    const { rig } = await open(release, "claimed");
    for (const step of ["done mine", "merge mine", "start next", "merge next"]) {
      expect(await rig.weft("task", ...step.split(" ")), step).toMatchObject({ code: 0 });
    }
    expect(taskIn(await rig.status(), "mine").state).toBe("done");
    expect(rig.landed("main")).toEqual(["mine", "next"]);
    expect([rig.read("half.txt"), rig.read("list.txt")]).toEqual(["half\n", "mine\n"]);
  });
});

test("a newer format is refused with a hint, and left as it is", async () => {
  const rig = await storyRig();
  unpack(rig, recorded(releases()[0], "stored/interrupted.json"));
  const file = path.join(rig.root, ".git/weft/runs.db");
  connect(file).exec("PRAGMA user_version = 999").close();
  const before = readFileSync(file);

  expect(await rig.weft("resume", "--json")).toMatchObject({
    code: 2,
    json: { error: { code: "newer-format", hint: expect.stringContaining("Upgrade") } },
  });
  expect(readFileSync(file).equals(before)).toBe(true);
});
