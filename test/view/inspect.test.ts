import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { transcriptBlocks } from "@/lib/view/transcript-blocks";
import { evidenceFile, listEvidence } from "@/server/inspect/evidence";
import { readLogPage } from "@/server/inspect/log-page";
import { patchSoFar } from "@/server/inspect/patch";

function scratch() {
  const folder = mkdtempSync(path.join(tmpdir(), "weft-inspect-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return (...names: string[]) => path.join(folder, ...names);
}

const line = (text: string) => `${JSON.stringify({ type: "text", text })}\n`;

test("paging back from the end of a log gives every line once", async () => {
  const file = scratch()("transcript.jsonl");
  const texts = Array.from({ length: 3000 }, (_, index) => `${index} ${"한😀".repeat(index % 97)}`);
  writeFileSync(file, texts.map(line).join(""));
  let page = await readLogPage(file, {});
  expect(page.entries.length).toBeLessThan(1000);
  const entries = [...page.entries];
  while (page.start > 0) {
    page = await readLogPage(file, { before: page.start });
    entries.unshift(...page.entries);
  }
  expect(entries).toMatchObject(texts.map((text) => ({ text })));
});

test("a half-written line waits until it is whole, and a missing log is empty", async () => {
  const file = scratch()("transcript.jsonl");
  expect(await readLogPage(file, {})).toEqual({ entries: [], start: 0, end: 0 });
  writeFileSync(file, line("one") + line("two").slice(0, 9));
  const first = await readLogPage(file, {});
  expect(first.entries).toMatchObject([{ text: "one" }]);
  appendFileSync(file, line("two").slice(9));
  expect(await readLogPage(file, { after: first.end })).toMatchObject({
    start: first.end,
    entries: [{ text: "two" }],
  });
});

test("a tool call is shown with its result, and the result block apart from the message", () => {
  expect(
    transcriptBlocks([
      { offset: 0, type: "tool-call", id: "t", name: "Bash", summary: "ls", input: "{}" },
      { offset: 1, type: "tool-result", id: "t", output: "no", failed: true },
      { offset: 2, type: "output", text: "All done.\n<orchestrator_" },
      { offset: 3, type: "output", text: "result>{}</orchestrator_result>\n" },
    ]),
  ).toMatchObject([
    { type: "tool", name: "Bash", output: "no", failed: true },
    { type: "output", text: "All done.\n" },
    { type: "report", text: "{}" },
  ]);
});

test("the diff so far has committed, changed, deleted and new files, and leaves the index alone", async () => {
  const at = scratch();
  const git = (cwd: string, ...args: string[]) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.test", ...args], {
      cwd,
      stdio: "pipe",
    })
      .toString()
      .trim();
  git(at(), "init", "repo");
  for (const name of ["changed", "deleted"]) writeFileSync(at("repo", name), `${name}\n`);
  writeFileSync(at("repo", ".gitignore"), ".env\n");
  git(at("repo"), "add", ".");
  git(at("repo"), "commit", "-m", "Base");
  git(at("repo"), "config", "diff.noprefix", "true");
  git(at("repo"), "worktree", "add", "--detach", at("slot"));
  writeFileSync(at("slot", "committed"), "1\n");
  git(at("slot"), "add", ".");
  git(at("slot"), "commit", "-m", "By the agent");
  for (const name of ["changed", "new", ".env"]) writeFileSync(at("slot", name), "2\n");
  rmSync(at("slot", "deleted"));
  const index = () => readFileSync(at("repo", ".git/worktrees/slot/index"));
  const before = index();

  const { patch } = await patchSoFar(
    { cwd: at("slot"), gitDir: at("repo", ".git/worktrees/slot") },
    git(at("repo"), "rev-parse", "HEAD"),
    new AbortController().signal,
  );

  expect(patch.match(/(?<=^diff --git a\/)\S+/gm)).toEqual([
    "changed",
    "committed",
    "deleted",
    "new",
  ]);
  expect(index()).toEqual(before);
});

test("evidence never reaches outside its attempt, and SVG is not an image", async () => {
  const at = scratch();
  mkdirSync(at("a1/evidence/shots"), { recursive: true });
  writeFileSync(at("outside.txt"), "secret");
  writeFileSync(at("a1/evidence/shots/home.PNG"), "png");
  writeFileSync(at("a1/evidence/drawing.svg"), "<svg/>");
  symlinkSync(at("outside.txt"), at("a1/evidence/link.txt"));
  expect(await listEvidence(at("a1"))).toEqual([
    { name: "drawing.svg", bytes: 6, image: false },
    { name: "shots/home.PNG", bytes: 3, image: true },
  ]);
  await expect(evidenceFile(at("a1"), "link.txt")).rejects.toThrow(/outside/);
  await expect(evidenceFile(at("a1"), "../../outside.txt")).rejects.toThrow(/\.\./);
});
