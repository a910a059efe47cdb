import { expect } from "vitest";
import { eventually, taskIn } from "../../rig/rig";
import type { Observer } from "../observer";

/** A run whose tasks keep asking, steered over every edge. */
export async function steering(observer: Observer) {
  const { rig, cli } = observer;
  const { get, post, manager, workspace } = await observer.http();
  const mcp = await observer.mcp("orchestrator");
  const rested = () => get("wait-for-run");
  const asked = () =>
    eventually(async () => {
      const status = await manager.api(`/api/workspaces/${workspace}/run-status`);
      expect(taskIn(status, "asks").state).toBe("blocked");
    });
  rig.plan({ a: [], asks: ["a"], busy: ["a"] });
  rig.on.worker = (agent) => {
    if (agent.task === "a") agent.finish({ "a.txt": `${rig.count("worker", "a")}\n` });
    else if (agent.task !== "busy") agent.finish({}, { status: "needs_help", message: "Which?" });
  };

  await post("start-run", { plan: "tasks" });
  const { digest } = await get("run-commands", { plan: "tasks" });
  await post("approve-commands", { digest });
  await post("start-run", { plan: "tasks", settings: { review: false, humanReview: true } });
  await asked();
  await post("answer-task", { task: "asks", answer: "This." });
  await asked();
  await cli("answer asks That");
  await asked();
  await mcp("answer_task", { task: "asks", answer: "Both." });
  await asked();
  await cli("takeover asks --no-exec");
  await cli("hand-back asks");
  await asked();
  await cli("edit asks Differently");
  await cli("add more More --depends asks");
  await post("add-to-run", { tasks: [{ id: "last", content: "Last.", dependencies: ["asks"] }] });
  await post("edit-task", { task: "last", changes: { title: "The last" } });
  await mcp("skip_task", { task: "last" });
  await post("skip-task", { task: "more" });
  await asked();
  await cli("retry asks");
  await asked();
  await mcp("retry_task", { task: "asks" });
  await asked();
  await post("retry-task", { task: "asks" });
  await asked();
  await post("take-task", { task: "asks" });
  await post("hand-back-task", { task: "asks" });
  await asked();
  await post("take-task", { task: "asks" });
  await cli("skip busy");
  await rested();
  await post("hand-in-task", { task: "asks", unchanged: true });
  await rested();

  await post("reopen-task", { task: "asks" });
  await rested();
  await cli("resume");
  await post("resume-run");
  await rested();
  await post("take-task", { task: "asks" });
  await cli("hand-in asks --unchanged");
  await rested();
  await cli("reopen a Again");
  await rested();
  await post("stop-run");
  await cli("stop");
  await cli("review drop");
}
