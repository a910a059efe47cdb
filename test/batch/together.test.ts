import { expect, test } from "vitest";
import { createRig, writesOwnFile } from "../rig/rig";
import { readIn } from "../rig/steered";
import { batchOf, statesOf, writePlans } from "./rig";

const caseOf = (title: string) =>
  JSON.stringify({ cases: [{ id: "T1", title, steps: ["Run it."], expected: "It works." }] });

test("a suite's features are joined in one line of gated commits, reviewed as a whole and applied once, and a failed one is a named gap", async () => {
  const workers = {
    a: (agent) =>
      agent.finish({ "list.txt": "a\n" }, { commitMessage: "List a", decisions: ["Sort it."] }),
    b: (agent) => agent.finish({ "list.txt": "b\n" }, { commitMessage: "List b" }),
    c: (agent) => agent.exit(1, "Broken."),
  };
  let joint = null;
  const rig = await createRig({
    files: { "list.txt": "" },
    config: { attempts: 1, validate: "git rev-parse HEAD >>~/gated", humanReview: true },
    on: {
      worker: (agent) => workers[agent.task](agent),
      resolver: (agent) => agent.finish({ "list.txt": "a\nb\n" }),
      tester(agent) {
        joint = { spec: readIn("/", agent.context.spec), cases: agent.context.cases };
        agent.approve();
      },
    },
  });
  batchOf(rig);
  const features = writePlans(rig, "a", "b", "c").flatMap((plan) => {
    const name = plan.at(-1);
    rig.write({ [`${name}.md`]: `# Feature ${name}\n`, [`${plan}/test-plan.json`]: caseOf(name) });
    return ["--feature", `${plan}:${name}.md`];
  });
  const base = rig.git("rev-parse", "main");

  const { code, json: held } = await rig.weft("suite", ...features, "--sandbox", "off", "--json");
  const { id } = held;
  expect([code, statesOf(held), held.next]).toEqual([
    1,
    ["done", "done", "failed"],
    `weft resume ${id}`,
  ]);
  expect(held.joint).toMatchObject({ run: null, leaveOut: `weft resume ${id} --leave-out 3` });

  const { json: waiting } = await rig.weft("suite", "--resume", "--leave-out", "3", "--json");
  expect(waiting.joint).toMatchObject({ state: "waiting", waitingFor: "review", target: "main" });
  expect(rig.git("rev-parse", "main")).toBe(base);
  const promptOf = (role: string) => rig.seen.findLast((each) => each.role === role).prompt;
  for (const words of ["Build a.", "Build b.", "Sort it."])
    expect(promptOf("resolver")).toContain(words);
  expect(promptOf("reviewer")).toMatch(/list\.txt \(features 1, 2\).*left out.*Feature c/s);
  expect(joint.spec).toMatch(/# Feature a\n.*# Feature b\n/s);
  expect(joint.cases.map((each) => each.id)).toEqual(["1-T1", "2-T1"]);

  await rig.weft("review", "approve", "--run", id);
  const { code: last, json: done } = await rig.weft("wait", id, "--json");
  expect([last, done.joint.gaps, rig.read("list.txt")]).toEqual([
    0,
    [{ number: 3, title: "Feature c", why: "It failed, and was left out." }],
    "a\nb\n",
  ]);
  expect(rig.git("log", "--format=%s", `${base}..main`).split("\n").sort()).toEqual([
    "List a",
    "List b",
  ]);
  for (const commit of rig.git("rev-list", `${base}..main`).split("\n"))
    expect(readIn(rig.env.HOME, "gated")).toContain(commit);
  expect([rig.count("worker"), rig.count("reviewer")]).toEqual([3, 3]);
  expect(rig.git("branch", "--format=%(refname:short)").split("\n").sort()).toEqual(
    ["main", held.items[2].target, `graph/${held.items[2].run}`, `graph/${done.joint.run}`].sort(),
  );
  expect((await rig.weft("report", id)).stdout).toMatch(/Left out.*Feature 3: Feature c/);
  rig.on.worker = writesOwnFile;
  expect((await rig.weft("plans/a", "--json")).json.error.code).toBe("nothing-to-do");
});
