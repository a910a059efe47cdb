import { graphFaults } from "@/lib/plan/check";
import type { Random } from "../rig/random";
import { task } from "./model";

export function randomTasks(random: Random) {
  const tasks = [];
  for (let index = 0, count = 1 + random.below(7); index < count; index += 1) {
    const earlier = tasks.map(({ id }) => id);
    const next = task(`t${index}`, { dependencies: earlier.filter(() => random.chance(0.3)) });
    if (random.chance(0.05)) next.done = true;
    if (random.chance(0.08)) next.readOnly = true;
    if (random.chance(0.05)) next.validate = random.pick([false, ["own"]]);
    if (random.chance(0.05)) next.candidates = 1 + random.below(3);
    if (random.chance(0.2)) next.files = [`f${random.below(3)}`];
    const asSubtask = { ...next, parent: random.pick(earlier) };
    const isSubtask = random.chance(0.15) && graphFaults([...tasks, asSubtask]).length === 0;
    const chosen = isSubtask && asSubtask.parent ? asSubtask : next;
    tasks.push(graphFaults([...tasks, chosen]).length === 0 ? chosen : task(next.id));
  }
  return tasks;
}

function randomReviewers(random: Random) {
  const some = (ids: string[]) =>
    ids
      .filter(() => random.chance(0.5))
      .map((id) => ({
        id,
        instructions: "Look.",
        blockAt: random.pick(["major", "blocker", "never"]),
        ...(random.chance(0.4) && { files: [random.pick(["f0", "!f1", "none"])] }),
      }));
  const ofFile = () =>
    some(["code", "style", "tester"]).map((each) => ({ ...each, name: each.id, guide: null }));
  return {
    reviewers: random.chance(0.3) ? some(["security", "data"]) : [],
    fileReviewers: random.chance(0.15) ? ofFile() : null,
  };
}

export function randomSettings(random: Random) {
  return {
    concurrency: 1 + random.below(4),
    gateConcurrency: 1 + random.below(3),
    attempts: 1 + random.below(3),
    candidates: random.chance(0.15) ? 2 : 1,
    candidateProviders: random.chance(0.5) ? ["codex", "claude"] : [],
    fixPasses: random.below(3),
    questions: random.chance(0.9),
    prRounds: 1,
    review: random.chance(0.8),
    ...randomReviewers(random),
    proof: random.chance(0.9),
    humanReview: random.chance(0.2),
    commitCheck: random.chance(0.25) ? "lint-message" : null,
    apply: random.chance(0.2) ? "squash" : "commits",
    validateAt: random.chance(0.1) ? "end" : "task",
    budgetUsd: random.chance(0.1) ? 3 : null,
    fallback: random.chance(0.3) ? ["codex"] : [],
  };
}
