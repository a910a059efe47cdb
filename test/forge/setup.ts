import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { onTestFinished, vi } from "vitest";
import type { ForgeKind } from "@/lib/forge/forge";
import { refusalOf } from "@/lib/refusal";
import { openProject } from "@/server/forge/origin";
import { operations } from "@/server/operations";
import { type Context, perform } from "@/server/operations/define";
import { NOTES, startForge } from "../rig/forge";

/** A throw-away home and data folder for one test. */
export function freshHome(): string {
  const home = realpathSync(mkdtempSync(path.join(tmpdir(), "weft-home-")));
  vi.stubEnv("HOME", home);
  vi.stubEnv("XDG_CONFIG_HOME", path.join(home, ".config"));
  vi.stubEnv("CLAUDE_CONFIG_DIR", undefined);
  vi.stubEnv("WEFT_HOME", path.join(home, "data"));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });
  return home;
}

/** Performs an operation by name, as an edge would. */
export function call(name: string, input: object = {}, context: Partial<Context> = {}) {
  const operation = operations.find((candidate) => candidate.name === name);
  if (!operation) throw new Error(`There is no operation named ${name}.`);
  const quiet = {
    cwd: tmpdir(),
    actor: { kind: "person" },
    signal: new AbortController().signal,
    progress: () => {},
  };
  return perform(operation, input, { ...quiet, ...context });
}

export function refusal(action: Promise<unknown>) {
  return action.then((value) => {
    throw new Error(`Expected a refusal, and got ${JSON.stringify(value)}`);
  }, refusalOf);
}

export async function fakeForge(kind: ForgeKind) {
  const forge = await startForge(kind);
  onTestFinished(() => forge.close());
  return forge;
}

export async function connected(kind: ForgeKind) {
  const home = freshHome();
  const forge = await fakeForge(kind);
  await call("forge-connect", { kind, url: forge.apiUrl, token: forge.token });
  return { home, forge };
}

export const PATIENT = { signal: new AbortController().signal, progress: () => {} };

/** A repository on a connected forge, and Weft's client for it. */
export async function withClient(kind: ForgeKind) {
  const { forge } = await connected(kind);
  const remote = await forge.create(NOTES[kind], { "README.md": "# Notes\n" });
  const open = async () => (await openProject(forge.host, remote.fullName, PATIENT)).client;
  const reconnect = (token: string) =>
    call("forge-connect", { kind, url: forge.apiUrl, token }).then(open);
  return { forge, remote, client: await open(), reconnect };
}

export async function cloned(kind: ForgeKind) {
  const { home, forge } = await connected(kind);
  const remote = await forge.create(NOTES[kind], { "README.md": "# Notes\n" });
  const workspace = await call("workspace-clone", { url: remote.cloneUrl });
  return { home, forge, remote, workspace, cwd: workspace.path };
}

/** The files under a folder that hold the secret, plainly, URL-encoded or as Basic credentials. */
export function filesHolding(folder: string, secret: string): string[] {
  const basic = ["x-access-token", "oauth2"].map((user) => btoa(`${user}:${secret}`));
  const forms = [secret, encodeURIComponent(secret), ...basic];
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name))
    .filter((file) => forms.some((form) => readFileSync(file).includes(form)))
    .map((file) => path.relative(folder, file));
}
