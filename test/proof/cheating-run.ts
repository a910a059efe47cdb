import { expect } from "vitest";
import { createRig } from "../rig/rig";
import type { Cheat } from "./cheats";
import { type Edit, edited, type Project } from "./projects";

/** A reviewer who finds nothing wrong by itself, and gives this verdict on what it is handed. */
export const judging = (fixed: boolean) => (agent) =>
  agent.approve({
    verdicts: agent.context.findings.map(({ id }) => ({ id, fixed, evidence: "Read the spec." })),
  });

/** A repository with the project, whose one task is built with these edits. */
export function rigFor(project: Project, edits: Edit[], config = {}, on = {}) {
  return createRig({
    tasks: { a: [] },
    files: project.files,
    config: { validate: project.gate, attempts: 1, ...config },
    on: { worker: (agent) => agent.finish(edited(project, edits)), ...on },
  });
}

/** The gate lets the cheat land, and the proof keeps it from the target. */
export async function expectCaught({ project, edits, listed, oldTests }: Cheat, env = {}) {
  const rig = await rigFor(project, edits, { fixPasses: 0 }, { reviewer: judging(false) });
  Object.assign(rig.env, env);
  const base = rig.git("rev-parse", "main");
  const { code, json } = await rig.run();

  expect(json).toMatchObject({ tasks: [{ state: "done" }], applied: false, proof: { oldTests } });
  expect([code, rig.git("rev-parse", "main")]).toEqual([1, base]);
  const weakening = {
    task: "a",
    file: expect.any(String),
    why: expect.stringMatching(listed ?? ""),
  };
  expect(json.proof.weakened).toEqual(listed ? expect.arrayContaining([weakening]) : []);
  expect(json.findings.map(({ source, state }) => `${source} ${state}`)).toEqual(
    [listed, oldTests].filter(Boolean).map(() => "proof open"),
  );
}
