import { existsSync } from "node:fs";
import type { Context as HonoContext } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { z } from "zod";
import { type Refusal, Refused, refusalOf } from "@/lib/refusal";
import { parseInput } from "@/server/operations/define";
import { getWorkspace } from "@/server/workspaces/registry";
import type { Session } from "./auth/sessions";

/** What every route behind the gate can rely on. */
export interface Edge {
  Variables: { session: Session };
}

export type RouteContext = HonoContext<Edge>;

export const NDJSON = "application/x-ndjson";

/** 401 means only "sign in to Weft": a forge that rejects its token must not sign the user out. */
const STATUS_BY_CODE: Record<string, ContentfulStatusCode> = {
  "bad-input": 400,
  "bad-path": 400,
  "not-signed-in": 401,
  "wrong-password": 401,
  "link-expired": 401,
  "foreign-host": 403,
  "foreign-origin": 403,
  "out-of-scope": 403,
  "commands-not-approved": 403,
  "no-route": 404,
  "no-workspace": 404,
  "no-run": 404,
  "unknown-run": 404,
  "unknown-batch": 404,
  "unknown-task": 404,
  "no-job": 404,
  "no-file": 404,
  "no-terminal": 404,
  "wrong-method": 405,
  "body-too-large": 413,
  "not-json": 415,
  "too-many-attempts": 429,
  unexpected: 500,
};

/** Any other refusal says that the request cannot be met as things stand. */
export function statusOf(refusal: Refusal): ContentfulStatusCode {
  return STATUS_BY_CODE[refusal.code] ?? 409;
}

export function refusalResponse(c: RouteContext, error: unknown): Response {
  const refusal = refusalOf(error);
  return c.json({ error: refusal }, statusOf(refusal));
}

export async function readJson(c: RouteContext): Promise<unknown> {
  const text = await c.req.text();
  try {
    return text === "" ? {} : JSON.parse(text);
  } catch {
    // The parser's own message quotes the body, which may hold a secret.
    throw new Refused("bad-input", "The body is not valid JSON.", "Send one JSON object.");
  }
}

export async function readBody<Schema extends z.ZodType>(
  c: RouteContext,
  schema: Schema,
): Promise<z.output<Schema>> {
  return parseInput(schema, await readJson(c));
}

/** The folder of a workspace that is listed and still there. */
export function workspaceFolder(id: string): string {
  const { path } = getWorkspace(id);
  if (existsSync(path)) return path;
  throw new Refused(
    "no-folder",
    `The workspace's folder, ${path}, is gone.`,
    "Put the folder back, or remove the workspace and add it again.",
  );
}

/** Aborts when the client goes away or its session ends. */
export function whileConnected(c: RouteContext): AbortSignal {
  return AbortSignal.any([c.req.raw.signal, c.var.session.ended]);
}
