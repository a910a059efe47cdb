import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { connect } from "@/server/store/sqlite";
import { writesOwnFile } from "../rig/rig";
import { oneTask } from "./helpers";

test("a damaged runs.db is named, doctor notices it, and the way on loses no edits", async () => {
  const rig = await oneTask({ config: { attempts: 1, validate: "test ! -e bad" } });
  rig.on.worker = (agent) => agent.finish({ bad: "" });
  await rig.run();
  const file = `${rig.root}/.git/weft/runs.db`;
  const database = connect(file);
  const query = "SELECT rootpage FROM sqlite_master WHERE name = 'events'";
  const start = (database.prepare(query).pluck().get() - 1) * 4096;
  database.close();
  const damaged = {
    code: "damaged-database",
    message: expect.stringContaining(`${file} is damaged`),
  };

  // Only a read of the events meets this damage.
  writeFileSync(file, readFileSync(file).fill(0xff, start, start + 4096));
  expect((await rig.status()).error).toMatchObject(damaged);
  const { code, json } = await rig.weft("doctor", "--json");
  expect(code).toBe(2);
  expect(json.checks.filter(({ state }) => state === "failed")).toMatchObject([
    { id: "records", detail: damaged.message },
  ]);

  truncateSync(file, 9000);
  const { error } = (await rig.run()).json;
  expect(error).toMatchObject(damaged);
  execFileSync("sh", ["-c", /`(.+)`/.exec(error.hint)[1]]);
  expect((await rig.weft("clean")).stdout).toMatch(/kept +worktree.*not in runs.db/s);
  expect(existsSync(`${rig.seen[0].cwd}/bad`)).toBe(true);
  rig.on.worker = writesOwnFile;
  expect((await rig.run()).code).toBe(0);
});

test("half a character in an agent's summary does not spoil the JSON", async () => {
  const rig = await oneTask();
  rig.on.worker = (agent) => agent.finish({ a: "" }, { summary: "Cut \ud83d, whole 😀, \\ud83d" });
  const { stdout } = await rig.run();
  expect(stdout).toContain(JSON.stringify("Cut \ufffd, whole 😀, \\ud83d"));
});
