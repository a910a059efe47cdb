import { describe, expect, test } from "vitest";
import { forgeRig } from "../forge/applied-run";
import { aNightOfIssues } from "./night";
import { batchOf, statesOf } from "./rig";

describe.each(["github", "gitlab"] as const)("%s", (kind) => {
  test(
    "20 labelled issues end as the right pull requests, through a kill of the batch and its runs",
    { timeout: 600_000 },
    () => aNightOfIssues(kind, 20, 5),
  );

  test("an issue that is closed or loses its label stops, and goes on when it is labelled again", async () => {
    const { rig, remote } = await forgeRig(kind, {
      config: { review: false },
      on: { worker: null },
    });
    const batch = batchOf(rig);
    const [unlabelled, closed] = ["One", "Two"].map((title) => remote.issue(title, null));
    for (const issue of remote.issues) remote.label(issue, "weft", "writer");
    const flags = ["--no-plan", "--pr", "--watch", "--poll", "1", "--concurrency", "1"];
    const foreground = rig.spawn(["batch", "--issue-label", "weft", ...flags, "--json"]);
    const agent = await rig.started("worker");
    agent.write({ "begun.txt": "begun\n" });

    closed.closed = true;
    remote.unlabel(unlabelled, "weft");
    await agent.exited;
    const { items } = await batch.when(
      (status) => statesOf(status).join() === "interrupted,cancelled",
    );
    expect(items.map(({ withdrawn }) => withdrawn)).toEqual([
      "Its issue lost the label weft.",
      "Its issue was closed.",
    ]);

    remote.label(unlabelled, "weft", "owner");
    const again = await rig.started("worker");
    expect(again.read("begun.txt")).toBe("begun\n");
    await again.finish();
    await batch.when((status) => status.items[0].pullRequest);
    foreground.child.kill("SIGINT");
    const { code, json } = await foreground.ended;
    expect([code, json.state, remote.requests.length]).toEqual([130, "interrupted", 1]);
  });

  test("an issue that is labelled later starts from the branch as it is by then, also at a retry", async () => {
    const { rig, remote } = await forgeRig(kind, {
      config: { review: false, validate: "test ! -e broken" },
      on: { worker: null },
    });
    const batch = batchOf(rig);
    const flags = ["--no-plan", "--watch", "--poll", "1", "--detach", "--json"];
    const { json } = await rig.weft("batch", "--issue-label", "weft", ...flags);

    rig.commit({ broken: "" });
    remote.label(remote.issue("One", null), "weft", "writer");
    const { items } = await batch.when((status) => statesOf(status).join() === "failed");
    expect(items[0].message).toContain("test ! -e broken");

    rig.git("mv", "broken", "mended");
    rig.git("commit", "-qm", "Mend it");
    await rig.weft("resume", json.id, "--detach");
    await (await rig.started("worker")).finish({ "one.txt": "one\n" });
    await batch.when((status) => statesOf(status).join() === "done");
    expect(await rig.status()).toMatchObject({
      base: rig.git("rev-parse", "main"),
      batch: json.id,
    });
    expect((await rig.weft("status")).stdout).toContain(`part of ${json.id}`);
  });

  test("an answer wakes a batch that has ended, which then opens the pull request", async () => {
    const { rig, remote } = await forgeRig(kind, {
      config: { review: false },
      on: { worker: null },
    });
    batchOf(rig);
    remote.issue("One", null);
    const foreground = rig.spawn(["batch", "--issue", "1", "--no-plan", "--pr", "--json"]);
    await (await rig.started("worker")).finish({}, { status: "needs_help", summary: "Why?" });
    const { code, json } = await foreground.ended;
    expect(code).toBe(3);

    rig.git("switch", "-qc", "elsewhere");
    rig.on.worker = (agent) => agent.finish({ "one.txt": "one\n" });
    await rig.weft("answer", "1", "Because.");
    expect((await rig.weft("wait", json.id)).code).toBe(0);
    expect(remote.request).toMatchObject({ head: json.items[0].target, base: "main" });

    // What the batch sees of a pull request, its run knows too.
    remote.request.state = "merged";
    await rig.weft("resume", json.id, "--max-open", "1");
    expect((await rig.weft("clean", json.id)).stdout).toMatch(/removed +branch/);
  });
});
