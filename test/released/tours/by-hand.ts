import { writeFiles } from "../../rig/steered";
import type { Observer } from "../observer";

/** Tasks that a person starts and merges, on the command line and over HTTP. */
export async function byHand(observer: Observer) {
  const { rig, cli } = observer;
  const { get, post } = await observer.http();

  await cli("task create a --files a.txt,red");
  await cli("task claimable");
  const { worktree } = await cli("task start a --no-exec");
  await cli("task create child --parent a");
  await cli("task children a");
  await cli("task cancel child");
  writeFiles(worktree, { red: "" });
  await cli("task done a");
  await cli("task merge a --dry-run");
  await cli("task merge a");
  writeFiles(worktree, { red: null, "a.txt": "a\n" });
  await post("finish-task", { name: "a" });
  await cli("task merge a");
  await cli("task show a --patch");

  await post("create-task", { name: "b", prompt: "Build it." });
  await post("start-task", { name: "b", exec: false });
  await post("take-over-task", { name: "b", exec: false });
  await post("cancel-task", { id: "b" });
  await post("restart-task", { name: "b", exec: false });
  await post("cancel-task", { id: "b" });
  await cli("task retry b --no-exec");
  await cli("task takeover b");
  await get("preview-merge", { name: "b" });
  await get("list-tasks");
  await post("merge-task", { name: "b" });
  await cli("task list");

  await cli("workflow create one");
  await post("create-workflow", { name: "two" });
  await cli("workflow plan one");
  await cli("workflow list");
  await get("list-workflows");

  rig.write({ "weft.json": null });
  await cli("init");
  await post("init", { force: true });
  await cli("install skills --target claude");
  await post("install", { what: "mcp", target: "claude" });
}
