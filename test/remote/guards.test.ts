import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import getPort from "get-port";
import { expect, test } from "vitest";
import { queueAddress } from "@/lib/queue/address";
import { unpackFolder } from "@/server/executors/remote/packed-folder";
import { acceptEdits, checkVerdict } from "@/server/executors/remote/verify";
import { bundleOf } from "@/server/git/bundle";
import { openRepository } from "@/server/git/repository";
import { onlyInLongSuite } from "../rig/long";
import { createRig, eventually, writesOwnFile } from "../rig/rig";
import { createFleet, PASSWORD, startServer } from "./fleet";

test.each([
  ["redis://127.0.0.1:6379", null],
  ["valkey://LOCALHOST/2", null],
  ["redis://[::1]", null],
  ["rediss://:secret@queue.example", null],
  ["redis://:secret@queue.example", "insecure-queue"],
  ["rediss://queue.example", "insecure-queue"],
  ["redis://127.0.0.1.example", "insecure-queue"],
  ["redis://127.0.0.1?host=queue.example", "bad-queue"],
  ["redis://:secret/with/slashes@queue.example", "bad-queue"],
  ["https://:secret@queue.example", "bad-queue"],
  ["queue.example:6379", "bad-queue"],
  ["", "bad-queue"],
])("the URL %j gives %s, and no refusal repeats it", (url, code) => {
  const found = queueAddress(url, { insecure: false });
  expect(found.ok ? null : found.refusal.code).toBe(code);
  if (!found.ok) expect(JSON.stringify(found)).not.toMatch(/secret|example/);
  expect(queueAddress(url, { insecure: true }).ok).toBe(code !== "bad-queue");
});

test("a wrong password, a dead server and a red base refuse the start, and leave nothing", async () => {
  const { rig, server, worker, start } = await createFleet({
    tasks: { a: [] },
    config: { validate: "echo red in $HOME; false" },
  });
  const { home } = await worker("one");
  const [wrong, dead, red] = await Promise.all([
    rig.run("--queue", server.url.replace(PASSWORD, "mistaken")),
    rig.weft("worker", "--queue", `redis://127.0.0.1:${await getPort()}`),
    start().ended,
  ]);
  expect(wrong.json.error.message).toBe(
    "The queue cannot be reached: its password is wrong or missing.",
  );
  expect(dead).toMatchObject({ code: 2, stderr: expect.stringContaining("nothing listens") });
  expect(red.json.error).toMatchObject({
    code: "red-base",
    message: expect.stringContaining(`red in ${home}`),
  });
  expect((await rig.weft("list", "--json")).json.runs).toEqual([]);
  expect(await server.ask((redis) => redis.keys("*:history:*"))).toEqual([]);
});

test("what bundles cannot carry is refused at the start, all at once", async () => {
  const rig = await createRig({
    tasks: { a: [] },
    files: { ".gitattributes": "*.bin filter=lfs\n", "big.bin": "" },
  });
  rig.git("update-index", "--add", "--cacheinfo", `160000,${rig.git("rev-parse", "HEAD")},vendor`);
  rig.git("commit", "-qm", "Add a submodule");
  writeFileSync(path.join(rig.root, ".git/shallow"), `${rig.git("rev-parse", "HEAD")}\n`);
  const { code, json } = await rig.run("--queue", `redis://127.0.0.1:${await getPort()}`);
  expect([code, json.error.code]).toEqual([2, "not-for-queue"]);
  expect(json.error.message).toMatch(/shallow history[\s\S]*Git LFS[\s\S]*submodules \(vendor\)/);
});

test("a run works over TLS, once the certificate is trusted", async () => {
  onlyInLongSuite();
  const rig = await createRig({ tasks: { a: [] }, on: { worker: writesOwnFile } });
  const [key, certificate] = ["key.pem", "certificate.pem"].map((name) =>
    path.join(rig.folder, name),
  );
  const request =
    "req -x509 -newkey rsa:2048 -nodes -subj /CN=queue -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", certificate], {
    stdio: "pipe",
  });
  const tls = ["--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"];
  const server = await startServer(path.join(rig.folder, "server"), (port) => [
    "--port",
    "0",
    "--tls-port",
    `${port}`,
    ...tls,
  ]);
  const url = server.url.replace("redis:", "rediss:");
  expect((await rig.run("--queue", url)).json.error.message).toContain(
    "its certificate is not trusted",
  );

  const env = { WEFT_QUEUE: url, NODE_EXTRA_CA_CERTS: certificate };
  rig.spawn(["worker"], { env });
  expect((await rig.spawn(["tasks", "--no-review"], { env }).ended).code).toBe(0);
});

test("a worker that cannot do its job is named, and costs no attempt", async () => {
  const { worker, start } = await createFleet({
    tasks: { a: [] },
    config: { attempts: 1 },
    on: { worker: writesOwnFile },
  });
  const broken = await worker("broken");
  writeFileSync(path.join(broken.home, "data/worktrees"), "A file where a folder must go.");
  const run = start();
  await eventually(() => expect(run.output.stderr).toContain("The worker broken could not do it"));
  broken.child.kill("SIGTERM");
  await worker("sound");
  const { code, json } = await run.ended;
  expect(code).toBe(0);
  expect(json.tasks[0].attempts.at(-1).worker).toBe("sound");
});

test("what a worker sends is checked before it is believed", async () => {
  const [ours, theirs] = [await createRig(), await createRig()];
  theirs.git("fetch", "-q", ours.root, "main");
  theirs.git("reset", "-q", "--hard", "FETCH_HEAD");
  const base = ours.git("rev-parse", "HEAD");
  const repository = await openRepository(ours.root);
  const accept = async (head: string, change = (bundle: Buffer) => bundle) => {
    const bundle = change(await bundleOf({ cwd: theirs.root }, [head], base));
    return acceptEdits(repository, { head, aside: null }, bundle, { base, ref: "refs/weft/r/a1" });
  };
  theirs.commit({ "one.txt": "1" });
  const first = theirs.git("rev-parse", "HEAD");
  theirs.commit({ "two.txt": "2" });
  const input = `040000 tree ${theirs.git("rev-parse", "HEAD^{tree}")}\t.git\n`;
  const tree = execFileSync("git", ["mktree"], { cwd: theirs.root, input }).toString().trim();

  await expect(accept(first, (bundle) => bundle.subarray(0, -40))).rejects.toThrow(
    "unpack-objects",
  );
  await expect(accept(theirs.git("commit-tree", tree, "-p", base, "-m", "Bad"))).rejects.toThrow(
    "hasDotgit",
  );
  await expect(accept(theirs.git("rev-parse", "HEAD"))).rejects.toThrow("not on the one");
  expect(ours.git("for-each-ref", "refs/weft")).toBe("");
  expect(await accept(first)).toEqual({ base, head: first, files: ["one.txt"] });

  const passed = {
    kind: "passed" as const,
    flaky: false,
    warnings: [],
    tree: ours.git("rev-parse", "HEAD^{tree}"),
  };
  await checkVerdict(repository, base, passed);
  await expect(checkVerdict(repository, first, passed)).rejects.toThrow("other files");

  const outside = Buffer.from(JSON.stringify([["../outside", ""]]));
  await expect(unpackFolder(outside, path.join(ours.folder, "evidence"))).rejects.toThrow(
    "outside",
  );
  expect(existsSync(path.join(ours.folder, "outside"))).toBe(false);
});
