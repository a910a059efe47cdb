import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { createDemoProject } from "@/server/operations/batches/project/demo";
import { CREATE, forgeRig } from "../../forge/applied-run";

test("the example of an API and its client ends as two linked pull requests, once the joint tester has caught what both gates passed", async () => {
  const { forge, rig } = await forgeRig("github");
  const project = await createDemoProject();
  const [api, client] = ["api", "client"].map((name) => {
    const cwd = path.join(project, "..", name);
    const git = (...args: string[]) =>
      execFileSync("git", args, { cwd, env: rig.env, encoding: "utf8" }).trimEnd();
    const remote = forge.list(`acme/${name}`);
    git("clone", "-q", "--bare", ".", remote.folder);
    git("remote", "add", "origin", remote.cloneUrl);
    return { git, remote, base: git("rev-parse", "main") };
  });
  // The folder is no repository.
  const weft = (...args: string[]) => rig.spawn(args, { cwd: project }).ended;

  const { code, json: status, stderr } = await weft("suite", "--project", ".", "--pr", "--json");
  expect({ code, message: status.message }, stderr).toEqual({
    code: 0,
    message: "2 done. Merge the pull requests in this order: api, client.",
  });
  expect(forge.count(CREATE)).toBe(2);
  const [first, second] = status.items.map(({ pullRequest }) => pullRequest);
  expect(api.remote.request.body).toContain(`1. api: this one\n2. client: <${second}>`);
  expect(client.remote.request.body).toContain(`1. api: <${first}>\n2. client: this one`);
  expect(client.remote.request.body).toContain(
    "its tester tried them (1 of 1 case passed), 1 finding was fixed",
  );

  const { head } = client.remote.request;
  expect(client.git("log", "--format=%s", `main..origin/${head}`).split("\n")).toEqual([
    "Read the price from priceCents",
    "Show each tea's price",
  ]);
  expect([api, client].map(({ git }) => git("rev-parse", "main"))).toEqual([api.base, client.base]);

  const { json: joint } = await weft("status", status.joint.run, "--json");
  expect(joint.findings).toMatchObject([
    {
      source: "tester",
      repository: "client",
      state: "fixed",
      detail: expect.stringContaining("Assam  $NaN"),
    },
  ]);

  await weft("clean");
  expect(existsSync(status.joint.repository)).toBe(false);
  expect((await weft("report")).stdout).toContain("Test case menu fails");
});
