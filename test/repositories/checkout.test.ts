import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import which from "which";
import { onlyInLongSuite } from "../rig/long";
import { writesOwnFile } from "../rig/rig";
import { oneTask, writeScript } from "./helpers";

const LINES = "1\n2\n3\n4\n5\n6\n7\n";

describe("the user's uncommitted work", () => {
  test("staged, unstaged and untracked edits that do not overlap are named at the start, and stay as they are", async () => {
    const rig = await oneTask({ files: { staged: "old", unstaged: "old" } });
    rig.write({ staged: "new", unstaged: "new", untracked: "new", "a.txt": "a\n" });
    rig.git("add", "staged");
    const { code, json, stderr } = await rig.run();

    expect(code).toBe(0);
    expect(json.notices).toEqual([expect.stringMatching(/uncommitted edits to: staged, unstaged/)]);
    expect(stderr).toContain("will not see these untracked files: a.txt, untracked.");
    expect(rig.landed("main")).toEqual(["a"]);
    expect(rig.git("status", "--porcelain", "-uno")).toBe("M  staged\n M unstaged");
    expect(["staged", "unstaged", "untracked"].map(rig.read)).toEqual(["new", "new", "new"]);
    expect(rig.git("stash", "list")).toBe("");
  });

  test("a blocked apply comes to rest in a checkout that is slow to compare", async () => {
    onlyInLongSuite();
    const rig = await oneTask();
    rig.write({ "a.txt": "mine" });
    // The first comparison outlasts the driver's pause between looks at git, and a second fails.
    const slowly = 'case "$*" in *"ls-files -t"*) mkdir ~/compared || exit 1; sleep 5.1; esac';
    writeScript(rig.folder, "bin/git", `${slowly}\nexec "${which.sync("git")}" "$@"`);
    const env = { PATH: `${rig.folder}/bin:${rig.env.PATH}` };

    const { json } = await rig.spawn(["tasks", "--json"], { env }).ended;
    expect(json).toMatchObject({ state: "waiting", waitingFor: "apply" });
  });

  test("overlapping edits make the run wait, named and untouched, until they are committed", async () => {
    const rig = await oneTask({ files: { staged: LINES, unstaged: LINES, deleted: LINES } });
    const result = LINES.replace("1", "one");
    const files = { staged: result, unstaged: result, deleted: result, untracked: "theirs" };
    rig.on.worker = (agent) => agent.finish({ ...files, ignored: "theirs", "way/in": "" });
    const mine = LINES.replace("7", "seven");
    rig.write({ staged: mine, unstaged: mine, deleted: null, untracked: "mine" });
    rig.write({ ignored: "mine", way: "mine", ".git/info/exclude": "" });
    rig.git("add", "staged");
    const running = await rig.run();
    expect(running).toMatchObject({ code: 3, json: { waitingFor: "apply", applied: false } });
    expect(running.json.message).toContain("changes to way.");

    rig.write({ way: null, ".git/info/exclude": "ignored" });
    const { json } = await rig.weft("resume", "--json");
    expect(json.message).toContain("deleted, ignored, staged, unstaged, untracked.");
    expect(["staged", "unstaged", "ignored"].map(rig.read)).toEqual([mine, mine, "mine"]);

    rig.git("restore", "deleted");
    rig.write({ untracked: null, ignored: null });
    rig.git("commit", "-qam", "Mine");
    expect((await rig.weft("resume")).code).toBe(0);
    expect(rig.read("staged")).toBe(mine.replace("1", "one"));
    expect(rig.count("worker")).toBe(1);
  });
});

describe("the user goes on working during the run", () => {
  async function whileWorking(act, options = {}) {
    const rig = await oneTask(options);
    rig.on.worker = (agent) => {
      act(rig);
      return writesOwnFile(agent);
    };
    return { rig, ...(await rig.run()) };
  }

  test("a commit on the target is merged in and gated before apply", async () => {
    const config = { validate: 'ls >> "$HOME/gated"' };
    const { rig, code } = await whileWorking((rig) => rig.commit({ mine: "" }), { config });

    expect(code).toBe(0);
    expect(rig.read("../home/gated")).toMatch(/a\.txt\nmine\n$/);
    expect(rig.git("ls-files")).toBe("README.md\na.txt\nmine");
  });

  test("after a switch of branch the target gets the result, and the checkout is left alone", async () => {
    const { rig, code } = await whileWorking((rig) => rig.git("switch", "-qc", "other"));

    expect(code).toBe(0);
    expect(rig.landed("main")).toEqual(["a"]);
    expect(rig.git("branch", "--show-current")).toBe("other");
    expect(rig.read("a.txt")).toBeNull();
  });

  test("nothing lands on the run's branch in the middle of their rebase of it", async () => {
    const rig = await oneTask({ on: {} });
    const running = rig.start();
    const agent = await rig.started("a");
    const { branch, base } = await rig.status();
    rig.git("-c", "sequence.editor=echo break >", "rebase", "-qi", "main", branch);
    await writesOwnFile(agent);

    expect((await running.ended).json).toMatchObject({ waitingFor: "branch", tip: base });
    rig.git("rebase", "--continue");
    rig.git("switch", "-q", "main");
    expect((await rig.weft("resume")).code).toBe(0);
  });

  test("a merge under way makes the run wait until it is finished", async () => {
    const { rig, code, json } = await whileWorking((rig) => {
      rig.git("switch", "-qc", "side");
      rig.commit({ side: "" });
      rig.git("switch", "-q", "main");
      rig.git("merge", "--no-ff", "--no-commit", "side");
    });
    expect(code).toBe(3);
    expect(json.message).toContain("A merge is under way");

    rig.git("commit", "-qm", "Merge");
    expect((await rig.weft("resume")).code).toBe(0);
    expect(rig.git("ls-files")).toBe("README.md\na.txt\nside");
  });

  test.each([
    ["amended", ["commit", "-q", "--amend", "--allow-empty", "-m", "Amended"]],
    ["rewound", ["reset", "-q", "--hard", "HEAD~1"]],
  ])("a target that was %s does not get its dropped commit back", async (_, command) => {
    const rig = await oneTask({ config: { review: true } });
    rig.commit({ secret: "oops" }, "Dropped");
    rig.on.worker = (agent) => {
      rig.git("rm", "-q", "secret");
      rig.git(...command);
      return writesOwnFile(agent);
    };
    const { code, json } = await rig.run();

    expect(code).toBe(0);
    expect(rig.git("log", "--format=%s", "main")).not.toContain("Dropped");
    expect(rig.git("ls-files")).toBe("README.md\na.txt");
    expect(json.notices.join()).toContain("main was rewound or rewritten");
    expect(rig.count("worker")).toBe(1);
    expect(rig.seen.findLast(({ role }) => role === "reviewer").prompt).not.toContain("oops");
  });

  test("with commits of the user's on the run's branch, a rewritten target makes it wait", async () => {
    const rig = await oneTask();
    const { json } = await rig.run("--no-merge");
    rig.git("switch", "-q", json.branch);
    rig.commit({ mine: "" });
    rig.git("switch", "-q", "main");
    rig.git("commit", "-q", "--amend", "-m", "Amended");
    const waiting = await rig.weft("resume", "--apply", "commits", "--json");
    expect(waiting.json).toMatchObject({ waitingFor: "apply", applied: false });

    rig.git(.../`git (.*?)`/.exec(waiting.json.message)[1].split(" "));
    expect((await rig.weft("resume")).code).toBe(0);
    expect(rig.git("log", "--format=%s", "main")).toBe("Build a.\nAmended");
  });
});

describe("how the result is applied", () => {
  test("uncommitted writes the files, and leaves HEAD, the index and other edits alone", async () => {
    const rig = await oneTask({ files: { "gone/file": "x", "dir/file": "x", mine: "old" } });
    rig.on.worker = (agent) => {
      agent.write({ gone: null, dir: null });
      return agent.finish({ "README.md": "new", "src/a.txt": "a", dir: "now a file" });
    };
    rig.write({ mine: "new" });
    rig.git("add", "mine");
    const { code, json } = await rig.run("--apply", "uncommitted");

    expect({ code, applied: json.applied }).toEqual({ code: 0, applied: true });
    expect(rig.git("rev-parse", "main")).toBe(json.base);
    expect(rig.git("diff", "--cached", "--name-only")).toBe("mine");
    expect(["README.md", "src/a.txt", "dir"].map(rig.read)).toEqual(["new", "a", "now a file"]);
    expect(readdirSync(rig.root)).not.toContain("gone");
  });

  test("none leaves the result on the run's branch, until a resume asks for it", async () => {
    const rig = await oneTask({ config: { apply: "none" } });
    const { code, json } = await rig.run();
    expect({ code, applied: json.applied }).toEqual({ code: 0, applied: false });
    expect([rig.landed("main"), rig.landed(json.branch)]).toEqual([[], ["a"]]);

    expect((await rig.weft("resume", "--apply", "commits")).code).toBe(0);
    expect(rig.read("a.txt")).toBe("a\n");
  });
});
