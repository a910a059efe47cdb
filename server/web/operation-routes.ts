import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { z } from "zod";
import { type Refusal, Refused } from "@/lib/refusal";
import { toJson } from "@/lib/to-json";
import { type Context, type Operation, perform } from "@/server/operations/define";
import { guardsFor } from "@/server/operations/guards";
import { dataFolder } from "@/server/paths";
import {
  type Edge,
  NDJSON,
  type RouteContext,
  readBody,
  readJson,
  whileConnected,
  workspaceFolder,
} from "./edge";
import { ndjson } from "./ndjson";
import { confinePathInputs } from "./operation-guards";
import { inputFromQuery } from "./query";

/** A line of an operation's answer, for a client that accepts a stream. */
export type OperationLine =
  { call: string } | { progress: string } | { result: unknown } | { error: Refusal };

export function routeOf(operation: Operation): { method: "GET" | "POST"; path: string } {
  const base = operation.scope === "repository" ? "/api/workspaces/:workspace" : "/api";
  return { method: operation.readOnly ? "GET" : "POST", path: `${base}/${operation.name}` };
}

async function prepare(c: RouteContext, operation: Operation): Promise<[unknown, string]> {
  const input =
    c.req.method === "POST" ? await readJson(c) : inputFromQuery(operation.input, c.req.queries());
  if (operation.scope === "machine") return [input, dataFolder()];
  const cwd = workspaceFolder(c.req.param("workspace") ?? "");
  await confinePathInputs(cwd, operation, input);
  return [input, cwd];
}

export function operationRoutes(
  operations: readonly Operation[],
  closing: AbortSignal,
): Hono<Edge> {
  const routes = new Hono<Edge>();
  const calls = new Map<string, AbortController>();

  async function serve(c: RouteContext, operation: Operation): Promise<Response> {
    const [input, cwd] = await prepare(c, operation);
    const cancel = new AbortController();
    // A read is dropped with its connection. A write goes on until it is cancelled by name, so
    // that closing a tab never undoes what the user started.
    const signal = AbortSignal.any([
      cancel.signal,
      operation.readOnly ? whileConnected(c) : closing,
    ]);
    const run = async (progress: Context["progress"]): Promise<unknown> =>
      (await perform(operation, input, {
        cwd,
        actor: { kind: "person" },
        signal,
        progress,
        ...guardsFor(cwd),
      })) ?? null;

    if (!c.req.header("accept")?.includes(NDJSON)) {
      return c.body(toJson(await run(() => {})), 200, { "Content-Type": "application/json" });
    }
    return ndjson<OperationLine>(c, async (send) => {
      const call = randomUUID();
      calls.set(call, cancel);
      try {
        void send({ call });
        await send({ result: await run((progress) => void send({ progress })) });
      } catch (error) {
        throw cancel.signal.aborted ? cancel.signal.reason : error;
      } finally {
        calls.delete(call);
      }
    });
  }

  for (const operation of operations) {
    const { path } = routeOf(operation);
    routes.post(path, (c) => serve(c, operation));
    routes.get(path, (c) => {
      if (operation.readOnly) return serve(c, operation);
      c.header("Allow", "POST");
      throw new Refused("wrong-method", `${operation.name} changes things.`, "Send it by POST.");
    });
  }

  routes.post("/api/cancel", async (c) => {
    const running = calls.get((await readBody(c, z.object({ call: z.string() }))).call);
    running?.abort(new Refused("cancelled", "It was cancelled.", "Start it again when you want."));
    return c.json({ cancelled: running !== undefined });
  });

  return routes;
}
