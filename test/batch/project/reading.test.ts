import { readdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { excludesInFolder, inFolder, jointSettings } from "@/lib/batch/project/settings";
import { DEFAULT_SETTINGS } from "@/lib/config/settings";
import { placed } from "@/lib/run/lockstep/places";
import { readContract, readProject } from "@/server/project/read";
import { call, refusal } from "../../forge/setup";
import { projectRig } from "./rig";

test("a project that cannot be built is refused before an agent is paid, and leaves nothing behind", async () => {
  const { rig, folder, api, client, write } = await projectRig();
  for (const [name, value] of Object.entries(rig.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  symlinkSync(api.root, path.join(rig.folder, "link"));
  api.git("worktree", "add", "-q", path.join(rig.folder, "linked"));
  api.write({ "src/a.txt": "" });
  const [first, second] = ["api", "client"].map((name) => ({ name, path: `../${name}` }));
  const listing = (...repos) => ({ "project.json": JSON.stringify({ repos }) });
  const withClientAt = (place) => listing(first, { ...second, path: place });
  const sound = {
    ...listing(first, second),
    "contract.md": "Cents.",
    "specs/client.md": "# Show",
    "tasks/client/1.json": '{"id":"1","content":"Show."}',
    "tasks/web": null,
    "test-plan.json": null,
  };
  const faults: [object, string, object?][] = [
    [withClientAt("../gone"), "client: There is no folder"],
    [withClientAt("."), "is not in a git repository"],
    [withClientAt("../link"), "api and client are the same checkout"],
    [withClientAt("../linked"), "api and client are checkouts of the same repository"],
    [withClientAt("../api/src"), "is a folder inside the checkout"],
    [listing(first), "must list at least two repositories"],
    [listing(first, { ...second, name: "API" }), "differ only in case"],
    [listing(first, { ...second, name: "../x" }), '"repos[1].name" may hold only'],
    [{ "tasks/web/1.json": "{}" }, "These tasks are for no repository of the project"],
    [{ "contract.md": null }, "has no contract.md"],
    [{ "specs/client.md": null }, "client: It has tasks, but there is no"],
    [
      { "tasks/client/1.json": '{"id":"1","content":"Show.","dependencies":["serve"]}' },
      "client: ",
    ],
    [{ "test-plan.json": '{"cases":[{"id":"a"}]}' }, "title"],
    [{}, "api: This repository has no remote", { pr: true }],
    [{}, "No queue was named", { queue: true }],
    [{}, "api: The gate fails before any task has run", { settings: { validate: ["false"] } }],
    [
      listing(first, { ...second, setup: "false" }),
      "The joint round: Setup fails: `cd repos/client && false`",
    ],
  ];
  for (const [files, words, more] of faults) {
    write(sound);
    write(files);
    expect((await refusal(call("start-batch", { project: folder, ...more }))).message).toContain(
      words,
    );
  }
  expect(rig.seen).toEqual([]);
  expect(client.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  expect(
    readdirSync(path.join(rig.env.WEFT_HOME, "batches")).filter((name) =>
      name.startsWith("batch-"),
    ),
  ).toEqual([]);

  write(sound);
  const plain = await readProject(folder);
  write({
    "project.json": `\uFEFF${JSON.stringify({ repos: [first, second] }, null, 1).replaceAll("\n", "\r\n")}`,
    "contract.md": "\uFEFFOne.\r\nTwo.\r\n",
  });
  expect(await readProject(path.join(folder, "project.json"))).toEqual(plain);
  expect(await readContract(folder)).toBe("One.\nTwo.\n");
});

test.each([
  [{ file: "repos/api/src/a.js" }, "repos/api/src/a.js", "api"],
  [{ file: "./api/src/a.js" }, "repos/api/src/a.js", "api"],
  [{ file: "src/a.js", repository: "Client" }, "repos/client/src/a.js", "client"],
  [{ file: "client/a.js", repository: "client" }, "repos/client/a.js", "client"],
  [{ file: "api/calls.js", repository: "client" }, "repos/client/api/calls.js", "client"],
  [{ file: "repos/api/a.js", repository: "client" }, "repos/api/a.js", "api"],
  [{ file: "src/a.js", repository: "web" }, "src/a.js", undefined],
  [{ file: "", repository: "api" }, "", "api"],
  [{ file: "a.js", repository: "repos/api/" }, "repos/api/a.js", "api"],
  [{ file: "/home/repos/worktree/repos/api/a.js" }, "repos/api/a.js", "api"],
  [{ file: "b/repos/client/a.js" }, "repos/client/a.js", "client"],
  [{ file: "menu.js" }, "repos/client/menu.js", "client"],
  [{ file: "menu.js", repository: "api" }, "repos/api/menu.js", "api"],
  [{ file: "both.js" }, "both.js", undefined],
  [{ file: "api/routes.js", repository: "api" }, "repos/api/api/routes.js", "api"],
])("the joint round's finding at %j names its repository", (said, file, repository) => {
  const project = { own: null, repositories: [{ name: "api" }, { name: "client" }] };
  const title = file === "" ? "api: Wrong" : "Wrong";
  const files = ["client/menu.js", "client/both.js", "api/both.js", "api/api/routes.js"];
  const work = new Map([["1", { saved: { files: files.map((each) => `repos/${each}`) } }]]);
  const run = { origin: { project }, landings: [{ work: "1" }], work };
  expect(placed(run, { title: "Wrong", ...said })).toEqual({
    title,
    file,
    repository,
  });
});

test("the joint round sets each repository up in its folder, and is as strict as the strictest", () => {
  const part = (name, settings) => ({
    repository: { name, path: `/${name}`, setup: null },
    settings: { ...DEFAULT_SETTINGS, ...settings },
  });
  const parts = [
    part("api", {
      setup: ["npm ci"],
      validate: ["npm test"],
      sandbox: "strict",
      provider: "codex",
    }),
    part("client", { setup: ["a; b"], humanReview: true, allowFiles: [".env"] }),
  ];
  const own = { folder: "/shop", settings: { ...DEFAULT_SETTINGS, setup: ["./seed"] } };
  expect(jointSettings(own, parts, {})).toMatchObject({
    setup: ["cd repos/api && npm ci", "cd repos/client && (\na; b\n)", "./seed"],
    validate: [],
    sandbox: "strict",
    provider: "codex",
    humanReview: true,
    allowFiles: ["repos/client/.env"],
  });
  expect(jointSettings(own, parts, { humanReview: false }).humanReview).toBe(false);
  expect(inFolder("/my shop", "x && y")).toBe("cd '/my shop' && x && y");
});

test("what a repository's info/exclude ignores is ignored in its folder, and in no other", () => {
  expect(
    excludesInFolder("repos/api", "# Mine\r\n\n.idea/\n/out\ndocs/*.pdf\n!keep.log\n"),
  ).toEqual([
    "/repos/api/**/.idea/",
    "/repos/api/out",
    "/repos/api/docs/*.pdf",
    "!/repos/api/**/keep.log",
  ]);
});
