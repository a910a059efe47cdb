import { NOTES } from "../../rig/forge";
import type { Observer } from "../observer";
import { DRAFT, eventfulRun } from "../stories";

/** A plan from its check, through a person's review, to its pull request. */
export async function review(observer: Observer) {
  const { rig, saw, cli } = observer;
  const { code, json } = await eventfulRun(rig, "--human-review", "--into", "feature");
  saw(`weft PLAN --json: exit ${code}`, json);
  const http = await observer.http();
  const { get, post } = http;
  const mcp = await observer.mcp("orchestrator");

  await cli("plan tasks");
  await cli("status");
  await cli("status missing");
  await cli("list");
  await cli("logs");
  await cli("logs c");
  await cli("review comment More --file c.txt --line 1");
  await cli("review show");
  await cli("review diff");
  await mcp("check_plan", { plan: "tasks" });
  for (const tool of ["list_runs", "run_status", "review_diff"]) await mcp(tool);
  await mcp("run_status", { run: "missing" });
  await mcp("inspect_task", { task: "c", patch: true });
  await mcp("add_comment", { text: "And more." });

  await get("check-plan", { plan: "tasks" });
  await get("run-status", { run: "missing" });
  await post("save-review-draft", DRAFT);
  await post("mark-viewed", {
    path: "c.txt",
    blob: rig.git("rev-parse", `${json.tip}:c.txt`),
    viewed: true,
  });
  const views = "run-status list-runs run-cards run-settings find-plans resume-changes /overview";
  const ofReview = "review-diff review-threads review-progress";
  for (const name of `${views} ${ofReview}`.split(" ")) await get(name);
  await get("review-file", { path: "c.txt" });
  await get("read-document", { path: "PRD.md" });
  await get("inspect-task", { task: "c", patch: true });
  await get("job-log", { job: "a1" });
  await get("attempt-diff", { attempt: "a1" });
  await get("attempt-evidence", { attempt: "a1" });
  const { id } = await post("add-comment", { text: "A slip." });
  await post("edit-comment", { id, text: "No slip." });
  await post("resolve-comment", { id });

  await mcp("request_changes");
  await mcp("wait_for_run");
  await post("reopen-comment", { id: "f1", reply: "Not yet." });
  await cli("review resolve f1");
  await cli("review reopen f1 Still");
  await cli("review request-changes");
  await get("wait-for-run");
  await post("request-changes", { text: "Once more." });
  await get("wait-for-run");
  await cli("review approve --yes");
  await cli("wait");

  await pullRequest(observer, http);
  await post("clean", { dryRun: true });
  await cli("clean");
}

async function pullRequest({ rig, cli }: Observer, { get, post, workspace }) {
  const { forge } = rig;
  const remote = forge.list(NOTES.github);
  rig.git("clone", "-q", "--bare", "--single-branch", ".", remote.folder);
  rig.git("remote", "add", "origin", remote.cloneUrl);
  remote.issue("A wish", "Please.");

  await post("/forge-connect", { kind: "github", url: forge.apiUrl, token: forge.token });
  await cli("forge list");
  await cli("forge issue 1");
  for (const name of ["/forge-check", "/forge-repositories"]) await get(name, { host: forge.host });
  for (const name of ["/forges", "forge-origin", "forge-issues"]) await get(name);
  await post("forge-issue-spec", { issue: 1 });
  await post("pull-request-preview");
  await cli("pr --draft");
  await post("pull-request-create");
  remote.job({ commit: await remote.tip("feature"), name: "unit", result: "success" });
  remote.comment({ author: "stranger", body: "Hello" });
  await cli("pr status");
  await get("pull-request-status");
  await cli("pr sync");
  await post("pull-request-sync");

  await post("workspace-fetch");
  for (const name of ["/workspaces", "workspace-status", "workspace-branches"]) await get(name);
  await post("workspace-switch", { branch: "feature" });
  await post("/workspace-add", { path: rig.root });
  await get("/workspace-removal", { id: workspace });
  const clone = await post("/workspace-clone", { url: remote.cloneUrl });
  await post("/workspace-remove", { id: clone.id });
  await post("/forge-disconnect", { host: forge.host });
}
