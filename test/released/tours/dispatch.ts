import type { Observer } from "../observer";

/** A managing agent hands over tasks, and then a whole plan. */
export async function dispatch(observer: Observer) {
  const { rig } = observer;
  const { get, post } = await observer.http();
  const mcp = await observer.mcp("orchestrator");
  rig.on.worker = null;

  await mcp("dispatch_task", {
    tasks: [
      { id: "a", task: "Build it." },
      { id: "b", task: "Then this.", depends_on: ["a"] },
    ],
  });
  const a = await rig.started("a");
  await post("dispatch-task", {
    tasks: [{ id: "c", task: "And this.", depends_on: ["b"] }],
    client: "script",
  });
  await mcp("list_active_workers");
  await get("list-active-workers");
  await mcp("cancel_task", { id: "b" });
  await post("get-pending-results", { client: "script", drain: false });
  await post("wait-for-results", { client: "script" });
  await a.finish({ "a.txt": "a\n" });
  await mcp("wait_for_run");
  await mcp("get_pending_results", { drain: false });
  await mcp("wait_for_results");
  await mcp("request_review");
  await mcp("wait_for_run");

  rig.plan({ d: [] });
  await mcp("start_run", { plan: "tasks", settings: { review: false, humanReview: true } });
  await rig.started("d");
  await mcp("stop_run");
  await mcp("resume_run");
  await (await rig.started("d")).finish({ "d.txt": "d\n" });
  await mcp("wait_for_run");
  await mcp("approve_result");
  await mcp("wait_for_run");
}
