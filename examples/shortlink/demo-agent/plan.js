import { readdirSync, readFileSync } from "node:fs";
import { say } from "./narrate.js";

const readJson = (name) => JSON.parse(readFileSync(`tasks/${name}`, "utf8"));

/** The script has patches for one plan only, so it proposes that one whatever was asked. */
export async function plan() {
  await say("Reading the repository");
  const names = readdirSync("tasks").filter((name) => /^\d+\.json$/.test(name));
  return {
    summary: "Proposed the example's own plan, the only one that the script knows.",
    spec: readFileSync("PRD.md", "utf8"),
    tasks: names.sort().map(readJson),
    cases: readJson("test-plan.json").cases,
  };
}
