import { node } from "../../rig/roles";
import { writeFiles } from "../../rig/steered";
import type { Observer } from "../observer";

const report = { summary: "Built it." };

/** A session in which subagents plan, work and integrate. */
export async function roles(observer: Observer) {
  const [orchestrator, planner, worker, integrator] = await Promise.all(
    ["orchestrator", "planner", "worker", "integrator"].map(observer.mcp),
  );
  const claim = async (id: string) =>
    (await orchestrator("weft_claim_ready", { node_ids: [id] })).assignments[0];

  await planner("weft_start", { goal: "Not the planner's to say" });
  const { revision } = await orchestrator("weft_start", { goal: "Ship it" });
  const operations = [node("study", { effect: "read_only" }), node("a"), node("b")];
  await planner("weft_apply_ops", { expected_revision: revision, operations });
  await worker("weft_record_result", { fence: (await claim("study")).fence, report });
  await orchestrator("weft_abandon_assignment", { fence: (await claim("b")).fence });
  await worker("weft_request_replan", { fence: (await claim("b")).fence, reason: "Too big." });

  const { worktree } = await claim("a");
  const { assignment } = (await orchestrator("weft_resume")).nodes.find(({ id }) => id === "a");
  await worker("weft_read_graph");
  writeFiles(worktree, { "a.txt": "a\n" });
  await worker("weft_submit_candidate", { fence: assignment.fence, report });
  const { fence } = (await orchestrator("weft_claim_integration")).assignment;
  await integrator("weft_advance_integration", { fence });
  await integrator("weft_record_integration_outcome", { fence, outcome: "success" });
  await orchestrator("weft_end");
}
