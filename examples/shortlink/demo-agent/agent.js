// The demo's agent. It is a script, not a model: its edits are the prepared patches beside it.
// It speaks the same protocol as any agent, so it also shows how to write a provider of your own.
import { readFileSync } from "node:fs";
import { fix, resolve, work } from "./edit.js";
import { say } from "./narrate.js";
import { plan } from "./plan.js";
import { review } from "./review.js";
import { tryApp } from "./try-app.js";

const context = JSON.parse(readFileSync(process.env.WEFT_CONTEXT, "utf8"));

async function readAndReview() {
  await say("Reading the diff");
  const diff = readFileSync(context.diff, "utf8");
  await say(`Checking ${diff.match(/^diff --git/gm)?.length ?? 0} changed files`);
  await say("Looking for untrusted text in pages");
  return review(diff, context.findings);
}

const ROLES = {
  planner: plan,
  worker: () => work(process.env.WEFT_TASK),
  resolver: () => resolve(context.conflicts),
  reviewer: readAndReview,
  tester: () => tryApp(context.cases),
  fixer: () => fix(context.findings),
};

console.log(`This ${process.env.WEFT_ROLE} is the demo's script, not a model.`);
const result = await ROLES[process.env.WEFT_ROLE]().then(
  (fields) => ({ status: "done", ...fields }),
  (error) => ({ status: "error", summary: "The script failed", message: error.message }),
);
console.log(`<orchestrator_result>\n${JSON.stringify(result)}\n</orchestrator_result>`);
