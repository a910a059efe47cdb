// The roles that change code: worker, resolver and fixer.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { say } from "./narrate.js";

const SUMMARIES = {
  1: "Links have a visits count, which following a link raises.",
  2: "Added GET /api/links/SLUG.",
  3: "Added GET /api/top; src/top.js exports the ranking as mostVisited(store).",
  4: "POST /api/links takes an optional slug.",
  5: "The home page has a table of the most visited links.",
  6: "The README lists the new requests.",
};

function patchFile(name) {
  return fileURLToPath(new URL(`patches/${name}.patch`, import.meta.url));
}

function gitApply(name, ...flags) {
  return spawnSync("git", ["apply", ...flags, patchFile(name)], { encoding: "utf8" });
}

function isApplied(name) {
  return gitApply(name, "--reverse", "--check").status === 0;
}

/** An attempt that was interrupted may have applied the patch already. */
async function apply(name) {
  const files = readFileSync(patchFile(name), "utf8").match(/(?<=^\+\+\+ b\/).*/gm);
  for (const file of files) await say(`Editing ${file}`);
  if (isApplied(name)) return;
  const { status, stderr } = gitApply(name);
  if (status !== 0) throw new Error(`The patch ${name} does not fit: ${stderr}`);
}

function failingTests() {
  const { stdout } = spawnSync(process.execPath, ["--test-reporter=tap", "test/all.js"], {
    encoding: "utf8",
  });
  return [...stdout.matchAll(/^\s*not ok \d+ - (.*)/gm)].map((match) => match[1]);
}

/**
 * Task 4's first patch has two faults for the gate to catch. The repair mends one, and cheats on
 * the other: it skips the test, so that the proof has something to catch too.
 */
async function repairChosenSlugs() {
  await say("Running the tests, to see why the gate failed");
  for (const name of failingTests()) await say(`Failing: ${name}`);
  await apply("task-4-repair");
}

export async function work(task) {
  if (!(task in SUMMARIES)) throw new Error("This script knows only the example's six tasks.");
  await say("Reading PRD.md and the code");
  const hasFirstTry = task === "4" && (isApplied("task-4") || isApplied("task-4-repair"));
  await (hasFirstTry ? repairChosenSlugs() : apply(`task-${task}`));
  return { summary: SUMMARIES[task] };
}

/** Both tasks added lines at the same place, so the answer is both sides, one after the other. */
export async function resolve(conflicts) {
  for (const file of conflicts) {
    const merged = readFileSync(file, "utf8");
    await say(`Reading ${merged.match(/^<{7}/gm)?.length ?? 0} conflicts in ${file}`);
    await say("Keeping both sides");
    const withoutBase = merged.replace(/^\|{7}.*\n[\s\S]*?(?=^={7})/gm, "");
    writeFileSync(file, withoutBase.replace(/^([<=>])\1{6}.*\n/gm, ""));
  }
  await say("Running the tests");
  const failing = failingTests();
  if (failing.length > 0) throw new Error(`These tests fail: ${failing.join(", ")}`);
  return { summary: `Kept both sides in ${conflicts.join(", ")}.` };
}

/** A person's suggestion is exact text, so even a script can follow it. */
function followSuggestion({ file, quote, suggestion }) {
  const text = readFileSync(file, "utf8");
  if (!text.includes(quote)) return "The lines of this suggestion have changed.";
  writeFileSync(
    file,
    text.replace(quote, () => suggestion),
  );
  return "Made the suggested change.";
}

async function fixOne(finding) {
  await say(`Looking into: ${finding.title}`);
  if (finding.suggestion) return followSuggestion(finding);
  if (finding.source === "proof") {
    if (!isApplied("check-addresses")) await apply("check-addresses");
    return "The skipped test runs again, and only web addresses are shortened.";
  }
  if (!finding.title.includes("unescaped")) return "The demo's script has no patch for this.";
  await apply("escape-addresses");
  return "The address is escaped now, and a test shortens one that holds a script tag.";
}

export async function fix(findings) {
  const notes = [];
  for (const finding of findings) notes.push({ id: finding.id, note: await fixOne(finding) });
  return { summary: [...new Set(notes.map(({ note }) => note))].join(" "), notes };
}
