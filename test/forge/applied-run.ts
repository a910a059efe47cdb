import { expect, onTestFinished, vi } from "vitest";
import type { ForgeKind } from "@/lib/forge/forge";
import { NOTES } from "../rig/forge";
import { createRig, type RigOptions, writesOwnFile } from "../rig/rig";
import { call, fakeForge } from "./setup";

/** A rig whose `origin` is a connected fake forge, with `main` pushed. */
export async function forgeRig(kind: ForgeKind, options: RigOptions = {}) {
  const forge = await fakeForge(kind);
  const on = { worker: writesOwnFile, ...options.on };
  const rig = await createRig({ tasks: { a: [] }, ...options, on });
  for (const [name, value] of Object.entries(rig.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());

  const remote = forge.list(NOTES[kind]);
  rig.git("clone", "-q", "--bare", ".", remote.folder);
  rig.git("remote", "add", "origin", remote.cloneUrl);
  await call("forge-connect", { kind, url: forge.apiUrl, token: forge.token });
  const act = (name: string, input: object = {}) =>
    call(`pull-request-${name}`, input, { cwd: rig.root });
  return { forge, rig, remote, act };
}

/** The same, with a run of one task applied to `feature`. */
export async function appliedRun(kind: ForgeKind, options: RigOptions = {}) {
  const setUp = await forgeRig(kind, options);
  const { json: status } = await setUp.rig.run("--into", "feature");
  expect(status).toMatchObject({ state: "done", applied: true });
  return setUp;
}

export const CREATE = /^POST .*\/(pulls|merge_requests)$/;
export const FIND = /^GET .*\/(pulls|merge_requests)\?/;
export const REPLY = /^POST .*\/(replies|comments|notes)$/;

export const answersOn = (remote) =>
  remote.request.comments.filter(({ body }) => body.includes("weft-answers"));
